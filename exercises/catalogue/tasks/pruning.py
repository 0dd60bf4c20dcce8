"""Tasks on cost-complexity pruning. A leaf costs its number of examples times its Gini impurity."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts, AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._answers import SLACK, TREE_LIBRARIES, is_near, lowest
from gabarito.exercises.catalogue.tasks._draws import Arguments, Groups, decimals, sizes, until
from gabarito.exercises.catalogue.tasks._trees import (
    LEAVES_PROBE,
    Tree,
    classification_tree,
    is_leaf,
    nodes_of,
    picture,
    tree_over,
)
from gabarito.exercises.catalogue.tasks.impurity import gini
from gabarito.exercises.catalogue.tasks.trees import EXAMPLE_TREE
from gabarito.reference import Node, tree_from_dict


def checkerboard_tree(rng: Rng) -> Tree:
    """A useless split above two good ones: the root's link is below 7.4, and its children's are 8 or more."""
    a, b, c, d = rng.integers(8, 12, 4).tolist()
    return tree_over(rng, [{"counts": counts} for counts in ([a, 0], [0, b], [0, c], [d, 0])], balanced=True)


def twin_tree(rng: Rng) -> Tree:
    """The root's children mirror each other, so their links tie, and they are the weakest."""
    a, b, c = rng.integers(9, 15), rng.integers(3, 7), rng.integers(1, 4)
    return tree_over(rng, [{"counts": counts} for counts in ([a, 0], [b, c], [c, b], [0, a])], balanced=True)


def zigzag_tree(rng: Rng) -> Tree:
    """The weakest link is at "LR" or "RL"."""
    a, b, c, d = rng.integers(6, 12, 4).tolist()
    leaves = [{"counts": counts} for counts in ([0, a], [b + 6, 1], [c, 2], [0, d])]
    return until(
        lambda: tree_over(rng, leaves),
        lambda tree: any(node.get("left") is leaves[1] and node["right"] is leaves[2] for node in nodes_of(tree)),
    )


def useless_split_tree(rng: Rng) -> Tree:
    a, b, c = rng.integers(1, 6, 3).tolist()
    return tree_over(rng, [{"counts": counts} for counts in ([0, c], [a, b], [2 * a, 2 * b])], balanced=True)


def trees_and_penalties(rng: Rng) -> Groups:
    def case(n_leaves: int, n_classes: int = 2) -> Arguments:
        return classification_tree(rng, n_leaves, n_classes), decimals(rng, 0.3, 2.5)

    def at_breakpoint(tree: Tree) -> Arguments:
        return tree, min(reference.link_strengths(tree_from_dict(tree)).values())

    def cut_on_both_sides() -> Arguments:
        """Only the root's split pays, and only once the weak ones below it are gone."""
        tree = twin_tree(rng)
        return tree, round(reference.pruning_path(tree_from_dict(tree))[-1].penalty - 0.2, 1)

    return {
        "ordinary": [case(size) for size in sizes(13, 2, 6)] + [cut_on_both_sides()],
        "several_classes": [case(size, 3) for size in sizes(4, 2, 5)],
        "weak_above_strong": [(checkerboard_tree(rng), decimals(rng, *span)) for span in ((1, 3), (3, 5), (7.5, 7.9))],
        "ties": [at_breakpoint(tree) for tree in (twin_tree(rng), checkerboard_tree(rng), classification_tree(rng, 3))]
        + [(useless_split_tree(rng), penalty) for penalty in (0.0, 0.1)],
        "extremes": [case(1), case(1, 3), *((classification_tree(rng, 3), penalty) for penalty in (0.0, 0.01, 99.0))],
    }


def without_sizes(tree: Tree) -> Node:
    """The tree as it looks to somebody who takes a leaf's impurity for its cost."""
    root = tree_from_dict(tree)
    for node in reference.walk(root):
        node.cost = node.impurity
    return root


