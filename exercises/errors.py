"""Reads a TOML file into typed settings, and explains its errors in words that its author understands."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from gabarito.errors import InputError, nearest

T = TypeVar("T")
_MISPLACED = "A line belongs to the [...] heading above it: put settings of the whole file before the first one."


def read_toml(path: Path, shape: type[T]) -> T:
    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it again with the UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs quotes, decimals take a dot, and a time has seconds, as in 2027-03-15T23:59:00."
        raise InputError(f"{path}: not valid TOML: {error}. {hint}") from None
    return convert(data, shape, path)


def convert(data: Any, shape: type[T], path: Path) -> T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_explain(str(error), shape)}") from None


def _explain(message: str, shape: Any) -> str:
    problem, _, place = message.partition(" - at ")
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.strip("`$."))
    where = f" in {place}" if place else ""
    if unknown := re.search(r"unknown field `(.*)`", problem):
        if unknown[1] in _names(shape)[0]:
            return f"'{unknown[1]}' does not belong{where or ' here'}. {_MISPLACED if where else ''}"
        return f"unknown setting '{unknown[1]}'{where}. {nearest(unknown[1], _names(shape)[0])}"
    if invalid := re.search(r"Invalid enum value '(.*)'", problem):
        return f"'{invalid[1]}' is not a valid value{where}. {nearest(invalid[1], _names(shape)[1])}"
    return f"{problem}{where}".replace("`bool`", "true or false").replace("got `str`", "got text in quotes")


def _names(shape: Any) -> tuple[list[str], list[str]]:
    """Every setting name, and every enumerated value, anywhere in `shape`."""
    settings: list[str] = []
    values: list[str] = []
    pending = [msgspec.json.schema(shape)]
    while pending:
        node = pending.pop()
        settings += node.get("properties", ())
        values += map(str, node.get("enum", ()))
        for child in node.values():
            pending += [entry for entry in (child if isinstance(child, list) else [child]) if isinstance(entry, dict)]
    return settings, values
