"""`marks/<assignment>/<student>/`: the markers' work, as one small file for each thing that a marker did.

A file is never changed once it is written, and no two have the same name. So git merges markers' branches without a
conflict, and the folder is also the history of every mark.
"""

import os
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file

Field = Literal["score", "extra_credit", "comment"]
Value = float | str | None


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # also the file's name
    item: str
    field: Field
    value: Value  # None clears the field
    out_of: float  # the item's points when it was marked
    by: str
    at: datetime
    submission: str  # digest of the files that were handed in; empty if it is not known
    answer: str  # digest of the answer to this item; empty if it is not known
    replaces: tuple[str, ...] = ()  # the entries that the marker could see. A clock cannot tell that across laptops.

    def __post_init__(self) -> None:
        if self.value is not None and isinstance(self.value, str) != (self.field == "comment"):
            raise ValueError("a comment is text, and a score is a number with a decimal point")
        if self.at.tzinfo is None:
            raise ValueError("`at` has no time zone")


def new_entry(**values: Any) -> Entry:
    now = datetime.now(UTC)
    return Entry(id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}", at=now, **values)


class MarkFiles:
    """One assignment's entries. Each student's are read once, unless `read_again` is called."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course = course
        self._folder = course.root / "marks" / assignment
        self._exists = self._folder.is_dir()
        self._read: dict[str, list[Entry]] = {}

    def of(self, student: str) -> list[Entry]:
        """Oldest first."""
        if self._exists and student not in self._read:
            self.read_again(student)
        return self._read.get(student, [])

    def read_again(self, student: str) -> None:
        folder = self._folder_of(student)
        try:
            names = [name for name in os.listdir(folder) if name.endswith(".json") and not name.startswith(".")]
        except FileNotFoundError:
            names = []
        self._read[student] = sorted((_read_entry(folder / name) for name in names), key=_age)

    def add(self, student: str, entry: Entry) -> None:
        earlier = self.of(student)
        text = msgspec.json.format(msgspec.json.encode(entry), indent=1) + b"\n"
        write_file(self._folder_of(student) / f"{entry.id}.json", text)
        self._read[student] = sorted([*earlier, entry], key=_age)

    def _folder_of(self, student: str) -> Path:
        # A renamed student's folder keeps its name, so that a marker's branch from before the change still merges.
        return self._folder / self._course.first_id(student)


def _read_entry(path: Path) -> Entry:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Entry)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path}: damaged ({error}). Restore it from version control, or delete it to use the gradebook's copy."
        ) from None


def _age(entry: Entry) -> tuple[datetime, str]:
    return entry.at, entry.id
