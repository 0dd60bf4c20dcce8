"""People as a learning platform names them, and who each is on the roster."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from difflib import SequenceMatcher
from typing import Literal

import msgspec

from gabarito.grader.course.course import Course
from gabarito.grader.course.identity import FormerIds
from gabarito.grader.course.roster import Student
from gabarito.grader.course.tables import fold
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.structure import read_students

Platform = Literal["moodle", "canvas"]
SHORTEST_ID_IN_A_NAME = 3  # the 1 of "hw (1).ipynb" is not student 1


class Person(msgspec.Struct, omit_defaults=True):
    platform: Platform
    id: str  # the platform's own; Moodle's default group has none
    name: str
    handles: list[str] = []  # id number, login and email
    group: str = ""
    submitted_at: datetime | None = None  # with no zone, as the worksheet shows it
    in_default_group: bool = False  # where Moodle puts those who are in no group, in a group assignment
    draft: bool = False
    extension: str = ""  # until when, in ISO form if it could be read

    @property
    def key(self) -> str:
        return f"{self.platform} {self.id}"


def enrolled(course: Course) -> dict[str, Student]:
    if not course.plain:
        return course.roster
    with transaction(course.layout) as database:
        return read_students(database)


def words(text: str) -> list[str]:
    return [fold(word) for word in re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))]


def spellings(name: str) -> set[str]:
    """`Ana Silva`, `Silva, Ana` and Canvas's `silvaana` have these in common."""
    parts = words(name)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def alike(one: str, other: str) -> bool:
    """Whether a name in a zip could be that in a worksheet, where either may have had its accents garbled."""
    return fold(one) in spellings(other) or SequenceMatcher(None, fold(one), fold(other)).ratio() > 0.75


class Directory:
    """Finds students on the roster. Each look-up gives everybody who fits, and leaves the choice to the caller."""

    def __init__(self, students: Iterable[Student], former_ids: FormerIds) -> None:
        self.students = {student.id: student for student in students}
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._former: dict[str, set[str]] = defaultdict(set)
        self._unpadded: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._mentions: dict[str, set[str]] = defaultdict(set)
        for id, student in self.students.items():
            for handle in filter(None, (id, student.email)):
                self._exact[handle.casefold()].add(id)
            for old in former_ids.get(id, ()):
                self._former[old.casefold()].add(id)
            for handle in (id, student.email, *former_ids.get(id, ())):
                if len(handle) >= SHORTEST_ID_IN_A_NAME:
                    self._mentions[" ".join(words(handle))].add(id)
            self._unpadded[id.lstrip("0")].add(id)
            for spelling in spellings(student.name):
                self._names[spelling].add(id)

    def by_handle(self, handle: str) -> set[str]:
        """An id or an email, or else a former id. A spreadsheet may have dropped a number's leading zeros."""
        exact = self._exact.get(handle.strip().casefold()) or self._former.get(handle.strip().casefold())
        return exact or (self._unpadded.get(handle.lstrip("0"), set()) if handle.isdigit() else set())

    def ever_called(self, id: str) -> set[str]:
        """A notebook keeps the id that it was handed out with, which may be another student's by now."""
        return self.by_handle(id) | self._former.get(id.strip().casefold(), set())

    def by_name(self, name: str) -> set[str]:
        return self._names.get(fold(name), set())

    def by_handles(self, person: Person) -> set[str]:
        found = {id for handle in person.handles for id in self.by_handle(handle)}
        # A worksheet may be from before or after an id passed to another student, so the name decides between them.
        if len(holders := {id for handle in person.handles for id in self.ever_called(handle)}) > len(found):
            return holders & self.by_name(person.name) or holders
        # Canvas's own id is on the roster only if that came from Canvas, so the name has to agree.
        return found or ({person.id} & self.by_name(person.name) if person.platform == "canvas" else set())

    def mentioned(self, file_name: str) -> set[str]:
        """Those whose id, email or full name is among the words of a file's name. The longest mention wins."""
        parts = words(file_name)[:30]
        for length in range(len(parts), 0, -1):
            found: set[str] = set()
            for start in range(len(parts) - length + 1):
                run = parts[start : start + length]
                found |= self._mentions.get(" ".join(run), set()) | self._names.get("".join(run), set())
            if found:
                return found
        return set()
