"""Sets of right answers that several tasks share."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts
from gabarito.exercises.standalone.values import close

# Scores this close are tied. It is far above rounding noise, and covers a student's own epsilon.
SLACK = 1e-6
# The tolerance where an epsilon such as 1e-8, guarding a small denominator, is magnified.
GUARDED = 1e-5
Cut = tuple[int, float]
TREE_LIBRARIES = ["sklearn.tree", "sklearn.ensemble"]
ROWS_SENT_LEFT = "X[:, int(result[0])] <= result[1]"


class LazyAccepts(Accepts):
    """Its example is made only when it is read, which naming a mistake seldom needs."""

    _make: Callable[[], Any]

    def __init__(self, test: Callable[[Any], Any], make: Callable[[], Any]) -> None:
        vars(self).update(test=test, _make=make)  # The base class is frozen.

    @cached_property
    def example(self) -> Any:
        return self._make()


def is_near(value: Any, target: Any) -> bool:
    return close(value, target, GUARDED)


def lowest(options: Iterable[Any], score: Callable[[Any], float]) -> list[Any]:
    """All the options that tie for the lowest score."""
    scored = [(score(option), option) for option in options]
    least = min((value for value, _ in scored), default=0.0)
    return [option for value, option in scored if value <= least + SLACK]


def one_from_each(options: Sequence[Sequence[Any]]) -> Accepts:
    """A vector whose entry i is any of `options[i]`."""

    def test(vector: Any) -> bool:
        return isinstance(vector, list) and all(
            any(is_near(entry, option) for option in allowed) for entry, allowed in zip(vector, options, strict=True)
        )

    return Accepts(test, np.array([allowed[0] for allowed in options]))


def sent_left(X: Any, feature: Any, threshold: Any) -> Any:
    """The rows that a student's question sends left. Raises if it is no question about X."""
    if feature not in range(X.shape[1]) or math.isnan(threshold):
        raise ValueError("not a feature and a threshold")
    return X[:, int(feature)] <= threshold


def is_one_of(cuts: Sequence[Cut], X: Any, feature: Any, threshold: Any) -> bool:
    """Whether a student's question parts the rows as one of `cuts` does."""
    left = sent_left(X, feature, threshold)
    return any(j == feature and (left == (X[:, j] <= t)).all() for j, t in cuts)


def any_cut(cuts: Sequence[Cut], X: Any) -> Accepts:
    """A pair (feature, threshold) equivalent to one of `cuts`."""
    table = np.asarray(X, dtype=float)
    return Accepts(lambda answer: is_one_of(cuts, table, *answer), cuts[0])


def best_cuts(X: Any, y: Any, criterion: str = "gini", min_samples_leaf: int = 1) -> list[Cut]:
    splits = reference.candidate_splits(X, y, criterion, min_samples_leaf=min_samples_leaf, within=2 * SLACK)
    return [(split.feature, split.threshold) for split in lowest(splits, lambda split: split.impurity)]
