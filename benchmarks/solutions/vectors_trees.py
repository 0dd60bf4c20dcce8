"""Growing, using and pruning trees with NumPy vectors. Of tied optima, the first is taken."""

import numpy as np


def candidate_thresholds(values):
    distinct = np.unique(values)
    return distinct[:-1] + np.diff(distinct) / 2


def split_table(X):
    """Every split's feature and threshold, and a matrix that says which rows it sends left."""
    cuts = [candidate_thresholds(column) for column in X.T]
    features = np.repeat(np.arange(X.shape[1]), [cut.size for cut in cuts])
    thresholds = np.concatenate(cuts)
    return features, thresholds, (X[:, features] <= thresholds).T


def split_gains(masks, targets):
    """The fall in the sum of squares; on one-hot targets, that is the fall in size times Gini."""
    centred = targets - targets.mean(axis=0)
    return ((masks @ centred) ** 2).sum(axis=1) * (1 / masks.sum(axis=1) + 1 / (~masks).sum(axis=1))


def best_split(X, y):
    features, thresholds, masks = split_table(X)
    best = np.argmax(split_gains(masks, np.eye(y.max() + 1)[y]))
    return features[best], thresholds[best]


def best_regression_split(X, y, min_samples_leaf):
    features, thresholds, masks = split_table(X)
    allowed = np.minimum(masks.sum(axis=1), (~masks).sum(axis=1)) >= min_samples_leaf
    best = np.argmax(np.where(allowed, split_gains(masks, y[:, None]), -np.inf))
    return features[best], thresholds[best]


def route(tree, X, key):
    if "left" not in tree:
        return np.tile(tree[key], (len(X), 1))
    goes_left = X[:, [tree["feature"]]] <= tree["threshold"]
    return np.where(goes_left, route(tree["left"], X, key), route(tree["right"], X, key))


def predict_proportions(tree, X):
    counts = route(tree, X, "counts")
    return counts / counts.sum(axis=1, keepdims=True)


def predict_classes(tree, X):
    return route(tree, X, "counts").argmax(axis=1)


def grow_tree(X, y, n_classes, max_depth):
    node = {"counts": np.bincount(y, minlength=n_classes)}
    if max_depth > 0 and np.unique(y).size > 1 and np.any(X[0] != X):
        feature, threshold = best_split(X, y)
        mask = X[:, feature] <= threshold
        node["feature"], node["threshold"] = feature, threshold
        node["left"] = grow_tree(X[mask], y[mask], n_classes, max_depth - 1)
        node["right"] = grow_tree(X[~mask], y[~mask], n_classes, max_depth - 1)
    return node


def best_gain(X, y):
    if np.ptp(y) == 0 or np.all(X[0] == X):
        return -np.inf
    return split_gains(split_table(X)[2], y[:, None]).max()


def grow_best_first(X, y, max_leaves):
    root = {"value": y.mean()}
    leaves = [(root, X, y)]
    for _ in range(max_leaves - 1):
        gains = np.array([best_gain(rows, targets) for _, rows, targets in leaves])
        if not np.isfinite(gains).any():
            break
        node, rows, targets = leaves.pop(gains.argmax())
        del node["value"]
        node["feature"], node["threshold"] = best_regression_split(rows, targets, 1)
        mask = rows[:, node["feature"]] <= node["threshold"]
        for side, part in (("left", mask), ("right", ~mask)):
            node[side] = {"value": targets[part].mean()}
            leaves.append((node[side], rows[part], targets[part]))
    return root


def leaf_counts(tree):
    if "left" not in tree:
        return np.array([tree["counts"]])
    return np.vstack([leaf_counts(tree["left"]), leaf_counts(tree["right"])])


def total_cost(counts):
    sizes = counts.sum(axis=1)
    return np.sum(sizes - (counts**2).sum(axis=1) / sizes)


def penalised_cost(tree, penalty):
    counts = leaf_counts(tree)
    return total_cost(counts) + penalty * len(counts)


def strengths(tree, path=""):
    if "left" not in tree:
        return {}
    counts = leaf_counts(tree)
    own = (total_cost(np.array([tree["counts"]])) - total_cost(counts)) / (len(counts) - 1)
    return {path: own} | strengths(tree["left"], path + "L") | strengths(tree["right"], path + "R")


def find_weakest_link(tree):
    links = strengths(tree)
    values = np.array(list(links.values()))
    return np.array(list(links))[values.argmin()], values.min()


def prune_tree(tree, penalty):
    leaf = {"counts": np.array(tree["counts"])}
    if "left" not in tree:
        return leaf
    kept = tree | {"left": prune_tree(tree["left"], penalty), "right": prune_tree(tree["right"], penalty)}
    return leaf if penalised_cost(leaf, penalty) < penalised_cost(kept, penalty) else kept


def cut_at(tree, path):
    if not path:
        return {"counts": tree["counts"]}
    side = "left" if path[0] == "L" else "right"
    return tree | {side: cut_at(tree[side], path[1:])}


def pruning_penalties(tree):
    noted = []
    while "left" in tree:
        path, strength = find_weakest_link(tree)
        noted.append(strength)
        tree = cut_at(tree, path)
    return np.unique(noted)


def select_penalty(penalties, fold_errors):
    return penalties[fold_errors.mean(axis=0).argmin()]
