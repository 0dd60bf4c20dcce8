"""Cost-complexity pruning: C(T) = Σ over leaves of cost + λ · (number of leaves).

A leaf's cost is summed over its rows. `measure` ("gini", "entropy" or "error") replaces the criterion that
the tree was grown with, and `per_sample` divides costs by the root's weight, as scikit-learn does.
"""

import math
from typing import NamedTuple

from gabarito.reference.criteria import CLASS_COSTS
from gabarito.reference.nodes import Node, bottom_up, leaves, walk
from gabarito.reference.splits import TIE


class PruningStep(NamedTuple):
    """The best subtree from `penalty` (λ) up to the next step's."""

    penalty: float
    n_leaves: int
    cost: float
    root: Node


def leaf_costs(root: Node, measure: str | None = None, per_sample: bool = False) -> dict[str, float]:
    """What each node would cost as a leaf, by path."""
    if measure is not None and (measure not in CLASS_COSTS or root.counts is None):
        raise ValueError(f"measure must be 'gini', 'entropy' or 'error', on a classification tree; got {measure!r}")
    scale = root.weight if per_sample else 1.0
    return {
        node.path: (node.cost if measure is None or node.counts is None else float(CLASS_COSTS[measure](node.counts)))
        / scale
        for node in walk(root)
    }


def cost_complexity(root: Node, penalty: float, measure: str | None = None, per_sample: bool = False) -> float:
    """C(T) at λ = `penalty`."""
    _require_penalty(penalty)
    costs = leaf_costs(root, measure, per_sample)
    return sum(costs[leaf.path] + penalty for leaf in leaves(root))


def prune(root: Node, penalty: float, measure: str | None = None, per_sample: bool = False) -> Node:
    """The smallest subtree that minimises C(T). The tree passed in is left as it is."""
    _require_penalty(penalty)
    return _prune(root, penalty, leaf_costs(root, measure, per_sample))


def link_strengths(root: Node, measure: str | None = None, per_sample: bool = False) -> dict[str, float]:
    """For each inner node, by path, the λ at which collapsing it breaks even: cost added / leaves removed."""
    return _link_strengths(root, leaf_costs(root, measure, per_sample))


def weakest_links(root: Node, measure: str | None = None) -> list[str]:
    """The paths of all the inner nodes that tie for the smallest strength."""
    costs = leaf_costs(root, measure)
    strengths = _link_strengths(root, costs)
    weakest = min(strengths.values(), default=0.0)
    return sorted(path for path, strength in strengths.items() if strength <= weakest + TIE * costs[path])


def pruning_path(root: Node, measure: str | None = None, per_sample: bool = False) -> list[PruningStep]:
    """The nested best subtrees, from λ = 0 to the root alone, found by cutting the weakest links in turn."""
    costs = leaf_costs(root, measure, per_sample)
    path, penalty = [], 0.0
    while True:
        root = _prune(root, penalty, costs)
        kept = leaves(root)
        path.append(PruningStep(penalty, len(kept), sum(costs[leaf.path] for leaf in kept), root))
        if root.is_leaf:
            return path
        penalty = min(_link_strengths(root, costs).values())


def _prune(root: Node, penalty: float, costs: dict[str, float]) -> Node:
    best: dict[Node, tuple[float, Node]] = {}
    for node in bottom_up(root):
        as_leaf = costs[node.path] + penalty
        if node.is_leaf:
            best[node] = as_leaf, node
            continue
        (left_cost, left), (right_cost, right) = best[node.left], best[node.right]
        if as_leaf <= (left_cost + right_cost) * (1 + TIE):
            best[node] = as_leaf, node.with_children()
        else:
            unchanged = (left, right) == node.children
            best[node] = left_cost + right_cost, node if unchanged else node.with_children(left, right)
    return best[root][1]


def _link_strengths(root: Node, costs: dict[str, float]) -> dict[str, float]:
    branch_cost: dict[Node, float] = {}
    branch_leaves: dict[Node, int] = {}
    strengths = {}
    for node in bottom_up(root):
        if node.is_leaf:
            branch_cost[node], branch_leaves[node] = costs[node.path], 1
        else:
            branch_cost[node] = branch_cost[node.left] + branch_cost[node.right]
            branch_leaves[node] = branch_leaves[node.left] + branch_leaves[node.right]
            strengths[node.path] = max(0.0, costs[node.path] - branch_cost[node]) / (branch_leaves[node] - 1)
    return strengths


def _require_penalty(penalty: float) -> None:
    if not 0 <= penalty <= math.inf:
        raise ValueError(f"the penalty λ must be zero or more, not {penalty!r}")
