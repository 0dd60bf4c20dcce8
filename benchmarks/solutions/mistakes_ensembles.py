"""Known mistakes in boosting and bagging, each in every form that its description allows."""

import math
import operator
from functools import partial

import numpy as np
from solutions.loops_trees import all_splits, list_nodes
from solutions.mistakes_trees import walk
from solutions.vectors_ensembles import (
    best_stump,
    dependence_curve,
    leaf_step,
    negative_gradient,
    out_of_bag_predictions,
    reductions,
)
from solutions.vectors_trees import best_regression_split


def unit(weights):
    return weights / np.sum(weights)


def votes(stumps, X, goes_left=operator.le):
    return np.array([np.where(goes_left(X[:, j], threshold), sign, -sign) for j, threshold, sign in stumps])


def label(scores):
    return np.where(scores >= 0, 1, -1)


def one_sign(sign, X, y, weights):
    stumps = [(j, threshold, sign) for j, threshold, _, _ in all_splits(X, range(len(y)))]
    return stumps[np.argmin((votes(stumps, X) != y) @ weights)]


def adaboost(X, y, n_rounds, factor=0.5, exponent=-1):
    weights, stumps, alphas = unit(np.ones(len(y))), [], []
    for _ in range(n_rounds):
        stumps.append(best_stump(X, y, weights))
        said = votes(stumps, X)[-1]
        error = weights[said != y].sum()
        alphas.append(factor * np.log((1 - error) / error))
        weights = unit(weights * np.exp(exponent * alphas[-1] * y * said))
    return stumps, alphas


def tree_sum(trees, X, goes_left=operator.le):
    return np.array([sum(walk(tree, row, goes_left)["value"] for tree in trees) for row in X])


def sigmoid(f):
    return 1 / (1 + np.exp(-f))


def boost(X, y, n_rounds, rate, *, start, targets, step, full_steps=False, store_shrunk=False):
    f, trees = np.full(len(y), float(start(y))), []
    for _ in range(n_rounds):
        feature, threshold = best_regression_split(X, targets(y, f), 1)
        stump = {"feature": feature, "threshold": threshold}
        for side, rows in (("left", X[:, feature] <= threshold), ("right", X[:, feature] > threshold)):
            value = step(y[rows], f[rows])
            stump[side] = {"value": rate * value if store_shrunk else value}
            f[rows] += value if full_steps else rate * value
        trees.append(stump)
    return start(y), trees


squared = partial(boost, start=np.mean, targets=np.subtract, step=lambda y, f: np.mean(y - f))
robust = partial(boost, start=np.median, targets=lambda y, f: np.sign(y - f), step=lambda y, f: np.median(y - f))
logistic = partial(
    boost,
    start=lambda y: math.log(y.mean() / (1 - y.mean())),
    targets=lambda y, f: y - sigmoid(f),
    step=partial(leaf_step, loss="log_loss"),
)


def best_and_last(losses, patience):
    best = 0
    for m, loss in enumerate(losses):
        if loss < losses[best]:
            best = m
        if m - best == patience:
            break
    return best, m


def huber_with(linear):
    return lambda y, f, d: np.mean([e * e / 2 if e <= d else linear(e, d) for e in abs(y - f)])


def except_under(name, wrong, right):
    return lambda y, f, loss, *delta: wrong(y, f, *delta) if loss == name else right(y, f, loss, *delta)


def split_features(trees):
    return [node["feature"] for tree in trees for _, node in list_nodes(tree) if "feature" in node]


def strict_curve(tree, X, feature, grid):
    chosen = np.arange(X.shape[1]) == feature
    return [tree_sum([tree], np.where(chosen, value, X), operator.lt).mean() for value in grid]


def times_left_out(samples):
    return np.array([sum(i not in sample for sample in samples) for i in range(samples.shape[1])])


