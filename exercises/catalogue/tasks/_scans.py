"""Works out how a search for splits went wrong, from all the choices that it made.

A mistake is named only if a search that makes it could have made every one of those choices.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice, product
from typing import Any

import numpy as np

from gabarito.exercises.catalogue.tasks._choices import Choice
from gabarito.exercises.catalogue.tasks._limits import (
    FEATURES,
    OWN_FEATURE,
    SIZES,
    THRESHOLDS,
    Limits,
    Tried,
    learnt_thresholds,
    leaving,
)
from gabarito.exercises.catalogue.tasks._scores import RIGHT, Score, Scores
from gabarito.exercises.catalogue.tasks._slips import assumes_distinct_values
from gabarito.exercises.diagnosis.data import failure_of
from gabarito.exercises.tasks import Result, Task

Replay = Callable[..., Iterable[Choice]]  # from a result and its arguments
_FEWEST_CHOICES = 8  # Fewer could fit some search by chance.
_FEWEST_MISSES = 4  # to prove a mistake that allows many choices


def inspect_search(
    item: Task, replay: Replay, scores: Scores, in_rounds: bool = False, also: Sequence[str] = ()
) -> None:
    """Makes a task examine its splits. With `in_rounds`, each of a result's choices depends on those before it.

    The task has texts for the mistakes in `scores`, and for those in `also`. The others are general ones.
    """

    def examine(results: Sequence[Result], rounds: int | None = None) -> list[str] | None:
        readable = (result for result in results if _is_readable(replay, result.value))
        choices = [choice for value, case in readable for choice in islice(replay(value, *case), rounds)]
        found = mistakes_of(choices, scores)
        if found is None:  # Code that also mishandles repeated values shows its other mistakes where there are none.
            return mistakes_of([choice for choice in choices if assumes_distinct_values(choice.X)], scores) or None
        return found

    names = [name for name in (*scores, *also) if name != RIGHT]
    item.inspection(examine, names)
    if in_rounds:  # A mistake between the rounds spoils the later choices, but not the first.
        item.inspection(partial(examine, rounds=1), names, is_last_resort=True)


def one_split(value: Any, X: Any, y: Any, smallest: int = 1) -> list[Choice]:
    """Replays a pair (feature, threshold)."""
    feature, threshold = (0, np.inf) if failure_of(value) or value[0] == -1 else value
    return [Choice(X, y, np.ones(len(y)), feature, threshold, smallest=smallest)]


def _is_readable(replay: Replay, value: Any) -> bool:
    # Where one split is all that is asked for, a failure says that the search found none.
    return replay is one_split or not failure_of(value)


def mistakes_of(choices: Sequence[Choice], scores: Scores) -> list[str] | None:
    """The fewest mistakes that account for all the choices, or None if no known ones do."""
    splits = [choice for choice in choices if choice.smaller_child]
    if len(splits) < _FEWEST_CHOICES:
        return None
    ignores_size = any(choice.smaller_child < choice.smallest for choice in splits)
    certain = ["leaf_size_ignored"] if ignores_size else []

    def allowed(choice: Choice) -> Any:
        return leaving(1 if ignores_size else choice.smallest, choice)

    marks = cache(lambda tried, choice: allowed(choice) & tried(choice))
    missed = [choice for choice in choices if not choice.is_best(scores[RIGHT][0], allowed(choice))]
    if not missed:
        return certain
    if _cut_between_equals(missed, splits):
        return [*certain, "equal_values_parted"]
    suspects = list(dict.fromkeys([*missed, *choices]))

    def fits(score: Score, first: Tried, second: Tried) -> bool:
        return all(choice.is_best(score, marks(first, choice) & marks(second, choice)) for choice in suspects)

    def fitting(by: Scores, first: Limits, second: Limits) -> Iterator[str]:
        for names in product(by, first, second):
            if any(fits(*forms) for forms in product(by[names[0]], first[names[1]], second[names[2]])):
                yield from (name for name in names if name != RIGHT)

    right, wrong = {RIGHT: scores[RIGHT]}, {name: forms for name, forms in scores.items() if name != RIGHT}
    sizes = dict(SIZES)
    if any(choice.smallest > 1 for choice in choices):
        sizes["leaf_size_off_by_one"] = [lambda choice: leaving(choice.smallest + 1, choice)]
    everything: Limits = {RIGHT: [allowed]}
    exact, learnt = sizes | FEATURES | THRESHOLDS, {"few_thresholds": list(learnt_thresholds(splits))}
    lenient = OWN_FEATURE if len(missed) >= _FEWEST_MISSES and len(splits) > len(choices) / 2 else {}
    # One mistake comes before two, and one that allows few choices before one that allows many.
    for stage in (
        [(wrong, everything, everything), (right, exact, everything)],
        [(right, learnt, everything)],
        [(right, lenient, everything)],
        [(wrong, exact, everything), (right, sizes | THRESHOLDS, FEATURES), (right, sizes, THRESHOLDS)],
        [(wrong, learnt, everything), (right, learnt, sizes | FEATURES)],
        [(wrong, lenient, everything)],
    ):
        if found := [name for kinds in stage for name in fitting(*kinds)]:
            return [*certain, *dict.fromkeys(found)]
    return None


def _cut_between_equals(missed: Sequence[Choice], splits: Sequence[Choice]) -> bool:
    """Whether every wrong threshold is a repeated value, and not because all the thresholds are values."""
    tries_values = any(choice.rows_on_threshold == 1 for choice in splits)
    is_chance = tries_values and len(missed) < 2 * _FEWEST_MISSES
    return not is_chance and all(choice.rows_on_threshold > 1 for choice in missed)
