"""Reading a fitted model: which features it uses, and how its prediction moves with one of them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.inputs import Floats, as_numbers, as_table
from gabarito.reference.nodes import Node, walk


def squared_importances(roots: Sequence[Node], n_features: int) -> Floats:
    """Friedman's I²: the cost saved by the splits on each feature, averaged over the trees."""
    totals = np.zeros(n_features)
    for root in roots:
        for node in walk(root):
            if node.children:
                totals[node.feature] += node.reduction
    return totals / max(1, len(roots))


def feature_importances(roots: Sequence[Node], n_features: int) -> Floats:
    """Each feature's share of I². All zero if no split saves anything."""
    squared = squared_importances(roots, n_features)
    return squared / (float(squared.sum()) or 1.0)


def relative_importances(roots: Sequence[Node], n_features: int) -> Floats:
    """I, the square root of I², scaled so that the most important feature has 100."""
    importances = np.sqrt(squared_importances(roots, n_features))
    return np.asarray(100 * importances / (float(importances.max()) or 1.0))


def partial_dependence(predict: Callable[[Floats], ArrayLike], X: ArrayLike, feature: int, grid: ArrayLike) -> Floats:
    """For each value in `grid`, the mean prediction over the rows of X with `feature` set to that value."""
    table = as_table(X).copy()
    if not 0 <= feature < table.shape[1]:
        raise ValueError(f"feature must be between 0 and {table.shape[1] - 1}, not {feature}")
    means = []
    for value in as_numbers(grid, "grid", 1):
        table[:, feature] = value
        means.append(as_numbers(predict(table), "the prediction", 1).mean())
    return np.array(means)
