"""Growing, using and pruning trees in plain Python loops. Of tied optima, the last is taken."""

import math

from solutions.loops_measures import gini, sum_of_squares, weighted_gini


def candidate_thresholds(values):
    distinct = sorted(set(values))
    result = []
    for i in range(1, len(distinct)):
        result.append((distinct[i - 1] + distinct[i]) / 2)
    return result


def all_splits(X, rows):
    result = []
    for feature in range(len(X[0])):
        for threshold in candidate_thresholds([X[i][feature] for i in rows]):
            left = [i for i in rows if X[i][feature] <= threshold]
            right = [i for i in rows if X[i][feature] > threshold]
            result.append((feature, threshold, left, right))
    return result


def count_classes(y, rows, n_classes):
    counts = [0] * n_classes
    for i in rows:
        counts[y[i]] += 1
    return counts


def gini_split(X, y, rows):
    best, lowest = None, math.inf
    n_classes = max(y) + 1
    for feature, threshold, left, right in all_splits(X, rows):
        score = weighted_gini(count_classes(y, left, n_classes), count_classes(y, right, n_classes))
        if score <= lowest:
            best, lowest = (feature, threshold, left, right), score
    return best


def squares_split(X, y, rows, smallest):
    best, lowest = None, math.inf
    for feature, threshold, left, right in all_splits(X, rows):
        if len(left) >= smallest and len(right) >= smallest:
            score = sum_of_squares([y[i] for i in left]) + sum_of_squares([y[i] for i in right])
            if score <= lowest:
                best, lowest = (feature, threshold, left, right), score
    return best, lowest


def best_split(X, y):
    return gini_split(X, y, range(len(y)))[:2]


def best_regression_split(X, y, min_samples_leaf):
    best, _ = squares_split(X, y, range(len(y)), min_samples_leaf)
    return best[:2]


def find_leaf(node, row):
    while "feature" in node:
        node = node["left"] if row[node["feature"]] <= node["threshold"] else node["right"]
    return node


def predict_proportions(tree, X):
    result = []
    for row in X:
        counts = find_leaf(tree, row)["counts"]
        result.append([count / sum(counts) for count in counts])
    return result


def predict_classes(tree, X):
    result = []
    for row in X:
        counts = find_leaf(tree, row)["counts"]
        best = 0
        for k in range(len(counts)):
            if counts[k] >= counts[best]:
                best = k
        result.append(best)
    return result


def grow_tree(X, y, n_classes, max_depth):
    root = {}
    waiting = [(root, list(range(len(y))), 0)]
    while waiting:
        node, rows, depth = waiting.pop()
        node["counts"] = count_classes(y, rows, n_classes)
        if depth == max_depth or max(node["counts"]) == len(rows):
            continue
        split = gini_split(X, y, rows)
        if split is not None:
            node["feature"], node["threshold"], left, right = split
            node["left"], node["right"] = {}, {}
            waiting.append((node["left"], left, depth + 1))
            waiting.append((node["right"], right, depth + 1))
    return root


def grow_best_first(X, y, max_leaves):
    root = {}
    leaves = [(root, list(range(len(y))))]
    while len(leaves) < max_leaves:
        best, largest = None, -math.inf
        for position, (_, rows) in enumerate(leaves):
            targets = [y[i] for i in rows]
            split, cost = squares_split(X, y, rows, 1)
            if split is not None and min(targets) < max(targets) and sum_of_squares(targets) - cost >= largest:
                best, largest = (position, split), sum_of_squares(targets) - cost
        if best is None:
            break
        node, _ = leaves.pop(best[0])
        node["feature"], node["threshold"], left, right = best[1]
        node["left"], node["right"] = {}, {}
        leaves += [(node["left"], left), (node["right"], right)]
    for node, rows in leaves:
        node["value"] = sum(y[i] for i in rows) / len(rows)
    return root


def list_nodes(tree):
    nodes = [("", tree)]
    for path, node in nodes:
        if "left" in node:
            nodes.append((path + "L", node["left"]))
            nodes.append((path + "R", node["right"]))
    return nodes


def leaf_cost(node):
    return sum(node["counts"]) * gini(node["counts"])


def penalised_cost(tree, penalty):
    result = 0.0
    for _, node in list_nodes(tree):
        if "left" not in node:
            result += leaf_cost(node) + penalty
    return result


def find_weakest_link(tree):
    best, lowest = None, math.inf
    for path, node in list_nodes(tree):
        if "left" in node:
            leaves = [below for _, below in list_nodes(node) if "left" not in below]
            strength = (leaf_cost(node) - sum(leaf_cost(leaf) for leaf in leaves)) / (len(leaves) - 1)
            if strength <= lowest:
                best, lowest = path, strength
    return best, lowest


def collapse(node):
    for key in ("feature", "threshold", "left", "right"):
        del node[key]


def prune_tree(tree, penalty):
    for _, node in reversed(list_nodes(tree)):
        if "left" in node and leaf_cost(node) + penalty <= penalised_cost(node, penalty):
            collapse(node)
    return tree


def pruning_penalties(tree):
    result = []
    while "left" in tree:
        path, strength = find_weakest_link(tree)
        result.append(strength)
        collapse(dict(list_nodes(tree))[path])
    return result


def select_penalty(penalties, fold_errors):
    best, lowest = None, math.inf
    for j in range(len(penalties)):
        error = sum(fold[j] for fold in fold_errors) / len(fold_errors)
        if error <= lowest:
            best, lowest = penalties[j], error
    return best
