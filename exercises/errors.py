"""Reads a TOML file into typed settings, and explains its errors in words that its author understands."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from gabarito.errors import InputError
from gabarito.exercises.places import Key, Place
from gabarito.templates.causes import cause, nearest

T = TypeVar("T")
_SYNTAX_REMEDIES = {
    "Unescaped|Invalid hex|Unicode scalar": "syntax_backslash",
    "twice|overwrite|redefine|immutable": "syntax_twice",
    "Illegal character|invalid character|Unterminated|Expected \"'": "syntax_quotes",
    "Unclosed": "syntax_comma",
    "Expected newline": "syntax_ending",
    "Expected '[]=]|key part|Invalid statement": "syntax_line",
    "": "syntax_value",
}
_TYPES = ("str", "bool", "int", "float", "array", "object")


class BadValue(ValueError):
    """For a table's `__post_init__` to raise. `keys` lead from that table to the value, so that its line is named."""

    def __init__(self, message: str, *keys: Key) -> None:
        super().__init__(message)
        self.keys = keys


def read_toml(path: Path, shape: type[T], elsewhere: Mapping[str, Any] | None = None) -> T:
    """`elsewhere` has the shapes of other files, by name, to tell the author where a stray setting belongs."""
    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it again with the UTF-8 encoding.") from None
    except tomllib.TOMLDecodeError as error:
        remedy = next(remedy for sign, remedy in _SYNTAX_REMEDIES.items() if re.search(sign, str(error)))
        place = re.search(r"line (\d+), column (\d+)", str(error))
        about = {"error": str(error), "place": place and place.groups(), "remedy": cause(f"faults.{remedy}")}
        raise InputError(cause("faults.syntax", path=path, **about)) from None
    return convert(data, shape, Place(path), elsewhere)


def convert(data: Any, shape: type[T], place: Place, elsewhere: Mapping[str, Any] | None = None) -> T:
    """`data`, which was read at `place`, as `shape`."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at `$")
        keys = _keys_of(location, data, shape)
        at = Place(place.path, (*place.keys, *keys))
        if isinstance(bad := error.__cause__, BadValue):
            raise Place(at.path, at.keys + bad.keys).fault(_sentence(problem)) from None
        raise _explained(problem, at, keys, shape, elsewhere or {}) from None


def _explained(problem: str, at: Place, keys: tuple[Key, ...], shape: Any, elsewhere: Mapping[str, Any]) -> InputError:
    names = tuple(key for key in keys if isinstance(key, str))
    dotted = ".".join(key for key in at.keys if isinstance(key, str))
    settings = list(_settings(inspect.type_info(shape)))
    if unknown := re.search(r"unknown field `(.*)`", problem):
        name = unknown[1]
        outer = tuple(str(key) for key in at.keys[: len(at.keys) - len(keys)])
        homes = [table for table, each, _ in settings if each == name]
        # In an item, a name from an outer table is more likely a wrong guess than a misplaced line.
        if homes and not (outer and names[: len(homes[0])] == homes[0] != ()):
            home = outer + homes[0]
            remedy = cause("faults.put_under", heading=_heading(home, shape)) if home else cause("faults.misplaced")
            return (at / name).fault(cause("faults.wrong_table", name=name, table=dotted, remedy=remedy))
        for file, other in elsewhere.items():
            for table, each, _ in _settings(inspect.type_info(other)):
                if each == name:
                    heading = _heading(table, other) if table else ""
                    return (at / name).fault(cause("faults.wrong_file", name=name, file=file, heading=heading))
        valid = [each for table, each, _ in settings if table == names]
        return (at / name).fault(cause("faults.unknown_setting", name=name, table=dotted, like=nearest(name, valid)))
    if missing := re.search(r"missing required field `(.*)`", problem):
        return at.fault(cause("faults.missing_setting", name=missing[1], table=dotted))
    if invalid := re.search(r"Invalid enum value '?(.*?)'?$", problem):
        kinds = [kind for table, each, kind in settings if (*table, each) == names]
        values = [str(value) for kind in kinds for one in _members(kind) for value in getattr(one, "values", ())]
        return at.fault(cause("faults.invalid_value", value=invalid[1], name=dotted, like=nearest(invalid[1], values)))
    if problem.startswith("Expected `"):
        wanted, _, got = map(_in_words, problem.removeprefix("Expected ").partition(", got "))
        repeats = (wanted, got) == ("a [list]", "a table")
        return at.fault(cause("faults.wrong_type", name=dotted, wanted=wanted, got=got, repeats=repeats))
    return InputError(f"{at}{dotted and f', in [{dotted}]'}: {_sentence(problem)}")


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _in_words(text: str) -> str:
    """From msgspec's words, such as "`int | null` >= 1"."""
    if not (found := re.fullmatch(r"`([\w |]+)`(.*)", text, re.DOTALL)):
        return text
    names = (name for name in found[1].split(" | ") if name != "null")
    types = [cause(f"faults.type_{name if name in _TYPES else 'other'}", name=name) for name in names]
    return cause("faults.types", types=types, limit=found[2])


def _members(kind: inspect.Type) -> tuple[inspect.Type, ...]:
    return kind.types if isinstance(kind, inspect.UnionType) else (kind,)


def _settings(kind: inspect.Type, table: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str, inspect.Type]]:
    """Every setting anywhere in `kind`: the tables that it is in, its name and its type."""
    for member in _members(kind):
        if isinstance(member, inspect.CollectionType):
            yield from _settings(member.item_type, table)
        elif isinstance(member, inspect.StructType):
            yield from ((table, field.encode_name, field.type) for field in member.fields)
            for field in member.fields:
                yield from _settings(field.type, (*table, field.encode_name))


def _heading(table: tuple[str, ...], shape: Any) -> str:
    kinds = (kind for outer, name, kind in _settings(inspect.type_info(shape)) if (*outer, name) == table)
    repeats = any(isinstance(kind, inspect.CollectionType) for kind in kinds)
    return f"[[{'.'.join(table)}]]" if repeats else f"[{'.'.join(table)}]"


def _keys_of(location: str, data: Any, shape: Any) -> tuple[Key, ...]:
    """The keys in msgspec's location. It hides those of a dict, which we find by trying each entry alone."""
    keys: list[Key] = []
    node, message = data, _message(data, shape)
    for name, index in re.findall(r"\.([\w-]+)|\[(\d+|\.\.\.)\]", location):
        key: Key = name or (int(index) if index.isdigit() else "")
        for candidate, value in list(node.items()) if index == "..." else ():
            entries, key = dict(node), candidate
            node.clear()
            node[candidate] = value
            guilty = _message(data, shape) == message
            node.clear()
            node.update(entries)
            if guilty:
                break
        keys.append(key)
        node = node[key]
    return tuple(keys)


def _message(data: Any, shape: Any) -> str:
    try:
        msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        return str(error)
    return ""
