"""How mixed a node is, and how much a split helps."""

import math

from numpy.typing import ArrayLike

from gabarito.reference.information import entropy
from gabarito.reference.inputs import as_counts, as_numbers, as_proportions, as_weights


def gini(counts: ArrayLike) -> float:
    """1 - Σ p²: the chance that two draws with replacement differ in class."""
    p = as_proportions(counts, "counts")
    return 1 - float(p @ p)


def error_rate(counts: ArrayLike) -> float:
    """1 - max p: the share of the node that its majority class gets wrong."""
    return 1 - float(as_proportions(counts, "counts").max())


def node_impurity(counts: ArrayLike, criterion: str = "gini", base: float = math.e) -> float:
    """The impurity that `criterion` names. `base` matters only to entropy."""
    match criterion:
        case "gini":
            return gini(counts)
        case "entropy":
            return entropy(counts, base)
        case "error":
            return error_rate(counts)
    raise ValueError(f"criterion must be 'gini', 'entropy' or 'error', not {criterion!r}")


def weighted_impurity(children: ArrayLike, criterion: str = "gini", base: float = math.e) -> float:
    """The children's impurities, each weighted by its share of the rows. `children` has one row of counts a child."""
    shares = as_proportions(children, "children", 2)
    return float(sum(child.sum() * node_impurity(child, criterion, base) for child in shares if child.any()))


def impurity_gain(children: ArrayLike, criterion: str = "gini", base: float = math.e) -> float:
    """The parent's impurity minus the weighted impurity of its children."""
    parent = as_counts(children, "children", 2).sum(axis=0)
    return max(0.0, node_impurity(parent, criterion, base) - weighted_impurity(children, criterion, base))


def information_gain(children: ArrayLike, base: float = math.e) -> float:
    """The gain in entropy, which is the mutual information between the branch and the class."""
    return impurity_gain(children, "entropy", base)


def sum_of_squares(values: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Σ w (y - mean)²: the cost of a regression leaf."""
    y = as_numbers(values, "values", 1)
    w = as_weights(weights, len(y))
    return float(w @ (y - w @ y / w.sum()) ** 2)


def sum_of_squares_reduction(left: ArrayLike, right: ArrayLike) -> float:
    """How much the sum of squares falls when a node's targets are split into `left` and `right`."""
    a, b = as_numbers(left, "left", 1), as_numbers(right, "right", 1)
    return max(0.0, sum_of_squares([*a, *b]) - sum_of_squares(a) - sum_of_squares(b))
