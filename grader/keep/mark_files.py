"""`marks/<assignment>/<student>/`: the markers' work, as one small file for each thing that a marker did.

A file is never changed once it is written, and no two have the same name. So git merges markers' branches without a
conflict, and the folder is also the history of every mark.
"""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from gabarito.grader.course.course import Course
from gabarito.grader.keep.record_files import new_id, read_records, write_record
from gabarito.grader.keep.rubrics import Line, Rubrics

Field = Literal["score", "extra_credit", "comment"]
Value = float | str | None


class Given(NamedTuple):
    """What a marker wants an entry to say."""

    field: Field
    value: Value
    lines: tuple[str, ...] = ()
    adjustment: float = 0


class Entry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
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
    # The versions of the rubric's lines that were ticked. The score follows those lines, and `value` is what it was.
    lines: tuple[str, ...] = ()
    adjustment: float = 0  # added to the lines' points
    undoes: str = ""  # an entry that counts as never made

    def __post_init__(self) -> None:
        if self.value is not None and isinstance(self.value, str) != (self.field == "comment"):
            raise ValueError("a comment is text, and a score is a number with a decimal point")
        if self.at.tzinfo is None:
            raise ValueError("`at` has no time zone")


def new_entry(**values: Any) -> Entry:
    now = datetime.now(UTC)
    return Entry(id=new_id(now), at=now, **values)


class MarkFiles:
    """One assignment's entries. Each student's are read once, unless `read_again` is called."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course = course
        self._folder = course.root / "marks" / assignment
        self._exists = self._folder.is_dir()
        self.rubrics = Rubrics(self._folder)
        self._read: dict[str, list[Entry]] = {}

    def of(self, student: str) -> list[Entry]:
        """Oldest first."""
        if self._exists and student not in self._read:
            self.read_again(student)
        return self._read.get(student, [])

    def read_again(self, student: str) -> None:
        self._read[student] = sorted(read_records(self.folder_of(student), Entry), key=_age)

    def add(self, student: str, entry: Entry) -> None:
        earlier = self.of(student)
        write_record(self.folder_of(student), entry.id, entry)
        self._read[student] = sorted([*earlier, entry], key=_age)

    def lines_of(self, student: str) -> list[Line]:
        """Every version of the rubric lines that the student's marks depend on."""
        return self.rubrics.behind({id for entry in self.of(student) for id in entry.lines})

    def folder_of(self, student: str) -> Path:
        # A renamed student's folder keeps its name, so that a marker's branch from before the change still merges.
        return self._folder / self._course.first_id(student)


def _age(entry: Entry) -> tuple[datetime, str]:
    return entry.at, entry.id
