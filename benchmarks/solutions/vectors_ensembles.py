"""Boosting and bagging with NumPy vectors. Of tied optima, the first is taken."""

import numpy as np
from solutions.vectors_trees import best_regression_split, route, split_table


def weighted_error(y, predictions, weights):
    return np.average(y != predictions, weights=weights)


def adaboost_alpha(error):
    return (np.log1p(-error) - np.log(error)) / 2


def update_weights(weights, y, predictions, alpha):
    new = weights * np.exp(-alpha * y * predictions)
    return new / new.sum()


def best_stump(X, y, weights):
    features, thresholds, masks = split_table(X)
    agreement = np.where(masks, 1, -1) @ (weights * y)
    best = np.abs(agreement).argmax()
    return features[best], thresholds[best], np.where(agreement >= 0, 1, -1)[best]


def adaboost_predict(stumps, alphas, X):
    votes = np.array([np.where(X[:, feature] <= threshold, sign, -sign) for feature, threshold, sign in stumps])
    return np.where(alphas @ votes > 0, 1.0, -1.0)


def exponential_loss(y, scores):
    return np.exp(-y * scores).mean()


def fit_adaboost(X, y, n_rounds):
    scores = np.zeros(len(y))
    stumps, alphas = [], np.zeros(n_rounds)
    for m in range(n_rounds):
        weights = np.exp(-y * scores)
        feature, threshold, sign = best_stump(X, y, weights)
        votes = np.where(X[:, feature] <= threshold, sign, -sign)
        alphas[m] = np.log(weights[votes == y].sum() / weights[votes != y].sum()) / 2
        scores = scores + alphas[m] * votes
        stumps.append((feature, threshold, sign))
    return stumps, alphas


def variance_of_average(variance, correlation, n_trees):
    return np.float64(variance) * (1 + (n_trees - 1) * correlation) / n_trees


def out_of_bag_predictions(predictions, samples):
    unseen = np.ones(predictions.shape, dtype=bool)
    unseen[np.arange(len(samples))[:, None], samples] = False
    return (predictions * unseen).sum(axis=0) / unseen.sum(axis=0)


def huber_loss(y, f, delta):
    size = np.abs(y - f)
    return np.where(size <= delta, 0.5 * size**2, delta * (size - 0.5 * delta)).mean()


def negative_gradient(y, f, loss, delta):
    if loss == "log_loss":
        return y - 1 / (1 + np.exp(-f))
    if loss == "huber":
        return np.clip(y - f, -delta, delta)
    return np.sign(y - f) if loss == "absolute_error" else y - f


def leaf_step(y, f, loss):
    if loss == "log_loss":
        p = 1 / (1 + np.exp(-f))
        return np.sum(y - p) / np.sum(p * (1 - p))
    return np.median(y - f) if loss == "absolute_error" else np.mean(y - f)


def huber_leaf_step(residuals, delta):
    # The slope is piecewise linear between these knots, so interpolation finds its zero.
    knots = np.sort(np.concatenate([residuals - delta, residuals + delta]))
    slopes = np.clip(knots[:, None] - residuals, -delta, delta).sum(axis=1)
    return np.interp(0.0, slopes, knots)


def boosting_predict(initial, trees, learning_rate, X):
    values = np.array([route(tree, X, "value") for tree in trees]).reshape(len(trees), len(X))
    return initial + learning_rate * values.sum(axis=0)


def boost(X, y, n_rounds, learning_rate, initial, loss):
    trees = []
    for _ in range(n_rounds):
        f = boosting_predict(initial, trees, learning_rate, X)
        feature, threshold = best_regression_split(X, negative_gradient(y, f, loss, 1.0), 1)
        mask = X[:, feature] <= threshold
        left, right = leaf_step(y[mask], f[mask], loss), leaf_step(y[~mask], f[~mask], loss)
        trees.append({"feature": feature, "threshold": threshold, "left": {"value": left}, "right": {"value": right}})
    return initial, trees


def fit_gradient_boosting(X, y, n_rounds, learning_rate):
    return boost(X, y, n_rounds, learning_rate, y.mean(), "squared_error")


def fit_robust_boosting(X, y, n_rounds, learning_rate):
    return boost(X, y, n_rounds, learning_rate, np.median(y), "absolute_error")


def fit_logistic_boosting(X, y, n_rounds, learning_rate):
    return boost(X, y, n_rounds, learning_rate, np.log(np.sum(y == 1) / np.sum(y == 0)), "log_loss")


def early_stopping_choice(losses, patience):
    improves = np.r_[True, losses[1:] < np.minimum.accumulate(losses)[:-1]]
    rounds = np.arange(losses.size)
    best_so_far = np.maximum.accumulate(rounds * improves)
    stops = np.flatnonzero(rounds - best_so_far >= patience)
    return best_so_far[stops[0]] if stops.size else losses.argmin()


def reductions(tree, n_features):
    if "left" not in tree:
        return np.zeros(n_features)
    own = np.eye(n_features)[tree["feature"]] * tree["reduction"]
    return own + reductions(tree["left"], n_features) + reductions(tree["right"], n_features)


def importance_shares(trees, n_features):
    totals = np.sum([reductions(tree, n_features) for tree in trees], axis=0)
    return totals / totals.sum()


def dependence_curve(tree, X, feature, grid):
    rows = np.tile(X, (grid.size, 1))
    rows[:, feature] = np.repeat(grid, len(X))
    return route(tree, rows, "value").reshape(grid.size, len(X)).mean(axis=1)
