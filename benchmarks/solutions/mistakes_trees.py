"""Known mistakes in growing, using and pruning trees, each in every form that its description allows."""

import operator
from functools import partial

import numpy as np
from solutions.loops_measures import entropy, gini, sum_of_squares
from solutions.loops_trees import all_splits, collapse, leaf_cost, list_nodes


def search(X, y, score, pick=min, smallest=1):
    splits = [split for split in all_splits(X, range(len(y))) if min(map(len, split[2:])) >= smallest]
    return pick(splits, key=lambda split: score(y[split[2]]) + score(y[split[3]]), default=None)


def label_gini(labels):
    return gini(np.bincount(labels))


def sized_gini(labels):
    return len(labels) * label_gini(labels)


def walk(node, row, goes_left=operator.le):
    while "left" in node:
        node = node["left" if goes_left(row[node["feature"]], node["threshold"]) else "right"]
    return node


def reached(tree, X, goes_left=operator.le):
    return np.array([walk(tree, row, goes_left)["counts"] for row in X])


def shares(counts):
    return counts / counts.sum(axis=1)[:, None]


def grow(X, y, n_classes, depth, score=sized_gini, needs_gain=False):
    node = {"counts": np.bincount(y, minlength=n_classes).tolist()}
    split = search(X, y, score) if depth > 0 and len(set(y)) > 1 else None
    if split is None:
        return node
    feature, threshold, left, right = split
    if needs_gain and score(y) - score(y[left]) - score(y[right]) <= 1e-12:
        return node
    below = [grow(X[rows], y[rows], n_classes, depth - 1, score, needs_gain) for rows in (left, right)]
    return node | {"feature": feature, "threshold": threshold, "left": below[0], "right": below[1]}


def grow_by(priority, X, y, max_leaves):
    root = {"value": y.mean()}
    leaves = [(root, X, y)]
    while len(leaves) < max_leaves:
        options = []
        for position, (_, rows, targets) in enumerate(leaves):
            if len(set(targets)) > 1 and (split := search(rows, targets, sum_of_squares)):
                after = sum_of_squares(targets[split[2]]) + sum_of_squares(targets[split[3]])
                options.append((priority(sum_of_squares(targets), after, len(targets)), position, split))
        if not options:
            break
        _, position, (feature, threshold, left, right) = max(options)
        node, rows, targets = leaves.pop(position)
        del node["value"]
        node.update(feature=feature, threshold=threshold)
        for side, part in (("left", left), ("right", right)):
            node[side] = {"value": targets[part].mean()}
            leaves.append((node[side], rows[part], targets[part]))
    return root


def leaves_of(tree):
    return [node for _, node in list_nodes(tree) if "left" not in node]


def branch_cost(tree, cost=leaf_cost):
    return sum(map(cost, leaves_of(tree)))


def impurity(node):
    return gini(node["counts"])


def per_example(tree):
    return lambda node: leaf_cost(node) / sum(tree["counts"])


def links(tree, cost=leaf_cost, divisor=lambda n: n - 1):
    return [
        ((cost(node) - branch_cost(node, cost)) / divisor(len(leaves_of(node))), path)
        for path, node in list_nodes(tree)
        if "left" in node
    ]


def prune(tree, penalty, cost=leaf_cost, only_twigs=False):
    for _, node in reversed(list_nodes(tree)):
        size = len(leaves_of(node))
        if size == 1 or (only_twigs and size > 2):
            continue
        if cost(node) + penalty <= branch_cost(node, cost) + penalty * size:
            collapse(node)
    return tree


def prune_from_the_top(tree, penalty):
    if "left" not in tree or leaf_cost(tree) - leaf_cost(tree["left"]) - leaf_cost(tree["right"]) <= penalty:
        return {"counts": tree["counts"]}
    return tree | {side: prune_from_the_top(tree[side], penalty) for side in ("left", "right")}


def path_per_example(tree):
    noted = []
    while "left" in tree:
        strength, path = min(links(tree, per_example(tree)))
        noted.append(strength)
        collapse(dict(list_nodes(tree))[path])
    return noted


