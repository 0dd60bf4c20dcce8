"""Finds submissions and reads their files. Nothing under `submitted/` is changed, and no link is followed."""

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from zoneinfo import ZoneInfo

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import ClockTime
from gabarito.grader.course.course import Course
from gabarito.grader.decode.notebook import NotANotebook, read_notebook

TIMESTAMP_FILE = "timestamp.txt"
MOST_FILES = 2000
MOST_BYTES = 200 * 2**20
DEEPEST_FOLDER = 20
LONGEST_PATH = 1000


@dataclass
class Files:
    contents: dict[str, bytes] = field(default_factory=dict)  # by relative path, with forward slashes
    skipped: list[str] = field(default_factory=list)  # links, devices and files that cannot be opened
    too_large: bool = False

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.skipped, self.too_large)).encode())
        for name, content in self.contents.items():
            digest.update(f"{name!r} {len(content)}".encode())
            digest.update(content)
        return digest.hexdigest()


def read_files(folder: Path, ignore: Sequence[str], *, trusted: bool = False) -> Files:
    """Everything under `folder`. The instructor's folders are `trusted`: no limits, and links are followed."""
    files, found, size = Files(), [], 0
    pending = [(folder, "")]
    while pending:
        directory, prefix = pending.pop()
        try:
            entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
        except OSError:
            files.skipped += [prefix] if prefix or not trusted else []
            continue
        for entry in entries:
            name = prefix + entry.name
            if any(fnmatch(entry.name, pattern) for pattern in ignore):
                continue
            if len(os.fsencode(name)) > LONGEST_PATH:
                files.skipped.append(name[:100].encode(errors="replace").decode())
            elif entry.is_dir(follow_symlinks=trusted) and prefix.count("/") < DEEPEST_FOLDER:
                pending.append((Path(entry.path), f"{name}/"))
            elif entry.is_file(follow_symlinks=trusted) and name.isprintable():
                found.append((name, entry.path))
                size += entry.stat().st_size
            else:
                files.skipped.append(name.encode(errors="replace").decode())
        if not trusted and (len(found) + len(pending) + len(files.skipped) > MOST_FILES or size > MOST_BYTES):
            return Files(too_large=True)
    flags = 0 if trusted else getattr(os, "O_NOFOLLOW", 0)
    for name, path in sorted(found):
        try:
            with open(path, "rb", opener=lambda path, mode: os.open(path, mode | flags)) as file:
                files.contents[name] = file.read()
        except OSError:
            files.skipped.append(name)
    return files


def shipped_files(course: Course, assignment: Assignment) -> Files:
    """The data and helper files that go with an assignment."""
    layout = course.layout
    return read_files(layout.folder("source", assignment.name), [*layout.ignore, "*.ipynb"], trusted=True)


@dataclass(frozen=True)
class Submission:
    sender: str  # another member, perhaps, when the student is in a group
    folder: Path
    linked: bool  # the folder is itself a link, and could lead anywhere
    submitted_at: datetime | None
    bad_timestamp: bool = False

    def read(self, ignore: Sequence[str]) -> Files:
        return Files(skipped=[self.folder.name]) if self.linked else read_files(self.folder, ignore)


def find_submissions(
    course: Course, assignment: Assignment, groups: dict[str, list[str]], only: Collection[str] | None = None
) -> dict[str, Submission]:
    """By student. Every member of a group gets the group's latest submission that has a notebook.

    With `only`, which must include the members of their groups, no other student's folder is looked at.
    """
    layout = course.layout
    if only is None:
        students = layout.students_in("submitted", assignment.name)
    else:
        # An id may come from a web address, so it must not lead out of the students' folders.
        names = (id for id in only if id and id == Path(id).name and not id.startswith("."))
        students = [id for id in names if os.path.isdir(layout.folder("submitted", assignment.name, id))]
        groups = {id: groups[id] for id in only if id in groups}
    times = course.collected(assignment.name).times
    own = {
        student: _submission(student, layout.folder("submitted", assignment.name, student), course, times.get(student))
        for student in students
        if student not in layout.excluded_students
    }
    shared: dict[str, Submission] = {}
    for student, members in groups.items():
        if student not in shared and (candidates := [own[member] for member in members if member in own]):
            whole = [each for each in candidates if len(candidates) > 1 and _has_notebook(each.read(layout.ignore))]
            latest = max(
                whole or candidates, key=lambda each: each.submitted_at.timestamp() if each.submitted_at else 0
            )
            shared |= dict.fromkeys(members, latest)
    return dict(sorted((own | shared).items()))


def _has_notebook(files: Files) -> bool:
    for name, content in files.contents.items():
        with suppress(NotANotebook):
            if name.lower().endswith(".ipynb") and read_notebook(content):
                return True
    return False


def _submission(student: str, folder: Path, course: Course, clock: ClockTime | None) -> Submission:
    linked = folder.is_symlink() or (folder.parent.name == student and folder.parent.is_symlink())
    path = folder / TIMESTAMP_FILE
    if linked or not os.path.lexists(path):
        return Submission(student, folder, linked, None)
    try:
        if path.is_symlink() or not path.is_file():
            raise ValueError
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(200).strip()
        if clock and text == clock.written:
            text = clock.shown.isoformat()
        return Submission(student, folder, linked, _timestamp(text, course.settings.zone))
    except (ValueError, KeyError, OSError, OverflowError):
        return Submission(student, folder, linked, None, bad_timestamp=True)


def _timestamp(text: str, zone: ZoneInfo) -> datetime:
    """ISO 8601, which nbgrader follows with a space and a zone's name or offset."""
    if named := re.fullmatch(r"(.*\d) ([A-Za-z]\S*)", text):
        text, zone = named[1], ZoneInfo(named[2])
    moment = datetime.fromisoformat(re.sub(r" (?=[-+]\d)", "", text))
    if not 1990 < moment.year < 2200:
        raise ValueError(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(ZoneInfo("UTC"))
