"""Bagging and boosting: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.reference import bagged_variance


def variance_of_bagged_mean(rng: Rng) -> Claim | None:
    variance, correlation, trees = rng.integers(4, 21), rng.integers(1, 9) / 10, rng.pick([2, 4, 5, 10, 20])
    show = {"variance": variance, "correlation": correlation, "trees": trees}
    return above_bound(rng, bagged_variance(variance, correlation, trees), 0.5, show, within=(0, variance))


def noisier_ensemble(rng: Rng) -> Claim:
    # The larger ensemble is the more correlated one, so that neither figure settles the matter alone.
    trees = np.sort(rng.choice([2, 3, 4, 5, 8, 10, 20, 50], 2, replace=False))
    correlations = np.sort(rng.choice(range(1, 13), 2, replace=False)) / 20
    order = rng.permutation(2)
    a, b = (bagged_variance(1, correlations[position], int(trees[position])) for position in order)
    return Claim(a, b, 0.03, {"trees": trees[order], "correlations": correlations[order]})
