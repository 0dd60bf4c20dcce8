"""Trees by other habits: recursion, Counter, a heap, pandas results, and a row's own value as the threshold."""

import heapq
from collections import Counter
from itertools import count, pairwise

import numpy as np
import pandas as pd
from solutions.idioms_measures import gini, sum_of_squares


def candidate_thresholds(values):
    values.sort()
    return pd.Series([(a + b) / 2 for a, b in pairwise(values) if a != b], dtype=float)


def cuts(X):
    return [(j, value) for j, column in enumerate(X.T.tolist()) for value in set(column) - {max(column)}]


def children(X, y, cut):
    goes_left = X[:, cut[0]] <= cut[1]
    return y[goes_left].tolist(), y[~goes_left].tolist()


def best_split(X, y):
    def purity(cut):
        return sum(sum(n * n for n in Counter(part).values()) / len(part) for part in children(X, y, cut))

    return list(max(cuts(X), key=purity))


def best_regression_split(X, y, min_samples_leaf):
    allowed = [cut for cut in cuts(X) if min(map(len, children(X, y, cut))) >= min_samples_leaf]
    return list(min(allowed, key=lambda cut: sum(map(sum_of_squares, children(X, y, cut)))))


def descend(tree, row):
    if tree.get("left") is None:
        return tree
    return descend(tree["right" if row[tree["feature"]] > tree["threshold"] else "left"], row)


def predict_proportions(tree, X):
    counts = [descend(tree, row)["counts"] for row in X]
    return pd.DataFrame([np.divide(row, sum(row)) for row in counts])


def predict_classes(tree, X):
    votes = [Counter(dict(enumerate(descend(tree, row)["counts"]))) for row in X]
    return pd.Series([vote.most_common(1)[0][0] for vote in votes], name="class")


def grow_tree(X, y, n_classes, max_depth, depth=0):
    seen = Counter(y)
    counts = tuple(seen[k] for k in range(n_classes))
    if len(seen) == 1 or depth >= max_depth or not cuts(X):
        return {"counts": counts}
    feature, threshold = best_split(X, y)
    print("  " * depth, feature, threshold)
    above = X[:, feature] > threshold
    return {
        "right": grow_tree(X[above], y[above], n_classes, max_depth, depth + 1),
        "left": grow_tree(X[~above], y[~above], n_classes, max_depth, depth + 1),
        "threshold": threshold,
        "feature": feature,
        "counts": counts,
    }


def grow_best_first(X, y, max_leaves):
    heap, ticket = [], count()

    def new_leaf(rows, targets):
        leaf = {"value": float(np.mean(targets))}
        if len(set(targets)) > 1 and cuts(rows):
            cut = best_regression_split(rows, targets, 1)
            change = sum(map(sum_of_squares, children(rows, targets, cut))) - sum_of_squares(targets)
            heapq.heappush(heap, (change, next(ticket), leaf, cut, rows, targets))
        return leaf

    root = new_leaf(X, y)
    while heap and max_leaves > 1:
        _, _, node, (feature, threshold), rows, targets = heapq.heappop(heap)
        above = rows[:, feature] > threshold
        node.clear()
        node.update(feature=feature, threshold=threshold)
        node.update(left=new_leaf(rows[~above], targets[~above]), right=new_leaf(rows[above], targets[above]))
        max_leaves -= 1
    return root


def penalised_cost(tree, penalty):
    if "threshold" in tree:
        return penalised_cost(tree["left"], penalty) + penalised_cost(tree["right"], penalty)
    return sum(tree["counts"]) * gini(tree["counts"]) + penalty


def links(tree, path=""):
    if "threshold" in tree:
        cost = penalised_cost(tree, 0)
        n_leaves = round(penalised_cost(tree, 1) - cost)
        yield float((penalised_cost({"counts": tree["counts"]}, 0) - cost) / (n_leaves - 1)), path, tree
        yield from links(tree["left"], path + "L")
        yield from links(tree["right"], path + "R")


def find_weakest_link(tree):
    strength, path, _ = min(links(tree))
    return [path, strength]


def make_leaf(node):
    counts = node["counts"]
    node.clear()
    node["counts"] = counts


def prune_tree(tree, penalty):
    while "threshold" in tree:
        strength, _, node = min(links(tree))
        if strength > penalty:
            break
        make_leaf(node)
    return tree


def pruning_penalties(tree):
    noted = [0]
    while "threshold" in tree:
        strength, _, node = min(links(tree))
        noted.append(strength)
        make_leaf(node)
    return tuple(noted)


def select_penalty(penalties, fold_errors):
    return pd.Series(fold_errors.sum(axis=0), index=penalties).idxmin()
