"""Turns what a function returns into plain data, and compares and shows plain data."""

import datetime
import math
import numbers
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

MOST_VALUES = 100_000
DEEPEST_NESTING = 100
_TABLE_TAG, _PAIRS_TAG = "gabarito.table", "gabarito.pairs"


class TooLarge(ValueError):
    """A value with more entries or more nesting than any answer has."""


class Table(list[Any]):
    """A Series or a DataFrame: the list of its values or rows, which also knows their labels.

    `labels` has a list for the index and, in a DataFrame, one for the columns. A label of a MultiIndex is a list.
    `numbered` tells which of these axes has only pandas' default numbering. `names` has the names of each axis's
    levels, which are shown and never compared.
    """

    def __init__(self, rows: list[Any], labels: list[list[Any]], numbered: list[bool], names: list[list[Any]]) -> None:
        super().__init__(rows)
        self.labels, self.numbered, self.names = labels, numbered, names


def plain(value: Any, *, as_recorded: bool = False) -> Any:
    """`value` as None, booleans, numbers, text, lists, tables and dicts. Anything else becomes its type's name.

    `as_recorded` leaves labels and dates out. The digests of handed-out variants are made of that form, which must
    never change.
    """
    if type(value) is float:  # the usual answer
        return value
    room = MOST_VALUES

    def convert(entry: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if room < 0 or depth > DEEPEST_NESTING:
            raise TooLarge
        kind = type(entry)
        if entry is None or kind is float or kind is bool:
            return entry
        if kind is int:
            return entry if abs(entry) < 2**63 else float(entry)
        if kind is list or kind is tuple:
            return [convert(child, depth + 1) for child in entry]
        if isinstance(entry, float):
            return float(entry)
        if _is_plain_vector(entry) and entry.size < room and depth + 2 <= DEEPEST_NESTING:  # only to save time
            room -= entry.size + 1
            return entry.tolist()
        if isinstance(entry, str):
            return entry[:1000].encode(errors="replace").decode()
        if isinstance(entry, Mapping):
            pairs = [(convert(key, depth + 1), convert(child, depth + 1)) for key, child in entry.items()]
            return _untagged({str(key) if isinstance(key, list | dict) else key: child for key, child in pairs})
        is_array = hasattr(entry, "to_numpy") or hasattr(entry, "tolist")
        if is_array and getattr(entry, "size", 1) > room:
            raise TooLarge
        if not as_recorded and (simpler := _labelled_or_dated(entry)) is not entry:
            return convert(simpler, depth + 1)
        if is_array:
            return convert(entry.to_numpy() if hasattr(entry, "to_numpy") else entry.tolist(), depth + 1)
        if isinstance(entry, numbers.Number) and hasattr(entry, "__float__"):
            return float(entry)
        if isinstance(entry, Iterable):
            return [convert(child, depth + 1) for child in entry]
        return f"<{kind.__name__}>"

    return convert(value, 0)


def _is_plain_vector(entry: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and type(entry) is numpy.ndarray and entry.ndim == 1 and entry.dtype.char in "?ild")


def _labelled_or_dated(entry: Any) -> Any:
    """A table in its portable form, a date as text, a missing value as NaN, or else `entry` itself."""
    if isinstance(entry, Table):
        return portable(entry)
    # A value can come from pandas only if pandas is loaded.
    if pandas := sys.modules.get("pandas"):
        if isinstance(entry, pandas.Series | pandas.DataFrame):
            labels = [None if is_numbered(axis) else list(axis) for axis in entry.axes]
            names = [list(axis.names) for axis in entry.axes]
            return {_TABLE_TAG: [entry.astype(object).to_numpy().tolist(), labels, names]}
        if entry is pandas.NA or entry is pandas.NaT:
            return math.nan
        if isinstance(entry, pandas.Period | pandas.Interval):
            return str(entry)
    if isinstance(entry, datetime.date):
        if isinstance(entry, datetime.datetime) and entry.tzinfo:
            entry = entry.astimezone(datetime.timezone(datetime.timedelta(0)))  # Equal moments get equal text.
        return str(entry).removesuffix(" 00:00:00")
    if isinstance(entry, datetime.timedelta | datetime.time):
        return f"{entry.total_seconds()} s" if isinstance(entry, datetime.timedelta) else str(entry)
    if type(entry).__module__ == "numpy" and (kind := getattr(getattr(entry, "dtype", None), "kind", "")) in ("m", "M"):
        return entry.astype(f"{kind}8[us]").tolist()
    return entry


def is_numbered(axis: Any) -> bool:
    """Whether an index of pandas is the default one, which only counts positions."""
    return type(axis).__name__ == "RangeIndex" and (axis.start, axis.step, axis.name) == (0, 1, None)


def portable(value: Any) -> Any:
    """Plain data in a form that survives JSON and MessagePack. `plain` turns it back."""
    if isinstance(value, Table):
        labels = [None if numbered else axis for axis, numbered in zip(value.labels, value.numbered, strict=True)]
        return {_TABLE_TAG: portable([list(value), labels, value.names])}
    if isinstance(value, list):
        is_flat = {list, dict, Table}.isdisjoint(map(type, value))
        return value if is_flat else [portable(child) for child in value]
    if not isinstance(value, dict):
        return value
    if all(isinstance(key, str) for key in value):
        return {key: portable(child) for key, child in value.items()}
    return {_PAIRS_TAG: [[key, portable(child)] for key, child in value.items()]}


def _untagged(data: dict[Any, Any]) -> Any:
    """What `portable` made this dict of. A student can send anything, so a malformed one stays a dict."""
    try:
        if len(data) == 1 and _PAIRS_TAG in data:
            return dict(data[_PAIRS_TAG])
        if len(data) == 1 and _TABLE_TAG in data:
            rows, given, names = data[_TABLE_TAG]
            sizes = [len(rows), len(rows[0]) if len(given) == 2 and rows else 0][: len(given)]
            labels = [list(range(size) if axis is None else axis) for axis, size in zip(given, sizes, strict=True)]
            rectangular = len(given) == 1 or all(isinstance(row, list) and len(row) == len(labels[1]) for row in rows)
            if isinstance(rows, list) and len(labels[0]) == len(rows) and rectangular and len(names) == len(given):
                return Table(rows, labels, [axis is None for axis in given], [list(axis) for axis in names])
    except (TypeError, ValueError, LookupError):
        pass
    return data


def close(got: Any, expected: Any, tolerance: float) -> bool:
    """Whether plain data has the expected shape and values. Nothing is broadcast; extra keys in a dict are free."""
    if isinstance(expected, Table):
        return _close_by_label(got, expected, tolerance)
    if isinstance(expected, list):
        same_length = isinstance(got, list) and len(got) == len(expected)
        return same_length and all(close(g, e, tolerance) for g, e in zip(got, expected, strict=True))
    if isinstance(expected, dict):
        if isinstance(got, Table) and len(got.labels) == 1:
            got = {str(key) if isinstance(key, list | dict) else key: child for key, child in _entries(got)}
        return isinstance(got, dict) and all(k in got and close(got[k], e, tolerance) for k, e in expected.items())
    if isinstance(expected, int | float) and isinstance(got, int | float):
        both_nan = math.isnan(got) and math.isnan(expected)
        return both_nan or math.isclose(got, expected, rel_tol=tolerance, abs_tol=tolerance)
    return bool(got == expected)


def _close_by_label(got: Any, expected: Table, tolerance: float) -> bool:
    """Rows and columns may come in any order. A list counts as numbered, and a dict may stand for a Series."""

    def same_cell(one: Any, other: Any) -> bool:
        return (_is_missing(one) and _is_missing(other)) or close(one, other, tolerance)

    def same_row(one: Any, other: Any) -> bool:
        columns = got.labels[1] if isinstance(got, Table) else range(len(expected.labels[1]))
        if not isinstance(one, list) or len(one) != len(columns):
            return False
        return _same_along(list(zip(columns, one, strict=True)), other, expected, 1, same_cell)

    is_frame = len(expected.labels) == 2
    if isinstance(got, Table):
        # With no rows to compare, the columns' labels still have to agree.
        blank = [None] * len(expected.labels[-1])
        if len(got.labels) != len(expected.labels) or (is_frame and not same_row(blank, blank)):
            return False
    elif not isinstance(got, list) and (is_frame or not isinstance(got, dict)):
        return False
    return _same_along(_entries(got), expected, expected, 0, same_row if is_frame else same_cell)


def _entries(value: list[Any] | dict[Any, Any]) -> list[tuple[Any, Any]]:
    if isinstance(value, Table):
        return list(zip(value.labels[0], value, strict=True))
    return list(value.items() if isinstance(value, dict) else enumerate(value))


def _same_along(
    got: list[tuple[Any, Any]], wanted: list[Any], table: Table, axis: int, same: Callable[[Any, Any], bool]
) -> bool:
    """Whether the labelled entries in `got` are those `wanted` along an axis of the expected table."""
    if len(got) != len(wanted):
        return False
    if table.numbered[axis] and all(same(entry, other) for (_, entry), other in zip(got, wanted, strict=True)):
        return True
    unused: dict[str, list[Any]] = {}
    for label, entry in got:
        unused.setdefault(_label_key(label), []).append(entry)
    for label, other in zip(table.labels[axis], wanted, strict=True):
        # A label may be repeated.
        entries = unused.get(_label_key(label), [])
        place = next((place for place, entry in enumerate(entries) if same(entry, other)), None)
        if place is None:
            return False
        del entries[place]
    return True


def _label_key(label: Any) -> str:
    if isinstance(label, list):
        return repr([_label_key(level) for level in label])
    return "" if _is_missing(label) else f"{label + 0:.15g}" if isinstance(label, int | float) else repr(label)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def brief(value: Any, number: Callable[[float], str] = repr) -> str:
    """Plain data as Python text, with floats cut to what a person reads."""
    if isinstance(value, Table):
        return _table_text(value)
    if isinstance(value, list):
        return "[" + ", ".join(brief(child, number) for child in value) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {brief(child, number)}" for key, child in value.items()) + "}"
    return number(float(f"{value:.7g}")) if isinstance(value, float) else repr(value)


