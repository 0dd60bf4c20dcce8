"""Sets and clears manual marks, extra credit and comments. They go into `marks/`, and from there to formgrader."""

import math
from decimal import Decimal
from numbers import Real

from gabarito.errors import InputError, nearest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.identity import login_name
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.mark_files import Field, Value
from gabarito.grader.keep.mark_sync import MarkSync
from gabarito.grader.keep.marks import ItemMarks
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, current_result, standing_with


def set_mark(
    course: Course, assignment: Assignment, student: str, item: str, score: float | None, *, by: str | None = None
) -> Standing:
    """Gives the present answer to an item a mark, which counts in place of its automatic score. Returns the standing.

    Args:
        course: The course.
        assignment: One of its assignments.
        student: The id of a student whose work has been graded. Their whole group gets the mark.
        item: The item's id, as in the student's standing. It must not be overridden or annulled.
        score: From 0 to the item's points. None clears the mark, and accepts the automatic score if there is one.
        by: The marker's name. By default, the login name of whoever runs this.

    Example:
        print(set_mark(course, assignment, "s001", "essay_error_rate", 0.5, by="marker 1").total)
    """
    marking = _Marking(course, assignment, student, item)
    return marking.save("score", marking.number(score, "a mark", marking.item.result.max_score), by)


def set_extra_credit(
    course: Course, assignment: Assignment, student: str, item: str, points: float | None, *, by: str | None = None
) -> Standing:
    """Adds points on top of an item's score. Returns the new standing.

    Args:
        course: The course.
        assignment: One of its assignments.
        student: The id of a student whose work has been graded. Their whole group gets the credit.
        item: The item's id, as in the student's standing. It must not be overridden or annulled.
        points: 0 or more. None or 0 clears the credit.
        by: The marker's name. By default, the login name of whoever runs this.

    Example:
        set_extra_credit(course, assignment, "s001", "essay_error_rate", 0.25)
    """
    marking = _Marking(course, assignment, student, item)
    return marking.save("extra_credit", marking.number(points, "extra credit", math.inf) or None, by)


def set_comment(
    course: Course, assignment: Assignment, student: str, item: str, text: str | None, *, by: str | None = None
) -> Standing:
    """Sets the marker's comment on one item, which the student reads in their feedback. Returns the new standing.

    Args:
        course: The course.
        assignment: One of its assignments.
        student: The id of a student whose work has been graded. Their whole group gets the comment.
        item: The item's id, as in the student's standing. A hand-written notebook's test cells take no comment.
        text: The comment. None or an empty text clears it.
        by: The marker's name. By default, the login name of whoever runs this.

    Example:
        set_comment(course, assignment, "s001", "essay_error_rate", "Give an example.")
    """
    marking = _Marking(course, assignment, student, item)
    if marking.is_test_cell:
        raise InputError(f"{assignment.path}: '{item}' is a test cell, and nbgrader keeps no comment on those.")
    return marking.save("comment", marking.text(text, "the comment on"), by)


class _Marking:
    """One item of one student's current result."""

    def __init__(self, course: Course, assignment: Assignment, student: str, item: str) -> None:
        self._snapshot, self._student = AssignmentSnapshot(course, assignment, [student]), student
        self._path = assignment.path
        result = current_result(self._snapshot, student)
        if result is None and student not in self._snapshot.submissions:
            raise InputError(f"{self._path}: {student} has handed in nothing to mark.")
        if result is None:
            raise InputError(f"{self._path}: run `gabarito grade {assignment.name}` before marking {student}'s work.")
        items = {each.result.id: each for each in self._snapshot.add_up(result).items}
        if item not in items:
            raise InputError(f"{self._path}: there is no item '{item}'. {nearest(item, items)}")
        self._result, self.item = result, items[item]

    @property
    def is_test_cell(self) -> bool:
        item = self.item.result
        cells = (cell for each in self._snapshot.written if each.name == item.notebook for cell in each.cells)
        return any(cell.name == item.cell and cell.is_test for cell in cells)

    def number(self, value: object, what: str, most: float) -> float | None:
        item = self.item.result
        if value is None:
            return None
        number = float(value) if isinstance(value, Real | Decimal) and not isinstance(value, bool) else math.nan
        if not 0 <= number <= most or number == math.inf:
            limits = "0 or more" if most == math.inf else f"from 0 to {most:g}"
            raise InputError(f"{self._path}: {what} for '{item.id}' is a number {limits}, not {value!r}.")
        if item.annulled or self.item.override_reason:
            why = "annulled" if item.annulled else f"overridden for {self._student}"
            raise InputError(f"{self._path}: '{item.id}' is {why}, so {what} would not count.")
        return number

    def text(self, value: object, what: str) -> str | None:
        if value is None:
            return None
        # A database cannot store the NUL character or half of a surrogate pair.
        if not isinstance(value, str) or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value):
            raise InputError(f"{self._path}: {what} '{self.item.result.id}' is not valid text.")
        return value or None

    def save(self, field: Field, value: Value, by: str | None) -> Standing:
        snapshot, item = self._snapshot, self.item.result
        marker = self.text(by, "the name of the marker of") or login_name()
        answers = snapshot.answers(self._student, self._result)
        with transaction(snapshot.course.layout, write=True) as database:
            sync = MarkSync(database, snapshot, [self._student])
            for id in snapshot.group_of(self._student):
                seen = ItemMarks(snapshot.mark_files.of(id), item.id, answers, item.max_score).fitting(field)
                # A member's own mark comes before the group's, so the other members' own marks are cleared.
                if id == self._student or seen:
                    own = value if id == self._student else None
                    sync.record(id, answers, item.id, field, own, item.max_score, marker, [each.id for each in seen])
            sync.show()
        return standing_with(snapshot, self._student, self._result)
