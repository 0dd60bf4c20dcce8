"""Stopping early, pruning by cost-complexity, and judging a tree on validation data."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Choice, Numeric, Parts, Rng, Vector, exercise
from gabarito.exercises.catalogue.typed._measures import formulas, hand_gain, hand_gini
from gabarito.exercises.catalogue.typed._trees import (
    LETTERS,
    Tree,
    add_questions,
    add_two_class_counts,
    inner_paths,
    leaves_of,
    nodes_of,
    only_best,
    random_shape,
    where_wrong,
    with_inner_counts,
)
from gabarito.reference import Node


def _regression_tree(rng: Rng, n_leaves: int, deepest: int) -> Tree:
    """Each node's `value` is its sum of squares. Splits near the root tend to save more."""
    tree = random_shape(rng, n_leaves, deepest)
    for path, node in reversed(list(nodes_of(tree))):
        if "left" in node:
            node["value"] = node["left"]["value"] + node["right"]["value"] + rng.integers(2, 90 // (len(path) + 1))
        else:
            node["value"] = rng.integers(3, 25)
    return tree


def _costed(tree: Tree, path: str = "") -> Node:
    """Pruning looks at costs alone, so the other statistics are placeholders."""
    children = tuple(_costed(tree[side], path + side[0].upper()) for side in ("left", "right") if side in tree)
    return Node(path, 1, 1.0, tree["value"], 0.0, children=children)


def _stopped(node: Node, stops: Callable[[Node], bool]) -> Node:
    return node.with_children(*(() if stops(node) else (_stopped(child, stops) for child in node.children)))


def _classification_tree(rng: Rng, n_leaves: int, deepest: int) -> tuple[Tree, Node]:
    tree = random_shape(rng, n_leaves, deepest)
    add_questions(rng, tree, [range(1, 20), range(1, 20)])
    add_two_class_counts(rng, tree)
    return with_inner_counts(tree), reference.tree_from_dict(tree, "error")


@exercise
def tree_cost(rng: Rng) -> Parts | None:
    tree, penalty = _regression_tree(rng, 5, 3), rng.integers(8, 36)
    root, marked = _costed(tree), rng.pick(inner_paths(tree)[1:])
    cut, best = _stopped(root, lambda node: node.path == marked), reference.prune(root, penalty)
    if not 1 < len(reference.leaves(best)) < 5:
        return None

    def cost_part(subtree: Node) -> Numeric:
        cost, fit = reference.cost_complexity(subtree, penalty), reference.cost_complexity(subtree, 0)
        every_node = fit + penalty * len(list(reference.walk(subtree)))
        return Numeric(cost, 0, mistakes={"no_penalty": fit, "counted_every_node": every_node})

    return Parts(
        {"tree": tree, "penalty": penalty, "marked": marked},
        {"costs": [[leaf.cost for leaf in reference.leaves(subtree)] for subtree in (root, cut, best)]},
        c_t=cost_part(root),
        c_a=cost_part(cut),
        n_min=Numeric(len(reference.leaves(best)), 0),
        c_min=cost_part(best),
    )


@exercise
def first_link_to_cut(rng: Rng) -> Parts | None:
    tree, root = _classification_tree(rng, 5, 3)
    paths = dict(zip(LETTERS, rng.permutation(inner_paths(tree)).tolist(), strict=False))
    names, by_path = list(paths), reference.link_strengths(root)
    strengths = np.array([by_path[path] for path in paths.values()])
    lowest, second = np.sort(strengths)[:2]
    weakest = names[strengths.argmin()]
    if second - lowest < 0.2 or not paths[weakest]:
        return None

    def after_pruning(node: str) -> dict[str, float]:
        remaining = reference.link_strengths(_stopped(root, lambda inner: inner.path == paths[node]))
        return {name: remaining[path] for name, path in paths.items() if path in remaining}

    def next_penalty(node: str) -> float | None:
        return min(after_pruning(node).values(), default=None)

    nodes = {node.path: node for node in reference.walk(root)}
    sizes = np.array([len(reference.leaves(nodes[path])) for path in paths.values()])
    own, added = np.array([nodes[path].cost for path in paths.values()]), strengths * (sizes - 1)
    return Parts(
        {"tree": tree, "names": {path: name for name, path in paths.items()}},
        {"rows": list(zip(names, own, own - added, sizes, strict=True)), "after": after_pruning(weakest)},
        g=Vector(strengths, 2, mistakes={"not_divided": added, "divided_by_leaves": added / sizes}),
        node=Choice(
            weakest,
            names,
            mistakes={"strongest": names[strengths.argmax()]},
            follows=lambda g: only_best(g, names, min),
        ),
        lambda_2=where_wrong(
            Numeric(next_penalty(weakest), 2, mistakes={"not_recomputed": second}, follows=next_penalty)
        ),
    )


@exercise
def penalty_by_validation(rng: Rng) -> Parts | None:
    root = _costed(_regression_tree(rng, 9, 4))
    steps = reference.pruning_path(root)
    if len(steps) != 6:
        return None
    sizes, costs, best = [step.n_leaves for step in steps], [step.cost for step in steps], rng.integers(1, 5)
    rises = rng.integers(3, 16, 6)
    errors = [int(costs[best] * 1.2 + rises[min(i, best) : max(i, best)].sum()) for i in range(6)]
    # A tree that underfits does no better on new data than on its own.
    errors = [max(error, int(cost) + i) for i, (error, cost) in enumerate(zip(errors, costs, strict=True))]
    penalty = rng.integers(math.ceil(steps[1].penalty), math.ceil(steps[-1].penalty) + 1)
    if any(math.isclose(penalty, step.penalty) for step in steps):
        return None

    def interval(n_val: float) -> list[float] | None:
        index = sizes.index(n_val)  # type: ignore[arg-type]
        return [step.penalty for step in steps[index : index + 2]] if 0 < index < 5 else None

    undivided = {"not_divided": np.diff(costs)[best - 1 : best + 1]}
    return Parts(
        {"sizes": sizes, "costs": costs, "errors": errors, "penalty": penalty},
        {"best": best, "totals": [step.cost + penalty * step.n_leaves for step in steps]},
        n_lambda=Numeric(len(reference.leaves(reference.prune(root, penalty))), 0, mistakes={"by_training": sizes[0]}),
        n_val=Numeric(sizes[best], 0, mistakes={"by_training": sizes[0]}),
        lambdas=where_wrong(Vector(interval(sizes[best]), 2, mistakes=undivided, follows=interval)),
    )


@exercise
def spot_overfitting(rng: Rng) -> Parts:
    # Accuracies in thousandths, from the smallest tree to the one grown in full.
    peak, close = rng.integers(780, 900), rng.integers(2, 9)
    drops = [rng.integers(70, 130), rng.integers(15, 40), close, 0, rng.integers(20, 60)]
    gaps = [rng.integers(2, 9), rng.integers(9, 20), rng.integers(20, 35), rng.integers(40, 70)]
    validation = peak - np.array(drops)
    training = np.append(validation[:4] + gaps, rng.integers(992, 1001))
    leaves = np.array([rng.integers(low, high) for low, high in ((2, 5), (7, 15), (18, 35), (45, 80), (140, 260))])
    order = rng.permutation(5)
    leaves, training, validation = leaves[order], training[order] / 1000, validation[order] / 1000
    names, gap = list(LETTERS), training - validation

    def simplest(best: str) -> str:
        good_enough = validation >= validation[names.index(best)] - 0.0101  # accuracies are in thousandths
        return names[np.where(good_enough, leaves, np.inf).argmin()]

    best, fullest = names[validation.argmax()], names[training.argmax()]
    return Parts(
        {"names": names, "leaves": leaves, "training": training, "validation": validation},
        {"gaps": gap},
        over=Choice(names[gap.argmax()], names, mistakes={"underfit": names[validation.argmin()]}),
        gap=Numeric(gap.max(), follows=lambda over: gap[names.index(over)]),
        best=Choice(best, names, mistakes={"by_training": fullest}),
        small=Choice(
            simplest(best),
            names,
            mistakes={"smallest_of_all": names[leaves.argmin()]},
            follows=lambda best: None if simplest(best) == best else simplest(best),
        ),
    )


@exercise
def stopping_rules(rng: Rng) -> Parts | None:
    tree, root = _classification_tree(rng, 7, 4)
    depth = rng.integers(2, 4)
    least = rng.pick([node.n_samples for node in reference.walk(root) if node.children and node.path])
    shallow = _stopped(root, lambda node: node.depth >= depth)
    coarse, too_eager = (_stopped(root, partial(_has_fewer, limit)) for limit in (least, least + 1))
    kept = [reference.leaves(subtree) for subtree in (shallow, coarse)]
    if len(leaves_of(tree)) in map(len, kept):
        return None
    off_by_one = len(reference.leaves(_stopped(root, lambda node: node.depth >= depth - 1)))
    return Parts(
        {"tree": tree, "depth": depth, "least": least},
        {"kept": kept},
        n_a=Numeric(len(kept[0]), 0, mistakes={"root_at_depth_one": off_by_one}),
        err_a=Numeric(reference.cost_complexity(shallow, 0), 0),
        n_b=Numeric(len(kept[1]), 0, mistakes={"stopped_at_limit": len(reference.leaves(too_eager))}),
        err_b=Numeric(reference.cost_complexity(coarse, 0), 0),
    )


def _has_fewer(limit: int, node: Node) -> bool:
    return node.n_samples < limit


def _gini_drop_part(children: Any) -> Numeric:
    mistakes = {"gini_left": reference.weighted_impurity(children)}
    return Numeric(reference.impurity_gain(children), 4, partial(hand_gain, hand_gini, children), mistakes=mistakes)


@exercise
def greedy_blind_spot(rng: Rng) -> Parts | None:
    cells = np.column_stack([rng.integers(7, 16, 4), rng.integers(0, 3, 4)])
    cells[1:3] = cells[1:3, ::-1]  # the majority class is x1 XOR x2
    halves = [cells.reshape(2, 2, 2).sum(axis=axis) for axis in (1, 0)]
    d_1, d_2 = map(_gini_drop_part, halves)
    if min(d_1.key, d_2.key) < 0.002 or not 0.008 < (best := max(d_1.key, d_2.key)) < 0.05:
        return None
    limit = rng.pick([math.floor((best - 0.002) * 200), math.ceil((best + 0.002) * 200)]) / 200

    def is_split(d_1: float, d_2: float) -> str:
        return "yes" if max(d_1, d_2) > limit else "no"

    return Parts(
        {"cells": cells, "limit": limit},
        {**formulas(), "halves": halves, "parent": cells.sum(axis=0)},
        d_1=d_1,
        d_2=d_2,
        d_12=_gini_drop_part(cells),
        go=Choice(is_split(d_1.key, d_2.key), ["yes", "no"], follows=is_split),
    )
