"""The documented choices, the awkward inputs, and the errors."""

import math
import sys

import numpy as np
import pandas as pd
import pytest

from gabarito import reference as ref

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
LINE = np.arange(8.0)[:, None]


def noisy_step(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_rows, 2))
    return X, 3 * (X[:, 0] > 0.5) + rng.normal(size=n_rows)


def test_growth_goes_on_through_zero_gain_unless_told_otherwise():
    assert ref.ClassificationTree().fit(*XOR).n_leaves == 4
    assert ref.ClassificationTree(min_gain=0).fit(*XOR).n_leaves == 1


def test_a_minimum_gain_is_in_the_trees_own_unit():
    halves = LINE, [0] * 4 + [1] * 4
    assert ref.ClassificationTree("entropy", min_gain=0.8).fit(*halves).n_leaves == 1
    assert ref.ClassificationTree("entropy", min_gain=0.8, base=2).fit(*halves).n_leaves == 2


def test_the_two_orders_of_growth_differ_under_a_leaf_budget():
    y = [0, 0, 1, 1, 20, 20, 29, 29]
    for growth, second in ((None, "R"), ("depth_first", "L")):
        trace = ref.RegressionTree(max_leaf_nodes=3, growth=growth).fit(LINE, y).trace
        assert [step.node.path for step in trace] == ["", second]


def test_rules_read_left_to_right_and_a_tied_leaf_takes_the_first_label():
    tree = ref.ClassificationTree().fit(pd.DataFrame({"age": [1, 2, 2]}), pd.Series(["c", "b", "a"]))
    assert tree.rules(["age"]) == ["if age <= 1.5 then c", "if age > 1.5 then a"]
    assert list(tree.predict([[1.5]])) == ["c"]


def test_a_tree_deeper_than_the_recursion_limit_works():
    n_rows = sys.getrecursionlimit() + 50
    X, y = np.arange(n_rows)[:, None], np.arange(n_rows) % 2
    tree = ref.ClassificationTree().fit(X, y)
    assert tree.depth == n_rows - 1
    assert tree.error(X, y) == 0
    assert len(tree.rules()) == tree.pruned(0).n_leaves == n_rows
    assert len(ref.leaves(ref.tree_from_dict(tree.to_dict()))) == n_rows
    assert ref.pruning_path(tree.root)[-1].n_leaves == 1


def test_floating_point_extremes_do_not_change_a_split():
    neighbours = [[np.nextafter(1.0, 0)], [1.0]]
    assert ref.ClassificationTree().fit(neighbours, [0, 1]).error(neighbours, [0, 1]) == 0
    assert ref.RegressionTree().fit(LINE, [0.1] * 8).n_leaves == 1
    for y in (1e9 + (LINE[:, 0] > 4), 1e-9 * (LINE[:, 0] > 4)):
        assert [step.split.threshold for step in ref.RegressionTree().fit(LINE, y).trace] == [4.5]


def test_all_the_weakest_links_are_listed():
    leaves = [{"counts": counts} for counts in ([9, 0], [4, 1], [1, 4], [0, 9])]
    left, right = ({"feature": 1, "threshold": 0, "left": a, "right": b} for a, b in (leaves[:2], leaves[2:]))
    root = ref.tree_from_dict({"feature": 0, "threshold": 0, "left": left, "right": right})
    assert ref.weakest_links(root) == ["L", "R"]
    assert [step.n_leaves for step in ref.pruning_path(root)] == [4, 2, 1]


@pytest.mark.parametrize("per_sample", [False, True])
def test_cross_validation_prunes_a_noisy_step_back_to_one_split(per_sample):
    X, y = noisy_step(0)
    choice = ref.choose_penalty_by_cross_validation(ref.RegressionTree(min_samples_leaf=3), X, y, per_sample=per_sample)
    assert choice.tree.n_leaves == 2
    folds = ref.k_folds(len(y), 5)
    assert sorted(np.concatenate(folds)) == list(range(len(y)))
    constant = sum(((y[fold] - np.delete(y, fold).mean()) ** 2).sum() for fold in folds) / len(y)
    assert choice.errors[-1] == pytest.approx(constant)


def test_adaboost_at_the_ends_of_the_error_range():
    assert [ref.adaboost_alpha(error) for error in (0, 0.5, 1)] == [math.inf, 0, -math.inf]
    perfect = ref.AdaBoost().fit(LINE, list("aaaabbbb"))
    assert len(perfect.rounds) == 1
    assert list(perfect.predict(LINE)) == list("aaaabbbb")
    hopeless = ref.AdaBoost().fit(*XOR)
    assert hopeless.rounds == []
    assert list(hopeless.predict(XOR[0])) == [0] * 4
    assert hopeless.predict_proba([[0, 0]]).tolist() == [[0.5, 0.5]]


