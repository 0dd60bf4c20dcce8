"""Witnesses of the statements on ensembles. See support/witnesses.py."""

import math
from itertools import product

import numpy as np
import pytest
from pytest import approx

import gabarito.reference as ref
from gabarito.question_bank.small_data import column
from gabarito.reference import AdaBoost, GradientBoosting
from support.witnesses import (
    CORNERS,
    DEVIANCE,
    EPS,
    GRID,
    L1,
    L2,
    LABELS,
    NEW,
    NOISE,
    SIGNS,
    X,
    Y,
    assert_keyed_as_found,
    classifier,
    grid_argmax,
    groups,
    never_rises,
    pairs_to_witness,
    regressor,
)


def boosted(rounds=10, rate=0.5, inputs=X, targets=Y, **options):
    return GradientBoosting(n_estimators=rounds, learning_rate=rate, **options).fit(inputs, targets)


def adaboost():
    return AdaBoost(15).fit(X, SIGNS)


def bagging_keeps_bias():
    # The true value is 10. Each tree sees one of the equally likely samples, and all of them fall short.
    single = [regressor(column(x), x, max_depth=1).predict([[10]])[0] for x in ([1, 2], [1, 3], [2, 4])]
    return np.mean([np.mean(three) for three in product(single, repeat=3)]) == approx(np.mean(single))


def boosting_can_overfit():
    model = boosted(20, targets=NOISE)  # the best prediction is 0 everywhere
    excess = [np.mean(f**2) for f in model.staged_predict(NEW)]
    return never_rises(model.train_losses) and excess[-1] > 2 * excess[0]


def average_beats_members():
    predictions = np.array([regressor(X[rows], Y[rows]).predict(X) for rows in ref.k_folds(40, 5)])
    return (L2.pointwise(Y, predictions.mean(0)) <= np.mean([L2.pointwise(Y, f) for f in predictions], 0) + EPS).all()


def misclassified(each):
    return each.stump.predict(X) != SIGNS


def normalising_is_harmless():
    weights, alphas = np.ones(40), []
    for each in adaboost().rounds:
        alphas.append(ref.adaboost_alpha(ref.weighted_error(SIGNS, each.stump.predict(X), weights)))
        weights = ref.update_weights(weights, SIGNS, each.stump.predict(X), alphas[-1], normalise=False)
    return alphas == approx([each.alpha for each in adaboost().rounds])


def update_follows_last_classifier():
    model, rose = adaboost(), []
    for each, vote in zip(model.rounds, model.staged_predict(X), strict=True):
        rose += list((each.next_weights > each.weights)[misclassified(each) & (vote == SIGNS)])
    return rose and all(rose)


def loss_falls_after_zero_error():
    inputs, signs = X[:15], SIGNS[:15]
    scores = AdaBoost(40).fit(inputs, signs).staged_decision_function(inputs)
    losses = [ref.exponential_loss(signs, f) for f in scores if (ref.margins(signs, f) > 0).all()]
    return losses[-1] < losses[0]


def weight_is_loss():
    losses = np.exp(-adaboost().margins(X, SIGNS))
    return adaboost().rounds[-1].next_weights == approx(losses / losses.sum())


def mean_residuals_left(rate):
    model = boosted(1, rate)
    return [abs((Y - model.predict(X))[rows].mean()) for rows in groups(model.trees[0])]


def stumps_are_additive():
    f = boosted(30, 1, GRID, GRID.prod(axis=1), max_depth=1).predict(CORNERS)
    return f[0] - f[1] - f[2] + f[3] == approx(0, abs=EPS)  # it is 1 for the product, so some corner is 1/4 off


