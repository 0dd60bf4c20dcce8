"""Witnesses of the statements on trees. See support/witnesses.py."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

import gabarito.reference as ref
from gabarito.question_bank.small_data import column, numbered, three_leaves
from gabarito.reference import ClassificationTree
from support.witnesses import (
    COINS,
    CORNERS,
    EPS,
    L1,
    LABELS,
    LINE,
    NEW,
    NOISE,
    XOR,
    X,
    Y,
    assert_keyed_as_found,
    best,
    classifier,
    grid_argmax,
    groups,
    never_rises,
    pairs_to_witness,
    regressor,
)


def sizes_along_path():
    return [step.n_leaves for step in ref.pruning_path(regressor().root)]


def greedy_is_not_optimal():
    corners, targets = CORNERS.repeat(2, axis=0), np.repeat(XOR, 2)
    with_decoy = np.column_stack([corners, [1, 0, 0, 0, 0, 0, 0, 0]])  # the only feature with any gain at the root
    greedy = regressor(with_decoy, targets, max_leaf_nodes=4).error(with_decoy, targets)
    return greedy > regressor(corners, targets, max_leaf_nodes=4).error(corners, targets) == 0


def best_first_choice():
    targets = [0, 10, 0, 10, 0, 100, 100, 108, 108]
    tree = regressor(numbered(targets), targets, max_leaf_nodes=3)
    return tree.root.left.cost > tree.root.right.cost and tree.root.left.is_leaf


def unweighted_children():
    splits = [[[1, 0], [3, 4]], [[3, 2], [1, 2]], [[3, 1], [1, 3]]]
    return min(splits, key=ref.weighted_impurity) != min(splits, key=lambda split: sum(map(ref.gini, split)))


def rule_is_conjunction():
    reached = ref.leaf_values(three_leaves([[1, 0], [1, 0], [0, 1]]), CORNERS)
    return reached.tolist() == [x1 > 0 and x2 > 0 for x1, x2 in CORNERS]


def selection_is_optimistic():
    # The labels are coin tosses, so every tree's true accuracy is one half.
    trees = [classifier(labels=np.roll(COINS, shift), max_depth=2) for shift in range(20)]
    return np.mean([max(1 - tree.error(X, np.roll(COINS[::-1], n)) for tree in trees) for n in range(10)]) > 0.55


def untouched_set_is_unbiased():
    tree, population, labels = classifier(labels=COINS), NEW[:6], np.array([0, 1] * 3)
    samples = map(list, product(range(6), repeat=2))
    average = np.mean([tree.error(population[rows], labels[rows]) for rows in samples])
    return tree.error(X, COINS) == 0 < average == approx(tree.error(population, labels))


def diagonal_needs_infinite_tree():
    # The box of some leaf straddles the diagonal: two points in it, one on each side, get the same class.
    points, nudge = np.linspace(0.21, 0.99, 50)[:, None] * [1, 1], np.array([0, 1e-6])
    trees = [classifier(NEW, NEW[:, 1] > NEW[:, 0], max_depth=depth) for depth in (2, 5, None)]
    return all((tree.predict(points + nudge) == tree.predict(points - nudge)).any() for tree in trees)


def leaf_is_convex():
    root = regressor().root
    boxes = [NEW[rows] for _, rows in ref.leaf_rows(root, NEW)]
    return all(len(groups(root, np.vstack([box, (box + box[::-1]) / 2]))) == 1 for box in boxes)


def one_example_changes_root():
    inputs = [[0, 0]] * 400 + [[1, 1]] * 597 + [[0, 1]] * 3
    labels = [0] * 400 + [1] * 597 + [0, 1, 1]
    return [[split.feature for split in ref.optimal_splits(inputs[:n], labels[:n])] for n in (1000, 999)] == [[1], [0]]


def different_trees_same_function():
    first, second = (classifier(CORNERS, [0, 0, 0, 1]), ClassificationTree())
    second.fit(CORNERS, [0, 0, 0, 1], sample_weight=[1, 1, 5, 1])
    return first.root.feature != second.root.feature and (first.predict(NEW) == second.predict(NEW)).all()


def change_stays_in_branch():
    before = classifier(max_depth=3)
    on_left = np.flatnonzero(X[:, before.root.feature] <= before.root.threshold)
    refits = [classifier(labels=LABELS ^ (np.arange(40) == row), max_depth=3) for row in on_left]
    same_root = [tree.to_dict() for tree in refits if tree.root.threshold == before.root.threshold]
    return same_root and all(tree["right"] == before.to_dict()["right"] for tree in same_root)


def close_inputs_far_predictions():
    tree = regressor(LINE, LINE[:, 0], max_depth=1)
    return np.ptp(tree.predict(column([tree.root.threshold, tree.root.threshold + EPS]))) > 0.4


def linear_leaves_still_jump():
    targets = (LINE[:, 0] > 0.5) + LINE[:, 0]
    root = regressor(LINE, targets, max_depth=1).root
    left, right = (
        np.polyval(np.polyfit(LINE[rows, 0], targets[rows], 1), root.threshold) for rows in groups(root, LINE)
    )
    return right - left == approx(1)


def average_of_steps():
    trees = [regressor(X[rows, :1], Y[rows], max_depth=2) for rows in ref.k_folds(40, 4)]
    splits = sum(tree.n_leaves - 1 for tree in trees)
    return len(np.unique(np.mean([tree.predict(NEW[:, :1]) for tree in trees], axis=0))) <= splits + 1


WITNESSES = {
    "greedy_is_not_optimal": greedy_is_not_optimal,
    "best_first_choice": best_first_choice,
    "unweighted_children": unweighted_children,
    "rule_is_conjunction": rule_is_conjunction,
    "selection_is_optimistic": selection_is_optimistic,
    "untouched_set_is_unbiased": untouched_set_is_unbiased,
    "diagonal_needs_infinite_tree": diagonal_needs_infinite_tree,
    "leaf_is_convex": leaf_is_convex,
    "one_example_changes_root": one_example_changes_root,
    "different_trees_same_function": different_trees_same_function,
    "change_stays_in_branch": change_stays_in_branch,
    "close_inputs_far_predictions": close_inputs_far_predictions,
    "linear_leaves_still_jump": linear_leaves_still_jump,
    "average_of_steps": average_of_steps,
    "leaf_estimates_posterior": lambda: (
        classifier(column([0, 0, 0, 1, 1]), [0, 0, 1, 1, 1]).predict_proba([[0]])[0] == approx([2 / 3, 1 / 3])
    ),
    "meaning_of_nonparametric": lambda: regressor(X[:10], Y[:10]).n_leaves < regressor().n_leaves,
    "single_leaf_is_prior": lambda: np.allclose(
        classifier(CORNERS, [0, 0, 0, 1], max_depth=0).predict_proba(NEW), [0.75, 0.25]
    ),
    "leaves_at_most_examples": lambda: regressor(NEW.reshape(8, 100), Y[:8]).n_leaves == 8,
    "leaves_cover_space": lambda: sorted(np.concatenate(groups(regressor().root, 1e9 * (NEW - 0.6)))) == [*range(400)],
    "tree_is_not_generative": lambda: np.array_equal(
        *(classifier(column(x), x).predict_proba(LINE) for x in ([0, 1, 1, 1], [0, 0, 0, 1]))
    ),
    "laplace_leaf": lambda: grid_argmax(lambda y: -L1([1, 2, 9], [y] * 3), 0, 10) == approx(2),
    "leaf_mean_ignores_variance": lambda: (
        [grid_argmax(lambda y, v=v: ref.gaussian_log_likelihood([1, 2, 9], y, v), 0, 10) for v in (1, 100)]
        == approx([4, 4])
    ),
    "variance_mle_is_biased": lambda: (
        np.mean([ref.sum_of_squares(t) / 2 for t in np.random.RandomState(0).randn(2000, 2)]) == approx(0.5, abs=0.05)
    ),
    "shifted_targets": lambda: ref.sum_of_squares(Y + 100) == approx(ref.sum_of_squares(Y)),
    "outlier_moves_leaf": lambda: regressor(np.zeros((101, 1)), [0] * 100 + [101e6]).root.value == approx(1e6),
    "split_needs_different_means": lambda: ref.sum_of_squares_reduction([4, 6], [-95, 105]) == 0,
    "xor_root_gain": lambda: best(CORNERS, XOR, "entropy").gain == approx(0),
    "growth_order_without_budget": lambda: (
        groups(regressor(growth="depth_first", min_samples_leaf=3).root)
        == groups(regressor(growth="best_first", min_samples_leaf=3).root)
    ),
    "greedy_keeps_root": lambda: regressor(max_depth=2).root.threshold == regressor(max_depth=5).root.threshold,
    "best_stump_is_exact": lambda: (
        best(X, Y, "squared_error").reduction
        == approx(max(ref.sum_of_squares_reduction(Y[x <= t], Y[x > t]) for x in X.T for t in np.sort(x)[:-1]))
    ),
    "candidate_count": lambda: len(ref.candidate_splits(column(np.arange(50) % 8), np.arange(50) % 3)) == 7,
    "monotone_transformation": lambda: best(np.log(X), LABELS).gain == approx(best(X, LABELS).gain),
    "child_less_pure": lambda: any(
        leaf.impurity > ref.gini([8, 2])
        for leaf in classifier(numbered(range(10)), [0] * 6 + [1, 0, 1, 0], max_depth=1).root.children
    ),
    "feature_reused": lambda: classifier(column([1, 2, 3]), [0, 1, 0]).depth == 2,
    "noise_feature_at_root": lambda: all(
        best(np.column_stack([X, noise]), COINS).impurity <= best(X, COINS).impurity + EPS
        for noise in NEW.reshape(20, 40)
    ),
    "distinct_probabilities": lambda: (
        len(np.unique(classifier(X, COINS, max_leaf_nodes=5).predict_proba(NEW), axis=0)) <= 5
    ),
    "leaves_and_tests": lambda: all(
        len(list(ref.walk(regressor(targets=y, max_leaf_nodes=12).root))) == 12 + 11 for y in (Y, NOISE, Y**5)
    ),
    "siblings_same_class": lambda: (
        [leaf.value for leaf in classifier(column([0] * 5 + [1] * 5), [0] * 8 + [1] * 2).root.children] == [0, 0]
    ),
    "pure_leaf_is_no_proof": lambda: any(  # class 1 has probability 1/4 everywhere
        leaf.counts[0] == 0 and leaf.counts[1] >= 3
        for leaf in ref.leaves(classifier(NEW, np.random.RandomState(0).rand(400) < 0.25).root)
    ),
    "feature_off_path": lambda: len(groups(three_leaves([[1, 0]] * 3), np.column_stack([-Y * Y, NOISE]))) == 1,
    "random_labels_memorised": lambda: (
        classifier(NEW[:200], np.tile(COINS, 5)).error(NEW[:200], np.tile(COINS, 5)) == 0
    ),
    "deeper_training_error": lambda: never_rises(classifier(X, COINS, max_depth=d).error(X, COINS) for d in range(9)),
    "min_leaf_bounds_size": lambda: (
        regressor(numbered(range(1000)), np.arange(1000), min_samples_leaf=50).n_leaves < 20
    ),
    "leaf_budget_is_not_depth": lambda: regressor(numbered(range(8)), 4 ** np.arange(8), max_leaf_nodes=8).depth == 7,
    "pure_tree_probabilities": lambda: set(classifier().predict_proba(NEW).ravel()) == {0, 1},
    "larger_penalty_smaller_tree": lambda: never_rises(
        regressor().pruned(p).n_leaves for p in np.geomspace(1e-3, 30, 20)
    ),
    "penalty_follows_units": lambda: (
        regressor(targets=10 * Y).pruned(30).n_leaves
        == regressor().pruned(0.3).n_leaves
        != regressor(targets=10 * Y).pruned(3).n_leaves
    ),
    "pruning_skips_sizes": lambda: np.diff(sizes_along_path()).min() < -1,
    "useless_split_survives": lambda: regressor(CORNERS, XOR).pruned(0.1).n_leaves == 4,
    "penalty_ignores_shape": lambda: (
        {
            (t.depth, ref.cost_complexity(t.root, 2))
            for t in (regressor(CORNERS, XOR), regressor(LINE[:4], [1, 4, 16, 64]))
        }
        == {(2, 8), (3, 8)}
    ),
    "finite_penalty_gives_root": lambda: all(
        regressor(targets=y).pruned(ref.sum_of_squares(y)).n_leaves == 1 for y in (Y, 1e6 * NOISE)
    ),
    "training_error_picks_full_tree": lambda: never_rises(
        step.cost for step in ref.pruning_path(regressor().root)[::-1]
    ),
    "validation_can_beat_training": lambda: any(
        (tree := classifier(np.delete(X, rows, 0), np.delete(LABELS, rows), max_depth=1)).error(X[rows], LABELS[rows])
        < tree.error(np.delete(X, rows, 0), np.delete(LABELS, rows))
        for rows in ref.k_folds(40, 5)
    ),
    "validation_standard_error": lambda: binom.std(400, 0.8) / 400 == approx(binom.std(100, 0.8) / 100 / 2),
    "cross_validation_roles": lambda: sorted(np.concatenate(ref.k_folds(40, 5))) == [*range(40)],
    "rotation_changes_tree": lambda: (
        classifier(X, X[:, 0] > 0.6).n_leaves < classifier(X @ [[1, 1], [-1, 1]] / 2**0.5, X[:, 0] > 0.6).n_leaves
    ),
    "class_region_disconnected": lambda: (
        list(classifier(column([1, 3, 7]), [1, 0, 1]).predict([[2], [4], [6]])) == [1, 0, 1]
    ),
    "engineered_feature": lambda: (
        classifier(np.column_stack([NEW, (NEW**2).sum(1)]), (NEW**2).sum(1) <= 1).n_leaves == 2
    ),
    "standardising_features": lambda: (
        groups(classifier(z := (X - X.mean(0)) / X.std(0)).root, z) == groups(classifier(w := X * [5000, 0.1]).root, w)
    ),
    "extreme_input_is_harmless": lambda: (
        groups(regressor(far := np.where(X.max(0) == X, 1000 * X, X), max_depth=3).root, far)
        == groups(regressor(max_depth=3).root)
    ),
    "small_leaves_are_noisy": lambda: ref.bagged_variance(1, 0, 4) == approx(25 * ref.bagged_variance(1, 0, 100)),
    "no_extrapolation": lambda: regressor(LINE, 3 * LINE[:, 0]).predict([[1e6]])[0] <= 3,
    "flat_inside_leaf": lambda: np.array_equal(*map(regressor(LINE, 3 * LINE[:, 0]).predict, (LINE, LINE + 1e-4))),
    "finer_steps": lambda: (
        np.divide(*(regressor(LINE, LINE[:, 0], max_depth=d).error(LINE, LINE[:, 0]) for d in (1, 2)))
        == approx(4, abs=0.05)
    ),
}


@pytest.mark.parametrize("name", sorted({*WITNESSES, *pairs_to_witness("trees")}))
def test_the_true_twin_is_the_one_that_holds(name):
    assert name in pairs_to_witness("trees")
    assert WITNESSES[name]()
    assert_keyed_as_found(name)