def test_the_deviance_leaf_is_a_newton_step_or_exact():
    y, f = [1] * 5 + [0] * 2, [math.log(5 / 7)] * 7
    assert ref.BinomialDeviance().leaf_value(y, f) == pytest.approx(1.224, abs=5e-4)
    assert ref.BinomialDeviance(newton=False).leaf_value(y, f) == pytest.approx(1.253, abs=5e-4)
    assert ref.BinomialDeviance(newton=False).leaf_value([0, 0], [0, 1]) == -math.inf


def test_the_sign_of_zero_is_zero():
    assert list(ref.AbsoluteError().pseudo_residuals([1, 2, 3], [2, 2, 2])) == [-1, 0, 1]


def test_early_stopping_keeps_the_best_round():
    X_val, y_val = validation = noisy_step(2)
    model = ref.GradientBoosting(learning_rate=0.5, patience=4).fit(*noisy_step(1), validation=validation)
    assert 0 < len(model.trees) == np.argmin(model.validation_losses) == len(model.validation_losses) - 5
    assert model.loss(y_val, model.predict(X_val)) == pytest.approx(min(model.validation_losses))
    assert model.relative_importances[0] == 100
    assert model.relative_importances[1] == pytest.approx(100 * math.sqrt(np.divide(*model.feature_importances[::-1])))


def test_bagging_beats_one_deep_tree_and_only_a_forest_varies_its_first_feature():
    train, (X, y) = noisy_step(3), noisy_step(4, 1000)
    bagging, forest = ref.Bagging(n_estimators=15).fit(*train), ref.RandomForest(n_estimators=15).fit(*train)
    assert np.mean((bagging.predict(X) - y) ** 2) < 0.85 * ref.RegressionTree().fit(*train).error(X, y)
    assert [{tree.root.feature for tree in model.trees} for model in (bagging, forest)] == [{0}, {0, 1}]


MODELS = [ref.ClassificationTree, ref.RegressionTree, ref.AdaBoost, ref.GradientBoosting, ref.RandomForest]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [math.nan]], [0, 1], "X contains NaN"),
        ([[0], [1]], [0, math.nan], "y contains NaN"),
        ([], [], "X is empty"),
        ([[0], [1]], [0, 1, 1], "y has 3 entries, but 2"),
        ([0, 1], [0, 1], "X must have 2 dimension"),
        ([[0], [1]], [[0], [1]], "y must have 1 dimension"),
        ([["a"], ["b"]], [0, 1], "X must hold numbers"),
    ],
)
def test_bad_training_data_gets_a_clear_error(model, X, y, message):
    with pytest.raises(ValueError, match=message):
        model().fit(X, y)


@pytest.mark.parametrize("model", MODELS)
def test_bad_prediction_gets_a_clear_error(model):
    with pytest.raises(ValueError, match="call fit first"):
        model().predict([[0]])
    with pytest.raises(ValueError, match="fitted on 1"):
        model().fit([[0], [1]], [0, 1]).predict([[0, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ref.entropy([0, 0]), "all zero"),
        (lambda: ref.gini([2, -1]), "negative"),
        (lambda: ref.entropy([1, 1], base=1), "base"),
        (lambda: ref.kl_divergence([1, 1], [1, 1, 1]), "q has 3 entries"),
        (lambda: ref.categorical_log_likelihood([1, 1], [0.5, 0.6]), "add up to 1"),
        (lambda: ref.weighted_error([0, 1], [1, 1]), "only -1 and"),
        (lambda: ref.adaboost_alpha(math.nan), "between 0 and 1"),
        (lambda: ref.AdaBoost().fit([[1], [1]], [0, 1]), "constant"),
        (lambda: ref.AdaBoost().fit([[1], [2], [3]], [0, 1, 2]), "exactly 2 classes"),
        (lambda: ref.ClassificationTree().fit([[1], [2]], ["a", None]), "missing labels"),
        (lambda: ref.ClassificationTree().fit([[1], [2]], ["a", math.nan]), "NaN"),
        (lambda: ref.ClassificationTree("gine").fit(*XOR), "criterion"),
        (lambda: ref.ClassificationTree(max_depth=-1), "max_depth"),
        (lambda: ref.ClassificationTree().fit(*XOR).pruned(-1), "penalty"),
        (lambda: ref.RegressionTree().fit(*XOR).pruned(1, "gini"), "classification tree"),
        (lambda: ref.GradientBoosting("l3"), "loss must be"),
        (lambda: ref.GradientBoosting(patience=3).fit(*XOR), "validation="),
        (lambda: ref.tree_from_dict({"left": {"counts": [1]}}), "root of the tree has no 'right'"),
    ],
)
def test_bad_arguments_get_a_clear_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
