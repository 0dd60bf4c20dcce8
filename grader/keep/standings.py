"""Where each student stands: whether they have a total yet, what it is, and how it was reached."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import Notice, Result, StoredResult
from gabarito.grader.course.roster import Student
from gabarito.grader.keep.holds import hold_on, unsettled
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.total import Breakdown
from gabarito.templates.causes import cause

# ungraded: handed in, but not graded since the submission or the assignment's items last changed
# to_mark: a person has yet to mark something, or to settle what `held` says
# fault and unreadable also wait for a person
Status = Literal["graded", "to_mark", "fault", "unreadable", "ungraded", "missing"]


@dataclass
class Standing:
    student: Student
    status: Status
    max_score: float
    total: float | None = None  # None unless the status is "graded"
    result: StoredResult | None = None
    breakdown: Breakdown = field(default_factory=Breakdown)
    held: str = ""  # what the instructor must do, when the platform left the total in doubt

    @property
    def state(self) -> str:
        """The status as people are told it: "held" where the total waits for the instructor, and not for a mark."""
        return "held" if self.held else self.status

    @property
    def so_far(self) -> float:
        """The total, counting what waits for a person as zero."""
        return self.breakdown.so_far

    @property
    def items(self) -> Sequence[ItemStanding]:
        return self.breakdown.items

    @property
    def notices(self) -> list[Notice]:
        """The result's own notices and its items', each once, without those that a marker has settled."""
        every = [*(self.result.notices if self.result else ()), *(n for i in self.items for n in i.result.notices)]
        settled = [notice for item in self.items for notice in item.settled_notices]
        return [notice for notice in dict.fromkeys(every) if notice not in settled]

    @property
    def override_reason(self) -> str | None:
        """Why the instructor set the total, if they did."""
        override = self.breakdown.rulings.total_override
        return override.reason if override else None

    @property
    def late_percent(self) -> float:
        rulings = self.breakdown.rulings
        return 0 if rulings.total_override else rulings.lateness.percent


def standings(course: Course, assignment: Assignment) -> list[Standing]:
    """The standing of everybody who is enrolled or has handed in, in the roster's order. It judges nothing.

    Args:
        course: The course.
        assignment: One of its assignments.

    Example:
        for each in standings(course, assignment):
            print(each.student.id, each.status, each.total)
    """
    return standings_in(AssignmentSnapshot(course, assignment))


def standing(course: Course, assignment: Assignment, student: str) -> Standing:
    """One student's standing. It reads only the folders and gradebook rows of that student and their group.

    Args:
        course: The course. It reads its roster once, so keep it between calls.
        assignment: One of its assignments.
        student: The student's id. An unknown one raises `InputError`.

    Example:
        for line in standing(course, assignment, "s001").breakdown.lines:
            print(line.kind, line.shown)
    """
    (own,) = standings_in(AssignmentSnapshot(course, assignment, [student]))
    return own


def standings_in(snapshot: AssignmentSnapshot) -> list[Standing]:
    return [standing_with(snapshot, id, current_result(snapshot, id)) for id in snapshot.students]


def real_standings(snapshot: AssignmentSnapshot) -> list[Standing]:
    """For all that reaches a student, a platform or the term. Only the staff see how trial sheets were graded."""
    course, name = snapshot.course, snapshot.assignment.name
    return [
        Standing(each.student, "missing", snapshot.max_score)
        if course.has_trial_sheet(name, each.student.id, snapshot.collected)
        else each
        for each in standings_in(snapshot)
    ]


def current_result(snapshot: AssignmentSnapshot, student: str) -> StoredResult | None:
    """The stored result, unless the submission or the assignment's items have changed since it was judged."""
    result = snapshot.stored_result(student)
    if result is None or snapshot.withdrawn(student):
        return None
    return result if student not in snapshot.submissions or snapshot.is_unchanged(result) else None


def standing_with(snapshot: AssignmentSnapshot, id: str, result: StoredResult | None) -> Standing:
    student = snapshot.students[id]
    if result is None:
        # The instructor may have set a total for somebody who has no result.
        total = snapshot.rulebook.add_up(
            Result(assignment=snapshot.assignment.name, student=id, variant_of=id), None, {}
        )
        if total.rulings.total_override:
            return Standing(student, "graded", snapshot.max_score, total.so_far, None, total)
        if id not in snapshot.submissions and snapshot.collected.unplaced_scans:
            return Standing(student, "ungraded", snapshot.max_score, held=cause("place_scans"))
        return Standing(student, "ungraded" if id in snapshot.submissions else "missing", snapshot.max_score)
    if (submission := snapshot.submissions.get(id)) and submission.submitted_at != result.submitted_at:
        # The time is read afresh, as it follows the course's time zone.
        result = replace(result, submitted_at=submission.submitted_at)
    total = snapshot.add_up(result)
    if not total.waiting and (held := hold_on(snapshot, result, total, unsettled(snapshot, result))):
        return Standing(student, "to_mark", total.max_score, None, result, total, held)
    if not total.waiting:
        return Standing(student, "graded", total.max_score, total.so_far, result, total)
    faulty = any(item.verdict == "grader_fault" for item in total.waiting)
    status: Status = "fault" if faulty else "to_mark" if result.readable else "unreadable"
    return Standing(student, status, total.max_score, None, result, total)
