"""Reads a TOML file into typed settings, and explains its errors in words that its author understands."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from gabarito.errors import InputError, nearest
from gabarito.exercises.places import Key, Place

T = TypeVar("T")
_MISPLACED = "A line belongs to the [...] heading above it: put settings of the whole file before the first one."
_SYNTAX_REMEDIES = {
    "Unescaped|Invalid hex|Unicode scalar": "Put text with backslashes, such as LaTeX, in 'single quotes'.",
    "twice|overwrite|redefine|immutable": "Give each table and setting once. A heading that repeats has [[two]] pairs "
    "of brackets.",
    "Illegal character|invalid character|Unterminated|Expected \"'": "Close the quotes. Text of several lines goes "
    "between '''three quotes'''.",
    "Unclosed": "Put a comma between entries, and keep each { ... } on one line. Text with an apostrophe goes between "
    "'''three quotes'''.",
    "Expected newline": "Decimals take a dot, a time has seconds, as in 2027-03-15T23:59:00, and text with an "
    "apostrophe goes between '''three quotes'''.",
    "Expected '[]=]|key part|Invalid statement": "A line is a [heading] or `name = value`, and a name has only "
    "unaccented letters, digits, '_' and '-'.",
    "": "Text needs quotes, true and false are in lower case, decimals take a dot, and a time has seconds, as in "
    "2027-03-15T23:59:00.",
}
_TYPES = {
    "str": "text in quotes",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "array": "a [list]",
    "object": "a table",
}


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
        raise InputError(f"{path}: not valid TOML: {error}. {remedy}") from None
    return convert(data, shape, Place(path), elsewhere)


def convert(data: Any, shape: type[T], place: Place, elsewhere: Mapping[str, Any] | None = None) -> T:
    """`data`, which was read at `place`, as `shape`."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at `$")
        keys = _keys_of(location, data, shape)
        at = Place(place.path, (*place.keys, *keys))
        if isinstance(cause := error.__cause__, BadValue):
            raise InputError(f"{Place(at.path, at.keys + cause.keys)}: {_sentence(problem)}") from None
        raise InputError(_explain(problem, at, keys, shape, elsewhere or {}).rstrip()) from None


def _explain(problem: str, at: Place, keys: tuple[Key, ...], shape: Any, elsewhere: Mapping[str, Any]) -> str:
    names = tuple(key for key in keys if isinstance(key, str))
    dotted = ".".join(key for key in at.keys if isinstance(key, str))
    where = f" in [{dotted}]" if dotted else ""
    settings = list(_settings(inspect.type_info(shape)))
    if unknown := re.search(r"unknown field `(.*)`", problem):
        name = unknown[1]
        outer = tuple(str(key) for key in at.keys[: len(at.keys) - len(keys)])
        homes = [table for table, each, _ in settings if each == name]
        # In an item, a name from an outer table is more likely a wrong guess than a misplaced line.
        if homes and not (outer and names[: len(homes[0])] == homes[0] != ()):
            remedy = f"Put it under {_heading(outer + homes[0], shape)}." if outer + homes[0] else _MISPLACED
            return f"{at / name}: '{name}' does not belong{where or ' here'}. {remedy}"
        for file, other in elsewhere.items():
            for table, each, _ in _settings(inspect.type_info(other)):
                if each == name:
                    under = f", under {_heading(table, other)}" if table else ""
                    return f"{at / name}: '{name}' does not belong in this file. Put it in {file}{under}."
        valid = [each for table, each, _ in settings if table == names]
        return f"{at / name}: unknown setting '{name}'{where}. {nearest(name, valid)}"
    if missing := re.search(r"missing required field `(.*)`", problem):
        return f"{at}: `{missing[1]}` is missing{where}. Add {missing[1]} = ..."
    if invalid := re.search(r"Invalid enum value '?(.*?)'?$", problem):
        kinds = [kind for table, each, kind in settings if (*table, each) == names]
        values = [str(value) for kind in kinds for one in _members(kind) for value in getattr(one, "values", ())]
        return f"{at}: '{invalid[1]}' is not a valid value of `{dotted}`. {nearest(invalid[1], values)}"
    if problem.startswith("Expected `"):
        wanted, _, got = re.sub(r"`([\w |]+)`", _in_words, problem.removeprefix("Expected ")).partition(", got ")
        remedy = f" Write [[{dotted}]], with two pairs of brackets." if (wanted, got) == ("a [list]", "a table") else ""
        return f"{at}: `{dotted}` must be {wanted}{got and ', not ' + got}.{remedy}"
    return f"{at}{where and ',' + where}: {_sentence(problem)}"


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _in_words(types: re.Match[str]) -> str:
    return " or ".join(_TYPES.get(name, f"a {name}") for name in types[1].split(" | ") if name != "null")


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
