"""The columns of the marks sheet, and the cell that says what a row was exported with."""

import hashlib
import re
from typing import NamedTuple

from gabarito.grader.course.tables import as_read_back
from gabarito.grader.keep.marking import Marking

SCORE, COMMENT, ANSWER, VERSION = ENDINGS = ("", " comment", " answer", " version")  # of an item's columns
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]+)?"


class Version(NamedTuple):
    """It tells a cell that a marker changed from one that was left alone, and what the marker could see."""

    answer: str  # a digest
    out_of: float
    score: float | None
    comment: str  # a digest
    entries: tuple[str, ...]

    def __str__(self) -> str:
        out_of, score = ("" if each is None else f"{each:.6f}".rstrip("0").rstrip(".") for each in self[1:3])
        return "_".join(["v", self.answer, out_of, score, self.comment, *self.entries])


def version_of(marking: Marking) -> Version:
    item = marking.item.result
    entries = tuple(entry.id for field in ("score", "comment") for entry in marking.latest(field))
    return Version(marking.answers.digest(item.id), item.max_score, marking.mark, digest(marking.item.comment), entries)


def read_version(text: str) -> Version | None:
    parts = text.split("_")
    if len(parts) < 5 or parts[0] != "v" or not re.fullmatch(rf"{_NUMBER}_({_NUMBER})?", "_".join(parts[2:4])):
        return None
    _, answer, out_of, score, comment, *entries = parts
    return Version(answer, float(out_of), float(score) if score else None, comment, tuple(entries))


def digest(comment: str) -> str:
    """The same after a spreadsheet has opened the sheet and saved it again."""
    return hashlib.sha256(" ".join(as_read_back(comment).split()).encode()).hexdigest()[:8]
