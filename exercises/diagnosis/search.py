"""Finds the simplest explanation of all the results.

An explanation is a known solution (the reference, or one with the task's own mistakes), seen through a change of form,
the task's corrections and a distortion of its numbers. One more mistake may account for the edge cases that are left.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice
from typing import Any, NamedTuple

from gabarito.exercises.diagnosis.arithmetic import Distortion, Numbers
from gabarito.exercises.diagnosis.data import parts_of, with_numbers
from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.diagnosis.shapes import Reshape, reshapings
from gabarito.exercises.standalone.values import plain
from gabarito.exercises.tasks import Function

# These describe the results without pointing at a line of code, so any other explanation is better.
_VAGUE = (
    "constant_factor",
    "negative_factor",
    "constant_shift",
    "imprecise",
    "raises_on",
    "returns_none_on",
    "not_finite_on",
)
_LARGEST_EXCESS = 1000  # A result with this many more parts than the right one is not worth the time.

Gives = Callable[[Function, int], bool]  # whether a solution accounts for the student's result on a case


class Explanation(NamedTuple):
    own: tuple[str, ...] = ()
    general: tuple[str, ...] = ()

    def adding(self, own: Sequence[str] = (), general: Sequence[str] = ()) -> "Explanation":
        return Explanation((*self.own, *own), (*self.general, *general))

    def rank(self) -> tuple[int, int, int]:
        """The lower, the better."""
        vague = sum(name.startswith(_VAGUE) for name in self.general)
        return vague, len(self.own) + len(self.general), len(self.general)


class View(NamedTuple):
    """The student's results, with some mistakes undone."""

    undone: Explanation
    values: Sequence[Any]


def single_mistakes(evidence: Evidence) -> list[str]:
    """Each of the task's own mistakes that accounts for every result alone."""
    task, untouched = evidence.task, View(Explanation(), evidence.outcomes)
    suspects = [(name, solution, untouched) for name, solution in task.single_mistakes().items()]
    suspects += [(view.undone.own[0], task.reference, view) for view in _corrected(evidence, untouched, 1)]
    return [
        name
        for name, solution, view in suspects
        if all(evidence.gives(solution, index, view.values[index]) for index in evidence.order)
    ]


def combined_mistakes(evidence: Evidence) -> list[str]:
    """The mistakes of the best explanation, or of all those that are equally good."""
    if not evidence.usable or any(map(_is_oversized, evidence.outcomes, evidence.right)):
        return []
    task, views = evidence.task, list(_views(evidence))
    simple = {(): task.reference, **{(name,): solution for name, solution in task.single_mistakes().items()}}
    found = [each for view in views for each in _explanations(evidence, view, simple)]
    if all(each.rank()[0] for each in found):
        several = {names: solution for names, solution in task.variations.items() if len(names) > 1}
        found += [each for view in views for each in _explanations(evidence, view, several)]
    found = [each for each in found if evidence.general(each.general) == list(each.general)]
    best = min((each.rank() for each in found), default=None)
    return list(dict.fromkeys(name for each in found if each.rank() == best for name in (*each.own, *each.general)))


def _is_oversized(outcome: Any, right: Any) -> bool:
    allowed = _LARGEST_EXCESS + sum(2 for _ in parts_of(right))
    return any(True for _ in islice(parts_of(outcome), allowed, None))


def _views(evidence: Evidence) -> Iterator[View]:
    untouched = View(Explanation(), evidence.outcomes)
    shaped = [untouched]
    for names, reshape in reshapings(evidence):
        shaped += _changed(evidence, untouched, Explanation((), tuple(names)), partial(_of_value_alone, reshape))
    for view in shaped:
        for count in range(len(evidence.task.corrections) + 1):
            yield from _corrected(evidence, view, count)


def _of_value_alone(reshape: Reshape, value: Any, *_arguments: Any) -> Any:
    return reshape(value)


def _corrected(evidence: Evidence, view: View, count: int) -> Iterator[View]:
    """`view` after each choice of `count` of the task's corrections."""
    for names in combinations(evidence.task.corrections, count):
        views = [view]
        for name in names:
            correction = evidence.task.corrections[name]
            views = [new for old in views for new in _changed(evidence, old, old.undone.adding([name]), correction)]
        yield from views


def _changed(evidence: Evidence, view: View, undone: Explanation, change: Function) -> list[View]:
    """The view after `change(value, *arguments)`, or no view if that does not apply or changes nothing."""
    values = list(view.values)
    try:
        for index in evidence.usable:
            if _is_oversized(values[index], evidence.right[index]):
                return []
            values[index] = plain(change(values[index], *evidence.cases[index].arguments))
    except Exception:  # The student's value has another form.
        return []
    return [View(undone, values)] if values != list(view.values) else []


def _explanations(evidence: Evidence, view: View, solutions: dict[tuple[str, ...], Function]) -> Iterator[Explanation]:
    numbers = Numbers(evidence, view.values)

    def exactly(solution: Function, index: int) -> bool:
        return evidence.gives(solution, index, view.values[index])

    def through(distortion: Distortion) -> Gives:
        return lambda solution, index: distortion.gives(evidence, solution, index, view.values[index])

    for names, solution in solutions.items():
        start = view.undone.adding(names)
        yield from _completed(evidence, start, solution, exactly)
        for distortion in numbers.distortions(solution):
            for found in _completed(evidence, start.adding(general=distortion.names), solution, through(distortion)):
                for name, factor in distortion.factors.items():
                    own = _mistakes_that_scale(evidence, factor)
                    found = found.adding(own, [] if own else [name])
                yield found


def _completed(evidence: Evidence, start: Explanation, solution: Function, gives: Gives) -> Iterator[Explanation]:
    """`start` if `solution` accounts for every case, or else `start` with what accounts for the edge cases left."""
    left: list[int] = []
    suspects = evidence.task.single_mistakes()
    for index in evidence.order:
        if gives(solution, index):
            continue
        if evidence.is_ordinary(index):
            return
        left.append(index)
        # What two mistakes give when both act on one case is unknown, unless one of them makes the call fail.
        acts_alone = evidence.failures[index] or evidence.is_harmless(solution, index)
        suspects = {name: other for name, other in suspects.items() if acts_alone and gives(other, index)}
        if not suspects and not all(evidence.failures[each] for each in left):
            return
    if not left:
        yield start
        return
    for name, other in suspects.items():
        if all(gives(other, index) or evidence.is_harmless(other, index) for index in evidence.order):
            yield start.adding([name])
    failures = {evidence.failures[index] for index in left}
    if len(failures) == 1 and None not in failures:
        groups = dict.fromkeys(evidence.cases[index].group for index in sorted(left))
        yield start.adding(general=[":".join([str(failures.pop()), *groups])])


def _mistakes_that_scale(evidence: Evidence, factor: float) -> list[str]:
    """The task's own mistakes that multiply every right result by `factor`."""
    scaled = [with_numbers(right, lambda number: number * factor) for right in evidence.right]
    return [
        name
        for name, solution in evidence.task.single_mistakes().items()
        if all(evidence.gives(solution, index, scaled[index]) for index in evidence.order)
    ]
