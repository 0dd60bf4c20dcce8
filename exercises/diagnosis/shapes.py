"""Right values in the wrong form: wrapped, reordered, among others, or not yet added up."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from statistics import fmean
from typing import Any

from gabarito.exercises.diagnosis.data import kind_of, numbers_in
from gabarito.exercises.diagnosis.evidence import Evidence

Reshape = Callable[[Any], Any]  # raises if the value does not have the form that it undoes
_MOST_VALUES = 6  # in a returned tuple or dict whose values are tried in every order


def reshapings(evidence: Evidence) -> Iterator[tuple[list[str], Reshape]]:
    """The changes of form that are worth trying, each with the general mistakes that it undoes."""
    values = [evidence.outcomes[index] for index in evidence.usable]
    value, right = values[0], evidence.right[evidence.usable[0]]
    got, wanted = kind_of(value), kind_of(right)
    if got == "text" or (got == "list" and value and kind_of(value[0]) == "text"):
        yield ["numbers_as_text"], _read_numbers
    if got == "list":
        yield ["wrapped_in_list"], _only_entry
    if got == "list" and wanted == "number" and any(len(numbers_in(each)) > 1 for each in values):
        yield ["terms_not_added"], lambda terms: sum(numbers_in(terms))
        yield ["terms_not_averaged"], lambda terms: fmean(numbers_in(terms))
    if got == wanted == "list" and not evidence.returns_tuple:
        yield ["column_for_vector"], lambda rows: [_only_entry(row) for row in rows]
        yield ["transposed"], lambda rows: [list(column) for column in zip(*rows, strict=True)]
        yield ["wrong_order"], lambda entries: entries[::-1]
        yield ["wrong_order"], sorted
    if got == "dict" and wanted == "list" and not evidence.returns_tuple:
        yield ["values_in_dict"], lambda entries: [entries[key] for key in sorted(entries)]
    if got in ("list", "dict") and len(value) <= _MOST_VALUES:
        yield from _selections(value, right, evidence.returns_tuple)


def _selections(value: Any, right: Any, returns_tuple: bool) -> Iterator[tuple[list[str], Reshape]]:
    """Ways to find the values that were asked for among those of a tuple or a dict."""
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))

    def select(chosen: tuple[Any, ...], entries: Any) -> Any:
        if len(entries) != len(keys):
            raise ValueError("the number of values changes, so this is no tuple")
        return [entries[key] for key in chosen] if returns_tuple else entries[chosen[0]]

    wanted = [kind_of(entry) for entry in (right if returns_tuple else [right])]
    for chosen in permutations(keys, len(wanted)):
        names = ["extra_values"] if len(keys) > len(wanted) else []
        if isinstance(value, dict):
            names = ["values_in_dict"]
        elif list(chosen) != sorted(chosen):
            names.append("wrong_order")
        if names and [kind_of(value[key]) for key in chosen] == wanted:
            yield names, partial(select, chosen)


def _only_entry(entries: Any) -> Any:
    if not isinstance(entries, list) or len(entries) != 1:
        raise ValueError("not a list of one entry")
    return entries[0]


def _read_numbers(value: Any) -> Any:
    return [_read_numbers(entry) for entry in value] if isinstance(value, list) else float(value)
