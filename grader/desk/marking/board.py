"""Every answer to one assignment, kept in memory. Only the students whose folders have changed are read again."""

import hmac
import os
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.result import RESULT_FILE, StoredResult
from gabarito.grader.course.scanned import SCAN_UNREAD
from gabarito.grader.desk.view import Offered
from gabarito.grader.keep.answers import Answers
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.mark_files import Entry, MarkFiles
from gabarito.grader.keep.marking import Marking, markings
from gabarito.grader.keep.rubrics import Line, Rubrics
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import current_result

_MOST_BY_NAME = 1000  # With more students than this to read, it is quicker to read the whole class.
Stamp = tuple[tuple[int, int] | None, ...]


@dataclass
class Answer:
    """One student's or group's answer to one item, as it was last read."""

    handle: str
    question: str  # the key of its pile
    result: StoredResult
    item: ItemStanding
    waits: bool
    mark: Entry | None  # the entry whose score counts, unless the item is held
    _answers: Answers = field(repr=False)

    @property
    def student(self) -> str:
        return self.result.student

    def answers(self) -> Answers:
        """A copy, so that the notebooks that it opens do not stay in memory."""
        return replace(self._answers, _notebooks={})


class Board:
    def __init__(self, offered: Offered) -> None:
        self.offered, self._course = offered, offered.course
        self._drawn = {slot.id for slot in offered.assignment.slots if slot.settings.draw}
        self._files = MarkFiles(self._course, offered.name)
        self._refreshing, self._changing = threading.Lock(), threading.Lock()
        self._questions: dict[str, dict[str, Answer]] = {}
        self._of_student: dict[str, list[Answer]] = {}
        self._stamps: dict[str, Stamp] = {}
        self._paths: dict[str, list[str]] = {}
        self._shared: Stamp = ()
        self._lines: set[str] = set()
        self.is_whole = False  # whether it has read the whole class yet
        self.edition = 0  # It rises when an answer comes, goes or changes, and not when one is marked.

    def questions(self) -> list[str]:
        with self._changing:
            return [key for key, answers in self._questions.items() if answers]

    def answers(self, question: str) -> dict[str, Answer]:
        """By handle."""
        with self._changing:
            return dict(self._questions.get(question, {}))

    def answer_of(self, student: str, item: str) -> Answer | None:
        """Their own, or their group's."""
        answers = (each for id in self.offered.group_of(student) for each in self._of_student.get(id, ()))
        return next((each for each in answers if each.item.result.id == item), None)

    def rubrics(self) -> Rubrics:
        """As they are on the disk now."""
        return MarkFiles(self._course, self.offered.name).rubrics

    def refresh(self) -> None:
        with self._refreshing:
            students = self._students()
            shared = (_stamp(str(self._course.collected_folder(self.offered.name) / COLLECTED_FILE)),)
            if shared != self._shared:
                self._stamps = {}
            lines = self.rubrics().versions
            changed = {id for id in students if self._stamp_of(id) != self._stamps.get(id)}
            changed |= self._with_any_of([each for id, each in lines.items() if id not in self._lines], lines)
            for id in self._of_student.keys() - students:
                self._put(id, [])
            if changed := changed & students:
                groups = self._course.groups(self.offered.assignment)
                self.read({member for id in changed for member in groups.get(id, [id])} & students)
            self._shared, self._lines, self.is_whole = shared, set(lines), True

    def _students(self) -> set[str]:
        """Only those who were graded have answers, so an assignment that nobody has handed in costs next to nothing."""
        layout, name = self._course.layout, self.offered.name
        return {
            id
            for id in layout.each_student_in("autograded", name)
            if id in self._course.roster
            or (id not in layout.excluded_students and layout.folder("submitted", name, id).is_dir())
        }

    def read(self, students: Collection[str]) -> dict[str, Marking]:
        """Reads these students again, and returns their answers by handle."""
        stamps = {id: self._stamp_of(id) for id in students}
        only = students if len(students) <= _MOST_BY_NAME else ()
        found = self.note(AssignmentSnapshot(self._course, self.offered.assignment, only), students)
        self._stamps |= stamps
        return found

    def note(self, snapshot: AssignmentSnapshot, students: Iterable[str]) -> dict[str, Marking]:
        """Takes in what a snapshot knows of these students."""
        found: dict[str, Marking] = {}
        for id in students:
            # A group's work is marked once, as that of its first member who is in the course.
            members = (each for each in snapshot.groups.get(id, [id]) if each in self._course.roster)
            result = current_result(snapshot, id) if id == next(members, id) else None
            own = {self._handle(id, item): each for item, each in markings(snapshot, result).items()} if result else {}
            self._put(id, [self._answer(handle, each) for handle, each in own.items()])
            found |= own
        return found

    def _answer(self, handle: str, marking: Marking) -> Answer:
        item, judged = marking.item, marking.item.result
        # Students who drew different items for one slot have different rubrics.
        question = f"{judged.id}:{judged.use}" if judged.id in self._drawn else judged.id
        is_marked = (item.set_by_hand or item.held) and not marking.is_settled
        mark = next((each for each in marking.latest("score") if each.value is not None), None) if is_marked else None
        answers = replace(marking.answers, _notebooks={})
        # What waits for a scan to be read is dealt out with the scans.
        waits = marking.waits and not any(each.id == SCAN_UNREAD for each in judged.notices)
        return Answer(handle, question, marking.result, item, waits, mark, answers)

    def _put(self, student: str, answers: list[Answer]) -> None:
        with self._changing:
            before = self._of_student.get(student, [])
            if [each.result for each in before[:1]] != [each.result for each in answers[:1]]:
                self.edition += 1
                for each in before:
                    del self._questions[each.question][each.handle]
            for each in answers:
                self._questions.setdefault(each.question, {})[each.handle] = each
            self._of_student[student] = answers

    def _with_any_of(self, new: list[Line], lines: dict[str, Line]) -> set[str]:
        """The students whose marks have one of these lines."""
        versions = defaultdict(set)
        for each in lines.values():
            versions[each.line].add(each.id)
        edited = {id for each in new if each.replaces for id in versions[each.line]}
        return {
            student
            for student, answers in ([*self._of_student.items()] if edited else ())
            if any(each.item.held or (each.mark and edited.intersection(each.mark.lines)) for each in answers)
        }

    def _handle(self, student: str, item: str) -> str:
        about = f"marking {self.offered.name} {self._course.first_id(student)} {item}"
        return hmac.digest(self._course.secret, about.encode(), "sha256").hex()[:16]

    def _stamp_of(self, student: str) -> Stamp:
        if student not in self._paths:
            layout, name = self._course.layout, self.offered.name
            result, work = (
                layout.folder("autograded", name, student) / RESULT_FILE,
                layout.folder("submitted", name, student),
            )
            self._paths[student] = [str(each) for each in (result, work, self._files.folder_of(student))]
        return tuple(map(_stamp, self._paths[student]))


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ino
