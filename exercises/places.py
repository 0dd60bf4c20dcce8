"""Finds the line on which a TOML file sets something, for error messages."""

import tomllib
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gabarito.errors import InputError
from gabarito.templates.causes import cause

Key = str | int


@dataclass(frozen=True)
class Place:
    """A value in a TOML file, as in `Place(path) / "item" / 0`. Its line is looked for only when it is printed."""

    path: Path
    keys: tuple[Key, ...] = ()
    snippet: str = ""  # what to look for in a text of several lines

    def __truediv__(self, key: Key) -> "Place":
        return Place(self.path, (*self.keys, key))

    def __str__(self) -> str:
        return str(self.said())

    def said(self) -> str:
        """As a cause, which a page can translate."""
        return cause("faults.place", path=self.path, line=self.line())

    def fault(self, problem: str) -> InputError:
        return InputError(cause("faults.at", place=self.said(), problem=problem))

    def line(self) -> int | None:
        """Where the value starts. For one that the file lacks, where the nearest table around it starts."""
        try:
            lines = self.path.read_text("utf-8-sig").split("\n")
        except (OSError, UnicodeDecodeError):
            return None
        keys, whole = self.keys, _parsed(lines)
        while keys and not _has(whole, keys):
            keys = keys[:-1]
        if not keys:
            return None
        # The parser tells no positions, so we look for the shortest beginning of the file that holds the value.
        start = bisect_left(range(len(lines)), True, key=lambda last: _has(_completed(lines, last + 1), keys))
        found = (number for number in range(start, len(lines)) if self.snippet in lines[number])
        return next(found, start) + 1


def _completed(lines: list[str], count: int) -> Any:
    """The data in the first `count` lines, and in as many more as it takes to end a value that they leave open."""
    for end in range(count, len(lines) + 1):
        for closing in ([], ["]"]):
            if (data := _parsed(lines[:end] + closing)) is not None:
                return data
    return None


def _parsed(lines: list[str]) -> Any:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads("\n".join(lines))
    return None


def _has(data: Any, keys: tuple[Key, ...]) -> bool:
    try:
        for key in keys:
            if not isinstance(data, dict | list):
                return False
            data = data[key]  # type: ignore[index]
    except (LookupError, TypeError):
        return False
    return True
