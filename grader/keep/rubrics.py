"""`marks/<assignment>/+rubric/`: the lines that markers tick, as one file for each version of a line.

As with marks, a file is never changed. An edit is a new version, which names those that it replaces.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from gabarito.grader.keep.record_files import new_id, read_records, write_record
from gabarito.grader.keep.rounding import DIGITS

FOLDER = "+rubric"
START = 0  # the `key` of the line that every mark has: the points that it starts from
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)


class Line(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # of this version; also the file's name
    line: str  # the same in all its versions
    question: str
    key: int  # the number that ticks it
    text: str
    points: float  # negative for a deduction
    out_of: float  # the item's points when it was written
    alone: bool = False  # whether ticking it unticks the others
    removed: bool = False
    by: str  # empty for a line that came from the item
    at: datetime
    replaces: tuple[str, ...] = ()

    def worth(self, out_of: float) -> float:
        """Its points in an item that is worth `out_of`."""
        return 0.0 if self.removed or not self.out_of else round(self.points * out_of / self.out_of, DIGITS) + 0.0


def seeded_line(**values: Any) -> Line:
    """Every laptop writes the same file for it, so that two markers' branches merge."""

    def named(about: object) -> str:
        return "item-" + hashlib.sha256(msgspec.json.encode(about, order="sorted")).hexdigest()[:12]

    return Line(id=named(values), line=named([values["question"], values["key"]]), by="", at=_NO_TIME, **values)


def new_line(by: str, earlier: Collection[Line] = (), **values: Any) -> Line:
    """A new line, or else the version that follows the `earlier` ones."""
    now = datetime.now(UTC)
    id = new_id(now)
    kept: dict[str, Any] = msgspec.structs.asdict(next(iter(earlier))) if earlier else {"line": id}
    kept |= values | {"id": id, "by": by, "at": now, "replaces": tuple(each.id for each in earlier)}
    return Line(**kept)


def score_of(lines: Iterable[float], adjustment: float, out_of: float) -> float:
    """Lines may add up to more than there is to give or to lose. The adjustment applies to what is left."""

    def within(points: float) -> float:
        return min(max(points, 0.0), out_of)

    # Three thirds, each rounded, must leave nothing.
    return round(within(within(round(sum(lines), DIGITS - 1)) + adjustment), DIGITS) + 0.0


class Rubrics:
    """One assignment's lines. They are read when first needed."""

    def __init__(self, marks_folder: Path) -> None:
        self.folder = marks_folder / FOLDER

    @cached_property
    def versions(self) -> dict[str, Line]:
        """By id, oldest first."""
        return {each.id: each for each in sorted(read_records(self.folder, Line), key=lambda each: (each.at, each.id))}

    @cached_property
    def _latest(self) -> dict[str, list[Line]]:
        replaced = {id for each in self.versions.values() for id in each.replaces}
        latest = defaultdict(list)
        for each in self.versions.values():
            if each.id not in replaced:
                latest[each.line].append(each)
        return latest

    def read_again(self) -> None:
        vars(self).pop("versions", None)
        vars(self).pop("_latest", None)

    def add(self, lines: Iterable[Line]) -> None:
        """Writes those that are not there yet."""
        if missing := [each for each in lines if each.id not in self.versions]:
            for each in missing:
                write_record(self.folder, each.id, each)
            self.read_again()

    def latest(self, version: str) -> list[Line]:
        """What became of a version. There are several when markers edited it without seeing each other."""
        return self._latest.get(self.versions[version].line, []) if version in self.versions else []

    def of(self, question: str) -> list[Line]:
        """The latest version of each of its lines, by key. Removed lines are among them."""
        lines = [each[-1] for each in self._latest.values() if each[-1].question == question]
        return sorted(lines, key=lambda each: (each.key, each.line))

    def behind(self, ticked: Collection[str]) -> list[Line]:
        """Every version of the lines that these versions are of."""
        lines = {self.versions[id].line for id in ticked if id in self.versions}
        return [each for each in self.versions.values() if each.line in lines] if lines else []

    def disputed(self, ticked: Iterable[str]) -> Line | None:
        """The first of these lines whose latest versions differ in points."""
        return next(
            (each[0] for each in map(self.latest, ticked) if len({round(line.worth(1), 6) for line in each}) > 1), None
        )

    def now(self, ticked: Collection[str]) -> list[Line] | None:
        """The ticked lines as they are today. None if a file is missing, as in a commit that left it out."""
        latest = [self.latest(id) for id in ticked]
        return [each[-1] for each in latest] if all(latest) else None
