"""Finds a course and everything in it."""

import os
import secrets
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from gabarito.errors import InputError
from gabarito.exercises.places import Place
from gabarito.grader.course.assignment import Assignment, opening, read_assignment
from gabarito.grader.course.collected import Collected, read_collected
from gabarito.grader.course.identity import FormerIds, Identity, check_ids, identity_of, read_former_ids
from gabarito.grader.course.layout import CONFIG_FILE, Layout
from gabarito.grader.course.roster import Student, read_roster
from gabarito.grader.course.scanned import read_scanned
from gabarito.grader.course.settings import Settings, read_settings
from gabarito.templates.causes import nearest

SETTINGS_FILE = "course.toml"
SECRET_FILE = ".gabarito-secret"
ROSTER_FILES = ("roster.csv", "roster.xlsx")
SERVER_FOLDER, SERVER_DATABASE = "server", "server.db"
PRINTING_FILE = ".printing"  # among an exam's handouts, from before they are written until its PDFs are
SECRET_VARIABLE = "GABARITO_SECRET"


class Course:
    """A Gabarito course, or a plain nbgrader one, which has no `course.toml`."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise InputError(f"{self.root}: there is no such folder. `gabarito init DIR` makes a course.")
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
        return course if start.is_dir() and (course := cls(start)).layout.root != start else None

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
        roster = read_roster(self.roster_path)
        check_ids(self.roster_path, roster, self.former_ids, self.layout)
        return roster

    @property
    def has_roster(self) -> bool:
        return any((self.root / name).exists() for name in ROSTER_FILES)

    @property
    def roster_path(self) -> Path:
        found = [path for name in ROSTER_FILES if (path := self.root / name).exists()]
        if len(found) != 1:
            raise InputError(f"{self.root}: keep exactly one of roster.csv and roster.xlsx here.")
        return found[0]

    @cached_property
    def identities(self) -> dict[str, Identity]:
        return {id: identity_of(student) for id, student in self.roster.items()}

    @cached_property
    def former_ids(self) -> FormerIds:
        return read_former_ids(self.root)

    def first_id(self, student: str) -> str:
        """The id that a student had before any renaming. Their numbers come from it."""
        return self.former_ids.get(student, [student])[0]

    def present_id(self, id: str) -> str:
        """The reverse of `first_id`. It also takes an id that a student had in between."""
        if id not in self.former_ids and id not in self._present_ids:
            return next((now for now, earlier in self.former_ids.items() if id in earlier), id)
        return self._present_ids.get(id, id)

    @cached_property
    def _present_ids(self) -> dict[str, str]:
        return {earlier[0]: id for id, earlier in self.former_ids.items()}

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
            assignment = read_assignment(path, self.settings)
            has_server = (self.root / SERVER_FOLDER / SERVER_DATABASE).exists()
            return replace(assignment, is_served=has_server and not self.awaits_opening(assignment))
        source = self.layout.folder("source", name)
        if name and (source.is_dir() or self.layout.students_in("submitted", name)):
            where = Place(self.root / SETTINGS_FILE, ("nbgrader_opens", name))
            opens = opening(self.settings.nbgrader_opens.get(name), self.settings.zone, where)
            return Assignment(name, source, name, self.settings, opens=opens)
        raise InputError(
            f"{source if self.plain else path}: no such assignment. {nearest(name, self.assignment_names())}"
        )

    def awaits_opening(self, assignment: Assignment) -> bool:
        """Whether the server hides it until it is given an opening time.

        An exam is printed days before it is sat, and nbgrader fills `release/` for the instructor to look at.
        """
        return not assignment.opens and (not assignment.is_generated or self.is_printed(assignment.name))

    def is_printed(self, assignment: str) -> bool:
        folder = self.handout_folder(assignment)
        return (folder / PRINTING_FILE).exists() or (folder / f"{assignment}-print.pdf").exists()

    def handout_folder(self, assignment: str, student: str = ".") -> Path:
        return self.root / "handouts" / assignment / student

    def solution_folder(self, assignment: str, student: str = ".") -> Path:
        return self.root / "solutions" / assignment / student

    def collected_folder(self, assignment: str) -> Path:
        return self.root / "collected" / assignment

    def record_path(self, assignment: str) -> Path:
        return self.root / "records" / f"{assignment}.json"

    def printed_path(self, assignment: str) -> Path:
        return self.root / "records" / "printed" / f"{assignment}.json"

    def collected(self, assignment: str) -> Collected:
        return read_collected(self.collected_folder(assignment))

    def has_trial_sheet(self, assignment: str, student: str, collected: Collected) -> bool:
        """Whether their folder holds a sheet that was printed with the right answers, and so is nobody's work."""
        on_paper = student in collected.paper_marks
        return on_paper and read_scanned(self.layout.folder("submitted", assignment, student)).is_trial

    def is_in_rehearsal(self, assignment: str) -> bool:
        """Whether trial sheets stand in for the students' exams."""
        collected = self.collected(assignment)
        return any(self.has_trial_sheet(assignment, id, collected) for id in collected.paper_marks)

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
