"""Turns what a function returns into plain data, and compares plain data."""

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

MOST_VALUES = 100_000
DEEPEST_NESTING = 100


class TooLarge(ValueError):
    """A value with more entries or more nesting than any answer has."""


def plain(value: Any) -> Any:
    """`value` as None, booleans, numbers, text, lists and dicts. Anything else becomes its type's name."""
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
        if isinstance(entry, str):
            return entry[:1000].encode(errors="replace").decode()
        if isinstance(entry, Mapping):
            pairs = [(convert(key, depth + 1), convert(child, depth + 1)) for key, child in entry.items()]
            return {str(key) if isinstance(key, list | dict) else key: child for key, child in pairs}
        if hasattr(entry, "to_numpy") or hasattr(entry, "tolist"):
            if getattr(entry, "size", 1) > room:
                raise TooLarge
            return convert(entry.to_numpy() if hasattr(entry, "to_numpy") else entry.tolist(), depth + 1)
        if isinstance(entry, numbers.Number) and hasattr(entry, "__float__"):
            return float(entry)
        if isinstance(entry, Iterable):
            return [convert(child, depth + 1) for child in entry]
        return f"<{kind.__name__}>"

    return convert(value, 0)


def close(got: Any, expected: Any, tolerance: float) -> bool:
    """Whether plain data has the expected shape and values. Nothing is broadcast; extra keys in a dict are free."""
    if isinstance(expected, list):
        same_length = isinstance(got, list) and len(got) == len(expected)
        return same_length and all(close(g, e, tolerance) for g, e in zip(got, expected, strict=True))
    if isinstance(expected, dict):
        return isinstance(got, dict) and all(k in got and close(got[k], e, tolerance) for k, e in expected.items())
    if isinstance(expected, int | float) and isinstance(got, int | float):
        both_nan = math.isnan(got) and math.isnan(expected)
        return both_nan or math.isclose(got, expected, rel_tol=tolerance, abs_tol=tolerance)
    return bool(got == expected)


def brief(value: Any) -> str:
    """Plain data as Python text, with floats cut to what a person reads."""
    if isinstance(value, list):
        return "[" + ", ".join(map(brief, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {brief(child)}" for key, child in value.items()) + "}"
    return repr(float(f"{value:.7g}")) if isinstance(value, float) else repr(value)
