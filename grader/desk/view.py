"""The course as a long-running process sees it: read once, and again whenever one of its files changes."""

import os
import threading
from contextlib import suppress
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import ROSTER_FILES, SETTINGS_FILE, Course
from gabarito.grader.course.layout import CONFIG_FILE
from gabarito.grader.course.roster import Student
from gabarito.grader.publish.embargoes import Embargoes

_FILES = (SETTINGS_FILE, CONFIG_FILE, *ROSTER_FILES)
_FOLDERS = ("assignments", "items", "records", "source", "release")
_SHEETS_KEPT = 1024


class Offered:
    """An assignment, with what was handed out for it."""

    def __init__(self, course: Course, assignment: Assignment, known: list[Assignment]) -> None:
        self.course, self.assignment, self.name = course, assignment, assignment.name
        self.sheets = Sheets(course, assignment)
        self.embargoes = Embargoes(course, assignment, known)
        self.questions = lru_cache(_SHEETS_KEPT)(self.sheets.of)

    def group_of(self, student: str) -> list[str]:
        return self.course.groups(self.assignment).get(student, [student])

    def notebooks(self) -> list[str]:
        """The file names of the notebooks that a student hands in."""
        written = sorted(path.name for path in self.course.layout.folder("release", self.name).glob("*.ipynb"))
        return list(dict.fromkeys([f"{self.name}.ipynb"] * self.assignment.is_generated + written))

    def state(self, now: datetime) -> str:
        """One of "not_generated", "hidden", "not_yet" and "open". Students see only the last."""
        assignment = self.assignment
        if not (self.sheets.issued if assignment.is_generated else self.notebooks()):
            return "not_generated"
        if self.course.awaits_opening(assignment):
            return "hidden"
        return "not_yet" if assignment.opens and now < assignment.opens else "open"

    def is_open_to(self, student: str, now: datetime) -> bool:
        return self.state(now) == "open" and (student in self.sheets.issued or not self.assignment.is_generated)

    def files_for(self, student: str) -> dict[str, Path]:
        """What the student may download, by name. The generated notebook is made afresh, and is not among them."""
        generated = self.assignment.is_generated
        folder = self.course.handout_folder(self.name, student)
        folder = folder if generated else self.course.layout.folder("release", self.name)
        found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
        own = f"{self.name}.ipynb" if generated else None
        return {name: path for name, path in found.items() if name != own and "/." not in f"/{name}"}


class View:
    """One reading of the course. An assignment that cannot be read stays as it `was`, so a typo stops no hand-in."""

    def __init__(self, root: Path, was: "View | None" = None) -> None:
        self.course = course = Course(root)
        if course.plain:
            raise InputError(f"{root}: the server needs a roster and a secret. `gabarito init .` adds them.")
        if not course.has_roster and not (was and was.roster):
            course.roster = {}  # The instructor's first page asks for one.
        self.roster: dict[str, Student] = course.roster
        _ = course.secret
        self.problems: list[str] = []
        self.offered: dict[str, Offered] = {}
        known: list[Assignment] = []
        for name in course.assignment_names():
            try:
                self.offered[name] = Offered(course, course.assignment(name), known)
            except InputError as error:
                self.problems.append(str(error))
                if was and name in was.offered:
                    self.offered[name] = was.offered[name]
        known += (each.assignment for each in self.offered.values())

    def present_id(self, first_id: str) -> str:
        return self._present_ids.get(first_id, first_id)

    @cached_property
    def _present_ids(self) -> dict[str, str]:
        return {earlier[0]: id for id, earlier in self.course.former_ids.items()}


class LiveCourse:
    def __init__(self, root: Path) -> None:
        self._root, self._reading = root, threading.Lock()
        self._stamp = self._read_stamp()
        self._view = View(root)

    def view(self) -> View:
        with self._reading:
            if (stamp := self._read_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    self._view = View(self._root, self._view)
                except (InputError, OSError) as error:
                    self._view.problems = [str(error)]
            return self._view

    def _read_stamp(self) -> list[object]:
        paths = [os.path.join(self._root, name) for name in _FILES]
        for folder in _FOLDERS:
            with suppress(OSError):
                paths += [
                    each.path for each in os.scandir(self._root / folder) if not each.name.startswith((".", "__"))
                ]
        stamp: list[object] = []
        for path in sorted(paths):
            with suppress(OSError):
                found = os.stat(path)
                stamp.append((path, found.st_mtime_ns, found.st_size, found.st_ino))
        return stamp
