"""Sets and clears manual marks and comments. They go into the gradebook's rows, which formgrader also uses."""

from collections.abc import Callable
from numbers import Real

from gabarito.errors import InputError, nearest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.keep.database import Database, transaction
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.rows import StudentRows, comment_key, grade_key, read_rows
from gabarito.grader.keep.saving import nbgrader_penalties
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, current_result, standing_with


def set_mark(course: Course, assignment: Assignment, student: str, item: str, score: float | None) -> Standing:
    """Gives one item a manual mark, which counts in place of its automatic score. Returns the new standing.

    Args:
        course: The course.
        assignment: One of its assignments.
        student: The id of a student whose work has been graded. Their whole group gets the mark.
        item: The item's id, as in the student's standing. It must not be overridden or annulled.
        score: From 0 to the item's points. None clears the mark.

    Example:
        print(set_mark(course, assignment, "s001", "essay_error_rate", 0.5).total)
    """
    marking = _Marking(course, assignment, student, item)
    if score is not None:
        marking.check_mark(score)
    key, value = grade_key(marking.item.result), None if score is None else float(score)

    def write(database: Database, own: StudentRows, others: list[StudentRows]) -> None:
        if key not in own.grades:
            raise marking.not_graded()
        marked = [grade for rows in others if (grade := rows.grades.get(key)) and grade.manual is not None]
        changes = [
            {"id": grade.id, "manual_score": value, "needs_manual_grade": value is None and grade.auto is None}
            for grade in (own.grades[key], *marked)
        ]
        database.update("grade", changes)

    return marking.save(write)


def set_comment(course: Course, assignment: Assignment, student: str, item: str, text: str | None) -> Standing:
    """Sets the marker's comment on one item, which the student reads in their feedback. Returns the new standing.

    Args:
        course: The course.
        assignment: One of its assignments.
        student: The id of a student whose work has been graded. Their whole group gets the comment.
        item: The item's id, as in the student's standing. A hand-written notebook's test cells take no comment.
        text: The comment. None or an empty text clears it.

    Example:
        set_comment(course, assignment, "s001", "essay_error_rate", "Give an example.")
    """
    marking = _Marking(course, assignment, student, item)
    # A database cannot store the NUL character or half of a surrogate pair.
    if text is not None and (not isinstance(text, str) or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text)):
        raise InputError(f"{assignment.path}: the comment on '{item}' is not valid text.")
    key = comment_key(marking.item.result)

    def write(database: Database, own: StudentRows, others: list[StudentRows]) -> None:
        if key not in own.comments:
            raise InputError(f"{assignment.path}: '{item}' is a test cell, and nbgrader keeps no comment on those.")
        written = [comment for rows in others if (comment := rows.comments.get(key)) and comment.manual]
        changes = [{"id": comment.id, "manual_comment": text or None} for comment in (own.comments[key], *written)]
        database.update("comment", changes)

    return marking.save(write)


class _Marking:
    """One item of one student's current result."""

    def __init__(self, course: Course, assignment: Assignment, student: str, item: str) -> None:
        self._snapshot, self._student = AssignmentSnapshot(course, assignment, [student]), student
        self._result = current_result(self._snapshot, student)
        if self._result is None:
            raise self.not_graded()
        items = {each.result.id: each for each in self._snapshot.add_up(self._result).items}
        if item not in items:
            raise InputError(f"{assignment.path}: there is no item '{item}'. {nearest(item, items)}")
        self.item: ItemStanding = items[item]

    def not_graded(self) -> InputError:
        assignment, student = self._snapshot.assignment, self._student
        if student not in self._snapshot.submissions:
            return InputError(f"{assignment.path}: {student} has handed in nothing to mark.")
        return InputError(f"{assignment.path}: run `gabarito grade {assignment.name}` before marking {student}'s work.")

    def check_mark(self, score: object) -> None:
        path, item = self._snapshot.assignment.path, self.item.result
        if isinstance(score, bool) or not isinstance(score, Real) or not 0 <= float(score) <= item.max_score:
            raise InputError(f"{path}: a mark for '{item.id}' is a number from 0 to {item.max_score:g}, not {score!r}.")
        if item.annulled or self.item.override_reason:
            why = "annulled" if item.annulled else f"overridden for {self._student}"
            raise InputError(f"{path}: '{item.id}' is {why}, so a mark would not count.")

    def save(self, write: Callable[[Database, StudentRows, list[StudentRows]], None]) -> Standing:
        """Calls `write` with the student's rows and those of the rest of their group, all in one transaction.

        A member's own mark or comment comes before the group's, so `write` must also replace those that others have.
        """
        snapshot, student = self._snapshot, self._student
        group = snapshot.groups.get(student, [student])
        results = {id: self._result if id == student else current_result(snapshot, id) for id in group}
        with transaction(snapshot.course.layout, write=True) as database:
            rows = read_rows(database, snapshot.assignment.name, group)
            if student not in rows:
                raise self.not_graded()
            write(database, rows.pop(student), list(rows.values()))
            snapshot.rows = read_rows(database, snapshot.assignment.name, group)
            # The penalty that nbgrader subtracts may depend on the marks.
            for id, stored in snapshot.rows.items():
                if result := results[id]:
                    penalties = nbgrader_penalties(snapshot.add_up(result), stored)
                    changes = [
                        {"id": row, "late_submission_penalty": penalties.get(notebook)}
                        for notebook, (row, _) in stored.notebooks.items()
                    ]
                    database.update("submitted_notebook", changes)
        return standing_with(snapshot, student, self._result)
