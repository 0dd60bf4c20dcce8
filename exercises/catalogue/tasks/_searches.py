"""Searches for a split that go wrong: by another score, or over too few thresholds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises.catalogue.tasks._answers import SLACK, Cut, best_cuts, lowest, lowest_cuts, sent_left

MEASURES: dict[str, Callable[[Any], float]] = {
    "gini": reference.gini,
    "entropy": reference.entropy,
    "error": reference.error_rate,
}
_ROUNDING = 1e-9


def classifying_cuts(
    X: Any, y: Any, criterion: str = "gini", weighted: bool = True, one_sided: bool = False
) -> list[Cut]:
    """The best cuts by any criterion. `one_sided` also tries those that leave a child empty, at no cost for it."""
    if weighted:
        return best_cuts(X, y, criterion)

    def score(*children: Any) -> float:
        return sum(MEASURES[criterion](np.bincount(child)) for child in children if len(child))

    cuts = lowest_cuts(X, y, score)
    if one_sided:
        cuts += [(feature, edge) for feature in range(X.shape[1]) for edge in (-np.inf, np.inf)]
    return lowest(cuts, lambda cut: score(y[(left := sent_left(X, *cut))], y[~left]))


def is_best_of_few(X: Any, feature: Any, threshold: Any, cost: Callable[[Any], float]) -> bool:
    """Whether a cut is the best of some grid or quantiles that tutorials try, by `cost(rows sent left)`."""
    own = sent_left(X, feature, threshold)

    def rivals(thresholds: Callable[[Any], Any]) -> Iterator[Any]:
        for column in X.T:
            # Rounding decides the side of a value that lies on a threshold, so such a cut proves nothing.
            clear = [each for each in np.ravel(thresholds(column)) if np.abs(column - each).min() > _ROUNDING]
            yield from (column <= each for each in clear if column.min() < each < column.max())

    return any(
        np.abs(thresholds(X[:, int(feature)]) - threshold).min() < _ROUNDING
        and all(cost(own) <= cost(left) + SLACK for left in rivals(thresholds))
        for thresholds in _FEW_THRESHOLDS
    )


def _grid(steps: int, column: Any) -> Any:
    """Equal steps across the column's range, and one more beyond each end."""
    return column.min() + np.arange(-1, steps + 2) * (np.ptp(column) / steps)


_FEW_THRESHOLDS: list[Callable[[Any], Any]] = [
    *(partial(_grid, steps) for steps in (10, 4, 5, 9, 11, 19, 20, 49, 50, 99, 100)),
    np.mean,
    *(partial(np.quantile, q=np.arange(1, parts) / parts) for parts in (2, 4, 10)),
]