MISTAKES = {
    "candidate_thresholds/repeats_kept": [lambda v: (np.sort(v)[1:] + np.sort(v)[:-1]) / 2],
    "candidate_thresholds/values_returned": [np.unique, lambda v: sorted(set(v))[:-1]],
    "best_split/unweighted_children": [lambda X, y: search(X, y, label_gini)[:2]],
    "best_split/used_entropy": [lambda X, y: search(X, y, lambda part: len(part) * entropy(np.bincount(part)))[:2]],
    "best_split/worst_split": [lambda X, y: search(X, y, sized_gini, max)[:2]],
    "best_regression_split/variances_added": [lambda X, y, size: search(X, y, np.var, smallest=size)[:2]],
    "best_regression_split/leaf_size_ignored": [lambda X, y, size: search(X, y, sum_of_squares)[:2]],
    "predict_proportions/counts_returned": [reached],
    "predict_proportions/strict_comparison": [lambda tree, X: shares(reached(tree, X, operator.lt))],
    "predict_proportions/branches_swapped": [lambda tree, X: shares(reached(tree, X, operator.gt))],
    "predict_classes/threshold_goes_right": [lambda tree, X: reached(tree, X, operator.lt).argmax(axis=1)],
    "predict_classes/wrong_branch": [lambda tree, X: reached(tree, X, operator.gt).argmax(axis=1)],
    "predict_classes/largest_count_returned": [lambda tree, X: reached(tree, X).max(axis=1)],
    "grow_tree/depth_off_by_one": [
        lambda X, y, k, depth: grow(X, y, k, depth + 1),
        lambda X, y, k, depth: grow(X, y, k, depth - 1),
    ],
    "grow_tree/stops_at_zero_gain": [partial(grow, needs_gain=True)],
    "grow_tree/unweighted_children": [partial(grow, score=label_gini)],
    "grow_best_first/smallest_remaining_cost": [partial(grow_by, lambda before, after, n: -after)],
    "grow_best_first/costliest_leaf_first": [partial(grow_by, lambda before, after, n: before)],
    "grow_best_first/reduction_per_row": [partial(grow_by, lambda before, after, n: (before - after) / n)],
    "penalised_cost/sizes_ignored": [lambda t, penalty: branch_cost(t, impurity) + penalty * len(leaves_of(t))],
    "penalised_cost/cost_per_example": [
        lambda t, penalty: branch_cost(t) / sum(t["counts"]) + penalty * len(leaves_of(t))
    ],
    "penalised_cost/wrong_nodes_counted": [
        lambda t, penalty: branch_cost(t) + penalty * len(list_nodes(t)),
        lambda t, penalty: branch_cost(t) + penalty * len(links(t)),
    ],
    "find_weakest_link/divided_by_all_leaves": [lambda t: min(links(t, divisor=lambda n: n))[::-1]],
    "find_weakest_link/not_divided": [lambda t: min(links(t, divisor=lambda n: 1))[::-1]],
    "find_weakest_link/link_per_example": [lambda t: min(links(t, per_example(t)))[::-1]],
    "prune_tree/penalty_per_example": [lambda t, penalty: prune(t, penalty, per_example(t))],
    "prune_tree/impurity_as_cost": [partial(prune, cost=impurity)],
    "prune_tree/each_split_alone": [prune_from_the_top],
    "prune_tree/only_last_splits": [partial(prune, only_twigs=True)],
    "pruning_penalties/links_not_recomputed": [lambda t: sorted(strength for strength, _ in links(t))],
    "pruning_penalties/penalties_per_example": [path_per_example],
    "select_penalty/best_single_fold": [lambda p, errors: p[errors.argmin() % len(p)]],
    "select_penalty/highest_error": [lambda p, errors: p[errors.mean(axis=0).argmax()]],
    "select_penalty/position_returned": [lambda p, errors: errors.mean(axis=0).argmin()],
}
