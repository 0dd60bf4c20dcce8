"""The files that go beside a notebook. One is taken out of the handouts and the release once its source is removed.

A list beside the record has the digest and name of every file that ever went out. Only a file on that list is deleted,
so whatever the instructor put or changed in those folders stays.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.decode.submission import shipped_files
from gabarito.grader.kinds.store import ItemStore


def data_files(course: Course, assignment: Assignment, store: ItemStore) -> dict[str, bytes]:
    """Those in `source/`, and those that the items bring."""
    shipped, of_items = shipped_files(course, assignment).contents, store.files(assignment)
    for name in shipped.keys() & of_items.keys():
        path = course.layout.folder("source", assignment.name) / name
        raise InputError(f"{path}: an item hands out a file of this name. Rename yours, or move it to items/.")
    return shipped | of_items


def withdraw_removed(course: Course, assignment: Assignment, companions: Mapping[str, bytes]) -> list[Path]:
    """Lists the current `companions` and deletes our copies of earlier ones. Returns the other files that it found."""
    listing, before = _listed(course, assignment)
    ours = before | {_line(name, content) for name, content in companions.items()}
    if ours != before:
        write_file(listing, "".join(f"{line}\n" for line in sorted(ours)))
    current = {f"{assignment.name}.ipynb", f"{assignment.name}.pdf", *companions}
    strangers = []
    for folder in (
        course.layout.folder("release", assignment.name),
        *course.handout_folder(assignment.name).glob("*/"),
    ):
        for path in _files_under(folder, course.layout.ignore):
            if (name := path.relative_to(folder).as_posix()) in current:
                continue
            if path.is_file() and not path.is_symlink() and _line(name, path.read_bytes()) in ours:
                _delete(path, folder)
            else:
                strangers.append(path)
    return sorted(strangers)


def handed_to(course: Course, assignment: Assignment, student: str) -> dict[str, bytes]:
    """The files that a student got and that are the same for everybody."""
    folder, (_, listed) = course.handout_folder(assignment.name, student), _listed(course, assignment)
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in _files_under(folder, [])}
    return {name: content for name, content in found.items() if _line(name, content) in listed}


def _listed(course: Course, assignment: Assignment) -> tuple[Path, set[str]]:
    listing = course.record_path(assignment.name).with_suffix(".files")
    return listing, set(listing.read_text("utf-8").splitlines()) if listing.exists() else set()


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _files_under(folder: Path, ignore: Sequence[str]) -> Iterator[Path]:
    def kept(names: list[str]) -> list[str]:
        return [name for name in names if not any(fnmatch(name, pattern) for pattern in ignore)]

    for directory, folders, names in os.walk(folder):
        folders[:] = kept(folders)
        yield from (Path(directory, name) for name in kept(names))


def _delete(path: Path, root: Path) -> None:
    """Deletes the file, and the folders below `root` that this leaves empty."""
    path.unlink()
    with suppress(OSError):
        for parent in path.relative_to(root).parents[:-1]:
            (root / parent).rmdir()
