"""Information gain and likelihood: the numbers of the computed statements."""

import math

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import leaning_table
from gabarito.reference import categorical_log_likelihood, entropy, information_gain, weighted_impurity


def gain_of_split(rng: Rng) -> Claim | None:
    left, right = children = leaning_table(rng)
    work = {"parent": entropy(left + right, base=2), "weighted": weighted_impurity(children, "entropy", base=2)}
    show = {"left": left, "right": right}
    return above_bound(rng, information_gain(children, base=2), 0.08, show, work, within=(0, 1))


def likelihood_of_leaf(rng: Rng) -> Claim | None:
    counts = rng.integers(1, 21, size=2)
    return above_bound(rng, categorical_log_likelihood(counts), 1, {"counts": counts}, within=(-math.inf, 0))
