"""Ways to say that more than one answer is right."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


class AnyOf:
    """Each of these is right. The first is the one shown as the key."""

    def __init__(self, options: Iterable[Any]) -> None:
        self.options = list(options)
        if not self.options:
            raise ValueError("AnyOf needs at least one option")


@dataclass(frozen=True)
class Between:
    """Any number in the closed interval is right, as for the median of an even count."""

    low: float
    high: float


@dataclass(frozen=True)
class Accepts:
    """Whatever passes `test` is right. `example` is one such answer.

    `test` gets the student's plain data, of any shape; if it raises, the answer is wrong.
    """

    test: Callable[[Any], Any]
    example: Any


def example_of(expected: Any) -> Any:
    """One right answer."""
    if isinstance(expected, AnyOf):
        return example_of(expected.options[0])
    if isinstance(expected, Between):
        return (expected.low + expected.high) / 2
    return expected.example if isinstance(expected, Accepts) else expected


def examples_of(expected: Any) -> list[Any]:
    """One right answer for each option."""
    if isinstance(expected, AnyOf):
        return [example for option in expected.options for example in examples_of(option)]
    return [example_of(expected)]


def admits(expected: Any, value: Any, same: Callable[[Any, Any], bool]) -> bool:
    """Whether `value` is right. `same(value, target)` compares it with a single target."""
    if isinstance(expected, AnyOf):
        return any(admits(option, value, same) for option in expected.options)
    if isinstance(expected, Between):
        return isinstance(value, int | float) and same(value, min(expected.high, max(expected.low, value)))
    if isinstance(expected, Accepts):
        try:
            return bool(expected.test(value))
        except Exception:
            # A test that also rejects its own example is our fault, which the callers check for.
            return False
    return same(value, expected)
