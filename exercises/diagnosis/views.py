"""The student's results with some mistakes undone: a change of form first, and then the task's corrections."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.diagnosis.explanation import Explanation
from gabarito.exercises.diagnosis.shapes import Reshape, reshapings
from gabarito.exercises.standalone.values import plain
from gabarito.exercises.tasks import Function, Raised


class View(NamedTuple):
    undone: Explanation
    values: Sequence[Any]


def untouched(evidence: Evidence) -> View:
    return View(Explanation(), evidence.outcomes)


def all_views(evidence: Evidence) -> Iterator[View]:
    shaped = [untouched(evidence)]
    for names, reshape in reshapings(evidence):
        shaped += _changed(evidence, shaped[0], Explanation(general=tuple(names)), partial(_of_value_alone, reshape))
    for count in range(len(evidence.task.corrections) + 1):
        for view in shaped:
            yield from corrected(evidence, view, count)


def corrected(evidence: Evidence, view: View, count: int) -> Iterator[View]:
    """`view` after each choice of `count` of the task's corrections, in the order in which they were registered."""
    for names in combinations(evidence.task.corrections, count):
        views = [view]
        for name in names:
            views = [
                new
                for old in views
                for form in evidence.task.corrections[name]
                for new in _changed(evidence, old, old.undone.adding([name]), form)
            ]
        yield from views


def _of_value_alone(reshape: Reshape, value: Any, *_arguments: Any) -> Any:
    return reshape(value)


def _changed(evidence: Evidence, view: View, undone: Explanation, change: Function) -> list[View]:
    """The view after `change(value, *arguments)`, or no view if that does not apply or changes nothing."""
    values = list(view.values)
    for index in evidence.order:
        if isinstance(values[index], Raised):
            continue
        try:
            values[index] = plain(change(values[index], *evidence.cases[index].arguments))
        except Exception:  # The student's value has another form, or is a failure and stays one.
            if not evidence.failures[index]:
                return []
    return [View(undone, values)] if any(values[index] != view.values[index] for index in evidence.usable) else []
