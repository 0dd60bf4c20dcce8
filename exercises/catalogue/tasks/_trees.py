"""Trees as students see them: nested dicts, in which a leaf is a node with no "left"."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gabarito.exercises import Rng
from gabarito.exercises.catalogue.tasks._draws import decimals
from gabarito.exercises.figures import Figure, tree_figure

Tree = dict[str, Any]
SPAN = 40  # Random trees split two features, each from 0 to this.
# Lists one entry of every leaf, from left to right, for the visible check: thresholds are not unique.
LEAVES_PROBE = (
    "(lambda f: f(f, result))(lambda f, t: [t[{!r}]] if t.get('left') is None else f(f, t['left']) + f(f, t['right']))"
)


def picture(tree: Any, *_arguments: Any) -> Figure:
    return tree_figure(tree)


def is_leaf(node: Tree) -> bool:
    return node.get("left") is None and node.get("right") is None


def nodes_of(tree: Tree) -> Iterator[Tree]:
    yield tree
    if not is_leaf(tree):
        yield from nodes_of(tree["left"])
        yield from nodes_of(tree["right"])


def leaf_of(tree: Tree, row: Any) -> Tree:
    while not is_leaf(tree):
        tree = tree["left" if row[tree["feature"]] <= tree["threshold"] else "right"]
    return tree


def values_at(tree: Tree, X: Any) -> Any:
    """What a regression tree predicts."""
    return np.array([leaf_of(tree, row)["value"] for row in np.asarray(X).tolist()])


def nudged(X: Any) -> Any:
    """Rows on which `<=` acts as `<` does on X."""
    return np.nextafter(X, np.inf)


def joined(feature: int, threshold: float, left: Tree, right: Tree) -> Tree:
    """The parent of two trees. If they have counts, so has it."""
    pooled = {"counts": np.add(left["counts"], right["counts"]).tolist()} if "counts" in left else {}
    return {**pooled, "feature": feature, "threshold": threshold, "left": left, "right": right}


def tree_over(rng: Rng, leaves: list[Tree], balanced: bool = False) -> Tree:
    """A random tree with up to seven given leaves, in order. Its thresholds are whole, and every leaf is reachable."""

    def build(leaves: list[Tree], box: dict[int, tuple[int, int]]) -> Tree:
        if len(leaves) == 1:
            return leaves[0]
        feature = rng.pick([j for j, (low, high) in box.items() if high - low > 1])
        low, high = box[feature]
        margin = max(1, (high - low) // 3)
        threshold = rng.integers(low + margin, high - margin + 1)
        middle = len(leaves) // 2 if balanced else rng.integers(1, len(leaves))
        left = build(leaves[:middle], {**box, feature: (low, threshold)})
        return joined(feature, float(threshold), left, build(leaves[middle:], {**box, feature: (threshold, high)}))

    return build(leaves, {0: (0, SPAN), 1: (0, SPAN)})


def classification_tree(rng: Rng, n_leaves: int, n_classes: int = 2) -> Tree:
    """Neighbouring leaves have different majority classes, and none is tied."""
    counts = rng.integers(0, 7, (n_leaves, n_classes))
    majorities = (np.arange(n_leaves) + rng.integers(n_classes)) % n_classes
    counts[np.arange(n_leaves), majorities] = counts.max(axis=1) + rng.integers(1, 9, n_leaves)
    return tree_over(rng, [{"counts": leaf} for leaf in counts.tolist()])


def regression_tree(rng: Rng, n_leaves: int) -> Tree:
    """No two leaves have the same value."""
    return tree_over(rng, [{"value": value} for value in ((rng.permutation(90)[:n_leaves] - 40) / 10).tolist()])


def rows_off_thresholds(rng: Rng, n_rows: int) -> Any:
    return decimals(rng, 0, SPAN - 1, (n_rows, 2), steps=1) + 0.5


def rows_on_thresholds(rng: Rng, *trees: Tree) -> Any:
    """For each inner node, a row that reaches it and lies on its threshold."""
    rows = []

    def visit(node: Tree, row: list[float]) -> None:
        if not is_leaf(node):
            on, past = list(row), list(row)
            on[node["feature"]], past[node["feature"]] = node["threshold"], node["threshold"] + 0.5
            rows.append(on)
            visit(node["left"], on)
            visit(node["right"], past)

    for tree in trees:
        visit(tree, rows_off_thresholds(rng, 1)[0].tolist())
    return np.array(rows)
