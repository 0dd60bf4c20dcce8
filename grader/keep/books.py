"""One consistent reading of all that is known about an assignment: who, what was handed in, and what was marked."""

import hashlib
from functools import cached_property

import msgspec

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.course.roster import Student
from gabarito.grader.decode.submission import Files, find_submissions, shipped_files
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.marks import read_marks
from gabarito.grader.keep.policy import Policy
from gabarito.grader.keep.structure import read_due, read_structure, read_students


class Books:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self.course = course
        self.assignment = assignment
        with transaction(course.layout) as database:
            self.marks = read_marks(database, assignment.name)
            self.known_students = read_students(database)
            notebooks = read_structure(database, assignment.name)
            due = read_due(database, assignment.name)
        self.written = [each for each in notebooks if not (assignment.slots and each.name == assignment.name)]
        self.collected = course.collected(assignment.name)
        self.groups = course.groups(assignment)
        self.submissions = find_submissions(course, assignment, self.groups)
        self.students = dict(self.known_students if course.plain else course.roster)
        for id in self.submissions:
            self.students.setdefault(id, self.known_students.get(id) or Student(id))
        points = {slot.id: slot.points for slot in assignment.slots}
        for notebook in self.written:
            points |= {
                f"{notebook.name}/{cell.name}": cell.points for cell in notebook.cells if cell.points is not None
            }
        self.points = points
        self.max_score = round(sum(points.values()), 9)
        extensions = {id: marks.times[1] for id, marks in self.marks.items()}
        self.policy = Policy(assignment, course.layout, self.groups, due, extensions)
        self.policy.check([*self.students, *self.known_students], list(points))

    @cached_property
    def shipped(self) -> Files:
        return shipped_files(self.course, self.assignment)

    @cached_property
    def own_items(self) -> dict[str, bytes]:
        """The files in the course's `items/`."""
        paths = sorted(self.course.items_folder.glob("*")) if self.assignment.slots else []
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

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
        rules = (assignment.course.true_false_policy, assignment.allow_library_shortcuts)
        return hashlib.sha256(msgspec.json.encode([slots, cells, rules, self.shipped.digest(), own])).digest()

    def marker_work(self, student: str, item: ItemResult) -> tuple[float | None, float, str]:
        """The manual score, extra credit and comment. A group shares them, so that its work is marked once."""
        manual, extra, text = None, 0.0, ""
        # Comments sit on the answer cell, which in a generated notebook is not the cell with the points.
        commented = item.cell if item.kind == "cell" else item.id
        for member in (student, *self.groups.get(student, ())):
            if marks := self.marks.get(member):
                if grade := marks.grades.get((item.notebook, item.cell)):
                    manual, extra = grade.manual if manual is None else manual, extra or grade.extra_credit
                if comment := marks.comments.get((item.notebook, commented)):
                    text = text or comment.manual or ""
        # The instructor's word on an item comes before a marker's, whose mark stays stored.
        return (None, 0, text) if item.annulled or item.override_reason else (manual, extra, text)

    def withdrawn(self, student: str) -> bool:
        """Whether a stored result is for work that is no longer this student's.

        An instructor who clears out all of `submitted/` at the end of a term keeps every grade, as in nbgrader.
        """
        return bool(self.assignment.slots and self.submissions) and student not in self.submissions

    def apply_policy(self, result: Result) -> None:
        def marked(item: ItemResult) -> float:
            manual, extra, _ = self.marker_work(result.student, item)
            return (item.score if manual is None else manual) + extra

        self.policy.apply(result, marked)


def _given(settings: msgspec.Struct) -> dict[str, object]:
    # Unset settings are left out, so that a later version's new ones do not make stored results look stale.
    return {name: value for name, value in msgspec.structs.asdict(settings).items() if value}