def costing(tree: Tree, measure: Callable[[Any], float] = reference.gini, per_example: bool = False) -> Node:
    """The tree as it looks to somebody with another impurity, or who divides costs by the size of the whole tree."""
    root = tree_from_dict(tree)
    for node in reference.walk(root):
        node.cost = node.weight * measure(node.counts) / (root.weight if per_example else 1)
    return root


BY_ERRORS, PER_EXAMPLE = [{"measure": reference.error_rate}], [{"per_example": True}]
BY_ENTROPY: list[dict[str, Any]] = [{"measure": reference.entropy}, {"measure": partial(reference.entropy, base=2)}]


@task(
    cases=trees_and_penalties,
    examples=[(EXAMPLE_TREE, 0.5), ({"counts": [3, 1]}, 2.0)],
    needs=[gini],
    shortcuts=TREE_LIBRARIES,
)
def penalised_cost(tree: Tree, penalty: float) -> float:
    return reference.cost_complexity(tree_from_dict(tree), penalty)


@penalised_cost.mistake
def sizes_ignored(tree: Tree, penalty: float) -> float:
    return reference.cost_complexity(without_sizes(tree), penalty)


penalised_cost.vary(
    lambda tree, penalty, **costs: reference.cost_complexity(costing(tree, **costs), penalty),
    cost_per_example=PER_EXAMPLE,
    errors_as_cost=BY_ERRORS,
    entropy_as_cost=BY_ENTROPY,
)


@penalised_cost.mistake
def wrong_nodes_counted(tree: Tree, penalty: float) -> AnyOf:
    root = tree_from_dict(tree)
    n_leaves = len(reference.leaves(root))
    return AnyOf(reference.cost_complexity(root, 0) + penalty * count for count in (2 * n_leaves - 1, n_leaves - 1))


def useful_trees(rng: Rng) -> Groups:
    """Trees in which every split lowers the cost."""

    def useful(draw: Callable[[], Tree]) -> Arguments:
        def changes_shares(node: Tree) -> bool:
            left, right = node["left"]["counts"], node["right"]["counts"]
            return any(a * sum(right) != b * sum(left) for a, b in zip(left, right, strict=True))

        return (until(draw, lambda tree: all(is_leaf(node) or changes_shares(node) for node in nodes_of(tree))),)

    def random(n_leaves: int, n_classes: int = 2) -> Arguments:
        return useful(lambda: classification_tree(rng, n_leaves, n_classes))

    return {
        "ordinary": [random(size) for size in sizes(16, 2, 6)] + [useful(lambda: zigzag_tree(rng))],
        "several_classes": [random(size, 3) for size in sizes(6, 2, 5)],
        "weak_above_strong": [useful(lambda: checkerboard_tree(rng)) for _ in range(4)],
        "ties": [useful(lambda: twin_tree(rng)) for _ in range(4)],
    }


def weakest(strengths: dict[str, float]) -> AnyOf:
    return AnyOf(lowest(sorted(strengths.items()), lambda link: link[1]))


def rescaled_links(tree: Tree, divisor: Callable[[int], int]) -> AnyOf:
    """The weakest links, were the added cost divided by `divisor(leaves in the branch)`."""
    root = tree_from_dict(tree)
    n_leaves = {node.path: len(reference.leaves(node)) for node in reference.walk(root)}
    strengths = reference.link_strengths(root)
    return weakest({path: g * (n_leaves[path] - 1) / divisor(n_leaves[path]) for path, g in strengths.items()})


@task(
    cases=useful_trees,
    examples=[(EXAMPLE_TREE,), (EXAMPLE_TREE["right"],)],
    needs=[gini, penalised_cost],
    shortcuts=TREE_LIBRARIES,
)
def find_weakest_link(tree: Tree) -> AnyOf:
    return weakest(reference.link_strengths(tree_from_dict(tree)))


@find_weakest_link.mistake
def divided_by_all_leaves(tree: Tree) -> AnyOf:
    return rescaled_links(tree, lambda n_leaves: n_leaves)


@find_weakest_link.mistake
def not_divided(tree: Tree) -> AnyOf:
    return rescaled_links(tree, lambda _: 1)


