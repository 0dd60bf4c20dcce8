"""Tables and trees, small enough for a hand calculator, that several topics' generators build."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gabarito.exercises.randomness import Rng
from gabarito.reference import Node, tree_from_dict


def column(values: ArrayLike) -> NDArray[np.float64]:
    """A table with one feature."""
    return np.asarray(values, dtype=float).reshape(-1, 1)


def numbered(targets: ArrayLike) -> NDArray[np.float64]:
    """The feature x = 1, 2, … with one row for each target."""
    return column(np.arange(1, np.size(targets) + 1))


def leaning_table(rng: Rng) -> NDArray[Any]:
    """Two rows of two counts that tend to favour opposite columns, so that the dependence ranges from none to full."""
    table: NDArray[Any] = np.where(np.eye(2), rng.integers(3, 16, size=(2, 2)), rng.integers(0, 5, size=(2, 2)))
    return table if rng.integers(2) else table[::-1]


def three_leaves(counts: Any, thresholds: Any = (0, 0)) -> Node:
    """A root that tests the first feature, whose right child tests the second. `counts` has one row a leaf."""
    first, second, third = ({"counts": leaf} for leaf in counts)
    branch = {"feature": 1, "threshold": thresholds[1], "left": second, "right": third}
    return tree_from_dict({"feature": 0, "threshold": thresholds[0], "left": first, "right": branch})
