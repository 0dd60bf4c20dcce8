"""What trees do badly: unstable roots, slanted boundaries and smooth targets."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Numeric, Parts, Rng, exercise
from gabarito.exercises.catalogue.typed._measures import deal
from gabarito.exercises.catalogue.typed._trees import (
    PLANE,
    Question,
    Tree,
    child_counts,
    goes_left,
    grid_points,
    questions,
    split_part,
)


def _stump(X: Any, y: Any, cut: Question) -> Tree:
    """Raises ValueError where a leaf has no majority."""
    counts = child_counts(y, goes_left(X, cut))
    if np.any(counts[:, 0] == counts[:, 1]):
        raise ValueError("a leaf is tied")
    left, right = ({"label": int(side.argmax()), "counts": side.tolist()} for side in counts)
    return {"feature": PLANE.index(cut[0]), "threshold": cut[1], "left": left, "right": right}


def _predictions(stump: Tree, X: Any) -> Any:
    return np.where(X[:, stump["feature"]] <= stump["threshold"], stump["left"]["label"], stump["right"]["label"])


@exercise
def root_instability(rng: Rng) -> Parts | None:
    origin = rng.integers(0, 4, 2)
    X = origin + grid_points(rng, 9, side=6)
    y = (X @ [1, rng.pick([-1, 1])] + rng.normal(0, 1, 9)).argsort().argsort() // 5 ^ rng.integers(2)
    before = reference.optimal_splits(X, y)
    if len(before) > 1 or before[0].impurity < 0.01:
        return None
    for removed in rng.permutation(9)[:5]:
        kept = np.arange(9) != removed
        after = reference.optimal_splits(X[kept], y[kept])
        if len(after) == 1 and after[0].feature != before[0].feature:
            break
    else:
        return None

    def stumps(cut_9: Question, cut_8: Question) -> list[Tree]:
        return [_stump(X, y, cut_9), _stump(X[kept], y[kept], cut_8)]

    def changed(cut_9: Question, cut_8: Question) -> int:
        old, new = (_predictions(stump, X[kept]) for stump in stumps(cut_9, cut_8))
        return int((old != new).sum())

    cuts = questions(before + after).options
    try:
        n_changed = changed(*cuts)
    except ValueError:
        return None
    return Parts(
        {"X": X, "y": y, "removed": int(removed) + 1, "limits": np.add.outer(origin, [0.5, 6.5]).tolist()},
        {"kept": kept, "stumps": stumps(*cuts), "best": before + after},
        cut_9=split_part(before, X),
        cut_8=split_part(after, X[kept], kept_root=cuts[0]),
        n_diff=Numeric(n_changed, 0, follows=changed),
    )


def _staircase_tree(edges: list[int]) -> Tree:
    low, high, *rest = edges
    strip = {"feature": 1, "threshold": (low + high) / 2, "left": {"label": 0}, "right": {"label": 1}}
    return {"feature": 0, "threshold": high, "left": strip, "right": _staircase_tree(edges[1:])} if rest else strip


@exercise
def staircase(rng: Rng) -> Parts:
    side, strips = rng.pick([10, 12, 14, 16, 18, 20]), rng.integers(4, 13)
    edges = np.cumsum([0, *deal(rng, side, 3, least=2)]).tolist()
    target = rng.pick([3, 4, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17]) / 1000
    widths = np.array([high - low for low, high in pairwise(edges)])
    # The diagonal cuts two right triangles, with legs of half the width, off each strip's two leaves.
    areas, even = widths**2 / 4, 1 / (4 * strips)
    error, needed = areas.sum() / side**2, math.ceil(1 / (4 * target))
    return Parts(
        {"side": side, "edges": edges, "tree": _staircase_tree(edges), "strips": strips, "target": target},
        {"widths": widths, "areas": areas, "needed": needed},
        err=Numeric(
            error,
            4,
            lambda r: r(areas / side**2).sum(),
            mistakes={"one_triangle": error / 2, "area": areas.sum()},
        ),
        err_k=Numeric(
            even,
            4,
            lambda r: strips * r(r(1 / strips) ** 2 / 4),
            mistakes={"one_triangle": even / 2, "one_strip": even / strips},
        ),
        n_leaves=Numeric(
            2 * needed,
            0,
            mistakes={"counted_strips": needed, "rounded_down": 2 * needed - 2},
            follows=lambda err_k: 2 * math.ceil(err_k * strips / target) if target < err_k * strips < strips else None,
        ),
    )


@exercise
def jump_at_threshold(rng: Rng) -> Parts:
    x = np.arange(3, 11) * 10
    t = rng.integers(8, 30) + np.cumsum(rng.integers(2, 10, 8))
    ends = np.cumsum(rng.permutation([2, 3, 3]))[:2]
    thresholds = [reference.midpoints(x)[end - 1] for end in ends]
    groups, at = np.split(t, ends), rng.integers(2)
    means = [group.mean() for group in groups]
    below, above = means[at : at + 2]
    return Parts(
        {"x": x, "t": t, "thresholds": thresholds, "at": thresholds[at], "far": rng.pick([150, 180, 200])},
        {"groups": groups, "means": means},
        y_at=Numeric(below, 2, mistakes={"equal_goes_right": above}),
        jump=Numeric(
            above - below,
            2,
            lambda r: r(above) - r(below),
            mistakes={"neighbouring_targets": groups[at + 1][0] - groups[at][-1]},
            follows=lambda y_at: above - y_at if y_at and abs(above - y_at) > 0.02 else None,
        ),
        y_far=Numeric(means[-1], 2, mistakes={"last_target": t[-1]}),
    )
