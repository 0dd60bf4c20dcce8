"""Corrections and assumptions that several tasks share. Each is named after the mistake that it recognises."""

import math
from typing import Any

import numpy as np

from gabarito.exercises.catalogue.tasks._trees import Tree, is_leaf
from gabarito.exercises.tasks import Task


def lowered(threshold: float) -> float:
    """The threshold at which `<=` acts as `<` does at this one."""
    return math.nextafter(threshold, -math.inf)


def with_lowered_thresholds(tree: Tree) -> Tree:
    if is_leaf(tree):
        return tree
    children = {side: with_lowered_thresholds(tree[side]) for side in ("left", "right")}
    return {**tree, **children, "threshold": lowered(tree["threshold"])}


def features_from_one(answer: Any, *_arguments: Any) -> Any:
    feature, *rest = answer
    if feature < 1:
        raise ValueError("these features are numbered from 0")
    return feature - 1, *rest


def not_normalised(amounts: Any, *_arguments: Any) -> Any:
    if min(amounts) < 0 or math.isclose(sum(amounts), 1):
        return amounts
    return [amount / sum(amounts) for amount in amounts]


def assumes_two_classes(counts: Any, *_others: Any) -> bool:
    return len(counts) == 2


def assumes_no_zeros(*arrays: Any) -> bool:
    return all(np.all(array) for array in arrays)


def assumes_two_labels(_table: Any, y: Any, *_others: Any) -> bool:
    return bool(y.max() <= 1)


def assumes_distinct_values(X: Any, *_others: Any) -> bool:
    return all(len(set(column)) == len(X) for column in X.T.tolist())


def assumes_no_constant_feature(X: Any, *_others: Any) -> bool:
    return bool(np.ptp(X, axis=0).all())


def assumes_total_of_one(_first: Any, _second: Any, weights: Any) -> bool:
    return math.isclose(weights.sum(), 1)


def as_labels(counts: Any) -> Any:
    """The class counts that somebody finds who takes each count for one example's label."""
    return np.unique(counts, return_counts=True)[1]


def failing_on_zeros(item: Task, *positions: int) -> None:
    """Gives a task the mistake of taking the logarithm of each entry in the arguments at these positions."""

    @item.mistake
    def log_of_zero(*arguments: Any) -> Any:
        return item.reference(*arguments) if all(arguments[position].all() for position in positions) else math.nan

    item.assumption(assumes_no_zeros)
