"""Growing a classification tree, and reading one."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts, Between, Choice, Numeric, Parts, Rng, Vector, exercise
from gabarito.exercises.catalogue.typed._measures import (
    by_any_route,
    deal,
    difference,
    formulas,
    hand_gain,
    hand_gini,
    hand_weighted,
    shares,
    unweighted,
    weighted_gini_part,
)
from gabarito.exercises.catalogue.typed._trees import (
    LETTERS,
    Question,
    add_questions,
    add_two_class_counts,
    child_counts,
    goes_left,
    grid_points,
    leaves_of,
    only_best,
    questions,
    random_shape,
    split_part,
    where_wrong,
)

CUSTOMER = ("months", "bill")
PLANS = ("basic", "plus", "premium")


@exercise
def customer_split(rng: Rng) -> Parts | None:
    X = np.column_stack([np.sort(rng.integers(1, 13, 8)) * 3, rng.integers(4, 15, 8) * 10])
    X += rng.integers(0, 11, 2) * [3, 10]
    y = rng.permutation([0, 0, 0, 0, 1, 1, 1, rng.integers(2)])
    best = reference.optimal_splits(X, y)
    if len(set(map(tuple, X))) < len(X) or best[0].gain < 0.12 or best[0].impurity < 0.01:
        return None
    candidates = reference.candidate_splits(X, y)
    if not 9 <= len(candidates) <= 12:
        return None

    def children(split: reference.Split) -> Any:
        return child_counts(y, X[:, split.feature] <= split.threshold)

    def gini_of(cut: Question) -> Between:
        value = reference.weighted_impurity(child_counts(y, goes_left(X, cut, CUSTOMER)))
        # Another split's fractions may round worse than those that set the tolerance.
        return Between(value - 0.001, value + 0.001)

    parent, tied = np.bincount(y), [children(split) for split in best]
    after = weighted_gini_part(tied[0])
    after.by_hand, after.follows = by_any_route(*(partial(hand_weighted, hand_gini, c) for c in tied)), gini_of
    careless = min(candidates, key=lambda split: unweighted(reference.gini, children(split)))
    return Parts(
        {"X": X, "y": y},
        {**formulas(), "candidates": candidates, "best": best, "children": tied[0], "parent": parent},
        n_cuts=Numeric(len(candidates), 0, mistakes={"repeated_values": 14, "one_per_value": len(candidates) + 2}),
        cut=where_wrong(split_part(best, X, CUSTOMER, unweighted=(CUSTOMER[careless.feature], careless.threshold))),
        g_cut=after,
        delta=Numeric(
            best[0].gain,
            by_hand=by_any_route(*(partial(hand_gain, hand_gini, c) for c in tied)),
            follows=lambda g_cut: difference(reference.gini(parent), g_cut),
        ),
    )


def _best_in_child(X: Any, y: Any, rows: Any) -> Accepts | None:
    """The best questions for these rows, judged by how they divide them. None where the rows need no question."""
    if len(set(y[rows])) < 2:
        return None
    part = split_part(reference.optimal_splits(X[rows], y[rows]), X[rows])
    return Accepts(lambda typed: part.matches(typed, part.key), part.value_of(part.key))


@exercise
def grow_two_levels(rng: Rng) -> Parts | None:
    X = grid_points(rng, 12)
    first, cuts = rng.integers(2), rng.integers(1, 5, 2)
    y = ((X[:, first] <= rng.integers(2, 4)) & (X[:, 1 - first] <= cuts[0])).astype(int)
    y[rng.choice(12, 3, replace=False)] ^= 1
    X = np.where(rng.integers(2, size=2), X, 6 - X)
    if not 4 <= y.sum() <= 8 or len(root := reference.optimal_splits(X, y)) > 1:
        return None
    left = X[:, root[0].feature] <= root[0].threshold
    if child_counts(y, left).min() == 0 or not 4 <= left.sum() <= 8:
        return None
    below = [reference.optimal_splits(X[side], y[side]) for side in (left, ~left)]

    def errors(cut_0: Question, cut_l: Question, cut_r: Question) -> int:
        top = goes_left(X, cut_0)
        sides = ((top, cut_l), (~top, cut_r))
        return sum(int(child_counts(y[side], goes_left(X[side], cut)).min(axis=1).sum()) for side, cut in sides)

    trees = itertools.product(*(questions(splits).options for splits in (root, *below)))
    error_counts = {errors(*cuts) for cuts in trees}
    if len(error_counts) > 1 or max(map(len, below)) > 2:
        return None
    cut_l, cut_r = split_part(below[0], X[left]), split_part(below[1], X[~left])
    cut_l.follows = lambda cut_0: _best_in_child(X, y, goes_left(X, cut_0))
    cut_r.follows = lambda cut_0: _best_in_child(X, y, ~goes_left(X, cut_0))
    return Parts(
        {"X": X, "y": y},
        {"best": [root, *below], "grown": lambda: reference.ClassificationTree(max_depth=2).fit(X, y).to_dict()},
        cut_0=split_part(root, X),
        cut_l=cut_l,
        cut_r=cut_r,
        n_err=Numeric(error_counts.pop(), 0, follows=errors),
    )


@exercise
def follow_the_path(rng: Rng) -> Parts | None:
    tree, grids = random_shape(rng, 5), [range(6, 43, 6), range(40, 161, 20)]
    bounds, leaves = add_questions(rng, tree, grids), leaves_of(tree)
    for leaf in leaves.values():
        leaf["counts"] = deal(rng, rng.integers(11, 31), 3)
    names = dict(zip(leaves, LETTERS, strict=True))
    counts = {names[path]: leaf["counts"] for path, leaf in leaves.items()}
    low, high = bounds[rng.pick(list(leaves))].T
    # The customer sits on a threshold wherever the leaf has one to sit on.
    customer = np.where(np.isfinite(high), high, np.maximum(low, 0) + rng.integers(1, 6, 2) * [1, 10])
    root = reference.tree_from_dict(tree)
    reached, if_strict = (reference.leaf_rows(root, np.array([x]))[0][0].path for x in (customer, customer + 0.5))
    proportions = shares(counts[names[reached]])
    if (plan := only_best(proportions.tolist(), PLANS)) is None:
        return None
    return Parts(
        {"tree": tree, "names": names, "customer": customer},
        {"reached": reached, "counts": counts[names[reached]]},
        leaf=where_wrong(Choice(names[reached], list(LETTERS), mistakes={"equal_goes_right": names[if_strict]})),
        proba=Vector(
            proportions,
            mistakes={"raw_counts": counts[names[reached]], "all_on_winner": proportions == proportions.max()},
            follows=lambda leaf: shares(counts[leaf]),
        ),
        y_hat=Choice(plan, PLANS, follows=lambda proba: only_best(proba, PLANS)),
    )


@exercise
def read_the_rules(rng: Rng) -> Parts | None:
    tree = random_shape(rng, 5)
    bounds, leaves = add_questions(rng, tree, [range(1, 10), range(5, 50, 5)]), leaves_of(tree)
    add_two_class_counts(rng, tree, most=60)
    bands = [(path, j) for path in leaves for j in range(2) if np.isfinite(bounds[path][j]).all()]
    if not bands:
        return None
    path, feature = rng.pick(bands)
    table = np.array([leaf["counts"] for leaf in leaves.values()])
    counts, total = np.array(leaves[path]["counts"]), table.sum()
    return Parts(
        {"tree": tree, "names": dict(zip(leaves, LETTERS, strict=True)), "path": path, "feature": feature},
        {"counts": counts, "total": total, "majorities": table.max(axis=1)},
        ab=Vector(bounds[path][feature], 0, mistakes={"reversed": bounds[path][feature][::-1]}),
        p_rule=Numeric(counts.sum() / total, mistakes={"majority_only": counts.max() / total}),
        acc_rule=Numeric(
            1 - reference.error_rate(counts),
            mistakes={"share_of_class": counts.max() / table[:, counts.argmax()].sum()},
        ),
        acc_tree=Numeric(
            1 - reference.weighted_impurity(table, "error"),
            by_hand=lambda r: r(r(shares(table.sum(axis=1))) * r(shares(table).max(axis=1))).sum(),
            mistakes={"unweighted": 1 - unweighted(reference.error_rate, table)},
        ),
    )
