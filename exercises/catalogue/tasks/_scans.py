"""Works out how a search for splits went wrong, from all the choices that it made.

A mistake is named only if a search that makes it could have made every one of those choices.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from gabarito.exercises.catalogue.tasks._choices import NEARBY, Choice
from gabarito.exercises.catalogue.tasks._scores import RIGHT, Score, Scores
from gabarito.exercises.diagnosis.data import failure_of
from gabarito.exercises.tasks import Result, Task

Tried = Callable[[Choice], Any]  # marks the gaps that a search tries
Replay = Callable[..., Iterable[Choice]]  # from a result and its arguments
_FEWEST_CHOICES = 8  # Fewer could fit some search by chance.
_FEWEST_MISSES = 4  # for a mistake that allows many choices

_LIMITS: dict[str, list[Tried]] = {
    "outer_gaps_skipped": [
        lambda choice: choice.gaps.before > 0,
        lambda choice: choice.gaps.after > 0,
        lambda choice: (choice.gaps.before > 0) & (choice.gaps.after > 0),
        lambda choice: choice.gaps.n_left > choice.smallest,
        lambda choice: choice.gaps.n_right > choice.smallest,
    ],
    "small_children_refused": [partial(lambda size, choice: _leaving(size, choice), size) for size in (2, 3, 4, 5)],
    "rows_not_sorted": [
        lambda choice: (
            choice.gaps_holding((choice.X[1:] + choice.X[:-1]).T / 2)
            | (
                choice.own_gap
                & (np.abs((choice.column[1:] + choice.column[:-1]) / 2 - choice.threshold) < NEARBY).any()
            )
        )
    ],
    "few_thresholds": [lambda choice: choice.gaps.before % 2 == 0, lambda choice: choice.gaps.before % 2 == 1],
}


def inspect_search(
    item: Task, replay: Replay, scores: Scores, in_rounds: bool = False, also: Sequence[str] = ()
) -> None:
    """Makes a task examine its splits. With `in_rounds`, each of a result's choices depends on those before it.

    The task has texts for the mistakes in `scores`, and for those in `also`. The others are general ones.
    """

    def examine(results: Sequence[Result]) -> list[str] | None:
        runs = [list(replay(value, *arguments)) for value, arguments in results if _is_readable(replay, value)]
        found = mistakes_of([choice for run in runs for choice in run], scores)
        # A mistake between the rounds spoils the later choices, but not the first.
        return mistakes_of([run[0] for run in runs if run], scores) if found is None and in_rounds else found

    item.inspection(examine, [name for name in (*scores, *also) if name != RIGHT])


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

    @cache
    def allowed(choice: Choice) -> Any:
        return _leaving(1 if ignores_size else choice.smallest, choice)

    def misses(score: Score) -> Iterator[Choice]:
        return (choice for choice in choices if not choice.is_best(score, allowed(choice)))

    missed = list(misses(scores[RIGHT][0]))
    if not missed:
        return certain
    if _cut_between_equals(missed, splits):
        return [*certain, "equal_values_parted"]
    suspects = [*missed, *(choice for choice in choices if choice not in missed)]

    def fits(score: Score, tried: Tried) -> bool:
        return all(choice.is_best(score, allowed(choice) & tried(choice)) for choice in suspects)

    def fitting(by: Scores, limits: dict[str, list[Tried]]) -> list[str]:
        pairs = (
            pair for pair in product(by, limits) if any(fits(*each) for each in product(by[pair[0]], limits[pair[1]]))
        )
        return [name for pair in pairs for name in pair if name != RIGHT]

    right, wrong = {RIGHT: scores[RIGHT]}, {name: forms for name, forms in scores.items() if name != RIGHT}
    limits = _LIMITS | {"few_thresholds": [*_LIMITS["few_thresholds"], *_learnt_thresholds(splits)]}
    if any(choice.smallest > 1 for choice in choices):
        limits["leaf_size_off_by_one"] = [lambda choice: _leaving(choice.smallest + 1, choice)]
    found = fitting(wrong, {RIGHT: [allowed]}) + fitting(right, limits)
    if not found and len(missed) >= _FEWEST_MISSES and len(splits) > len(choices) / 2:
        found = fitting(right, {"features_missed": [lambda choice: choice.gaps.feature == choice.feature]})
    found = found or fitting(wrong, limits)
    return [*certain, *found] if found else None


def _leaving(size: int, choice: Choice) -> Any:
    """The gaps with at least that many rows on each side."""
    return np.minimum(choice.gaps.n_left, choice.gaps.n_right) >= size


def _cut_between_equals(missed: Sequence[Choice], splits: Sequence[Choice]) -> bool:
    """Whether every wrong threshold is a repeated value, and not because all the thresholds are values."""
    tries_values = any(choice.rows_on_threshold == 1 for choice in splits)
    is_chance = tries_values and len(missed) < 2 * _FEWEST_MISSES
    return not is_chance and all(choice.rows_on_threshold > 1 for choice in missed)


def _learnt_thresholds(splits: Sequence[Choice]) -> Iterator[Tried]:
    """Searches that try, on every table, the places where the student's thresholds lay on any table."""
    astray = [choice for choice in splits if not choice.follows_gaps]
    for level_of, thresholds_at in _SCALES:
        if len(astray) >= len(splits) / 4:
            levels = np.array([level_of(choice.column, choice.threshold) for choice in astray])
        else:  # A median is a value or a midpoint too, but it is always at the same level.
            clear = (choice for choice in splits if choice.rows_on_threshold < 2)
            levels = np.unique([round(level_of(choice.column, choice.threshold), 9) for choice in clear])
            if not 0 < len(levels) <= len(splits) / 8:
                continue
        yield cache(partial(_at_levels, thresholds_at, levels))


def _at_levels(thresholds_at: Callable[[Any, Any], Any], levels: Any, choice: Choice) -> Any:
    return choice.own_gap | choice.gaps_holding(np.array([thresholds_at(column, levels) for column in choice.X.T]))


def _scale(marks: Callable[[Any], Any]) -> tuple[Callable[[Any, float], float], Callable[[Any, Any], Any]]:
    """Levels from 0 to 1, spread evenly over a column's increasing `marks`: how to get to them, and back."""

    def evenly(points: Any) -> Any:
        return np.arange(len(points)) / max(1, len(points) - 1)

    return (
        lambda column, threshold: float(np.interp(threshold, points := marks(column), evenly(points))),
        lambda column, levels: np.interp(levels, evenly(points := marks(column)), points),
    )


# A grid over the range, quantiles, quantiles of the distinct values, the mean, and fixed numbers.
_SCALES = [
    _scale(lambda column: [column.min(), column.max()]),
    _scale(np.sort),
    _scale(np.unique),
    (lambda column, threshold: threshold - column.mean(), lambda column, levels: column.mean() + levels),
    (lambda _, threshold: threshold, lambda _, levels: levels),
]
