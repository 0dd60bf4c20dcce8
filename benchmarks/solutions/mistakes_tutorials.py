"""The habits of tutorials that our statements rule out. A key such as "a+b" is code that makes both mistakes."""

import math
import operator
from collections import Counter
from functools import partial

import numpy as np
from solutions.loops_measures import entropy, gini, sum_of_squares
from solutions.mistakes_ensembles import best_and_last, logistic, sigmoid, squared, unit, votes
from solutions.mistakes_measures import bits, mixed
from solutions.mistakes_trees import grow, label_gini, search, sized_gini


def of_labels(measure, labels):
    return measure(list(Counter(labels).values()))


def sized_entropy(labels):
    return len(labels) * entropy(np.bincount(labels))


def grid(column):
    return np.linspace(column.min(), column.max(), 11)


def scan(X, y, score, thresholds=np.unique, goes_left=operator.lt):
    """Tries each threshold of each feature, including those that leave a side empty."""

    def total(cut):
        left = goes_left(X[:, cut[0]], cut[1])
        return sum(score(y[side]) for side in (left, ~left) if side.any())

    return min(((j, t) for j, column in enumerate(X.T) for t in thresholds(column)), key=total)


def scan_stumps(X, y, weights, thresholds=np.unique, goes_left=operator.lt, flips=False):
    """With `flips`, only one sign is scored, and it is reversed when its error is above one half."""
    scored = []
    for j, column in enumerate(X.T):
        for t in thresholds(column):
            error = weights[np.where(goes_left(column, t), -1, 1) != y].sum()
            scored += [(error, (j, t, -1)), ((1 if flips else weights.sum()) - error, (j, t, 1))]
    return min(scored, key=lambda pair: pair[0])[1]


def boost_stumps(X, y, n_rounds, thresholds=np.unique, goes_left=operator.lt, factor=0.5, stops=False):
    weights, stumps, alphas = unit(np.ones(len(y))), [], []
    while len(stumps) < n_rounds and not (stops and stumps and (alphas @ votes(stumps, X) * y > 0).all()):
        stumps.append(scan_stumps(X, y, weights, thresholds, goes_left))
        said = votes(stumps, X, goes_left)[-1]
        error = weights[said != y].sum()
        alphas.append(factor * math.log((1 - error) / error))
        weights = unit(weights * np.exp(-alphas[-1] * y * said))
    return stumps, alphas


def scan_without_leaves_of_one(X, y):
    def score(labels):
        return sized_gini(labels) if len(labels) > 1 else math.inf

    return scan(X, y, score, goes_left=operator.le)


def scan_sorted_rows(X, y, weights):
    """Scores a cut after every row in sorted order, whether or not the next row has another value."""
    scored = []
    for j, column in enumerate(X.T):
        order = column.argsort(kind="stable")
        for size in range(1, len(y)):
            error = weights[order][np.where(np.arange(len(y)) < size, 1, -1) != y[order]].sum()
            threshold = column[order[size - 1 : size + 1]].mean()
            scored += [(error, (j, threshold, 1)), (weights.sum() - error, (j, threshold, -1))]
    return min(scored, key=lambda pair: pair[0])[1]


def with_majority_sign(X, y, weights):
    j, t, _ = scan_stumps(X, y, weights, goes_left=operator.le)
    return j, t, 1 if y[X[:, j] <= t].sum() > 0 else -1


def odd_quantiles(column):
    return np.quantile(column, [0.15, 0.4, 0.77])


def huber_by(quadratic, linear):
    return lambda y, f, delta: np.where(abs(y - f) < delta, quadratic(y - f), linear(y - f, delta)).mean()


def flipped(stump):
    return stump[0], stump[1], -stump[2]


def with_upper_thresholds(tree, X):
    """Each threshold becomes the first value on its right."""
    if "left" not in tree:
        return tree
    left = X[:, tree["feature"]] <= tree["threshold"]
    children = {
        "left": with_upper_thresholds(tree["left"], X[left]),
        "right": with_upper_thresholds(tree["right"], X[~left]),
    }
    return tree | children | {"threshold": X[~left, tree["feature"]].min()}


