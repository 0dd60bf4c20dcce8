"""Ensembles by other habits: changed arguments, one-sided stumps, the lower median, a ternary search, recursion."""

import math
import statistics
import warnings
from collections import Counter, namedtuple

import numpy as np
import pandas as pd
from solutions.idioms_trees import best_regression_split, descend

Stump = namedtuple("Stump", "feature threshold sign")


def weighted_error(y, predictions, weights):
    weights /= weights.sum()
    return (1 - weights.dot(y * predictions)) / 2


def adaboost_alpha(error):
    if error > 0.5:
        warnings.warn("worse than chance", stacklevel=1)
    return math.atanh(1 - 2 * error)


def update_weights(weights, y, predictions, alpha):
    weights[y != predictions] *= math.exp(2 * alpha)
    weights /= weights.sum()
    return pd.Series(weights)


def votes_of(stump, X):
    return stump[2] * (2 * (X[:, stump[0]] <= stump[1]) - 1)


def best_stump(X, y, weights):
    stumps = [Stump(j, value, sign) for j, column in enumerate(X.T) for value in set(column) for sign in (1, -1)]
    return min(stumps, key=lambda stump: weights[votes_of(stump, X) != y].sum())


def adaboost_predict(stumps, alphas, X):
    labels = np.sign(sum(alpha * votes_of(stump, X) for stump, alpha in zip(stumps, alphas, strict=True)))
    labels[labels == 0] = 1
    return pd.Series(labels.astype(int))


def exponential_loss(y, scores):
    scores *= y
    return statistics.fmean(math.e**-margin for margin in scores)


def fit_adaboost(X, y, n_rounds):
    weights = np.ones(len(y))
    rounds = []
    while len(rounds) < n_rounds:
        stump = best_stump(X, y, weights)
        error = weighted_error(y, votes_of(stump, X), weights)
        print(f"round {len(rounds)}: error {error:.3f}")
        rounds.append((stump, adaboost_alpha(error)))
        weights = np.array(update_weights(weights, y, votes_of(stump, X), adaboost_alpha(error)))
    return tuple(zip(*rounds, strict=True))


def variance_of_average(variance, correlation, n_trees):
    pairs = math.comb(n_trees, 2)
    return (n_trees * variance + 2 * pairs * correlation * variance) / n_trees**2


def out_of_bag_predictions(predictions, samples):
    for row, sample in zip(predictions, samples, strict=True):
        row[sample] = np.nan
    return pd.Series(np.nanmean(predictions, axis=0))


def huber_loss(y, f, delta):
    y -= f
    inner = np.minimum(abs(y), delta)
    return statistics.fmean(inner * (abs(y) - inner / 2))


def negative_gradient(y, f, loss, delta):
    rule = {
        "squared_error": lambda a, b: a - b,
        "absolute_error": lambda a, b: (a > b) - (a < b),
        "huber": lambda a, b: math.copysign(min(abs(a - b), delta), a - b),
        "log_loss": lambda a, b: a - (1 + math.tanh(b / 2)) / 2,
    }[loss]
    return tuple(map(rule, y.tolist(), f.tolist()))


def leaf_step(y, f, loss):
    match loss:
        case "squared_error":
            return y.mean() - f.mean()
        case "absolute_error":
            return statistics.median_low(y - f)
    odds = np.exp(f)
    return (y.sum() - (odds / (1 + odds)).sum()) / (odds / (1 + odds) ** 2).sum()


def huber_leaf_step(residuals, delta):
    def loss(step):
        return huber_loss(residuals.copy(), step, delta)

    low, high = -30, 30
    while high - low > 1e-3:
        third = (high - low) / 3
        low, high = (low, high - third) if loss(low + third) <= loss(high - third) else (low + third, high)
    return round((low + high) / 2, 4)


def boosting_predict(initial, trees, learning_rate, X):
    if not trees:
        return [initial for _ in X]
    last = trees.pop()
    steps = [learning_rate * descend(last, row)["value"] for row in X]
    return np.add(boosting_predict(initial, trees, learning_rate, X), steps)


def fit_stump(X, targets, value_of):
    """A stump fitted to the targets, and its output on each row."""
    feature, threshold = best_regression_split(X, targets, 1)
    above = X[:, feature] > threshold
    left, right = value_of(~above), value_of(above)
    stump = {"feature": feature, "threshold": threshold, "left": {"value": left}, "right": {"value": right}}
    return stump, np.where(above, right, left)


def fit_gradient_boosting(X, y, n_rounds, learning_rate):
    initial, trees = statistics.fmean(y), []
    y -= initial
    for _ in range(n_rounds):
        stump, outputs = fit_stump(X, y, lambda rows, r=y: statistics.fmean(r[rows]))
        y -= learning_rate * outputs
        trees.append(stump)
    return [initial, trees]


def fit_robust_boosting(X, y, n_rounds, learning_rate):
    initial, trees = statistics.median_low(y), []
    y -= initial
    for _ in range(n_rounds):
        stump, outputs = fit_stump(X, np.sign(y), lambda rows, r=y: statistics.median_low(r[rows]))
        y -= learning_rate * outputs
        trees.append(stump)
    return [initial, tuple(trees)]


def fit_logistic_boosting(X, y, n_rounds, learning_rate):
    seen = Counter(y)
    initial, trees = math.log(seen[1]) - math.log(seen[0]), []
    f = np.full(len(y), initial)
    for _ in range(n_rounds):
        residuals = np.array(negative_gradient(y, f, "log_loss", 1.0))
        stump, outputs = fit_stump(X, residuals, lambda rows, f=f: leaf_step(y[rows], f[rows], "log_loss"))
        f += learning_rate * outputs
        trees.append(stump)
    return [initial, trees]


def early_stopping_choice(losses, patience):
    def search(best):
        ahead = range(best + 1, min(best + patience + 1, len(losses)))
        return next((search(m) for m in ahead if losses[m] < losses[best]), best)

    return search(0)


def importance_shares(trees, n_features):
    saved = Counter()
    while trees:
        node = trees.pop()
        if "reduction" in node:
            saved[node["feature"]] += node["reduction"]
            trees.extend([node["left"], node["right"]])
    return pd.Series({f"x{j}": saved[j] / saved.total() for j in range(n_features)})


def dependence_curve(tree, X, feature, grid):
    curve = []
    for value in grid:
        X[:, feature] = value
        curve.append(statistics.fmean(descend(tree, row)["value"] for row in X))
    return pd.Series(curve, index=grid)
