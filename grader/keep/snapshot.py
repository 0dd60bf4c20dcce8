"""One consistent reading of all that is known about an assignment: who, what was handed in, and what was marked."""

import hashlib
from collections import ChainMap
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import StoredResult, read_result
from gabarito.grader.course.roster import Student
from gabarito.grader.decode.submission import Files, find_submissions, shipped_files
from gabarito.grader.keep.answers import Answers, submission_digest
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.deadlines import deadlines_of
from gabarito.grader.keep.item_standing import Mark
from gabarito.grader.keep.mark_files import MarkFiles
from gabarito.grader.keep.mark_sync import MarkSync, out_of_step
from gabarito.grader.keep.marks import ItemMarks, mark_of, result_points
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.rows import CellKey, read_rows
from gabarito.grader.keep.rulebook import Rulebook
from gabarito.grader.keep.shown import Shown, read_shown
from gabarito.grader.keep.structure import read_due, read_structure, read_students
from gabarito.grader.keep.total import Breakdown
from gabarito.templates.causes import nearest


class AssignmentSnapshot:
    def __init__(self, course: Course, assignment: Assignment, only: Collection[str] = ()) -> None:
        """With `only`, it reads the folders and rows of those students and their groups, and not the whole class.

        Marks that are only in the gradebook or only in `marks/` are first copied to the other.
        """
        only = [only] if isinstance(only, str) and only else [*only]
        self.course = course
        self.assignment = assignment
        self.collected = course.collected(assignment.name)
        self.groups = course.groups(assignment)
        wanted = self._needed_for(only) if only else None
        with transaction(course.layout) as database:
            self.rows = read_rows(database, assignment.name, wanted)
            self.shown = read_shown(database, assignment.name, wanted)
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
        required = self.points.keys() - assignment.bonus_items
        self.max_score = round(sum(self.points[id] for id in required), DIGITS)
        extensions = {id: rows.extension for id, rows in self.rows.items()}
        self.rulebook = Rulebook(assignment, deadlines_of(assignment, course.layout, due, extensions), self.groups)
        self.rulebook.check(ChainMap[str, Any](course.roster, self.known_students, self.submissions), self.points)
        self.mark_files = MarkFiles(course, assignment.name)
        if students := out_of_step(self):
            with transaction(course.layout, write=True) as database:
                MarkSync(database, self, students).show()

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

    def autograded_folder(self, student: str) -> Path:
        return self.course.layout.folder("autograded", self.assignment.name, student)

    def stored_result(self, student: str) -> StoredResult | None:
        """The last result, whether or not it is current."""
        return read_result(self.autograded_folder(student))

    def is_in_nbgraders_hands(self, student: str) -> bool:
        """For a student without a result of ours: whether `nbgrader autograde` has graded them."""
        return not self.assignment.is_generated and any(self.autograded_folder(student).glob("*.ipynb"))

    def inputs(self, student: str, files: Files) -> str:
        """A result's `inputs`: a digest of all that was judged, a colon, and a digest of the student's files alone."""
        return f"{self._judged_digest(student, files)}:{submission_digest(files)}"

    def is_unchanged(self, result: StoredResult) -> bool:
        """Whether the student's files and the assignment's items are those that the result was judged on."""
        return result.inputs.partition(":")[0] == self._judged_digest(result.student, self._files_of(result.student))

    def _files_of(self, student: str) -> Files:
        return self.submissions[student].read(self.course.layout.ignore)

    def _judged_digest(self, student: str, files: Files) -> str:
        """Changes when the student must be judged again. Deadlines and overrides need no judging, and are left out."""
        # First ids are used, so that renaming a student leaves the results current.
        collected, first_id = self.collected, self.course.first_id
        group = [first_id(id) for id in self.groups[student]] if student in self.groups else None
        personal = (group, collected.notices.get(student), collected.paper_marks.get(student))
        handed_in = (files.digest(), first_id(self.submissions[student].sender))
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

    def group_of(self, student: str) -> list[str]:
        """The student, and then the rest of their group."""
        return list(dict.fromkeys((student, *self.groups.get(student, ()))))

    def item_at(self, cell: CellKey) -> str:
        """The id of the item that a row of the gradebook belongs to."""
        notebook, name = cell
        if not (self.assignment.is_generated and notebook == self.assignment.name):
            return f"{notebook}/{name}"
        return name if name in self.points else name.removesuffix("_check")

    def answers(self, student: str, result: StoredResult | None) -> Answers:
        submission = result.inputs.partition(":")[2] if result else ""
        # Version 0.1.0 stored no digest of the files alone.
        if result and not submission and student in self.submissions and self.is_unchanged(result):
            submission = submission_digest(self._files_of(student))
        on_paper = student in self.collected.paper_marks or bool(result and self.collected.has_withdrawn(result))
        return Answers(submission, self.autograded_folder(student), result, self.written, on_paper)

    def to_be_shown(self, result: StoredResult) -> Shown:
        """What formgrader shows of a result, before any marks."""
        submission, points = self.answers(result.student, result).submission, result_points(result)
        return Shown(submission, points, total_is_set=self.rulebook.sets_total(result.student))

    def marks(self, result: StoredResult) -> dict[str, Mark]:
        """The markers' work on a result, by item id. It includes comments on cells that have no points."""
        group = [self.mark_files.of(id) for id in self.group_of(result.student)]
        if not any(group):
            return {}
        answers, points = self.answers(result.student, result), result_points(result)
        rubrics = self.mark_files.rubrics
        return {
            item: mark_of([ItemMarks(entries, item, answers, points.get(item, 0), rubrics) for entries in group])
            for item in {entry.item for entries in group for entry in entries}
        }

    def comment(self, student: str, cell: CellKey) -> str:
        item = self.item_at(cell)
        if not any(entry.item == item for id in self.group_of(student) for entry in self.mark_files.of(id)):
            return ""
        return self.marks(result)[item].comment if (result := self.stored_result(student)) else ""

    def add_up(self, result: StoredResult) -> Breakdown:
        """The total with the current marks, overrides and deadline."""
        return self.rulebook.add_up(result, result.submitted_at, self.marks(result))

    def withdrawn(self, student: str) -> bool:
        """Whether a stored result is for work that is no longer this student's.

        An instructor who clears out all of `submitted/` at the end of a term keeps every grade, as in nbgrader.
        """
        if not self.assignment.is_generated or student in self.submissions:
            return False
        if self._anybody_handed_in:
            return True
        stored = self.stored_result(student)
        return stored is not None and not self.collected.outlives_its_files(stored)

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
