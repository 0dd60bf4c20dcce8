"""The instability of trees: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import column
from gabarito.reference import optimal_splits, weighted_impurity


def threshold_after_removal(rng: Rng) -> Claim | None:
    values = np.sort(rng.choice(range(1, 80), 6, replace=False))
    labels, removed = np.repeat([0, 1], 3), rng.integers(1, 5)
    [split] = optimal_splits(column(np.delete(values, removed)), np.delete(labels, removed))
    return above_bound(rng, split.threshold, 2, {"a": values[:3], "b": values[3:], "removed": values[removed]})


def root_after_removal(rng: Rng) -> Claim | None:
    totals = rng.integers(4, 8, size=2)
    lefts = [np.array([rng.integers(2, totals[0] + 1), rng.integers(0, totals[1])]) for _ in range(2)]
    a, b = (np.array([left, totals - left]) for left in lefts)
    after_a, after_b = (weighted_impurity(children - [[1, 0], [0, 0]]) for children in (a, b))
    # Only a contest that was close beforehand says something about instability.
    if abs(weighted_impurity(a) - weighted_impurity(b)) > 0.05:
        return None
    return Claim(after_b, after_a, 0.025, {"a": a, "b": b})
