"""One consistent reading of all that is known about an assignment: who, what was handed in, and what was marked."""

import hashlib
from collections import ChainMap
from collections.abc import Collection
from functools import cached_property
from typing import Any

import msgspec

from gabarito.errors import InputError, nearest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import Result, StoredResult
from gabarito.grader.course.roster import Student
from gabarito.grader.decode.submission import Files, find_submissions, shipped_files
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.deadlines import deadlines_of
from gabarito.grader.keep.item_standing import Mark
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.rows import CellKey, StudentRows, comment_key, grade_key, read_rows
from gabarito.grader.keep.rulebook import Rulebook
from gabarito.grader.keep.structure import read_due, read_structure, read_students
from gabarito.grader.keep.total import Breakdown


class AssignmentSnapshot:
    def __init__(self, course: Course, assignment: Assignment, only: Collection[str] = ()) -> None:
        """With `only`, it reads the folders and rows of those students and their groups, and not the whole class."""
        self.course = course
        self.assignment = assignment
        self.collected = course.collected(assignment.name)
        self.groups = course.groups(assignment)
        wanted = self._needed_for(only) if only else None
        with transaction(course.layout) as database:
            self.rows = read_rows(database, assignment.name, wanted)
            self.known_students = read_students(database, wanted)
            notebooks = read_structure(database, assignment.name)
            due = read_due(database, assignment.name)
        self.written = [each for each in notebooks if not (assignment.is_generated and each.name == assignment.name)]
        self.submissions = find_submissions(course, assignment, self.groups, wanted)
        self.students = self._students(only)
        self.points = {slot.id: slot.points for slot in assignment.slots} | {
            f"{notebook.name}/{cell.name}": cell.points
            for notebook in self.written
            for cell in notebook.cells
            if cell.points is not None
        }
        self.max_score = round(sum(self.points.values()), DIGITS)
        extensions = {id: rows.extension for id, rows in self.rows.items()}
        self.rulebook = Rulebook(assignment, deadlines_of(assignment, course.layout, due, extensions), self.groups)
        self.rulebook.check(ChainMap[str, Any](course.roster, self.known_students, self.submissions), self.points)

    def _needed_for(self, students: Collection[str]) -> set[str]:
        # An id that the assignment names and the roster lacks is looked up too, to tell whether it is a typing slip.
        strangers = [id for id in self.assignment.named_students if id not in self.course.roster]
        return {member for id in (*students, *strangers) for member in self.groups.get(id, [id])}

    def _students(self, only: Collection[str]) -> dict[str, Student]:
        """Those who are enrolled or have handed in: all of them in the roster's order, or `only` these."""
        enrolled = self.known_students if self.course.plain else self.course.roster
        if unknown := [id for id in only if id not in enrolled and id not in self.submissions]:
            everybody = AssignmentSnapshot(self.course, self.assignment).students
            raise InputError(f"there is no student '{unknown[0]}'. {nearest(unknown[0], everybody)}")
        ids = only or [*enrolled, *self.submissions]
        return {id: enrolled.get(id) or self.known_students.get(id) or Student(id) for id in ids}

    @cached_property
    def shipped(self) -> Files:
        return shipped_files(self.course, self.assignment)

    @cached_property
    def own_items(self) -> dict[str, bytes]:
        return own_item_files(self.course) if self.assignment.is_generated else {}

    def inputs_digest(self, student: str, files: Files) -> str:
        """Changes when the student must be judged again. Deadlines and overrides need no judging, and are left out."""
        collected = self.collected
        personal = (self.groups.get(student), collected.notices.get(student), collected.paper_marks.get(student))
        handed_in = (files.digest(), self.submissions[student].sender)
        return hashlib.sha256(self._settings_digest + msgspec.json.encode([handed_in, personal])).hexdigest()[:32]

    @cached_property
    def _settings_digest(self) -> bytes:
        assignment = self.assignment
        slots = [(slot.id, slot.limits, _given(slot.settings)) for slot in assignment.slots]
        cells = [
            (each.name, sorted((cell.name, cell.checksum, cell.points) for cell in each.cells)) for each in self.written
        ]
        names = [name.encode() for slot in assignment.slots for name in (*slot.uses, slot.settings.topic) if name]
        own = [content for content in self.own_items.values() if any(name in content for name in names)]
        rules = (assignment.course_settings.true_false_policy, assignment.allow_library_shortcuts)
        return hashlib.sha256(msgspec.json.encode([slots, cells, rules, self.shipped.digest(), own])).digest()

    def group_rows(self, student: str) -> list[StudentRows]:
        """The student's rows, and then their group's. A group shares its marks, so that its work is marked once."""
        members = dict.fromkeys((student, *self.groups.get(student, ())))
        return [self.rows[member] for member in members if member in self.rows]

    def marks(self, result: Result) -> dict[str, Mark]:
        """The markers' work on a result, by item id."""
        marks, group = {}, self.group_rows(result.student)
        for item in result.items:
            grades = [grade for rows in group if (grade := rows.grades.get(grade_key(item)))]
            marks[item.id] = Mark(
                score=next((grade.manual for grade in grades if grade.manual is not None), None),
                extra_credit=next((grade.extra_credit for grade in grades if grade.extra_credit), 0),
                comment=self.comment(result.student, comment_key(item)),
            )
        return marks

    def comment(self, student: str, cell: CellKey) -> str:
        comments = (rows.comments.get(cell) for rows in self.group_rows(student))
        return next((comment.manual for comment in comments if comment and comment.manual), "")

    def add_up(self, result: StoredResult) -> Breakdown:
        """The total with the current marks, overrides and deadline."""
        return self.rulebook.add_up(result, result.submitted_at, self.marks(result))

    def withdrawn(self, student: str) -> bool:
        """Whether a stored result is for work that is no longer this student's.

        An instructor who clears out all of `submitted/` at the end of a term keeps every grade, as in nbgrader.
        """
        return self.assignment.is_generated and student not in self.submissions and self._anybody_handed_in

    @cached_property
    def _anybody_handed_in(self) -> bool:
        if self.submissions:
            return True
        # When only a few students were read, the rest of the class may still have handed in.
        layout = self.course.layout
        return any(id not in layout.excluded_students for id in layout.students_in("submitted", self.assignment.name))


def own_item_files(course: Course) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(course.items_folder.glob("*")) if path.is_file()}


def _given(settings: msgspec.Struct) -> dict[str, object]:
    # Unset settings are left out, so that a later version's new ones do not make stored results look stale.
    return {name: value for name, value in msgspec.structs.asdict(settings).items() if value}