MISTAKES = {
    "weighted_error/weights_ignored": [lambda y, h, w: np.mean(y != h), lambda y, h, w: np.sum(y != h)],
    "weighted_error/not_divided_by_total": [lambda y, h, w: w[y != h].sum()],
    "weighted_error/accuracy_returned": [lambda y, h, w: w[y == h].sum() / w.sum()],
    "adaboost_alpha/missing_half": [lambda e: math.log((1 - e) / e)],
    "adaboost_alpha/ratio_inverted": [lambda e: math.log(e / (1 - e)) / 2],
    "adaboost_alpha/wrong_logarithm": [lambda e: math.log2((1 - e) / e) / 2, lambda e: np.log10((1 - e) / e) / 2],
    "update_weights/not_normalised": [lambda w, y, h, a: w * np.exp(-a * y * h)],
    "update_weights/exponent_flipped": [lambda w, y, h, a: unit(w * np.exp(a * y * h))],
    "update_weights/only_mistakes_scaled": [
        lambda w, y, h, a: unit(w * np.exp(a * (y != h))),
        lambda w, y, h, a: unit(w * np.exp(-a * (y == h))),
    ],
    "best_stump/unweighted_count": [lambda X, y, w: best_stump(X, y, np.ones(len(y)))],
    "best_stump/one_sign_only": [partial(one_sign, 1), partial(one_sign, -1)],
    "adaboost_predict/unweighted_vote": [
        lambda s, a, X: label(votes(s, X).sum(axis=0)),
        lambda s, a, X: np.sign(votes(s, X).sum(axis=0)),
    ],
    "adaboost_predict/scores_returned": [lambda s, a, X: a @ votes(s, X)],
    "adaboost_predict/strict_comparison": [lambda s, a, X: label(a @ votes(s, X, operator.lt))],
    "adaboost_predict/tie_gives_zero": [lambda s, a, X: np.sign(a @ votes(s, X))],
    "exponential_loss/margin_flipped": [lambda y, f: np.exp(y * f).mean()],
    "exponential_loss/summed": [lambda y, f: np.exp(-y * f).sum()],
    "fit_adaboost/alpha_without_half": [partial(adaboost, factor=1), partial(adaboost, factor=1, exponent=-0.5)],
    "fit_adaboost/weights_never_change": [partial(adaboost, exponent=0)],
    "fit_adaboost/update_flipped": [partial(adaboost, exponent=1)],
    "variance_of_average/assumed_independent": [lambda v, rho, n: v / n],
    "variance_of_average/variance_squared": [lambda v, rho, n: rho * v**2 + (1 - rho) * v**2 / n],
    "out_of_bag_predictions/all_trees_vote": [lambda p, s: p.mean(axis=0)],
    "out_of_bag_predictions/divided_by_all_trees": [
        lambda p, s: out_of_bag_predictions(p, s) * times_left_out(s) / len(s)
    ],
    "boosting_predict/rate_ignored": [lambda f0, trees, rate, X: f0 + tree_sum(trees, X)],
    "boosting_predict/initial_value_misused": [
        lambda f0, trees, rate, X: rate * tree_sum(trees, X),
        lambda f0, trees, rate, X: rate * (f0 + tree_sum(trees, X)),
    ],
    "boosting_predict/strict_comparison": [lambda f0, trees, rate, X: f0 + rate * tree_sum(trees, X, operator.lt)],
    "fit_gradient_boosting/no_shrinkage": [partial(squared, full_steps=True)],
    "fit_gradient_boosting/leaves_shrunk": [partial(squared, store_shrunk=True)],
    "fit_gradient_boosting/starts_from_zero": [partial(squared, start=lambda y: 0)],
    "fit_gradient_boosting/residuals_flipped": [
        partial(squared, targets=lambda y, f: f - y, step=lambda y, f: np.mean(f - y))
    ],
    "fit_robust_boosting/mean_for_median": [partial(robust, step=lambda y, f: np.mean(y - f))],
    "fit_robust_boosting/mean_for_median+starts_from_mean": [
        partial(robust, start=np.mean, step=lambda y, f: np.mean(y - f)),
    ],
    "fit_robust_boosting/split_on_raw_residuals": [partial(robust, targets=np.subtract)],
    "fit_robust_boosting/no_line_search": [partial(robust, step=lambda y, f: np.sign(y - f).mean())],
    "fit_logistic_boosting/no_newton_step": [partial(logistic, step=lambda y, f: np.mean(y - sigmoid(f)))],
    "fit_logistic_boosting/starts_from_probability": [partial(logistic, start=np.mean)],
    "fit_logistic_boosting/full_steps": [partial(logistic, full_steps=True)],
    "early_stopping_choice/patience_ignored": [lambda losses, patience: np.argmin(losses)],
    "early_stopping_choice/waits_one_more": [lambda losses, patience: best_and_last(losses, patience + 1)[0]],
    "early_stopping_choice/last_round_returned": [lambda losses, patience: best_and_last(losses, patience)[1]],
    "importance_shares/splits_counted": [lambda trees, n: unit(np.bincount(split_features(trees), minlength=n))],
    "importance_shares/each_tree_normalised": [
        lambda trees, n: unit(sum(unit(reductions(tree, n)) for tree in trees if "left" in tree))
    ],
    "importance_shares/not_normalised": [lambda trees, n: sum(reductions(tree, n) for tree in trees)],
    "dependence_curve/others_at_their_mean": [lambda t, X, j, grid: dependence_curve(t, X.mean(axis=0)[None], j, grid)],
    "dependence_curve/summed_over_rows": [lambda t, X, j, grid: dependence_curve(t, X, j, grid) * len(X)],
    "dependence_curve/strict_comparison": [strict_curve],
    "huber_loss/summed": [lambda y, f, d: sum(e * e / 2 if e <= d else d * (e - d / 2) for e in abs(y - f))],
    "huber_loss/branches_do_not_meet": [
        huber_with(lambda e, d: e - d / 2),
        huber_with(lambda e, d: d * e),
        huber_with(lambda e, d: e),
    ],
    "negative_gradient/gradient_flipped": [lambda *arguments: -negative_gradient(*arguments)],
    "negative_gradient/sigmoid_missing": [except_under("log_loss", lambda y, f, d: y - f, negative_gradient)],
    "negative_gradient/delta_missing": [
        except_under("huber", lambda y, f, d: np.where(abs(y - f) <= d, y - f, np.sign(y - f)), negative_gradient)
    ],
    "negative_gradient/sign_of_zero": [
        except_under("absolute_error", lambda y, f, d: np.where(y >= f, 1, -1), negative_gradient),
        except_under("absolute_error", lambda y, f, d: np.where(y > f, 1, -1), negative_gradient),
    ],
    "leaf_step/mean_for_median": [except_under("absolute_error", lambda y, f: np.mean(y - f), leaf_step)],
    "leaf_step/mean_pseudo_residual": [
        lambda y, f, loss: negative_gradient(y, f, loss, 1.0).mean(),
        except_under("log_loss", lambda y, f: np.mean(y - sigmoid(f)), leaf_step),
    ],
    "leaf_step/outputs_ignored": [
        lambda y, f, loss: leaf_step(y, f if loss == "log_loss" else 0 * f, loss),
        lambda y, f, loss: leaf_step(y, 0 * f, loss),
    ],
    "huber_leaf_step/mean_returned": [lambda r, d: r.mean()],
    "huber_leaf_step/median_returned": [lambda r, d: np.median(r)],
    "huber_leaf_step/one_clipped_step": [
        lambda r, d: np.clip(r, -d, d).mean(),
        lambda r, d: np.median(r) + np.clip(r - np.median(r), -d, d).mean(),
    ],
}
