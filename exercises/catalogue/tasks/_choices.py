"""One split that a student's code chose, beside all those that it could have chosen."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gabarito.exercises.catalogue.tasks._answers import SLACK, sent_left
from gabarito.exercises.catalogue.tasks._scores import Score

NEARBY = 1e-6  # A threshold this close to a value stands for that value.


class Gaps(NamedTuple):
    """The gaps between neighbouring distinct values of all the features. Each field has an entry for each gap."""

    feature: Any
    low: Any
    high: Any
    before: Any  # how many gaps of its feature lie below it
    after: Any
    left: Any  # the rows on its left
    n_left: Any
    n_right: Any


@dataclass(eq=False)
class Choice:
    """By default the threshold sends every row left, which stands for code that found no split."""

    X: Any
    y: Any
    weights: Any
    feature: Any = 0
    threshold: float = np.inf
    sign: int = -1  # of a stump
    smallest: int = 1  # the fewest rows that the task allows in a child
    _costs: dict[Score, tuple[float, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.left = sent_left(self.X, self.feature, self.threshold)
        self.column = self.X[:, int(self.feature)]
        self.n_left = int(np.count_nonzero(self.left))
        self.smaller_child = min(self.n_left, len(self.y) - self.n_left)

    @cached_property
    def gaps(self) -> Gaps:
        values = np.sort(self.X.T, axis=1)
        rises = values[:, :-1] < values[:, 1:]
        feature, place = np.nonzero(rises)
        low, high, passed = values[feature, place], values[feature, place + 1], rises.cumsum(axis=1)[feature, place]
        left, after = self.X.T[feature] <= low[:, None], rises.sum(axis=1)[feature] - passed
        return Gaps(feature, low, high, passed - 1, after, left, place + 1, len(self.y) - place - 1)

    @cached_property
    def own_gap(self) -> Any:
        return (self.gaps.feature == self.feature) & (self.gaps.n_left == self.n_left)

    @cached_property
    def rows_on_threshold(self) -> int:
        return int(np.count_nonzero(np.abs(self.column - self.threshold) < NEARBY))

    @cached_property
    def follows_gaps(self) -> bool:
        """Whether the threshold is a value or a midpoint, as in a search over all the gaps."""
        middles = (self.gaps.low + self.gaps.high)[self.own_gap] / 2
        return bool(self.rows_on_threshold or (np.abs(middles - self.threshold) < NEARBY).any())

    def gaps_holding(self, thresholds: Any) -> Any:
        """The gaps in which some of these lie. `thresholds` has a line for each feature."""
        # Rounding decides the side of a value that lies on a threshold, so such a threshold proves nothing.
        gaps, own = self.gaps, thresholds[self.gaps.feature]
        return ((gaps.low[:, None] + NEARBY < own) & (own < gaps.high[:, None] - NEARBY)).any(axis=1)

    def is_best(self, score: Score, tried: Any) -> bool:
        """Whether a search by `score` over the gaps that `tried` marks could have made this choice."""
        if score not in self._costs:
            costs = score(self.y, self.weights, np.vstack([self.left, self.gaps.left]))
            if costs.ndim == 1:
                self._costs[score] = costs[0], costs[1:]
            else:
                self._costs[score] = costs[0, int(self.sign > 0)], costs[1:].min(axis=1)
        own, rivals = self._costs[score]
        is_tried = not self.smaller_child or tried[self.own_gap].any()
        return bool(is_tried and own <= rivals[tried].min(initial=np.inf) + SLACK)
