"""Small questions about plain data, which may have any shape because a student's code made it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal

from gabarito.exercises.standalone.values import Table
from gabarito.exercises.tasks import Raised

Kind = Literal["number", "text", "list", "dict", "table", "object", "nothing"]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def parts_of(value: Any) -> Iterator[Any]:
    """The value itself, and everything inside it."""
    waiting = [value]
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, list | dict):
            waiting += reversed(part.values() if isinstance(part, dict) else part)


def numbers_in(value: Any) -> list[float]:
    return [part for part in parts_of(value) if is_number(part)]


def with_numbers(value: Any, change: Callable[[float], float]) -> Any:
    """A copy in which `change` has replaced every number."""
    if isinstance(value, dict):
        return {key: with_numbers(child, change) for key, child in value.items()}
    if isinstance(value, list):
        changed = [with_numbers(child, change) for child in value]
        return Table(changed, value.labels, value.numbered, value.names) if isinstance(value, Table) else changed
    return change(value) if is_number(value) else value


def kind_of(value: Any) -> Kind:
    if isinstance(value, str):
        # This is how `plain` writes an instance of a class that it does not know.
        return "object" if value.startswith("<") and value.endswith(">") and value[1:-1].isidentifier() else "text"
    if isinstance(value, list | dict):
        return "table" if isinstance(value, Table) else "list" if isinstance(value, list) else "dict"
    return "number" if is_number(value) else "nothing"


def failure_of(outcome: Any) -> str | None:
    """How a call gave no usable result, as the id of a general mistake. None if it gave one."""
    if isinstance(outcome, Raised):
        return "raises_on"
    if outcome is None or (isinstance(outcome, list) and None in outcome):
        return "returns_none_on"
    return None if all(map(math.isfinite, numbers_in(outcome))) else "not_finite_on"
