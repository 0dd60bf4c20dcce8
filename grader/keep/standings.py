"""Where each student stands: the judged result, the markers' work and today's policy, put together."""

from dataclasses import dataclass, field
from typing import Literal

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import ItemResult, Result, read_result
from gabarito.grader.course.roster import Student
from gabarito.grader.keep.books import Books
from gabarito.grader.keep.marks import auto_score
from gabarito.grader.keep.policy import floor_at_zero

# ungraded: handed in, but not graded since the submission or the assignment's items last changed
# to_mark: a person has yet to mark something; fault and unreadable also wait for a person
Status = Literal["graded", "to_mark", "fault", "unreadable", "ungraded", "missing"]


@dataclass
class ItemStanding:
    result: ItemResult
    score: float | None  # with the manual mark and extra credit; None while it waits for a person
    manual: bool
    comment: str


@dataclass
class Standing:
    student: Student
    status: Status
    max_score: float
    total: float | None = None  # None unless the status is "graded"
    so_far: float = 0  # the total, counting what waits for a person as zero
    result: Result | None = None
    items: list[ItemStanding] = field(default_factory=list)
    late_percent: float = 0
    override_reason: str | None = None


def standings(course: Course, assignment: Assignment) -> list[Standing]:
    """Everybody enrolled or with a submission, in the roster's order."""
    return standings_in(Books(course, assignment))


def standings_in(books: Books) -> list[Standing]:
    return [standing(books, student, _current_result(books, student.id)) for student in books.students.values()]


def _current_result(books: Books, student: str) -> Result | None:
    submission = books.submissions.get(student)
    result = read_result(books.course.layout.folder("autograded", books.assignment.name, student))
    if (
        result
        and submission
        and result.inputs != books.inputs_digest(student, submission.read(books.course.layout.ignore))
    ):
        return None
    return None if books.withdrawn(student) else result


def standing(books: Books, student: Student, result: Result | None) -> Standing:
    override = books.policy.override(student.id, None)
    if result is None:
        if override:
            return Standing(student, "graded", books.max_score, override[0], override[0], override_reason=override[1])
        return Standing(student, "ungraded" if student.id in books.submissions else "missing", books.max_score)
    books.apply_policy(result)
    items = []
    for item in result.items:
        manual, extra, comment = books.marker_work(student.id, item)
        score = auto_score(result, item) if manual is None else manual
        if manual is not None and manual > item.max_score:  # marked when the item was worth more
            score = None
        items.append(ItemStanding(item, None if score is None else score + extra, manual is not None, comment))
    so_far = override[0] if override else floor_at_zero(sum(item.score or 0 for item in items) - result.late_penalty)
    waiting = {item.result.verdict for item in items if item.score is None and not override}
    status: Status = "fault" if "grader_fault" in waiting else "to_mark" if result.readable else "unreadable"
    return Standing(
        student,
        status if waiting else "graded",
        result.max_score,
        None if waiting else so_far,
        so_far,
        result,
        items,
        0 if override else books.policy.late_percent(result.seconds_late),
        result.override_reason,
    )