find_weakest_link.vary(
    lambda tree, **costs: weakest(reference.link_strengths(costing(tree, **costs))),
    link_per_example=PER_EXAMPLE,
    errors_as_cost=BY_ERRORS,
    entropy_as_cost=BY_ENTROPY,
)


def cheapest_subtrees(root: Node, penalty: float) -> Accepts:
    """Any subtree of least cost-complexity, the smallest being the example."""

    def cost_of(answer: Tree, node: Node) -> float:
        if node.counts is None or not is_near(answer["counts"], node.counts.tolist()):
            raise ValueError("not this node")
        if is_leaf(answer):
            return node.cost + penalty
        if not is_near([answer["feature"], answer["threshold"]], [node.feature, node.threshold]):
            raise ValueError("not this node's split")
        return cost_of(answer["left"], node.left) + cost_of(answer["right"], node.right)

    best = reference.prune(root, penalty)
    least = reference.cost_complexity(best, penalty)
    return Accepts(lambda answer: cost_of(answer, root) <= least + SLACK, reference.tree_to_dict(best))


def locally_pruned(tree: Tree, penalty: float, may_collapse: Callable[[Tree], bool]) -> Accepts:
    """From the bottom up, collapses a node whose own split alone saves less than the penalty. Ties go either way."""

    def results(node: Tree) -> Iterator[Tree]:
        if is_leaf(node):
            yield node
            return
        margin = tree_from_dict(node).reduction - penalty
        for left, right in product(results(node["left"]), results(node["right"])):
            kept = {**node, "left": left, "right": right}
            if may_collapse(kept) and margin < SLACK:
                yield {"counts": node["counts"]}
            if not may_collapse(kept) or margin > -SLACK:
                yield kept

    def leaves(root: Tree) -> list[Any]:
        return [node["counts"] for node in nodes_of(root) if is_leaf(node)]

    options = list(results(tree))
    return Accepts(lambda got: any(is_near(leaves(got), leaves(option)) for option in options), options[0])


@task(
    cases=trees_and_penalties,
    examples=[(EXAMPLE_TREE, penalty) for penalty in (0.5, 3.0, 4.0)],
    probe=LEAVES_PROBE.format("counts"),
    needs=[gini, penalised_cost, find_weakest_link],
    shortcuts=TREE_LIBRARIES,
    picture=picture,
)
def prune_tree(tree: Tree, penalty: float) -> Accepts:
    return cheapest_subtrees(tree_from_dict(tree), penalty)


prune_tree.vary(
    lambda tree, penalty, **costs: cheapest_subtrees(costing(tree, **costs), penalty),
    rare=["errors_as_cost", "entropy_as_cost"],
    penalty_per_example=PER_EXAMPLE,
    errors_as_cost=BY_ERRORS,
    entropy_as_cost=BY_ENTROPY,
)


@prune_tree.mistake
def impurity_as_cost(tree: Tree, penalty: float) -> Accepts:
    return cheapest_subtrees(without_sizes(tree), penalty)


@prune_tree.mistake
def each_split_alone(tree: Tree, penalty: float) -> Accepts:
    return locally_pruned(tree, penalty, lambda _: True)


@prune_tree.mistake
def only_last_splits(tree: Tree, penalty: float) -> Accepts:
    return locally_pruned(tree, penalty, lambda node: is_leaf(node["left"]) and is_leaf(node["right"]))


def distinct_penalties(penalties: Any, *_arguments: Any) -> list[float]:
    """Tied links may be cut together or in turn, so repeats do not count; nor does a leading zero."""
    steps = zip([0.0, *penalties], penalties, strict=False)
    return [penalty for previous, penalty in steps if not abs(penalty - previous) <= SLACK]


