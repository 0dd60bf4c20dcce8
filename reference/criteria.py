"""What a tree needs to know about its targets: the cost of a node, and what every cut of it would save.

A node's cost is its total weight times its impurity. In regression that is the sum of squares.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.inputs import Floats, Indices, as_column, encode_labels
from gabarito.reference.nodes import Node


def _gini_cost(counts: Floats) -> Floats:
    total = counts.sum(axis=0)
    return np.asarray(total - (counts * counts).sum(axis=0) / total)


def _entropy_cost(counts: Floats) -> Floats:
    proportions = np.where(counts > 0, counts / counts.sum(axis=0), 1.0)
    return np.asarray(0.0 - (counts * np.log(proportions)).sum(axis=0))


def _error_cost(counts: Floats) -> Floats:
    return np.asarray(counts.sum(axis=0) - counts.max(axis=0))


# Each takes classes along the first axis, and scores any number of nodes at once.
CLASS_COSTS: dict[str, Callable[[Floats], Floats]] = {
    "gini": _gini_cost,
    "entropy": _entropy_cost,
    "error": _error_cost,
}


def sums_around_cuts(values: Floats) -> tuple[Floats, Floats]:
    """For each gap along the last axis, the sum before it and the sum after it."""
    # Subtracting from the total would lose a side whose weight is tiny, so each side has its own running sum.
    return values[..., :-1].cumsum(axis=-1), values[..., :0:-1].cumsum(axis=-1)[..., ::-1]


class ClassCriterion:
    """Gini, entropy or error rate of weighted class counts."""

    def __init__(self, y: ArrayLike, weights: Floats, name: str, base: float = math.e) -> None:
        if name not in CLASS_COSTS:
            raise ValueError(f"criterion must be 'gini', 'entropy' or 'error', not {name!r}")
        if not 1 < base < math.inf:
            raise ValueError(f"the base of the logarithm must be greater than 1, not {base!r}")
        self.classes, codes = encode_labels(y, len(weights))
        self._votes = (codes == np.arange(len(self.classes))[:, None]) * weights
        self._cost = CLASS_COSTS[name]
        self._unit = math.log(base) if name == "entropy" else 1.0

    def leaf(self, rows: Indices, path: str) -> Node:
        counts = self._votes.take(rows, axis=1).sum(axis=1)
        cost = float(self._cost(counts)) / self._unit if np.count_nonzero(counts) > 1 else 0.0
        return Node(path, len(rows), float(counts.sum()), cost, int(counts.argmax()), counts)

    def reductions(self, node: Node, ordered_rows: Indices) -> Floats:
        """The fall in cost at each gap of each ordering of the node's rows."""
        left, right = sums_around_cuts(self._votes.take(ordered_rows, axis=1))
        return node.cost - (self._cost(left) + self._cost(right)) / self._unit


class SquaredErrorCriterion:
    """The weighted sum of squares around the mean."""

    def __init__(self, y: ArrayLike, weights: Floats) -> None:
        self._y = as_column(y, "y", len(weights))
        self._weights = weights
        self._unweighted = bool((weights == 1).all())

    def leaf(self, rows: Indices, path: str) -> Node:
        first = self._y.item(rows[0])
        if len(rows) == 1:
            return Node(path, 1, self._weights.item(rows[0]), 0.0, first)
        # Measured from one of the targets, equal targets have a cost of exactly zero.
        y, w = self._y[rows] - first, self._weights[rows]
        weight = float(len(rows) if self._unweighted else w.sum())
        mean = float(w.dot(y)) / weight
        y -= mean
        return Node(path, len(rows), weight, float(w.dot(y * y)), first + mean)

    def reductions(self, node: Node, ordered_rows: Indices) -> Floats:
        """The fall in cost at each gap: Σ over both sides of (summed deviation from the node's mean)² / weight."""
        deviations = self._y[ordered_rows] - node.value
        if self._unweighted:
            # The deviations add up to zero, so the two sides' sums have the same square.
            return np.asarray(deviations.cumsum(axis=1)[:, :-1] ** 2 * _inverse_sizes(node.n_samples))
        w = self._weights[ordered_rows]
        left, right = sums_around_cuts(np.array([w, w * deviations]))
        return np.asarray(left[1] ** 2 / left[0] + right[1] ** 2 / right[0])


@lru_cache(maxsize=64)
def _inverse_sizes(n_rows: int) -> Floats:
    """1 / (rows on the left) + 1 / (rows on the right), at each gap."""
    left = np.arange(1.0, n_rows)
    return 1 / left + 1 / (n_rows - left)


Criterion = ClassCriterion | SquaredErrorCriterion


def make_criterion(name: str, y: ArrayLike, weights: Floats, base: float = math.e) -> Criterion:
    return SquaredErrorCriterion(y, weights) if name == "squared_error" else ClassCriterion(y, weights, name, base)
