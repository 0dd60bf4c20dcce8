"""Decides where `--output`, `--junit` and their like may write: anywhere but over a course's own files."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path
from typing import get_args

from gabarito.errors import InputError
from gabarito.grader.course.course import ROSTER_FILES, SECRET_FILE, SETTINGS_FILE, Course
from gabarito.grader.course.data_folders import data_folders
from gabarito.grader.course.files import LOCK_FILE, write_file
from gabarito.grader.course.layout import CONFIG_FILE, Step

_FILES = (SETTINGS_FILE, SECRET_FILE, CONFIG_FILE, LOCK_FILE, *ROSTER_FILES, "requirements.txt", ".git*")
_FOLDERS = (
    "assignments",
    "items",
    "records",
    "marks",
    "readings",
    "collected",
    "handouts",
    "solutions",
    "inbox",
    "ci",
    "server",
)


def check_output(path: Path, course: Course | None = None) -> None:
    """Raises if `path` belongs to `course`, or to the course that it lies in."""
    target = path.resolve()
    for owner in filter(None, (course, Course.around(target.parent))):
        if any(_is_within(target, pattern) for pattern in _own_paths(owner)):
            raise InputError(
                f"{path}: this is one of the course's own files, or lies among them. "
                f"Choose another name, such as exports/{path.name}."
            )


def write_output(path: Path, content: bytes | str, course: Course | None = None) -> None:
    """Use it for every file whose name the user chose."""
    check_output(path, course)
    write_file(path, content)


def _own_paths(course: Course) -> Iterator[Path]:
    """Patterns for the course's files and folders, with links followed."""
    layout = course.layout
    database = layout.database_url.partition("sqlite:///")[2] or "gradebook.db"
    paths = [course.root / name for name in (*_FILES, *_FOLDERS)]
    paths += [layout.root / database, layout.root / f"{database}-*", *map(Path, data_folders(course))]
    for step in get_args(Step):
        folder = layout.folder(step, "*", "*" if step in ("submitted", "autograded", "feedback") else ".")
        while folder.name == "*":
            folder = folder.parent
        paths.append(folder)
    return (Path(escape(str(path.resolve())).replace("[*]", "*")) for path in paths)


def _is_within(path: Path, pattern: Path) -> bool:
    # Case is ignored, as it is on Windows and macOS.
    pairs = zip(path.parts, pattern.parts, strict=False)
    return len(path.parts) >= len(pattern.parts) and all(fnmatchcase(a.casefold(), b.casefold()) for a, b in pairs)