WITNESSES = {
    "bagging_keeps_bias": bagging_keeps_bias,
    "boosting_can_overfit": boosting_can_overfit,
    "average_beats_members": average_beats_members,
    "normalising_is_harmless": normalising_is_harmless,
    "update_follows_last_classifier": update_follows_last_classifier,
    "loss_falls_after_zero_error": loss_falls_after_zero_error,
    "weight_is_loss": weight_is_loss,
    "stumps_are_additive": stumps_are_additive,
    "correlated_variance_floor": lambda: ref.bagged_variance(2, 0.3, 10**9) == approx(0.6),
    "bootstrap_leaves_out": lambda: ref.out_of_bag_probability(10_000) == approx(0.37, abs=0.005),
    "gradient_dimension": lambda: L2.pseudo_residuals(Y, boosted().predict(X)).shape == (len(X),),
    "why_fit_a_tree": lambda: (  # two functions fit the gradient exactly, and disagree elsewhere
        regressor(X[:, :1]).error(X[:, :1], Y) == regressor(X[:, 1:]).error(X[:, 1:], Y) == 0
        and not np.allclose(regressor(X[:, :1]).predict(NEW[:, :1]), regressor(X[:, 1:]).predict(NEW[:, 1:]))
    ),
    "stagewise_freezes": lambda: (
        [each.alpha for each in AdaBoost(3).fit(X, SIGNS).rounds] == [each.alpha for each in adaboost().rounds[:3]]
    ),
    "classification_uses_regression_trees": lambda: all(
        root.counts is None for root in boosted(targets=LABELS, loss="log_loss").trees
    ),
    "tree_is_descent_direction": lambda: all(
        regressor(targets=r, max_depth=1).predict(X) @ r >= 0 for r in NEW.reshape(20, 40) - 0.6
    ),
    "round_can_hurt_one_example": lambda: (
        (change := L2.pointwise(Y, boosted(1).predict(X)) - L2.pointwise(Y, boosted(0).predict(X))).sum() < 0
        and change.max() > 0
    ),
    "half_the_weight": lambda: all(e.next_weights[misclassified(e)].sum() == approx(0.5) for e in adaboost().rounds),
    "worse_than_chance": lambda: ref.adaboost_alpha(0.8) == approx(-ref.adaboost_alpha(0.2)),
    "minority_wins_vote": lambda: ref.adaboost_alpha(0.1) > 2 * ref.adaboost_alpha(0.4) > 0,
    "stump_minimises_weight": lambda: np.diff([misclassified(e).sum() for e in adaboost().rounds[:2]])[0] > 0,
    "half_log_odds": lambda: (
        grid_argmax(lambda f: -ref.exponential_loss([1, 1, 1, -1], [f] * 4), 0, 3) == approx(math.log(3) / 2, abs=0.01)
    ),
    "loss_bounds_error": lambda: all(
        ref.exponential_loss(SIGNS, f) >= ref.weighted_error(SIGNS, np.sign(f))
        for f in [*adaboost().staged_decision_function(X), -SIGNS * 1e-6]
    ),
    "outliers_under_two_losses": lambda: (
        abs(DEVIANCE.pseudo_residuals([1], [-20])[0]) <= 1
        and ref.exponential_loss([1], [-21]) - ref.exponential_loss([1], [-20]) > 1e8
    ),
    "error_rate_not_monotone": lambda: not never_rises(np.mean(v != SIGNS) for v in adaboost().staged_predict(X)),
    "absolute_residual_is_sign": lambda: list(L1.pseudo_residuals([2, 200], [0, 0])) == [1, 1],
    "huber_clips": lambda: list(ref.Huber(3).pseudo_residuals([4, -400], [0, 0])) == [3, -3],
    "deviance_residual_bounded": lambda: abs(DEVIANCE.pseudo_residuals([1, 0], [-500, 500])).max() <= 1,
    "leaf_value_needs_line_search": lambda: (
        L1.leaf_value([1, 5, 6], [0] * 3) != L1.pseudo_residuals([1, 5, 6], [0] * 3).mean()
    ),
    "first_residuals_sum_to_zero": lambda: (
        L2.pseudo_residuals([1, 2, 90], [L2.initial_value([1, 2, 90])] * 3).sum() == approx(0)
    ),
    "pure_deviance_leaf": lambda: (np.diff([DEVIANCE([1, 1], [step - 1, step]) for step in range(50)]) < 0).all(),
    "small_rate_needs_more_trees": lambda: (
        boosted(5, 0.01, max_depth=None).train_losses[-1] > boosted(1, 0.1, max_depth=None).train_losses[-1]
    ),
    "rate_changes_later_trees": lambda: groups(boosted(2, 1).trees[1]) != groups(boosted(2, 0.1).trees[1]),
    "training_loss_monotone": lambda: all(never_rises(boosted(rate=rate).train_losses) for rate in (0.99, 1)),
    "vanishing_rate": lambda: np.allclose(boosted(rate=EPS).predict(NEW), Y.mean()),
    "truncating_needs_no_refit": lambda: np.allclose([*boosted(10).staged_predict(NEW)][3], boosted(4).predict(NEW)),
    "full_step_empties_leaf": lambda: max(mean_residuals_left(1)) < EPS < min(mean_residuals_left(0.9)),
    "interaction_order": lambda: any(
        all(f"x{j}" in rule for j in range(3)) and tree.n_leaves == 4
        for tree in [classifier(list(product([0, 1], repeat=3)), [0] * 7 + [1])]
        for rule in tree.rules()
    ),
    "dependence_averages_predictions": lambda: (  # at the mean of the second feature, the model predicts 0
        ref.partial_dependence(lambda x: x[:, 0] * x[:, 1] ** 2, [[0, -1], [0, 1]], 0, [3])[0] == 3
    ),
    "flat_dependence_hides_effect": lambda: (
        not ref.partial_dependence(lambda x: x.prod(axis=1), [[0, -1], [0, 1]], 0, [1, 2, 3]).any()
    ),
    "unused_feature_may_inform": lambda: boosted(inputs=np.column_stack([Y, Y])).feature_importances[1] == 0,
    "importance_has_no_sign": lambda: (ref.squared_importances(boosted(targets=-Y).trees, 2) > 0).all(),
}


@pytest.mark.parametrize("name", sorted({*WITNESSES, *pairs_to_witness("ensembles")}))
def test_the_true_twin_is_the_one_that_holds(name):
    assert name in pairs_to_witness("ensembles")
    assert WITNESSES[name]()
    assert_keyed_as_found(name)
