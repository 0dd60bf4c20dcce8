"""Entropy and the Gini index: the numbers of the computed statements."""

import math

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import leaning_table
from gabarito.reference import entropy, gini, impurity_gain, weighted_impurity


def gini_of_node(rng: Rng) -> Claim | None:
    counts = rng.permutation([*rng.integers(1, 6, size=2), rng.integers(2, 30)])
    return above_bound(rng, gini(counts), 0.05, {"counts": counts}, within=(0, 2 / 3))


def entropy_of_node(rng: Rng) -> Claim | None:
    counts = rng.permutation([*rng.integers(1, 5, size=2), rng.integers(2, 30)])
    return above_bound(rng, entropy(counts, base=2), 0.1, {"counts": counts}, within=(0, math.log2(3)))


def gini_gain_of_split(rng: Rng) -> Claim | None:
    left, right = children = leaning_table(rng)
    work = {"parent": gini(left + right), "weighted": weighted_impurity(children)}
    return above_bound(rng, impurity_gain(children), 0.04, {"left": left, "right": right}, work, within=(0, 0.5))
