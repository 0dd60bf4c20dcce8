"""Which rows of a platform's worksheet get a grade."""

from collections import defaultdict

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Row
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.embargoes import Embargoes
from gabarito.grader.publish.export.recipients import Recipients
from gabarito.grader.publish.export.term import Term, read_term
from gabarito.grader.publish.export.totals import some, totals, withheld
from gabarito.templates.causes import cause


def release(
    course: Course,
    assignment: Assignment | None,
    to: Recipients,
    column: int,
    missing_as_zero: bool,
    hidden_there: bool,
) -> tuple[dict[int, Standing], list[str]]:
    """The standing of each row that gets a grade in `column`, and the warnings about the others.

    `hidden_there` says that the platform will not show the grades to students.
    """
    term = Term() if assignment else read_term(course, missing_as_zero)
    standings = {
        each.student.id: each for each in (totals(course, assignment, missing_as_zero) if assignment else term.totals)
    }
    listed = {row: standings[id] for row, id in to.students.items() if id in standings}
    warnings = [*to.warnings, *(withheld(assignment, list(listed.values())) if assignment else term.warnings)]
    released = {row: each for row, each in listed.items() if each.total is not None}
    if not hidden_there:
        for reason, rows in _under_embargo(course, assignment, term, released).items():
            ids = [released.pop(row).student.id for row in rows]
            warnings.append(cause("not_yet", ids=some(ids), reason=reason))
    waiting = {row: each for row, each in listed.items() if row not in released and each.result}
    zeros: dict[str, list[str]] = defaultdict(list)
    group_unknown = _has_unknown_group(course, assignment, to)
    for row in to.sheet.table.rows:
        if (standing := released.get(row.number)) and _handed_in_nothing(standing, term):
            doubt = _doubt_about_zero(row, row.cells[column], group_unknown)
            zeros[doubt].append(standing.student.id)
            if doubt:
                del released[row.number]
    if kept := [
        each.student.id for row in to.sheet.table.rows if row.cells[column] and (each := waiting.get(row.number))
    ]:
        warnings.append(cause("earlier_grade", ids=some(kept)))
    for doubt, ids in zeros.items():
        warnings.append(cause("no_zero", ids=some(ids), doubt=doubt) if doubt else cause("zero", ids=some(ids)))
    return released, warnings


def _under_embargo(
    course: Course, assignment: Assignment | None, term: Term, standings: dict[int, Standing]
) -> dict[str, list[int]]:
    """The rows whose total would give a key away, or count a 0 for work that is not due yet, by the reason."""
    parts = (
        {assignment.name: {each.student.id: each for each in standings.values()}} if assignment else term.assignments
    )
    embargoes = {name: Embargoes(course, assignment or course.assignment(name)) for name in parts}
    rows = defaultdict(list)
    for row, standing in standings.items():
        own = ((name, by_id[standing.student.id]) for name, by_id in parts.items())
        reasons = (embargoes[name].withheld_from_student(part) for name, part in own if part.total is not None)
        if reason := next(filter(None, reasons), ""):
            rows[reason].append(row)
    return rows


def _handed_in_nothing(standing: Standing, term: Term) -> bool:
    id = standing.student.id
    parts = [by_id[id] for by_id in term.assignments.values() if id in by_id] if term.assignments else [standing]
    return all(each.status == "missing" for each in parts)


def _doubt_about_zero(row: Row, grade: str, group_unknown: bool) -> str:
    if grade:
        return cause("grade_stays")
    if row["submitted"].strip("-–—"):
        return cause("not_collected")
    if group_unknown:
        return cause("maybe_in_group")
    return ""


def _has_unknown_group(course: Course, assignment: Assignment | None, to: Recipients) -> bool:
    groups = course.groups(assignment) if assignment else {}
    return any(
        to.matcher.for_canvas_group(attempt) and match.student and match.student not in groups
        for attempt, match in to.matcher.matches.items()
    )
