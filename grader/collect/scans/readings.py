"""`readings/<assignment>/<exam>/`: what people have read in scans, as one small file for each thing that they said.

As in `marks/`, a file is never changed and has a name of its own, so git merges markers' branches without a conflict.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file


class Subject(NamedTuple):
    """What a reading is about. Another picture makes it another subject, to which no earlier reading applies."""

    exam: str  # empty for a page that is not known
    about: str  # a box's key, or else what else was asked
    pictures: tuple[str, ...]


class Reading(msgspec.Struct, frozen=True):
    id: str  # also the file's name
    about: str
    pictures: tuple[str, ...]
    text: str | None  # None takes a reading back
    by: str
    at: datetime
    replaces: tuple[str, ...] = ()  # the readings that the person could see


class Readings:
    """One assignment's. Each exam's are read once, unless `forget` is called."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._root = course.root / "readings" / assignment
        self._read: dict[str, dict[Subject, list[Reading]]] = {}

    def every(self, subject: Subject) -> list[Reading]:
        return self._of(subject.exam).get(subject, [])

    def has_any(self, subject: Subject) -> bool:
        """Whether a reading stands for this, or for the same thing in only some of its pictures."""
        return any(
            reading.text
            for each in self._of(subject.exam)
            if each.about == subject.about and {*each.pictures} <= {*subject.pictures}
            for reading in self.latest(each)
        )

    def latest(self, subject: Subject) -> list[Reading]:
        every = self.every(subject)
        replaced = {id for each in every for id in each.replaces}
        return [each for each in every if each.id not in replaced]

    def text(self, subject: Subject) -> str | None:
        """None until somebody has read it, and while two people who did not see each other's reading disagree."""
        texts = {each.text for each in self.latest(subject)} - {None}
        return texts.pop() if len(texts) == 1 else None

    def add(self, subject: Subject, text: str | None, by: str, replaces: Iterable[str]) -> Reading:
        now = datetime.now(UTC)
        id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
        reading = Reading(id, subject.about, subject.pictures, text, by, now, tuple(replaces))
        content = msgspec.json.format(msgspec.json.encode(reading), indent=1) + b"\n"
        write_file(self._folder(subject.exam) / f"{id}.json", content)
        self.forget(subject.exam)
        return reading

    def forget(self, exam: str) -> None:
        self._read.pop(exam, None)

    def _of(self, exam: str) -> dict[Subject, list[Reading]]:
        if (known := self._read.get(exam)) is None:
            known = defaultdict(list)
            for reading in map(_read, sorted(self._folder(exam).glob("[!.]*.json"))):
                known[Subject(exam, reading.about, reading.pictures)].append(reading)
            self._read[exam] = known
        return known

    def _folder(self, exam: str) -> Path:
        return self._root / (exam or "unknown")


def _read(path: Path) -> Reading:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Reading)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: damaged ({error}). Restore it from version control, or delete it.") from None
