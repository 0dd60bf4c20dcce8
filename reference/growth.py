"""Greedy growth: keep a frontier of leaves that could be split, and split one at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gabarito.reference.criteria import Criterion
from gabarito.reference.inputs import Floats, Indices, require_whole
from gabarito.reference.nodes import Node
from gabarito.reference.splits import TIE, Split, first_best, score_gaps, split_at


@dataclass(frozen=True)
class GrowthRules:
    """The pre-pruning limits, and the order in which leaves are split."""

    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_leaf_nodes: int | None = None
    min_gain: float | None = None  # A split must gain more than this. With None, even a gain of zero will do.
    growth: str | None = None  # "depth_first" or "best_first". With None, best-first only under a leaf budget.
    max_features: int | None = None  # How many features to draw at each node.

    def __post_init__(self) -> None:
        require_whole(self.max_depth, "max_depth", 0)
        require_whole(self.min_samples_split, "min_samples_split", 2)
        require_whole(self.min_samples_leaf, "min_samples_leaf", 1)
        require_whole(self.max_leaf_nodes, "max_leaf_nodes", 1)
        require_whole(self.max_features, "max_features", 1)
        if self.min_gain is not None and not self.min_gain >= 0:
            raise ValueError(f"min_gain must be zero or more, not {self.min_gain!r}")
        if self.growth not in (None, "depth_first", "best_first"):
            raise ValueError(f"growth must be 'depth_first' or 'best_first', not {self.growth!r}")

    @property
    def best_first(self) -> bool:
        return self.growth == "best_first" if self.growth else self.max_leaf_nodes is not None

    def may_split(self, node: Node) -> bool:
        return (
            node.cost > 0
            and node.n_samples >= max(self.min_samples_split, 2 * self.min_samples_leaf)
            and (self.max_depth is None or node.depth < self.max_depth)
        )


class GrowthStep(NamedTuple):
    """One split of a growing tree."""

    node: Node
    rows: Indices  # The training rows in the node.
    split: Split


def grow(
    X: Floats, rows: Indices, criterion: Criterion, rules: GrowthRules, rng: np.random.Generator | None = None
) -> tuple[Node, list[GrowthStep]]:
    """The root of a tree grown on `rows` of X, and its splits in the order they were made."""
    columns = np.ascontiguousarray(X.T)
    frontier: list[GrowthStep] = []
    trace: list[GrowthStep] = []

    def new_leaf(rows: Indices, path: str) -> Node:
        node = criterion.leaf(rows, path)
        if rules.may_split(node) and (split := _find_split(columns, rows, node, criterion, rules, rng)):
            frontier.append(GrowthStep(node, rows, split))
        return node

    root = new_leaf(rows, "")
    while frontier and len(trace) + 1 != rules.max_leaf_nodes:
        step = frontier.pop(_largest_reduction(frontier) if rules.best_first else -1)
        node, rows, split = step
        goes_left = columns[split.feature][rows] <= split.threshold
        # The right child joins the frontier first, so that depth-first growth takes the left one next.
        right = new_leaf(rows[~goes_left], node.path + "R")
        left = new_leaf(rows[goes_left], node.path + "L")
        node.feature, node.threshold, node.children = split.feature, split.threshold, (left, right)
        trace.append(step)
    return root, trace


def _largest_reduction(frontier: list[GrowthStep]) -> int:
    """The position of the leaf whose split saves most; the leftmost, in a tie."""
    best = max(step.split.reduction for step in frontier)
    tied = [i for i, step in enumerate(frontier) if step.split.reduction >= best - TIE * step.node.cost]
    return min(tied, key=lambda i: frontier[i].node.path)


def _find_split(
    columns: Floats,
    rows: Indices,
    node: Node,
    criterion: Criterion,
    rules: GrowthRules,
    rng: np.random.Generator | None,
) -> Split | None:
    here = columns.take(rows, axis=1)
    if len(rows) == 2 and rules.max_features is None and rules.min_gain is None:
        return _split_pair(here, node)
    values, reductions = score_gaps(here, rows, node, criterion, rules.min_samples_leaf)
    if rules.max_features is not None:
        usable = np.flatnonzero(reductions.max(axis=1) > -np.inf)
        reductions[np.random.default_rng(rng).permutation(usable)[rules.max_features :]] = -np.inf
    feature, gap = divmod(first_best(reductions, node.cost), len(rows) - 1)
    if (reduction := reductions.item(feature, gap)) == -np.inf:
        return None
    split = split_at(feature, values.item(feature, gap), values.item(feature, gap + 1), reduction, node)
    return split if rules.min_gain is None or split.gain > rules.min_gain + TIE * node.impurity else None


def _split_pair(columns: Floats, node: Node) -> Split | None:
    """Any cut of two rows saves their whole cost. A third of a full tree's splits are such, and need no search."""
    for feature, (a, b) in enumerate(columns.tolist()):
        if a != b:
            return split_at(feature, min(a, b), max(a, b), node.cost, node)
    return None
