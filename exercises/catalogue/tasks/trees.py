"""Tasks on predicting with a tree, and on growing one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts, Rng, task
from gabarito.exercises.catalogue.tasks._answers import (
    SLACK,
    TREE_LIBRARIES,
    Cut,
    best_cuts,
    lowest,
    one_from_each,
)
from gabarito.exercises.catalogue.tasks._choices import Choice
from gabarito.exercises.catalogue.tasks._draws import (
    Arguments,
    Groups,
    checkerboard,
    decimals,
    distinct_table,
    in_order,
    labels,
    repeated_table,
    sizes,
    table_with_constant,
    tied_table,
)
from gabarito.exercises.catalogue.tasks._growth import Options, greedy_trees
from gabarito.exercises.catalogue.tasks._scans import inspect_search
from gabarito.exercises.catalogue.tasks._scores import CLASSIFYING, REGRESSING, entropy_of, impurity
from gabarito.exercises.catalogue.tasks._searches import cuts_by
from gabarito.exercises.catalogue.tasks._slips import (
    assumes_distinct_values,
    assumes_two_labels,
    with_lowered_thresholds,
)
from gabarito.exercises.catalogue.tasks._trees import (
    LEAVES_PROBE,
    Tree,
    classification_tree,
    is_leaf,
    joined,
    leaf_of,
    nudged,
    picture,
    rows_off_thresholds,
    rows_on_thresholds,
    tree_over,
)
from gabarito.exercises.catalogue.tasks.impurity import sum_of_squares
from gabarito.exercises.catalogue.tasks.splits import EXAMPLE_TABLE, best_regression_split, best_split

EXAMPLE_TREE = joined(0, 3.0, {"counts": [6, 0]}, joined(1, 4.5, {"counts": [0, 5]}, {"counts": [3, 1]}))
PREDICTION_EXAMPLES = [(EXAMPLE_TREE, EXAMPLE_TABLE), ({"counts": [1, 1, 2]}, EXAMPLE_TABLE[:2])]


def trees_and_rows(rng: Rng) -> Groups:
    def with_rows(tree: Tree) -> Arguments:
        return tree, rows_off_thresholds(rng, rng.integers(3, 7))

    def tied(n_leaves: int) -> Tree:
        return tree_over(
            rng, [{"counts": rng.permutation([n, n, n // 2]).tolist()} for n in rng.integers(1, 9, n_leaves)]
        )

    on_thresholds = [classification_tree(rng, size) for size in sizes(6, 2, 5)]
    return {
        "ordinary": [with_rows(classification_tree(rng, size)) for size in sizes(14, 2, 7)],
        "several_classes": [with_rows(classification_tree(rng, size, 3 + size % 2)) for size in sizes(5, 2, 6)],
        "on_threshold": [(tree, rows_on_thresholds(rng, tree)) for tree in on_thresholds],
        "ties_and_single_leaves": [with_rows(tied(size)) for size in (1, 2, 4)]
        + [with_rows(classification_tree(rng, 1, n_classes)) for n_classes in (2, 3)],
    }


def counts_at(tree: Tree, X: Any) -> Any:
    return np.array([leaf_of(tree, row)["counts"] for row in np.asarray(X).tolist()])


def mirrored(tree: Tree) -> Tree:
    return tree if is_leaf(tree) else {**tree, "left": mirrored(tree["right"]), "right": mirrored(tree["left"])}


def proportions_at(tree: Tree, X: Any) -> Any:
    counts = counts_at(tree, X)
    return counts / counts.sum(axis=1, keepdims=True)


def majorities_at(tree: Tree, X: Any) -> Accepts:
    return one_from_each([np.flatnonzero(counts == counts.max()).tolist() for counts in counts_at(tree, X)])


@task(cases=trees_and_rows, examples=PREDICTION_EXAMPLES, shortcuts=TREE_LIBRARIES)
def predict_proportions(tree: Tree, X: Any) -> Any:
    return proportions_at(tree, X)


@predict_proportions.mistake
def counts_returned(tree: Tree, X: Any) -> Any:
    return counts_at(tree, X)


def misrouted(
    predict: Callable[[Tree, Any], Any], tree: Tree, X: Any, strict: bool = False, swapped: bool = False
) -> Any:
    return predict(mirrored(tree) if swapped else tree, nudged(X) if strict else X)


predict_proportions.vary(
    partial(misrouted, proportions_at), strict_comparison=[{"strict": True}], branches_swapped=[{"swapped": True}]
)


@task(cases=trees_and_rows, examples=PREDICTION_EXAMPLES, needs=[predict_proportions], shortcuts=TREE_LIBRARIES)
def predict_classes(tree: Tree, X: Any) -> Accepts:
    return majorities_at(tree, X)


predict_classes.vary(
    partial(misrouted, majorities_at), threshold_goes_right=[{"strict": True}], wrong_branch=[{"swapped": True}]
)


@predict_classes.mistake
def largest_count_returned(tree: Tree, X: Any) -> Any:
    return counts_at(tree, X).max(axis=1)


def classification_sets(rng: Rng) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, max_depth: int, n_classes: int = 2) -> Arguments:
        return table(rng, size), labels(rng, size, n_classes), n_classes, max_depth

    def conflicting(size: int) -> Arguments:
        X, y, *rest = case(repeated_table, size, 10)
        return np.vstack([X, X[:2]]), np.concatenate([y, 1 - y[:2]]), *rest

    return {
        "ordinary": [case(distinct_table, size, 1 + size % 3) for size in sizes(12, 5, 16)],
        "several_classes": [case(distinct_table, size, 2, 3) for size in sizes(4, 6, 12)],
        "stopping": [case(distinct_table, size, 10) for size in (4, 7, 10)]
        + [case(distinct_table, 5, 0, 3)]
        + [(distinct_table(rng, size), np.full(size, label), 2, 3) for size, label in ((1, 1), (4, 0))],
        "repeated_values": [
            conflicting(4),
            conflicting(7),
            case(repeated_table, 12, 2),
            case(table_with_constant, 7, 2),
            (np.full((3, 2), decimals(rng, 0, 9)), labels(rng, 3), 2, 2),
        ],
        "ties": [(*checkerboard(rng, copies), 2, depth) for copies, depth in ((1, 2), (2, 3))]
        # In the last, Gini and entropy prefer different pairs of tied cuts.
        + [case(tied_table, 7, 2), (*in_order(rng, [0, 1, 0, 0, 0, 1, 0]), 2, 1)],
    }


def classification_trees(
    X: Any, y: Any, n_classes: int, max_depth: int, cuts: Callable[[Any, Any], list[Cut]] = best_cuts
) -> Accepts:
    X, y = np.asarray(X, dtype=float), np.asarray(y)

    def rule(rows: list[int], depth: int) -> Options:
        return Options(cuts(X[rows], y[rows]) if depth < max_depth and np.ptp(y[rows]) else [])

    return greedy_trees(X, rule, lambda rows: {"counts": np.bincount(y[rows], minlength=n_classes).tolist()})


@task(
    cases=classification_sets,
    examples=[(EXAMPLE_TABLE, np.array([0, 0, 1, 2, 1, 1]), 3, depth) for depth in (0, 1, 5)],
    probe=LEAVES_PROBE.format("counts"),
    needs=[best_split],
    shortcuts=TREE_LIBRARIES,
    picture=picture,
)
def grow_tree(X: Any, y: Any, n_classes: int, max_depth: int) -> Accepts:
    return classification_trees(X, y, n_classes, max_depth)


def mistaken_trees(
    X: Any,
    y: Any,
    n_classes: int,
    max_depth: int,
    extra_depth: int = 0,
    needs_gain: bool = False,
    fewest_rows: int = 2,
    **scoring: Any,
) -> Accepts:
    def cuts(X: Any, y: Any) -> list[Cut]:
        if len(y) < fewest_rows or (
            needs_gain and all(split.gain <= SLACK for split in reference.candidate_splits(X, y))
        ):
            return []
        return cuts_by(partial(impurity, **scoring), X, y)

    return classification_trees(X, y, n_classes, max_depth + extra_depth, cuts)


grow_tree.vary(
    mistaken_trees,
    rare=["stops_at_small_nodes"],
    depth_off_by_one=[{"extra_depth": 1}, {"extra_depth": -1}],
    depth_ignored=[{"extra_depth": 99}],
    stops_at_zero_gain=[{"needs_gain": True}],
    stops_at_small_nodes=[{"fewest_rows": rows} for rows in (3, 4, 5, 10)],
    unweighted_children=[{"weighted": False}],
    used_entropy=[{"measure": entropy_of}],
)
grow_tree.assumption(assumes_two_labels)


@grow_tree.correction
def counts_cut_short(tree: Tree, X: Any, y: Any, n_classes: int, max_depth: int) -> Tree:
    children = (
        {}
        if is_leaf(tree)
        else {side: counts_cut_short(tree[side], X, y, n_classes, max_depth) for side in ("left", "right")}
    )
    return {**tree, **children, "counts": tree["counts"] + [0] * (n_classes - len(tree["counts"]))}


@grow_tree.correction
def inner_counts_missing(tree: Tree, *arguments: Any) -> Tree:
    if is_leaf(tree):
        return tree
    left, right = (inner_counts_missing(tree[side], *arguments) for side in ("left", "right"))
    return {"counts": np.add(left["counts"], right["counts"]), **tree, "left": left, "right": right}


def regression_sets(rng: Rng) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, max_leaves: int) -> Arguments:
        # Quarters are exact in floats, so equal targets have a sum of squares of exactly zero.
        return table(rng, size), decimals(rng, -5, 15, size, steps=4), max_leaves

    def along_a_line(targets: list[int], max_leaves: int) -> Arguments:
        order = rng.permutation(len(targets))
        y = np.array(targets) * decimals(rng, 0.5, 3, steps=2) + rng.integers(-5, 6)
        return np.sort(distinct_table(rng, len(y), 1), axis=0)[order], y[order], max_leaves

    return {
        "ordinary": [case(distinct_table, size, 3 + size % 3) for size in sizes(13, 5, 14)],
        # In each, the leaf that saves most is not the one that a plausible other rule would take.
        "order": [
            along_a_line([0, 5, 0, 5, 0, 6, 40, 40, 44, 44], 3),
            along_a_line([6, 0, 5, 0, 5, 0, 40, 40, 44, 44], 3),
            along_a_line([0, 1, 40, 41, 46, 47], 3),
            along_a_line([0, 0, 0, 3, 3, 3, 40, 44], 3),
            along_a_line([0, 2, 4, 6, 40, 40, 45], 3),
            case(distinct_table, 10, 4),
        ],
        "stopping": [case(distinct_table, size, leaves) for size, leaves in ((1, 3), (3, 6), (5, 1), (6, 2))]
        + [along_a_line([2, 2, 2, 7, 7], 4)],
        "repeated_values": [case(repeated_table, size, 4) for size in (6, 9, 12)]
        + [(repeated_table(rng, 8, 1), decimals(rng, 0, 9, 8, steps=4), 6), case(table_with_constant, 6, 3)],
        "ties": [along_a_line([0, 2, 20, 22], 3), case(tied_table, 7, 4)]
        + [(X, y * decimals(rng, 1, 9, steps=4), 3) for X, y in [checkerboard(rng, 1)]],
    }


def best_first_trees(X: Any, y: Any, max_leaves: int, priority: Callable[[reference.Split, int], float]) -> Accepts:
    """`priority(split, number of rows)` ranks a leaf by its best split."""
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)

    def rule(rows: list[int], _depth: int) -> Options:
        splits = reference.candidate_splits(X[rows], y[rows], "squared_error") if np.ptp(y[rows]) else []
        best = lowest(splits, lambda split: split.impurity)
        return Options(
            [(split.feature, split.threshold) for split in best], priority(best[0], len(rows)) if best else 0
        )

    return greedy_trees(X, rule, lambda rows: {"value": float(y[rows].mean())}, max_leaves)


@task(
    cases=regression_sets,
    examples=[(EXAMPLE_TABLE[:, :1], np.array([1.0, 2.0, 1.5, 20.0, 21.0, 27.0]), leaves) for leaves in (1, 3)],
    probe=LEAVES_PROBE.format("value"),
    needs=[best_regression_split, sum_of_squares],
    shortcuts=TREE_LIBRARIES,
    picture=picture,
)
def grow_best_first(X: Any, y: Any, max_leaves: int) -> Accepts:
    return best_first_trees(X, y, max_leaves, lambda split, _: split.reduction)


@grow_best_first.mistake
def smallest_remaining_cost(X: Any, y: Any, max_leaves: int) -> Accepts:
    return best_first_trees(X, y, max_leaves, lambda split, n_rows: -split.impurity * n_rows)


@grow_best_first.mistake
def costliest_leaf_first(X: Any, y: Any, max_leaves: int) -> Accepts:
    return best_first_trees(X, y, max_leaves, lambda split, n_rows: (split.impurity + split.gain) * n_rows)


@grow_best_first.mistake
def reduction_per_row(X: Any, y: Any, max_leaves: int) -> Accepts:
    return best_first_trees(X, y, max_leaves, lambda split, _: split.gain)


def strict_threshold(tree: Tree, *_arguments: Any) -> Tree:
    return with_lowered_thresholds(tree)


def children_swapped(tree: Tree, *_arguments: Any) -> Tree:
    return mirrored(tree)


def splits_of(tree: Tree, X: Any, y: Any, *_arguments: Any) -> Iterator[Choice]:
    if not is_leaf(tree) and len(y):
        yield (choice := Choice(X, y, np.ones(len(y)), tree["feature"], tree["threshold"]))
        yield from splits_of(tree["left"], X[choice.left], y[choice.left])
        yield from splits_of(tree["right"], X[~choice.left], y[~choice.left])


for growth, scores in ((grow_tree, CLASSIFYING), (grow_best_first, REGRESSING)):
    inspect_search(growth, splits_of, scores)
    growth.correction(strict_threshold)
    growth.correction(children_swapped)
    growth.assumption(assumes_distinct_values)
