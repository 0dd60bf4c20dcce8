"""Trees as nested dicts of plain Python values.

A classification node has "counts"; a regression node has "count", "mean" and "sum_of_squares".
A node that splits also has "feature", "threshold", "left" and "right".
"""

import math
from collections.abc import Mapping
from typing import Any

from gabarito.reference.impurity import node_impurity
from gabarito.reference.inputs import as_counts
from gabarito.reference.nodes import Node, bottom_up


def tree_to_dict(root: Node) -> dict[str, Any]:
    done: dict[Node, dict[str, Any]] = {}
    for node in bottom_up(root):
        plain: dict[str, Any]
        if node.counts is None:
            plain = {"count": _tidy(node.weight), "mean": node.value, "sum_of_squares": node.cost}
        else:
            plain = {"counts": [_tidy(count) for count in node.counts.tolist()]}
        if node.children:
            plain.update(feature=node.feature, threshold=node.threshold, left=done[node.left], right=done[node.right])
        done[node] = plain
    return done[root]


def tree_from_dict(tree: Mapping[str, Any], criterion: str = "gini", base: float = math.e) -> Node:
    """The reverse of `tree_to_dict`. Only leaves need their statistics: a parent's follow from its children's."""
    top_down = [("", tree)]
    done: dict[str, Node] = {}
    try:
        for path, plain in top_down:
            if plain.get("left") or plain.get("right"):
                top_down += [(path + "L", plain["left"]), (path + "R", plain["right"])]
        for path, plain in reversed(top_down):
            if plain.get("left"):
                children = done[path + "L"], done[path + "R"]
                node = _leaf(path, _pooled(*children), criterion, base)
                node.feature, node.threshold, node.children = plain["feature"], plain["threshold"], children
            else:
                node = _leaf(path, plain, criterion, base)
            done[path] = node
    except KeyError as missing:
        raise ValueError(f"node {path or 'root'} of the tree has no {missing}") from None
    return done[""]


def _leaf(path: str, plain: Mapping[str, Any], criterion: str, base: float) -> Node:
    if "mean" in plain:
        return Node(path, round(plain["count"]), plain["count"], plain["sum_of_squares"], plain["mean"])
    counts = as_counts(plain["counts"], "counts")
    weight = float(counts.sum())
    cost = weight * node_impurity(counts, criterion, base)
    return Node(path, round(weight), weight, cost, int(counts.argmax()), counts)


def _pooled(left: Node, right: Node) -> dict[str, Any]:
    if left.counts is not None and right.counts is not None:
        return {"counts": left.counts + right.counts}
    weight = left.weight + right.weight
    mean = (left.weight * left.value + right.weight * right.value) / weight
    between = left.weight * right.weight / weight * (left.value - right.value) ** 2
    return {"count": weight, "mean": mean, "sum_of_squares": left.cost + right.cost + between}


def _tidy(count: float) -> float:
    return int(count) if count == int(count) else count
