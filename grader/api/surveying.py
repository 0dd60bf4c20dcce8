"""Where a whole class stands on one assignment, in brief."""

import hashlib

from msgspec import Struct

from gabarito.errors import InputError
from gabarito.grader.api.accounts import Section
from gabarito.grader.api.accounts.grading import troubles
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.keep.standings import standings
from gabarito.grader.publish.embargoes import Embargoes
from gabarito.grader.publish.export.recipients import matcher_for
from gabarito.templates.causes import worded


class Survey(Struct):
    states: dict[str, str] = {}  # by student: `Standing.state`, or "excused" if they need hand in nothing
    unmatched: dict[str, tuple[str, str]] = {}  # by the name that `--assign` takes: the attempt's digest, and why
    troubles: list[Section] = []
    grades: str = ""  # a digest of the totals, which tells whether an export is out of date
    handed_in: int = 0
    unplaced_scans: int = 0
    is_rehearsal: bool = False  # whether what is counted is trial sheets
    is_whole: bool = True  # False if a faulty file stopped it, which `troubles` names


def stopped_by(error: InputError) -> Survey:
    return Survey(troubles=[Section([str(error)], tone="fault")], is_whole=False)


def survey(course: Course, assignment: Assignment) -> Survey:
    """It judges nothing, but it reads every submission, which takes seconds in a large class."""
    try:
        everybody, matcher = standings(course, assignment), matcher_for(course, assignment)
        embargoes = Embargoes(course, assignment)
        # An export leaves out a total that is under embargo, and so is out of date when that ends.
        totals = [(e.student.id, e.total, e.max_score, embargoes.withheld_from_student(e)) for e in everybody]
    except InputError as error:
        return stopped_by(error)
    states = {each.student.id: each.state for each in everybody}
    states |= {
        id: "excused" for id, state in states.items() if state == "missing" and not assignment.is_required_of(id)
    }
    return Survey(
        states,
        {
            label: (each.digest, worded(matcher.matches[each].remark, assignment.language))
            for label, each in matcher.unmatched().items()
        },
        [each for each in troubles(everybody, assignment.language) if each.lines],
        hashlib.sha256(repr(totals).encode()).hexdigest()[:24],
        # Somebody with no work at all is held while a scanned page may turn out to be theirs.
        sum(each.status != "missing" and not (each.held and not each.result) for each in everybody),
        course.collected(assignment.name).unplaced_scans,
        course.is_in_rehearsal(assignment.name),
    )
