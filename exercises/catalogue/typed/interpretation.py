"""Reading a boosted model: its interactions, the importance of its features, and partial dependence."""

from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Numeric, Parts, Rng, Vector, exercise
from gabarito.exercises.catalogue.typed._boosting import Tree, as_node, distinct, random_tree
from gabarito.exercises.rounding import Round


def _valued_tree(rng: Rng, features: Any, low: int, high: int) -> Tree:
    tree, leaves = random_tree(rng, np.asarray(features).tolist())
    for leaf, value in zip(leaves, distinct(rng, low, high, len(leaves)).tolist(), strict=True):
        leaf["value"] = value
    return tree


def _paths(tree: Tree) -> list[list[int]]:
    """The features asked on the way to each leaf."""
    if "left" not in tree:
        return [[]]
    return [[tree["feature"], *rest] for side in ("left", "right") for rest in _paths(tree[side])]


def _add_costs(rng: Rng, tree: Tree, depth: int = 0) -> int:
    """Gives each node a sum of squares, larger than its children's together."""
    if "left" in tree:
        cost = sum(_add_costs(rng, tree[side], depth + 1) for side in ("left", "right"))
        tree["value"] = cost + rng.integers(4, 60 // (depth + 1))
    else:
        tree["value"] = rng.integers(5, 30)
    return int(tree["value"])


@exercise
def interactions_in_a_tree(rng: Rng) -> Parts | None:
    features = rng.permutation(4)
    tree = _valued_tree(rng, features[[0, 1, *rng.permutation([0, 2, rng.pick((1, 3))])]], 1, 40)
    paths = _paths(tree)
    longest = max(paths, key=lambda path: len(set(path)))
    corners = np.tile(rng.integers(1, 10, size=4), (4, 1))
    pair = sorted(features[:2].tolist())
    corners[:, pair] = [[1, 1], [9, 1], [1, 9], [9, 9]]
    a, b, c, d = values = reference.leaf_values(as_node(tree), corners)
    if d - c == b - a:
        return None
    leaves = rng.integers(4, 13)
    return Parts(
        show={"tree": tree, "corners": corners.tolist(), "pair": [k + 1 for k in pair], "leaves": leaves},
        work={"asked": sorted({k + 1 for k in longest}), "outputs": values},
        k=Numeric(len(set(longest)), 0, mistakes={"counted_questions": max(map(len, paths))}),
        d=Numeric((d - c) - (b - a), 0, mistakes={"reversed": (b - a) - (d - c)}, weight=2),
        k_max=Numeric(leaves - 1, 0, mistakes={"counted_leaves": leaves}),
    )


@exercise
def importance_from_splits(rng: Rng) -> Parts | None:
    trees = [random_tree(rng, features.tolist())[0] for features in rng.permutation([0, 0, 1, 1, 2, 2]).reshape(2, 3)]
    for tree in trees:
        _add_costs(rng, tree)
    roots = [as_node(tree) for tree in trees]
    squared = reference.squared_importances(roots, 3)
    least, most = int(squared.argmin()), int(squared.argmax())
    if squared[least] > 0.8 * squared[most]:
        return None

    def by_hand(r: Round) -> Any:
        roots = r(np.sqrt(squared))
        return np.array([roots[least] / roots[most], np.sqrt(r(squared[least] / squared[most]))])

    splits = [node for root in roots for node in reference.walk(root) if node.children]
    return Parts(
        show={"trees": trees},
        work={"savings": [[node.reduction for node in splits if node.feature == k] for k in range(3)]},
        i2=Vector(
            squared,
            2,
            mistakes={"summed": 2 * squared, "shares": reference.feature_importances(roots, 3)},
            weight=2,
        ),
        q=Numeric(
            reference.relative_importances(roots, 3)[least] / 100,
            by_hand=by_hand,
            mistakes={"no_root": squared[least] / squared[most]},
            follows=lambda i2: np.sqrt(min(i2) / max(i2)) if 0 < min(i2) < 0.98 * max(i2) else None,
        ),
    )


@exercise
def dependence_on_one_feature(rng: Rng) -> Parts | None:
    trees = [_valued_tree(rng, features, -9, 20) for features in ([0, 1], [1, 0])]
    roots = [as_node(tree) for tree in trees]
    X, start = np.column_stack([distinct(rng, 1, 9, 5) for _ in range(2)]), rng.integers(20, 60)
    grid = [rng.integers(1, 4), rng.integers(7, 10)]

    def predict(rows: Any) -> Any:
        return start + sum(reference.leaf_values(root, rows) for root in roots)

    means = reference.partial_dependence(predict, X, 0, grid)
    at_the_mean = reference.partial_dependence(predict, X.mean(axis=0, keepdims=True), 0, grid)
    if means[0] == means[1]:
        return None

    def part(position: int) -> Numeric:
        mean = means[position]
        mistakes = {"at_the_mean": at_the_mean[position], "no_constant": mean - start, "summed": len(X) * mean}
        return Numeric(mean, 2, mistakes=mistakes)

    return Parts(
        show={"trees": trees, "start": start, "points": X.tolist(), "grid": grid},
        work={"outputs": [predict(np.column_stack([np.full(len(X), value), X[:, 1]])) for value in grid]},
        f_a=part(0),
        f_b=part(1),
    )
