"""Tasks on the search for the best split."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts, AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._answers import (
    ROWS_SENT_LEFT,
    SLACK,
    TREE_LIBRARIES,
    any_cut,
    best_cuts,
    lowest,
)
from gabarito.exercises.catalogue.tasks._draws import (
    Arguments,
    Groups,
    decimals,
    distinct_table,
    labels,
    repeated_table,
    sizes,
    table_with_constant,
    tied_table,
    until,
)
from gabarito.exercises.catalogue.tasks._scans import inspect_search, one_split
from gabarito.exercises.catalogue.tasks._scores import (
    CLASSIFYING,
    REGRESSING,
    Score,
    entropy_of,
    error_of,
    gini_of,
    impurity,
    spread,
)
from gabarito.exercises.catalogue.tasks._searches import cuts_by
from gabarito.exercises.catalogue.tasks._slips import (
    assumes_distinct_values,
    assumes_no_constant_feature,
    assumes_two_labels,
    features_from_one,
    lowered,
)
from gabarito.exercises.catalogue.tasks.impurity import gini, sum_of_squares, weighted_gini
from gabarito.exercises.diagnosis.data import failure_of
from gabarito.exercises.tasks import Result

EXAMPLE_TABLE = np.array([[1.0, 7.0], [2.0, 3.0], [3.0, 8.0], [4.0, 2.0], [5.0, 6.0], [6.0, 3.0]])


def columns(rng: Rng) -> Groups:
    return {
        "distinct_values": [(distinct_table(rng, size, 1)[:, 0],) for size in sizes(16, 2, 9)],
        "repeated_values": [(repeated_table(rng, size, 1)[:, 0],) for size in sizes(10, 5, 10)],
        "constant": [(np.full(size, decimals(rng, -5, 9)),) for size in (1, 2, 3, 5)],
    }


@task(cases=columns, examples=[(np.array([4.0, 1.0, 2.0, 4.0]),), (np.array([3.0, 3.0]),)], shortcuts=TREE_LIBRARIES)
def candidate_thresholds(values: Any) -> Any:
    return np.array(reference.midpoints(values))


@candidate_thresholds.mistake
def repeats_kept(values: Any) -> AnyOf:
    ordered = np.sort(values)
    middles = (ordered[:-1] + ordered[1:]) / 2
    return AnyOf([middles, np.unique(middles)])


@candidate_thresholds.mistake
def values_returned(values: Any) -> AnyOf:
    return AnyOf([np.unique(values), np.unique(values)[:-1], np.unique(values)[1:]])


@candidate_thresholds.mistake
def values_not_sorted(values: Any) -> AnyOf:
    in_order_given = (values, np.array(list(dict.fromkeys(values.tolist()))))
    middles = [(each[:-1] + each[1:]) / 2 for each in in_order_given]
    return AnyOf([*middles, *map(np.unique, middles)])


@candidate_thresholds.mistake
def evenly_spaced(values: Any) -> Accepts:
    def is_grid(thresholds: Any) -> bool:
        return not np.ptp(values) or (len(thresholds) > 2 and np.ptp(np.diff(thresholds)) < SLACK)

    return Accepts(is_grid, np.linspace(values.min(), values.max(), 5))


@candidate_thresholds.mistake
def end_midpoint_missing(values: Any) -> AnyOf:
    middles = np.array(reference.midpoints(values))
    return AnyOf([middles[:-1], middles[1:], middles[1:-1]])


@candidate_thresholds.mistake
def midpoint_miscalculated(values: Any) -> AnyOf:
    low, high = np.unique(values)[:-1], np.unique(values)[1:]
    return AnyOf([(high - low) / 2, low + high / 2, low / 2 + high, (low + high) // 2])


def at_fixed_levels(results: Sequence[Result]) -> list[str] | None:
    levels = [
        np.interp(thresholds, np.sort(values), np.linspace(0, 1, len(values)))
        for thresholds, (values,) in results
        if len(set(values)) == len(values) > 1
    ]
    # Some code returns all the values or midpoints of a short column, so half of the columns are proof enough.
    shared = max(sum(len(one) == len(other) > 0 and np.allclose(one, other) for other in levels) for one in levels)
    return ["quantiles_returned"] if shared >= len(levels) / 2 else None


candidate_thresholds.inspection(at_fixed_levels, ["quantiles_returned"])


@candidate_thresholds.correction
def outer_thresholds_added(thresholds: Any, values: Any) -> Any:
    return [threshold for threshold in thresholds if values.min() < threshold < values.max()]


# Two yes/no features and a label. Gini prefers one feature and a near miss the other, which random tables seldom do.
AGAINST_ENTROPY = [[0, 1, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1]]
AGAINST_ONE_CLASS = [[0, 0, 0], [0, 1, 1], [0, 1, 1], [1, 1, 2], [1, 1, 2], [1, 1, 3], [1, 1, 3]]


def disguised(rng: Rng, table: list[list[int]]) -> Arguments:
    rows = rng.permutation(table)
    X = rows[:, rng.permutation(2)] * rng.integers(1, 6, 2) * rng.choice([-1, 1], 2) + rng.integers(0, 9, 2)
    return X.astype(float), rng.permutation(rows[:, 2].max() + 1)[rows[:, 2]]


def labelled_tables(rng: Rng) -> Groups:
    def with_repeats(size: int) -> Arguments:
        return until(
            lambda: (repeated_table(rng, size), labels(rng, size)),
            lambda case: reference.candidate_splits(*case, within=0)[0].gain > SLACK,
        )

    return {
        "two_classes": [(distinct_table(rng, size), labels(rng, size)) for size in sizes(12, 4, 16)],
        "several_classes": [(distinct_table(rng, size), labels(rng, size, 3 + size % 2)) for size in sizes(6, 7, 16)]
        + [disguised(rng, AGAINST_ONE_CLASS)],
        "repeated_values": [disguised(rng, AGAINST_ENTROPY), *map(with_repeats, sizes(9, 6, 16))],
        "constant_features": [(table_with_constant(rng, size), labels(rng, size)) for size in sizes(4, 2, 10)],
        "ties": [(tied_table(rng, size), labels(rng, size)) for size in sizes(3, 4, 9)]
        + [(distinct_table(rng, 4, 1), labels(rng, 4))],
    }


@task(
    cases=labelled_tables,
    examples=[(EXAMPLE_TABLE, np.array([1, 0, 1, 0, 1, 0])), (EXAMPLE_TABLE, np.array([0, 0, 1, 2, 1, 1]))],
    probe=ROWS_SENT_LEFT,
    needs=[gini, weighted_gini, candidate_thresholds],
    shortcuts=TREE_LIBRARIES,
)
def best_split(X: Any, y: Any) -> Accepts:
    if not np.count_nonzero(y != y[0]):  # A student's `grow_tree` may rely on whatever their own version does here.
        raise ValueError("a pure node is outside this task's domain")
    return any_cut(best_cuts(X, y), X)


def strict_threshold(cut: Any, *_arguments: Any) -> Any:
    feature, threshold = cut
    return feature, lowered(threshold)


def mistaken_split(
    X: Any,
    y: Any,
    measure: Callable[[Any], Any] = gini_of,
    weighted: bool = True,
    one_sided: bool = False,
    only_class: int | None = None,
    score: Score | None = None,
) -> Accepts:
    """`only_class` is told apart from the other classes, which are taken for one."""
    y = y if only_class is None else (y == only_class).astype(int)
    cuts = cuts_by(score or partial(impurity, measure=measure, weighted=weighted), X, y, one_sided=one_sided)
    # So many cuts tie on errors that a search by another score could pass for this one, if any of them would do.
    return any_cut(cuts[:1] if measure is error_of else cuts, X)


best_split.vary(
    mistaken_split,
    rare=["two_class_formula"],
    # With p the mean label, 2p(1 - p) ranks splits as the squared error does.
    two_class_formula=[{"only_class": 0}, {"only_class": 1}, {"score": spread, "weighted": True, "measure": gini_of}],
    unweighted_children=[{"weighted": False}, {"weighted": False, "one_sided": True}],
    used_entropy=[{"measure": entropy_of}],
    used_error_rate=[{"measure": error_of}],
)
inspect_search(best_split, one_split, CLASSIFYING | {"used_error_rate": [partial(impurity, measure=error_of)]})
best_split.assumption(assumes_two_labels)


@best_split.mistake
def worst_split(X: Any, y: Any) -> Accepts:
    splits = lowest(reference.candidate_splits(X, y), lambda split: split.gain)
    return any_cut([(split.feature, split.threshold) for split in splits], X)


def regression_tables(rng: Rng) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, min_samples_leaf: int = 1) -> Arguments:
        return table(rng, size), decimals(rng, -5, 15, size), min_samples_leaf

    def with_outlier_at_the_edge(size: int) -> Arguments:
        X, y, smallest = case(distinct_table, size, rng.integers(2, size // 2 + 1))
        y[rng.pick([np.argmin, np.argmax])(X[:, 0])] = rng.integers(60, 90)
        return X, y, smallest

    return {
        "ordinary": [case(distinct_table, size) for size in sizes(14, 3, 14)],
        "repeated_values": [case(repeated_table, size) for size in sizes(7, 6, 14)],
        "constant_features": [case(table_with_constant, size) for size in (2, 5, 8)]
        + [case(tied_table, size) for size in (4, 7)],
        "leaf_size": [*map(with_outlier_at_the_edge, sizes(7, 4, 14)), case(distinct_table, 6, 3)],
    }


@task(
    cases=regression_tables,
    examples=[(EXAMPLE_TABLE, np.array([20.0, 1.0, 6.0, 2.0, 5.0, 1.5]), smallest) for smallest in (1, 3)],
    probe=ROWS_SENT_LEFT,
    needs=[sum_of_squares, candidate_thresholds],
    shortcuts=TREE_LIBRARIES,
)
def best_regression_split(X: Any, y: Any, min_samples_leaf: int = 1) -> Accepts:
    return any_cut(best_cuts(X, y, "squared_error", min_samples_leaf), X)


def mistaken_regression_split(
    X: Any, y: Any, min_samples_leaf: int, score: Score = spread, smallest: Callable[[int], int] = lambda asked: asked
) -> Accepts:
    cuts = cuts_by(score, X, y, smallest(min_samples_leaf))
    # Code that finds no cut may return anything.
    return any_cut(cuts, X) if cuts else Accepts(lambda _: True, None)


best_regression_split.vary(
    mistaken_regression_split,
    rare=["deviations_not_squared"],
    variances_added=[{"score": score} for score in REGRESSING["variances_added"]],
    deviations_not_squared=[{"score": score} for score in REGRESSING["deviations_not_squared"]],
    leaf_size_ignored=[{"smallest": lambda _: 1}],
    leaf_size_off_by_one=[{"smallest": lambda asked: asked + 1}],
)
inspect_search(best_regression_split, one_split, REGRESSING, also=["leaf_size_ignored", "leaf_size_off_by_one"])


def leaves_too_small(results: Sequence[Result]) -> list[str] | None:
    for cut, (X, y, smallest) in results:
        # A threshold that was meant for `<` must not pass for this mistake.
        choices = [*one_split(cut, X, y), *([] if failure_of(cut) else one_split(strict_threshold(cut), X, y))]
        if 0 < max(choice.smaller_child for choice in choices) < smallest:
            return ["leaf_size_ignored"]
    return []


best_regression_split.inspection(leaves_too_small, ["leaf_size_ignored"], is_last_resort=True)

for search in (best_split, best_regression_split):
    search.correction(strict_threshold)
    search.correction(features_from_one)
    search.assumption(assumes_distinct_values)
    search.assumption(assumes_no_constant_feature)
