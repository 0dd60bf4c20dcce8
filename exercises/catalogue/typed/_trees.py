"""Random trees as nested dicts, and questions about splits of small tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, Split
from gabarito.exercises.parts import Part

Tree = dict[str, Any]
Question = tuple[str, float]
AnyPart = TypeVar("AnyPart", bound=Part)
LETTERS = "ABCDE"
PLANE = ("x1", "x2")


def random_shape(rng: Rng, n_leaves: int, deepest: int = 3) -> Tree:
    """A tree of empty nodes."""
    root: Tree = {}
    for _ in range(n_leaves - 1):
        rng.pick([leaf for path, leaf in leaves_of(root).items() if len(path) < deepest]).update(left={}, right={})
    return root


def nodes_of(tree: Tree, path: str = "") -> Iterator[tuple[str, Tree]]:
    """Each node with its path: a parent before its children, left before right."""
    yield path, tree
    if "left" in tree:
        yield from nodes_of(tree["left"], path + "L")
        yield from nodes_of(tree["right"], path + "R")


def leaves_of(tree: Tree) -> dict[str, Tree]:
    return {path: node for path, node in nodes_of(tree) if "left" not in node}


def inner_paths(tree: Tree) -> list[str]:
    return [path for path, node in nodes_of(tree) if "left" in node]


def add_two_class_counts(rng: Rng, tree: Tree, most: int = 20) -> None:
    """Counts for every leaf, with no tied majority. Sibling leaves predict different classes."""
    flipped = {path: rng.integers(2) for path in inner_paths(tree)}
    for path, leaf in leaves_of(tree).items():
        minority = rng.integers(most // 4 + 1)
        counts = [rng.integers(minority + 2, most + 1), minority]
        leaf["counts"] = counts[::-1] if flipped[path[:-1]] == path.endswith("L") else counts


def with_inner_counts(tree: Tree) -> Tree:
    if "left" in tree:
        tree["counts"] = np.add(*(with_inner_counts(tree[side])["counts"] for side in ("left", "right"))).tolist()
    return tree


def add_questions(rng: Rng, tree: Tree, grids: Sequence[range]) -> dict[str, Any]:
    """Gives inner nodes thresholds from `grids`, leaving no region empty. Returns each node's (low, high] bounds."""
    bounds = {"": np.array([[-math.inf, math.inf]] * len(grids))}
    for path, node in nodes_of(tree):
        if "left" not in node:
            continue
        box = bounds[path]
        inside = [[t for t in grid if low < t < high] for grid, (low, high) in zip(grids, box, strict=True)]
        # Each side must keep a threshold for every question still to come.
        spare = sum(map(len, inside)) - 1
        left, right = (len(inner_paths(node[side])) for side in ("left", "right"))
        fitting = [
            (j, t)
            for j, values in enumerate(inside)
            for below, t in enumerate(values)
            if spare - below >= right and spare - (len(values) - 1 - below) >= left
        ]
        node["feature"], node["threshold"] = feature, threshold = rng.pick(fitting)
        bounds[path + "L"], bounds[path + "R"] = box.copy(), box.copy()
        bounds[path + "L"][feature, 1] = bounds[path + "R"][feature, 0] = threshold
    return bounds


def grid_points(rng: Rng, count: int, side: int = 5) -> Any:
    """Distinct points with whole coordinates from 1 to `side`."""
    return np.column_stack(divmod(np.sort(rng.choice(side * side, count, replace=False)), side)) + 1


def questions(splits: Sequence[reference.Split], names: Sequence[str] = PLANE) -> AnyOf:
    return AnyOf((names[split.feature], split.threshold) for split in splits)


def split_part(splits: Sequence[reference.Split], X: Any, names: Sequence[str] = PLANE, **mistakes: Any) -> Split:
    return Split(questions(splits, names), dict(zip(names, X.T, strict=True)), mistakes=mistakes)


def goes_left(X: Any, question: Question, names: Sequence[str] = PLANE) -> Any:
    """The rows that answer yes. Raises ValueError if all answer alike, which gives no follow-through credit."""
    left = X[:, names.index(question[0])] <= question[1]
    if left.all() or not left.any():
        raise ValueError("the question splits nothing")
    return left


def child_counts(y: Any, left: Any) -> Any:
    return np.array([np.bincount(y[side], minlength=y.max() + 1) for side in (left, ~left)])


def only_best(scores: Sequence[float], names: Sequence[str], best: Callable[..., float] = max) -> str | None:
    """The name of the best score; None in a tie, which decides nothing."""
    winners = [name for name, score in zip(names, scores, strict=True) if score == best(scores)]
    return winners[0] if len(winners) == 1 else None


def where_wrong(part: AnyPart) -> AnyPart:
    """Drops the mistakes that happen to give the key, where drawing again would make the key guessable."""
    part.mistakes = {
        name: wrong for name, wrong in part.mistakes.items() if not part.matches(part.value_of(wrong), part.key, 2)
    }
    return part
