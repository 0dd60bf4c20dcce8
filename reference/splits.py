"""The exhaustive search for a split: sort each feature once, then score every gap with running sums."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.criteria import Criterion, make_criterion
from gabarito.reference.inputs import Floats, Indices, as_numbers, as_table, as_weights, require_whole
from gabarito.reference.nodes import Node

# Scores closer than this fraction of their scale differ only by rounding, and count as tied.
TIE = 1e-10


class Split(NamedTuple):
    """The question `x[feature] <= threshold`, and how good it is."""

    feature: int
    threshold: float
    impurity: float  # The weighted impurity of the children; in regression, their mean squared error.
    gain: float  # The parent's impurity minus that.
    reduction: float  # The gain times the node's weight; in regression, the fall in the sum of squares.


def midpoint(low: float, high: float) -> float:
    """A threshold that sends `low` left and `high` right, even if no float lies between them."""
    middle = low / 2 + high / 2
    return float(middle if middle < high else low)


def midpoints(values: ArrayLike) -> list[float]:
    """The thresholds worth trying: one between each pair of neighbouring distinct values."""
    distinct = np.unique(as_numbers(values, "values", 1)).tolist()
    return list(map(midpoint, distinct, distinct[1:]))


def first_best(scores: Floats, scale: float) -> int:
    """The flat position of the first score that ties with the largest."""
    largest = scores.item(scores.argmax())  # On small arrays this is quicker than max.
    return int((scores >= largest - TIE * scale).argmax())


def score_gaps(
    columns: Floats, rows: Indices, node: Node, criterion: Criterion, min_samples_leaf: int
) -> tuple[Floats, Floats]:
    """Each feature's sorted values, and the reduction at each gap between them (-inf where no cut is allowed).

    `columns` has one line a feature, holding its values at `rows`.
    """
    reductions = criterion.reductions(node, rows[columns.argsort(axis=1)])
    values = np.sort(columns, axis=1)
    reductions[values[:, :-1] == values[:, 1:]] = -np.inf
    if min_samples_leaf > 1:
        reductions[:, : min_samples_leaf - 1] = reductions[:, 1 - min_samples_leaf :] = -np.inf
    return values, reductions


def split_at(feature: int, low: float, high: float, reduction: float, node: Node) -> Split:
    reduction = min(max(0.0, float(reduction)), node.cost)
    return Split(
        feature, midpoint(low, high), (node.cost - reduction) / node.weight, reduction / node.weight, reduction
    )


def candidate_splits(
    X: ArrayLike,
    y: ArrayLike,
    criterion: str = "gini",
    *,
    sample_weight: ArrayLike | None = None,
    min_samples_leaf: int = 1,
    base: float = math.e,
    within: float = math.inf,
) -> list[Split]:
    """Every midpoint of every feature with its score, by feature and then by threshold.

    `criterion` is "gini", "entropy", "error" or, for regression, "squared_error". `within` leaves out the splits
    whose impurity exceeds the lowest by more than that.
    """
    require_whole(min_samples_leaf, "min_samples_leaf", 1)
    table = as_table(X)
    weights = as_weights(sample_weight, len(table))
    scorer = make_criterion(criterion, y, weights, base)
    rows = weights.nonzero()[0]
    node = scorer.leaf(rows, "")
    values, reductions = score_gaps(table[rows].T, rows, node, scorer, min_samples_leaf)
    worst = reductions.max(initial=-math.inf) - within * node.weight
    return [
        split_at(feature, column[gap], column[gap + 1], reduction, node)
        for feature, column in enumerate(values.tolist())
        for gap, reduction in enumerate(reductions[feature].tolist())
        if reduction > -math.inf and reduction >= worst
    ]


def optimal_splits(
    X: ArrayLike,
    y: ArrayLike,
    criterion: str = "gini",
    *,
    sample_weight: ArrayLike | None = None,
    min_samples_leaf: int = 1,
    base: float = math.e,
) -> list[Split]:
    """All the candidates that tie for the largest gain. A tree takes the first."""
    splits = candidate_splits(
        X, y, criterion, sample_weight=sample_weight, min_samples_leaf=min_samples_leaf, base=base
    )
    best = max((split.gain for split in splits), default=0.0)
    return [split for split in splits if split.gain >= best - TIE * (split.gain + split.impurity)]