@task(
    cases=useful_trees,
    examples=[(EXAMPLE_TREE,), (EXAMPLE_TREE["right"],)],
    probe="sorted({round(penalty, 6) for penalty in result} - {0})",
    compare_by=distinct_penalties,
    needs=[gini, penalised_cost, find_weakest_link, prune_tree],
    shortcuts=TREE_LIBRARIES,
)
def pruning_penalties(tree: Tree) -> list[float]:
    return [step.penalty for step in reference.pruning_path(tree_from_dict(tree))[1:]]


@pruning_penalties.mistake
def links_not_recomputed(tree: Tree) -> list[float]:
    return sorted(reference.link_strengths(tree_from_dict(tree)).values())


pruning_penalties.vary(
    lambda tree, **costs: [step.penalty for step in reference.pruning_path(costing(tree, **costs))[1:]],
    penalties_per_example=PER_EXAMPLE,
    errors_as_cost=BY_ERRORS,
    entropy_as_cost=BY_ENTROPY,
)


def validation_tables(rng: Rng) -> Groups:
    def case(n_folds: int, n_penalties: int) -> Arguments:
        penalties = np.cumsum(decimals(rng, 0.1, 2, n_penalties)).round(1)
        return penalties, decimals(rng, 0.1, 0.45, (n_folds, n_penalties), steps=100)

    def lucky_fold(n_folds: int) -> Arguments:
        """The lowest entry of all belongs to the penalty that is worst on average."""
        penalties, errors = case(n_folds, 3)
        errors[:, rng.integers(3)] = rng.permutation([0.05] + [0.9] * (n_folds - 1))
        return penalties, errors

    def tied(n_folds: int) -> Arguments:
        penalties, errors = case(n_folds, 4)
        best = decimals(rng, 0.01, 0.09, n_folds, steps=100)
        errors[:, rng.permutation(4)[:2]] = np.column_stack([best, best[::-1]])
        return penalties, errors

    return {
        "ordinary": [case(2 + size % 4, size) for size in sizes(18, 2, 7)] + [lucky_fold(2), lucky_fold(4)],
        "single_fold_or_penalty": [case(1, size) for size in (2, 4, 6)] + [case(1, 1), case(3, 1)],
        "ties": [tied(n_folds) for n_folds in sizes(5, 1, 5)],
    }


def penalties_of_lowest(penalties: Any, scores: Any) -> AnyOf:
    """The largest comes first, as it gives the smallest tree."""
    return AnyOf(float(penalties[index]) for index in lowest(reversed(range(len(scores))), lambda i: scores[i]))


@task(
    cases=validation_tables,
    examples=[
        (np.array([0.0, 0.5, 2.0]), np.array(errors))
        for errors in ([[0.3, 0.2, 0.4]], [[0.1, 0.3, 0.25], [0.5, 0.25, 0.2]])
    ],
    shortcuts=["sklearn.model_selection"],
)
def select_penalty(penalties: Any, fold_errors: Any) -> AnyOf:
    return penalties_of_lowest(penalties, np.mean(fold_errors, axis=0))


@select_penalty.mistake
def best_single_fold(penalties: Any, fold_errors: Any) -> AnyOf:
    return penalties_of_lowest(penalties, fold_errors.min(axis=0))


@select_penalty.mistake
def highest_error(penalties: Any, fold_errors: Any) -> AnyOf:
    return penalties_of_lowest(penalties, -fold_errors.mean(axis=0))


@select_penalty.mistake
def position_returned(penalties: Any, fold_errors: Any) -> AnyOf:
    return penalties_of_lowest(range(len(penalties)), fold_errors.mean(axis=0))


@select_penalty.mistake
def one_standard_error(penalties: Any, fold_errors: Any) -> AnyOf:
    means, n_folds = fold_errors.mean(axis=0), len(fold_errors)
    # The standard error has two usual formulas, and either of two tied penalties may supply it.
    margins = [
        fold_errors[:, best].std() / np.sqrt(divisor)
        for best in lowest(range(len(means)), means.item)
        for divisor in (n_folds, max(1, n_folds - 1))
    ]
    return AnyOf(float(penalties[means <= means.min() + margin + SLACK].max()) for margin in margins)
