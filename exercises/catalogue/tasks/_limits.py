"""Ways in which a search tries too few splits. Each form marks the gaps that such a search tries."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from gabarito.exercises.catalogue.tasks._choices import NEARBY, Choice

Tried = Callable[[Choice], Any]
Limits = dict[str, list[Tried]]  # the forms of each mistake


def leaving(size: int, choice: Choice) -> Any:
    """The gaps with at least that many rows on each side."""
    return np.minimum(choice.gaps.n_left, choice.gaps.n_right) >= size


def between_neighbouring_rows(choice: Choice) -> Any:
    middles = (choice.X[1:] + choice.X[:-1]).T / 2
    is_one = np.abs(middles[int(choice.feature)] - choice.threshold).min() < NEARBY
    return choice.gaps_holding(middles) | (choice.own_gap & is_one)


SIZES: Limits = {"small_children_refused": [partial(leaving, size) for size in (2, 3, 4, 5)]}
FEATURES: Limits = {
    "features_missed": [
        lambda choice: choice.gaps.feature == 0,
        lambda choice: choice.gaps.feature > 0,
        lambda choice: choice.gaps.feature == choice.X.shape[1] - 1,
        lambda choice: choice.gaps.feature < choice.X.shape[1] - 1,
    ]
}
OWN_FEATURE: Limits = {"features_missed": [lambda choice: choice.gaps.feature == choice.feature]}
THRESHOLDS: Limits = {
    "outer_gaps_skipped": [
        lambda choice: choice.gaps.before > 0,
        lambda choice: choice.gaps.after > 0,
        lambda choice: (choice.gaps.before > 0) & (choice.gaps.after > 0),
        lambda choice: choice.gaps.n_left > choice.smallest,
        lambda choice: choice.gaps.n_right > choice.smallest,
    ],
    "rows_not_sorted": [between_neighbouring_rows],
    "few_thresholds": [lambda choice: choice.gaps.before % 2 == 0, lambda choice: choice.gaps.before % 2 == 1],
}


def learnt_thresholds(splits: Sequence[Choice]) -> Iterator[Tried]:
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
        yield partial(_at_levels, thresholds_at, levels)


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


# A grid over the range, quantiles, quantiles of the distinct values, the mean, steps up from the least value, and
# fixed numbers.
_SCALES = [
    _scale(lambda column: [column.min(), column.max()]),
    _scale(np.sort),
    _scale(np.unique),
    (lambda column, threshold: threshold - column.mean(), lambda column, levels: column.mean() + levels),
    (lambda column, threshold: threshold - column.min(), lambda column, levels: column.min() + levels),
    (lambda _, threshold: threshold, lambda _, levels: levels),
]