def float_source(value: float) -> str:
    return re.sub("nan|inf", r"np.\g<0>", repr(value))


def _table_text(table: Table) -> str:
    def label_text(label: Any) -> str:
        if isinstance(label, list):
            return "(" + ", ".join(map(label_text, label)) + "," * (len(label) == 1) + ")"
        return float_source(label) if isinstance(label, float) else repr(label)

    arguments = [brief(list(table), float_source)]
    for axis, labels, numbered, names in zip(
        ("index", "columns"), table.labels, table.numbered, table.names, strict=False
    ):
        text = "[" + ", ".join(map(label_text, labels)) + "]"
        if len(names) > 1:
            text = f"pd.MultiIndex.from_tuples({text}, names={names!r})"
        elif names and names[0] is not None:
            text = f"pd.Index({text}, name={label_text(names[0])})"
        arguments += [] if numbered else [f"{axis}={text}"]
    return f"pd.{'DataFrame' if len(table.labels) == 2 else 'Series'}({', '.join(arguments)})"


def imports_for(code: str) -> str:
    """The line to put above code from `brief` or `as_source`, if it needs more than the handout's `np`."""
    return "import pandas as pd\n" if re.search(r"\bpd\.[A-Z]\w+[.(]|\bpd\.(?:NA|NaT|array)\b", code) else ""


def with_imports(code: str) -> str:
    return imports_for(code) + code
