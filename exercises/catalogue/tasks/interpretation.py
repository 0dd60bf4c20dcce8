"""Tasks on reading an ensemble: importance and partial dependence."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Rng, task
from gabarito.exercises.catalogue.tasks._answers import TREE_LIBRARIES
from gabarito.exercises.catalogue.tasks._draws import Arguments, Groups, decimals, sizes
from gabarito.exercises.catalogue.tasks._slips import not_normalised
from gabarito.exercises.catalogue.tasks._trees import (
    Tree,
    is_leaf,
    joined,
    nodes_of,
    nudged,
    regression_tree,
    rows_off_thresholds,
    rows_on_thresholds,
    values_at,
)
from gabarito.exercises.catalogue.tasks.boosting import EXAMPLE_TREES, boosting_predict
from gabarito.exercises.catalogue.tasks.splits import EXAMPLE_TABLE


def splits_of(tree: Tree) -> list[Tree]:
    return [node for node in nodes_of(tree) if not is_leaf(node)]


def forests(rng: Rng) -> Groups:
    def tree(n_leaves: int, features: Any) -> Tree:
        drawn = regression_tree(rng, n_leaves)
        for node in splits_of(drawn):
            node.update(feature=int(features[node["feature"]]), reduction=decimals(rng, 0.5, 30))
        return drawn

    def case(n_trees: int, n_features: int) -> Arguments:
        return [tree(rng.integers(2, 5), rng.permutation(n_features)) for _ in range(n_trees)], n_features

    return {
        "ordinary": [case(size, 2 + index % 2) for index, size in enumerate(sizes(20, 2, 4))],
        "unused_features": [([tree(size, rng.permutation(4))], 5) for size in sizes(6, 2, 6)],
        "single_leaf": [(case(size, 3)[0] + [regression_tree(rng, 1)], 3) for size in (1, 1, 2, 2)],
    }


def totals(trees: list[Tree], n_features: int, worth: Callable[[Tree], float] = lambda node: node["reduction"]) -> Any:
    splits = [node for tree in trees for node in splits_of(tree)]
    return np.bincount([node["feature"] for node in splits], [worth(node) for node in splits], n_features)


def shares(amounts: Any) -> Any:
    return amounts / (amounts.sum() or 1)


EXAMPLE_FOREST = [
    {**EXAMPLE_TREES[0], "reduction": 12.0},
    {**joined(1, 4.5, {"value": 1.0}, {**EXAMPLE_TREES[0], "reduction": 3.0}), "reduction": 5.0},
]


@task(cases=forests, examples=[(EXAMPLE_FOREST, 2), (EXAMPLE_FOREST[1:], 3)], shortcuts=TREE_LIBRARIES)
def importance_shares(trees: list[Tree], n_features: int) -> Any:
    return shares(totals(trees, n_features))


@importance_shares.mistake
def splits_counted(trees: list[Tree], n_features: int) -> Any:
    return shares(totals(trees, n_features, lambda _: 1))


@importance_shares.mistake
def each_tree_normalised(trees: list[Tree], n_features: int) -> Any:
    return shares(sum(shares(totals([tree], n_features)) for tree in trees))


@importance_shares.mistake
def roots_taken(trees: list[Tree], n_features: int) -> Any:
    return shares(np.sqrt(totals(trees, n_features)))


importance_shares.correction(not_normalised)


def dependence_inputs(rng: Rng) -> Groups:
    def case(n_leaves: int, n_rows: int) -> Arguments:
        grid = np.unique(rows_off_thresholds(rng, 2))
        return regression_tree(rng, n_leaves), rows_off_thresholds(rng, n_rows), rng.integers(2), grid

    def on_thresholds(n_leaves: int) -> Arguments:
        tree = regression_tree(rng, n_leaves)
        X = rows_on_thresholds(rng, tree)
        return tree, X, tree["feature"], np.unique(X[:, tree["feature"]])

    def unused_feature() -> Arguments:
        tree = regression_tree(rng, 2)
        X = np.vstack([np.full(2, 0.5), np.full(2, 39.5), rows_off_thresholds(rng, 1)])
        return tree, X, 1 - tree["feature"], np.unique(rows_off_thresholds(rng, 1))

    return {
        "ordinary": [case(size, 2 + size) for size in sizes(18, 3, 7)],
        "on_threshold": [on_thresholds(size) for size in sizes(6, 2, 5)],
        "flat_or_single_row": [unused_feature(), unused_feature(), case(1, 3), case(1, 1), case(3, 1), case(5, 1)],
    }


def dependence(tree: Tree, X: Any, feature: int, grid: Any) -> Any:
    return reference.partial_dependence(lambda rows: values_at(tree, rows), X, feature, grid)


@task(
    cases=dependence_inputs,
    examples=[(EXAMPLE_TREES[1], EXAMPLE_TABLE, feature, np.array([1.0, 2.0, 5.0])) for feature in (0, 1)],
    needs=[boosting_predict],
    shortcuts=["sklearn.inspection"],
)
def dependence_curve(tree: Tree, X: Any, feature: int, grid: Any) -> Any:
    return dependence(tree, X, feature, grid)


@dependence_curve.mistake
def others_at_their_mean(tree: Tree, X: Any, feature: int, grid: Any) -> Any:
    return dependence(tree, X.mean(axis=0, keepdims=True), feature, grid)


@dependence_curve.mistake
def summed_over_rows(tree: Tree, X: Any, feature: int, grid: Any) -> Any:
    return dependence(tree, X, feature, grid) * len(X)


@dependence_curve.mistake
def curve_centred(tree: Tree, X: Any, feature: int, grid: Any) -> Any:
    curve = dependence(tree, X, feature, grid)
    return curve - curve.mean()


@dependence_curve.mistake
def strict_comparison(tree: Tree, X: Any, feature: int, grid: Any) -> Any:
    return dependence(tree, nudged(X), feature, nudged(grid))
