"""Finds a course and everything in it."""

import os
import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from gabarito.errors import InputError, nearest
from gabarito.grader.course.assignment import Assignment, read_assignment
from gabarito.grader.course.collected import Collected, read_collected
from gabarito.grader.course.layout import CONFIG_FILE, Layout
from gabarito.grader.course.roster import Student, check_against_earlier_ids, read_roster
from gabarito.grader.course.settings import Settings, read_settings

SETTINGS_FILE = "course.toml"
SECRET_FILE = ".gabarito-secret"
SECRET_VARIABLE = "GABARITO_SECRET"


class _RecordedStudents(msgspec.Struct):
    """The ids in a record of handouts. What each student got is left unparsed, which is much quicker."""

    students: dict[str, msgspec.Raw] = {}


class Course:
    """A Gabarito course, or a plain nbgrader one, which has no `course.toml`."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).resolve()
        self.plain = not (self.root / SETTINGS_FILE).exists()
        self.settings = Settings() if self.plain else read_settings(self.root / SETTINGS_FILE)
        self.layout = Layout(self.root)
        self.items_folder = self.root / "items"

    @classmethod
    def around(cls, folder: Path | None = None) -> "Course | None":
        """The course that `folder`, by default the current one, lies in."""
        start = (folder or Path.cwd()).resolve()
        for candidate in (start, *start.parents):
            if any((candidate / sign).is_file() for sign in (SETTINGS_FILE, CONFIG_FILE, "gradebook.db")):
                return cls(candidate)
        # nbgrader's global configuration may name a course that lies elsewhere.
        return course if (course := cls(start)).layout.root != start else None

    @classmethod
    def find(cls) -> "Course":
        if course := cls.around():
            return course
        raise InputError(f"{Path.cwd()} is not inside a course: no {SETTINGS_FILE}. `gabarito init DIR` makes one.")

    @cached_property
    def roster(self) -> dict[str, Student]:
        """By id. Empty in a plain nbgrader course."""
        if self.plain:
            return {}
        found = [path for name in ("roster.csv", "roster.xlsx") if (path := self.root / name).exists()]
        if len(found) != 1:
            raise InputError(f"{self.root}: keep exactly one of roster.csv and roster.xlsx here.")
        roster = read_roster(found[0])
        check_against_earlier_ids(found[0], roster, self._ids_handed_out())
        return roster

    def _ids_handed_out(self) -> set[str]:
        ids: set[str] = set()
        for path in (self.root / "records").glob("*.json"):
            # A damaged record is reported when its assignment is used, and must not stop the other assignments.
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                ids.update(msgspec.json.decode(path.read_bytes(), type=_RecordedStudents).students)
        return ids

    @cached_property
    def secret(self) -> bytes:
        path = self.root / SECRET_FILE
        if secret := os.environ.get(SECRET_VARIABLE, "").strip() or (path.exists() and path.read_text().strip()):
            return secret.encode()
        raise InputError(
            f"{path}: the course's secret is missing, and every student's numbers come from it. "
            f"Restore the file from your backup, or put its content in {SECRET_VARIABLE}."
        )

    def create_secret(self) -> None:
        with open(os.open(self.root / SECRET_FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(secrets.token_hex(32) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def assignment_names(self) -> list[str]:
        generated = [path.stem for path in (self.root / "assignments").glob("*.toml") if not self.plain]
        return sorted({*generated, *self.layout.source_assignments()})

    def assignment(self, name: str) -> Assignment:
        name = Path(name).name.removesuffix(".toml")
        path = self.root / "assignments" / f"{name}.toml"
        if not self.plain and path.exists():
            return read_assignment(path, self.settings)
        source = self.layout.folder("source", name)
        if name and (source.is_dir() or self.layout.students_in("submitted", name)):
            return Assignment(name, source, name, self.settings)
        raise InputError(
            f"{source if self.plain else path}: no such assignment. {nearest(name, self.assignment_names())}"
        )

    def handout_folder(self, assignment: str, student: str = ".") -> Path:
        return self.root / "handouts" / assignment / student

    def solution_folder(self, assignment: str, student: str = ".") -> Path:
        return self.root / "solutions" / assignment / student

    def collected_folder(self, assignment: str) -> Path:
        return self.root / "collected" / assignment

    def record_path(self, assignment: str) -> Path:
        return self.root / "records" / f"{assignment}.json"

    def collected(self, assignment: str) -> Collected:
        return read_collected(self.collected_folder(assignment))

    def groups(self, assignment: Assignment) -> dict[str, list[str]]:
        """Each grouped student's group. The assignment's own list wins over what collecting found."""
        groups: dict[str, list[str]] = {}
        for members in assignment.groups:
            for id in members:
                if groups.setdefault(id, members) is not members:
                    raise InputError(f"{assignment.path}: '{id}' is in two groups.")
        for found in self.collected(assignment.name).groups:
            members = [id for id in found if id not in groups]
            groups |= dict.fromkeys(members, members)
        return groups