def two_class_entropy(counts):
    p = counts[0] / counts.sum()
    return -p * np.log(p) - (1 - p) * np.log(1 - p)


def point_log_densities(values, mean, variance):
    return -np.log(2 * np.pi * variance) / 2 - (values - mean) ** 2 / (2 * variance)


def gradients(y, f, loss, delta):
    return {"squared_error": 2 * (y - f), "absolute_error": np.sign(y - f), "log_loss": y * sigmoid(-y * f)}[loss]


MISTAKES = {
    "entropy/counts_as_labels": [partial(of_labels, entropy)],
    "entropy/counts_as_labels+log_base_2": [partial(of_labels, bits)],
    "entropy/log_base_2+log_of_zero": [lambda c: -sum(p * math.log2(p) for p in unit(c))],
    "entropy/log_base_2+rounded": [lambda c: round(bits(c), 3)],
    "entropy/imprecise": [lambda c: -np.sum(unit(c) * np.log(unit(c) + 1e-5))],
    "entropy/assumes_no_zeros": [lambda c: entropy(c) if c.all() else 0],
    "entropy/assumes_two_classes+log_of_zero": [two_class_entropy],
    "gini/counts_as_labels": [partial(of_labels, gini)],
    "entropy/assumes_no_zeros+log_base_2": [lambda c: bits(c) if c.all() else 0],
    "gini/inequality_coefficient": [lambda c: 1 + (1 - 2 * np.sort(c).cumsum().sum() / c.sum()) / len(c)],
    "huber_loss/quadratic_branch_wrong": [huber_by(lambda e: 0.3 * e**2, lambda e, d: d * abs(e) - d * d / 2)],
    "huber_loss/linear_branch_wrong": [huber_by(lambda e: e**2 / 2, lambda e, d: d * e - d * d / 4)],
    "exponential_loss/reduced_before_exponential": [lambda y, scores: math.exp(-y @ scores / len(y))],
    "candidate_thresholds/quantiles_returned": [odd_quantiles],
    "best_split/small_children_refused": [scan_without_leaves_of_one],
    "best_split/features_missed": [lambda X, y: scan(X[:, :1], y, sized_gini, goes_left=operator.le)],
    "best_split/rows_not_sorted": [
        partial(scan, score=sized_gini, thresholds=lambda column: (column[1:] + column[:-1]) / 2, goes_left=operator.le)
    ],
    "best_stump/equal_values_parted": [scan_sorted_rows],
    "best_stump/sign_chosen_apart": [with_majority_sign],
    "fit_adaboost/alpha_without_half+few_thresholds": [
        partial(boost_stumps, thresholds=grid, goes_left=operator.le, factor=1)
    ],
    "fit_adaboost/outer_gaps_skipped+strict_thresholds": [
        partial(boost_stumps, thresholds=lambda column: np.unique(column)[:-1])
    ],
    "gini/rounded": [lambda c: round(gini(c), 4)],
    "weighted_gini/counts_as_labels": [lambda a, b: (of_labels(gini, a) + of_labels(gini, b)) / 2],
    "information_gain/used_gini": [lambda a, b: gini(a + b) - mixed(gini, a, b)],
    "information_gain/gain_in_bits+unweighted_entropies": [lambda a, b: bits(a + b) - (bits(a) + bits(b)) / 2],
    "information_gain/counts_as_labels+gain_in_bits": [
        lambda a, b: of_labels(bits, [*a, *b]) - (of_labels(bits, a) + of_labels(bits, b)) / 2
    ],
    "kl_divergence/log_of_zero": [lambda p, q: np.sum(p * np.log(p / q))],
    "kl_divergence/terms_not_added+log_of_zero": [lambda p, q: p * np.log(p / q)],
    "sum_of_squares/root_returned": [lambda v: np.linalg.norm(v - v.mean()), np.std],
    "gaussian_log_likelihood/terms_not_added": [point_log_densities],
    "gaussian_log_likelihood/divided_by_length+wrong_sign": [lambda *case: -point_log_densities(*case).mean()],
    "gaussian_log_likelihood/density_underflows": [lambda *case: np.log(np.exp(point_log_densities(*case))).sum()],
    "candidate_thresholds/evenly_spaced": [grid],
    "candidate_thresholds/wrong_order": [lambda v: (np.unique(v)[1:] + np.unique(v)[:-1])[::-1] / 2],
    "best_split/strict_threshold": [partial(scan, score=sized_gini)],
    "best_split/strict_threshold+used_entropy": [partial(scan, score=sized_entropy)],
    "best_split/strict_threshold+unweighted_children": [partial(scan, score=label_gini)],
    "best_split/few_thresholds": [
        partial(scan, score=sized_gini, thresholds=odd_quantiles, goes_left=operator.le),
        partial(scan, score=sized_gini, thresholds=grid, goes_left=operator.le),
        partial(scan, score=sized_gini, thresholds=lambda column: [column.mean()], goes_left=operator.le),
    ],
    "best_split/extra_values+strict_threshold": [lambda X, y: (0.25, *scan(X, y, sized_gini))],
    "best_split/wrong_order": [lambda X, y: search(X, y, sized_gini)[1::-1]],
    "best_regression_split/leaf_size_ignored+strict_threshold": [lambda X, y, size: scan(X, y, sum_of_squares)],
    "grow_tree/strict_threshold": [lambda X, *rest: with_upper_thresholds(grow(X, *rest), X)],
    "grow_tree/stops_at_zero_gain+strict_threshold": [
        lambda X, *rest: with_upper_thresholds(grow(X, *rest, needs_gain=True), X)
    ],
    "adaboost_alpha/guard_added+missing_half": [lambda e: math.log((1 - e) / (e + 1e-4))],
    "adaboost_alpha/missing_half+wrong_logarithm": [lambda e: math.log2((1 - e) / e)],
    "adaboost_alpha/assumes_better_than_chance": [lambda e: max(0, math.log((1 - e) / e) / 2)],
    "update_weights/not_normalised+only_mistakes_scaled": [lambda w, y, h, a: w * np.exp(a * (y != h))],
    "update_weights/column_for_vector": [lambda w, y, h, a: unit(w * np.exp(-a * y * h))[:, None]],
    "best_stump/strict_threshold": [scan_stumps],
    "best_stump/sign_on_the_right+strict_threshold": [lambda *case: flipped(scan_stumps(*case))],
    "best_stump/few_thresholds": [partial(scan_stumps, thresholds=grid, goes_left=operator.le)],
    "best_stump/total_taken_for_one": [partial(scan_stumps, goes_left=operator.le, flips=True)],
    "adaboost_predict/strict_comparison+tie_gives_zero": [lambda s, a, X: np.sign(a @ votes(s, X, operator.lt))],
    "adaboost_predict/labels_zero_and_one": [lambda s, a, X: a @ votes(s, X) > 0],
    "fit_adaboost/strict_thresholds": [boost_stumps],
    "fit_adaboost/stops_early": [partial(boost_stumps, goes_left=operator.le, stops=True)],
    "fit_adaboost/few_thresholds": [partial(boost_stumps, thresholds=grid, goes_left=operator.le)],
    "fit_gradient_boosting/leaves_shrunk+starts_from_zero": [partial(squared, start=lambda y: 0, store_shrunk=True)],
    "fit_logistic_boosting/no_newton_step+starts_from_zero": [
        partial(logistic, start=lambda y: 0, step=lambda y, f: np.mean(y - sigmoid(f)))
    ],
    "negative_gradient/labels_taken_for_signs+loss_not_handled+residual_doubled": [gradients],
    "early_stopping_choice/off_by_one": [lambda losses, patience: best_and_last(losses, patience)[0] + 1],
}
