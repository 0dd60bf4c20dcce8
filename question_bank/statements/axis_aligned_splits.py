"""Axis-aligned splits: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.reference import ClassificationTree, weighted_impurity


def one_test_separates(rng: Rng) -> Claim:
    points = np.column_stack([rng.choice(range(1, 10), 4, replace=False) for _ in range(2)])
    labels = [0, 0, 1, 1]
    errors = round(4 * ClassificationTree("error", max_depth=1).fit(points, labels).error(points, labels))
    return Claim(0.5, errors, 0.5, {"points": points})


def stump_on_diagonal(rng: Rng) -> Claim | None:
    width, height = rng.integers(3, 9, size=2)
    threshold = rng.integers(1, height)
    x1, x2 = np.mgrid[1 : width + 1, 1 : height + 1]
    children = [np.bincount((x2 > x1)[side], minlength=2) for side in (x2 <= threshold, x2 > threshold)]
    show = {"width": width, "height": height, "threshold": threshold}
    return above_bound(rng, weighted_impurity(children, "error") * x1.size, 1, show, {"children": children})
