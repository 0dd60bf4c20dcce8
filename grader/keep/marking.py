"""Sets and clears manual marks, extra credit and comments. They go into `marks/`, and from there to formgrader."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.identity import login_name
from gabarito.grader.course.result import StoredResult
from gabarito.grader.keep.answers import Answers
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.mark_files import Entry, Field, Given, Value, new_entry
from gabarito.grader.keep.mark_sync import MarkSync
from gabarito.grader.keep.marks import ItemMarks
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, current_result, standing_with
from gabarito.templates.causes import nearest

LONGEST_COMMENT = 5000  # characters, in the marking page and the marks sheet
_POINTS = re.compile(r"[-+]?(?:[0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})")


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
    marking = _marking(course, assignment, student, item)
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
    marking = _marking(course, assignment, student, item)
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
    marking = _marking(course, assignment, student, item)
    if marking.is_test_cell:
        raise InputError(f"{assignment.path}: '{item}' is a test cell, and nbgrader keeps no comment on those.")
    return marking.save("comment", marking.text(text, "the comment on"), by)


def _marking(course: Course, assignment: Assignment, student: str, item: str) -> "Marking":
    snapshot, path = AssignmentSnapshot(course, assignment, [student]), assignment.path
    result = current_result(snapshot, student)
    if result is None and student not in snapshot.submissions:
        raise InputError(f"{path}: {student} has handed in nothing to mark.")
    if result is None:
        raise InputError(f"{path}: run `gabarito grade {assignment.name}` before marking {student}'s work.")
    items = markings(snapshot, result)
    if item not in items:
        raise InputError(f"{path}: there is no item '{item}'. {nearest(item, items)}")
    return items[item]


def markings(snapshot: AssignmentSnapshot, result: StoredResult) -> dict[str, "Marking"]:
    """By item."""
    answers, total = snapshot.answers(result.student, result), snapshot.add_up(result)
    waiting = {each.result.id for each in total.waiting}
    return {each.result.id: Marking(snapshot, result, answers, each, each.result.id in waiting) for each in total.items}


@dataclass
class Marking:
    """One item of one student's current result."""

    snapshot: AssignmentSnapshot
    result: StoredResult
    answers: Answers
    item: ItemStanding  # as it stood when this was made
    waits: bool

    @property
    def student(self) -> str:
        return self.result.student

    @property
    def is_settled(self) -> bool:
        """Whether an annulment or an override would keep a mark from counting."""
        return self.item.result.annulled or self.item.override_reason is not None

    @property
    def mark(self) -> float | None:
        """The score that a person gave, if it counts. Extra credit comes on top."""
        if self.is_settled or not self.item.set_by_hand:
            return None
        return self.snapshot.marks(self.result)[self.item.result.id].score

    @property
    def _path(self) -> Path:
        return self.snapshot.assignment.path

    @property
    def is_test_cell(self) -> bool:
        return bool((cell := self.answers.master_cell(self.item.result)) and cell.is_test)

    def number(self, value: object, what: str, most: float) -> float | None:
        item = self.item.result
        if value is None:
            return None
        number = float(value) if isinstance(value, Real | Decimal) and not isinstance(value, bool) else math.nan
        if not 0 <= number <= most or number == math.inf:
            limits = "0 or more" if most == math.inf else f"from 0 to {most:g}"
            raise InputError(f"{self._path}: {what} for '{item.id}' is a number {limits}, not {value!r}.")
        if self.is_settled:
            why = "annulled" if item.annulled else f"overridden for {self.student}"
            raise InputError(f"{self._path}: '{item.id}' is {why}, so {what} would not count.")
        return number

    def text(self, value: object, what: str) -> str | None:
        if value is None:
            return None
        # A database cannot store the NUL character or half of a surrogate pair.
        if not isinstance(value, str) or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value):
            raise InputError(f"{self._path}: {what} '{self.item.result.id}' is not valid text.")
        return value or None

    def group(self) -> dict[str, ItemMarks]:
        """The entries of the student, and of the rest of their group."""
        files, item = self.snapshot.mark_files, self.item.result
        return {
            id: ItemMarks(files.of(id), item.id, self.answers, item.max_score, files.rubrics)
            for id in self.snapshot.group_of(self.student)
        }

    def latest(self, field: Field) -> list[Entry]:
        return [entry for marks in self.group().values() for entry in marks.latest(field)]

    def write(self, sync: MarkSync, given: Given, by: str) -> None:
        item = self.item.result
        for id, marks in self.group().items():
            seen = [each.id for each in marks.fitting(given.field)]
            # A member's own mark comes before the group's, so the other members' own marks are cleared.
            if id == self.student or seen:
                own = given if id == self.student else Given(given.field, None)
                sync.record(id, self.answers, item.id, own, item.max_score, by, seen)

    def undo(self, ids: Collection[str], by: str) -> None:
        """Takes these entries back, so that what they replaced counts again. Call it inside `writing`."""
        for id, marks in self.group().items():
            for entry in (each for each in marks.history if each.id in ids):
                about = {name: getattr(entry, name) for name in ("item", "field", "out_of", "submission", "answer")}
                self.snapshot.mark_files.add(id, new_entry(**about, value=None, by=by, undoes=entry.id))

    def save(self, field: Field, value: Value, by: str | None) -> Standing:
        marker = self.text(by, "the name of the marker of") or login_name()
        with writing(self.snapshot, [self.student]) as sync:
            self.write(sync, Given(field, value), marker)
        return standing_with(self.snapshot, self.student, self.result)


@contextmanager
def writing(snapshot: AssignmentSnapshot, students: Collection[str]) -> Iterator[MarkSync]:
    """Keeps other writers of marks waiting, and reads these students' again. At the end, formgrader gets them."""
    with transaction(snapshot.course.layout, write=True) as database:
        sync = MarkSync(database, snapshot, students)
        yield sync
        sync.show()


def typed_points(text: str) -> float | None:
    """A number as a marker types it, with a decimal point or comma. None if it is anything else."""
    text = text.strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    return round(float(text), DIGITS) + 0.0 if _POINTS.fullmatch(text) else None
