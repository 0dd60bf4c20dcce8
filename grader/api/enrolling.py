"""Tries a new roster before it replaces the course's."""

from dataclasses import dataclass
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.course import ROSTER_FILES, Course
from gabarito.grader.course.editing import Edit, version_of
from gabarito.grader.course.identity import check_ids
from gabarito.grader.course.roster import Student, read_roster


@dataclass
class RosterChange:
    edit: Edit
    size: int
    added: list[Student]
    removed: list[Student]
    changed: list[tuple[Student, Student]]  # the same id, with another name or email


def try_roster(course: Course, path: Path) -> RosterChange:
    """Raises if any command would refuse the file at `path` as the course's roster."""
    new = read_roster(path)
    check_ids(course.root / path.name, new, course.former_ids, course.layout)
    present = course.roster_path if course.has_roster else course.root / ROSTER_FILES[0]
    try:
        old = read_roster(present) if course.has_roster else {}
    except InputError:  # Replacing it is how a broken roster is mended.
        old = {}
    return RosterChange(
        Edit(present.name, version_of(present), path.read_bytes()),
        len(new),
        [each for id, each in new.items() if id not in old],
        [each for id, each in old.items() if id not in new],
        [(old[id], each) for id, each in new.items() if id in old and old[id] != each],
    )


def save_roster(course: Course, edit: Edit) -> None:
    """The file is named for what it holds, so that a spreadsheet program can open it."""
    edit.save(course.root)
    text, workbook = ROSTER_FILES
    (course.root / edit.file).rename(course.root / (workbook if edit.content.startswith(b"PK\x03\x04") else text))
