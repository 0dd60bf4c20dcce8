"""Ways to score many splits at once, right and wrong. Lower is better.

A score takes a node's targets and weights, and a matrix whose lines mark the rows that each split sends left.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Score = Callable[[Any, Any, Any], Any]
Scores = dict[str, list[Score]]  # The forms of each mistake. The right score is under RIGHT.
RIGHT = ""


def gini_of(shares: Any) -> Any:
    return (shares * (1 - shares)).sum(axis=-1)


def entropy_of(shares: Any) -> Any:
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1)


def error_of(shares: Any) -> Any:
    return shares.sum(axis=-1) - shares.max(axis=-1)


def impurity(y: Any, weights: Any, left: Any, measure: Callable[[Any], Any] = gini_of, weighted: bool = True) -> Any:
    counts = np.array([left, ~left]) @ ((y[:, None] == np.unique(y)) * weights[:, None])
    sizes = counts.sum(axis=-1)
    impurities = measure(counts / np.where(sizes > 0, sizes, 1)[..., None])
    return (impurities * (sizes / weights.sum() if weighted else 1)).sum(axis=0)


def gain_ratio(y: Any, weights: Any, left: Any) -> Any:
    gains = impurity(y, weights, np.ones_like(left[:1]), entropy_of) - impurity(y, weights, left, entropy_of)
    return -gains / np.maximum(entropy_of(np.array([left, ~left]).mean(axis=-1).T), 1e-12)


def spread(y: Any, _weights: Any, left: Any, power: int = 2, cost: Any = lambda total, size: total) -> Any:
    """`cost` makes a child's score of its size and the total of its deviations, each raised to `power`."""
    sides = np.array([left, ~left])
    sizes = np.maximum(sides.sum(axis=-1), 1)
    deviations = sides * np.abs(y - (sides @ y / sizes)[..., None])
    return cost((deviations**power).sum(axis=-1), sizes).sum(axis=0)


def stump_errors(y: Any, weights: Any, left: Any, untried: int = 0) -> Any:
    """The errors with the sign -1 and with +1, in two columns. Only a constant stump may have the `untried` sign."""
    error = (left == (y > 0)) @ weights / weights.sum()
    errors = np.column_stack([error, 1 - error])
    if untried:
        errors[left.any(axis=1) & ~left.all(axis=1), int(untried > 0)] = np.inf
    return errors


BY_ENTROPY = partial(impurity, measure=entropy_of)
CLASSIFYING: Scores = {
    RIGHT: [impurity],
    "used_entropy": [BY_ENTROPY],
    "used_gain_ratio": [gain_ratio],
    "unweighted_children": [partial(impurity, weighted=False)],
}
REGRESSING: Scores = {
    RIGHT: [spread],
    "variances_added": [
        partial(spread, cost=np.divide),
        partial(spread, cost=lambda total, size: total / np.maximum(size - 1, 1)),
    ],
    "deviations_not_squared": [
        partial(spread, power=1),
        partial(spread, cost=lambda total, size: np.sqrt(total / size)),
        partial(spread, cost=lambda total, size: np.sqrt(total * size)),
    ],
    "children_weighted_twice": [partial(spread, cost=np.multiply)],
    "sample_variances": [partial(spread, cost=lambda total, size: total * size / np.maximum(size - 1, 1))],
}
VOTING: Scores = {
    RIGHT: [stump_errors],
    "one_sign_only": [partial(stump_errors, untried=1), partial(stump_errors, untried=-1)],
    "unweighted_count": [lambda y, weights, left: stump_errors(y, np.ones(len(y)), left)],
    "sign_chosen_apart": [lambda y, weights, left: stump_errors(y, weights, left).min(axis=1)],
    "chosen_by_impurity": [impurity, BY_ENTROPY],
}
