"""Accepts every tree that greedy growth could give, whichever way it breaks each tie."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gabarito.exercises import Accepts
from gabarito.exercises.catalogue.tasks._answers import Cut, LazyAccepts, is_near, is_one_of, lowest, sent_left
from gabarito.exercises.catalogue.tasks._trees import Tree, is_leaf, joined


class Options(NamedTuple):
    """How a leaf may be split. With no cuts, it must stay a leaf."""

    cuts: list[Cut]
    priority: float = 0.0  # Under a leaf budget, the highest goes first.


Rows = tuple[int, ...]
Rule = Callable[[list[int], int], Options]  # From a node's rows and depth.


def greedy_trees(X: Any, rule: Rule, describe: Callable[[list[int]], Tree], max_leaves: int | None = None) -> Accepts:
    """`describe(rows)` gives a leaf's dict. A leaf's "counts" are asked of inner nodes too."""
    table = np.asarray(X, dtype=float)
    everything = tuple(range(len(table)))

    @cache
    def options(rows: Rows, depth: int) -> Options:
        return rule(list(rows), depth)

    def parted(rows: Rows, feature: Any, threshold: Any) -> tuple[Rows, Rows]:
        left = sent_left(table[list(rows)], feature, threshold)
        return tuple(np.compress(left, rows).tolist()), tuple(np.compress(~left, rows).tolist())

    def next_in_line(frontier: dict[str, Rows]) -> list[str]:
        """The paths of the leaves that may be split next: none, once growth is over."""
        if len(frontier) == max_leaves:
            return []
        open_paths = [path for path, rows in frontier.items() if options(rows, len(path)).cuts]
        if max_leaves is None:  # With no budget, the order changes nothing.
            return open_paths[:1]
        return lowest(open_paths, lambda path: -options(frontier[path], len(path)).priority)

    def after(frontier: dict[str, Rows], path: str, cut: Cut) -> dict[str, Rows]:
        left, right = parted(frontier[path], *cut)
        return {
            **{other: rows for other, rows in frontier.items() if other != path},
            path + "L": left,
            path + "R": right,
        }

    def example() -> Tree:
        frontier, cuts = {"": everything}, {}
        while paths := next_in_line(frontier):
            cuts[paths[0]] = options(frontier[paths[0]], len(paths[0])).cuts[0]
            frontier = after(frontier, paths[0], cuts[paths[0]])

        def build(path: str) -> Tree:
            if path in frontier:
                return describe(list(frontier[path]))
            return joined(*cuts[path], build(path + "L"), build(path + "R"))

        return build("")

    def test(tree: Any) -> bool:
        def node_at(path: str) -> Any:
            return node_at(path[:-1])["left" if path[-1] == "L" else "right"] if path else tree

        def can_finish(frontier: dict[str, Rows]) -> bool:
            paths = next_in_line(frontier)
            if not paths:
                return all(
                    is_leaf(node_at(path)) and is_near(node_at(path), describe(list(rows)))
                    for path, rows in frontier.items()
                )
            # Among tied leaves, the one taken first decides which others the budget still reaches: try each.
            return any(splits_well(frontier, path) for path in paths)

        def splits_well(frontier: dict[str, Rows], path: str) -> bool:
            node, rows = node_at(path), frontier[path]
            if is_leaf(node):
                return False
            cut = node["feature"], node["threshold"]
            wanted = {key: value for key, value in describe(list(rows)).items() if key == "counts"}
            allowed = is_one_of(options(rows, len(path)).cuts, table[list(rows)], *cut)
            return allowed and is_near(node, wanted) and can_finish(after(frontier, path, cut))

        return can_finish({"": everything})

    return LazyAccepts(test, example)
