"""Boosting and bagging in plain Python loops. Of tied optima, the last is taken."""

import math

from solutions.loops_trees import all_splits, find_leaf, list_nodes, squares_split


def weighted_error(y, predictions, weights):
    wrong = 0.0
    for i in range(len(y)):
        if y[i] != predictions[i]:
            wrong += weights[i]
    return wrong / sum(weights)


def adaboost_alpha(error):
    return 0.5 * math.log((1 - error) / error)


def update_weights(weights, y, predictions, alpha):
    new = [weights[i] * math.exp(-alpha * y[i] * predictions[i]) for i in range(len(y))]
    return [weight / sum(new) for weight in new]


def stump_says(stump, X):
    feature, threshold, sign = stump
    return [sign if row[feature] <= threshold else -sign for row in X]


def best_stump(X, y, weights):
    best, lowest = None, math.inf
    for feature, threshold, _, _ in all_splits(X, range(len(y))):
        for sign in (-1, 1):
            error = weighted_error(y, stump_says((feature, threshold, sign), X), weights)
            if error <= lowest:
                best, lowest = (feature, threshold, sign), error
    return best


def adaboost_predict(stumps, alphas, X):
    result = []
    for row in X:
        score = 0.0
        for m in range(len(stumps)):
            score += alphas[m] * stump_says(stumps[m], [row])[0]
        result.append(1 if score >= 0 else -1)
    return result


def exponential_loss(y, scores):
    return sum(math.exp(-y[i] * scores[i]) for i in range(len(y))) / len(y)


def fit_adaboost(X, y, n_rounds):
    weights = [1 / len(y)] * len(y)
    stumps, alphas = [], []
    for _ in range(n_rounds):
        stump = best_stump(X, y, weights)
        predictions = stump_says(stump, X)
        alpha = adaboost_alpha(weighted_error(y, predictions, weights))
        weights = update_weights(weights, y, predictions, alpha)
        stumps.append(stump)
        alphas.append(alpha)
    return stumps, alphas


def variance_of_average(variance, correlation, n_trees):
    return correlation * variance + (1 - correlation) * variance / n_trees


def out_of_bag_predictions(predictions, samples):
    result = []
    for i in range(len(predictions[0])):
        votes = [predictions[b][i] for b in range(len(samples)) if i not in list(samples[b])]
        result.append(sum(votes) / len(votes))
    return result


def huber_loss(y, f, delta):
    total = 0.0
    for i in range(len(y)):
        size = abs(y[i] - f[i])
        if size <= delta:
            total += size**2 / 2
        else:
            total += delta * (size - delta / 2)
    return total / len(y)


def sigmoid(score):
    return 1 / (1 + math.exp(-score))


def sign_of(value):
    if value == 0:
        return 0
    return 1 if value > 0 else -1


def negative_gradient(y, f, loss, delta):
    result = []
    for i in range(len(y)):
        error = y[i] - f[i]
        if loss == "squared_error":
            result.append(error)
        elif loss == "absolute_error":
            result.append(sign_of(error))
        elif loss == "huber":
            result.append(error if abs(error) <= delta else delta * sign_of(error))
        else:
            result.append(y[i] - sigmoid(f[i]))
    return result


def upper_median(values):
    return sorted(values)[len(values) // 2]


def leaf_step(y, f, loss):
    errors = [y[i] - f[i] for i in range(len(y))]
    if loss == "squared_error":
        return sum(errors) / len(errors)
    if loss == "absolute_error":
        return upper_median(errors)
    slope, curvature = 0.0, 0.0
    for i in range(len(y)):
        p = sigmoid(f[i])
        slope += y[i] - p
        curvature += p * (1 - p)
    return slope / curvature


def huber_leaf_step(residuals, delta):
    low, high = min(residuals), max(residuals)
    while high - low > 1e-6:
        middle = (low + high) / 2
        if sum(max(-delta, min(delta, residual - middle)) for residual in residuals) >= 0:
            low = middle
        else:
            high = middle
    return low


def boosting_predict(initial, trees, learning_rate, X):
    result = []
    for row in X:
        output = initial
        for tree in trees:
            output += learning_rate * find_leaf(tree, row)["value"]
        result.append(output)
    return result


def boost(X, y, n_rounds, learning_rate, initial, loss):
    f = [initial] * len(y)
    trees = []
    for _ in range(n_rounds):
        (feature, threshold, left, right), _ = squares_split(X, negative_gradient(y, f, loss, 1.0), range(len(y)), 1)
        stump = {"feature": feature, "threshold": threshold}
        for side, rows in (("left", left), ("right", right)):
            step = leaf_step([y[i] for i in rows], [f[i] for i in rows], loss)
            stump[side] = {"value": step}
            for i in rows:
                f[i] += learning_rate * step
        trees.append(stump)
    return initial, trees


def fit_gradient_boosting(X, y, n_rounds, learning_rate):
    return boost(X, y, n_rounds, learning_rate, sum(y) / len(y), "squared_error")


def fit_robust_boosting(X, y, n_rounds, learning_rate):
    return boost(X, y, n_rounds, learning_rate, upper_median(y), "absolute_error")


def fit_logistic_boosting(X, y, n_rounds, learning_rate):
    share = sum(y) / len(y)
    return boost(X, y, n_rounds, learning_rate, math.log(share / (1 - share)), "log_loss")


def early_stopping_choice(losses, patience):
    best, failures = 0, 0
    for m in range(1, len(losses)):
        failures = 0 if losses[m] < losses[best] else failures + 1
        if losses[m] <= losses[best]:
            best = m
        if failures == patience:
            break
    return best


def importance_shares(trees, n_features):
    totals = [0.0] * n_features
    for tree in trees:
        for _, node in list_nodes(tree):
            if "feature" in node:
                totals[node["feature"]] += node["reduction"]
    return tuple(total / sum(totals) for total in totals)


def dependence_curve(tree, X, feature, grid):
    result = []
    for value in grid:
        total = 0.0
        for row in X:
            changed = list(row)
            changed[feature] = value
            total += find_leaf(tree, changed)["value"]
        result.append(total / len(X))
    return result
