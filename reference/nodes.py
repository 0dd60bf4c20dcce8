"""A tree's structure, and ways through it. Nothing here recurses, so depth is no limit."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from gabarito.reference.inputs import Floats, Indices


@dataclass(slots=True, eq=False)
class Node:
    """A leaf, or the question `x[feature] <= threshold` with the children (yes, no)."""

    path: str  # The turns from the root, such as "LR"; the root's is "".
    n_samples: int
    weight: float
    cost: float  # Weight times impurity, were this node a leaf.
    value: float  # The mean target, or the position of the majority class.
    counts: Floats | None = None  # The weight of each class; None in regression.
    feature: int = -1
    threshold: float = float("nan")
    children: tuple["Node", ...] = field(default=(), repr=False)

    @property
    def is_leaf(self) -> bool:
        return not self.children

    @property
    def left(self) -> "Node":
        return self.children[0]

    @property
    def right(self) -> "Node":
        return self.children[1]

    @property
    def depth(self) -> int:
        return len(self.path)

    @property
    def impurity(self) -> float:
        return self.cost / self.weight

    @property
    def reduction(self) -> float:
        """The cost that this node's split saves."""
        return max(0.0, self.cost - self.left.cost - self.right.cost) if self.children else 0.0

    def with_children(self, *children: "Node") -> "Node":
        """A copy that has these children; with none, a leaf."""
        question = (self.feature, self.threshold) if children else (-1, float("nan"))
        return Node(self.path, self.n_samples, self.weight, self.cost, self.value, self.counts, *question, children)


def walk(root: Node) -> Iterator[Node]:
    """Every node: a parent before its children, left before right."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))


def bottom_up(root: Node) -> list[Node]:
    """Every node, children before their parent."""
    return list(walk(root))[::-1]


def leaves(root: Node) -> list[Node]:
    return [node for node in walk(root) if node.is_leaf]


def route(root: Node, X: Floats) -> Iterator[tuple[Node, Indices]]:
    """Each node that some row of X reaches, with those rows."""
    pending = [(root, np.arange(len(X)))]
    while pending:
        node, rows = pending.pop()
        if len(rows) == 0:
            continue
        yield node, rows
        if node.children:
            goes_left = X[rows, node.feature] <= node.threshold
            pending += [(node.right, rows[~goes_left]), (node.left, rows[goes_left])]


def leaf_rows(root: Node, X: Floats) -> list[tuple[Node, Indices]]:
    return [(node, rows) for node, rows in route(root, X) if node.is_leaf]


def leaf_values(root: Node, X: Floats) -> Floats:
    """The value of the leaf that each row of X falls in."""
    values = np.empty(len(X))
    for leaf, rows in leaf_rows(root, X):
        values[rows] = leaf.value
    return values
