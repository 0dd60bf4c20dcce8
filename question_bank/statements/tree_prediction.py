"""Predicting with a tree and reading its rules: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import three_leaves
from gabarito.reference import leaf_rows, weighted_impurity


def probability_along_path(rng: Rng) -> Claim | None:
    thresholds, point = rng.integers(3, 8, size=2), rng.integers(1, 10, size=2)
    counts = rng.integers(1, 16, size=(3, 2))
    [(leaf, _)] = leaf_rows(three_leaves(counts, thresholds), np.array([point], dtype=float))
    reached = np.asarray(leaf.counts)
    show = {"thresholds": thresholds, "point": point, "counts": counts}
    return above_bound(rng, reached[1] / leaf.weight, 0.05, show, {"reached": reached}, within=(0, 1))


def accuracy_of_rules(rng: Rng) -> Claim | None:
    minority = rng.integers(2, 30)
    counts = [rng.permutation([rng.integers(1, minority), rng.integers(10, 40)]) for _ in range(3)]
    return above_bound(rng, 1 - weighted_impurity(counts, "error"), 0.03, {"counts": counts}, within=(0.5, 1))
