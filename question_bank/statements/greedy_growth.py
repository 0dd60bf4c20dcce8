"""Greedy growth: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import numbered
from gabarito.reference import optimal_splits


def next_leaf_to_split(rng: Rng) -> Claim:
    a, b = rng.integers(1, 13, size=(2, 3))
    drop_a, drop_b = (optimal_splits(numbered(y), y, "squared_error")[0].reduction for y in (a, b))
    return Claim(drop_a, drop_b, 2, {"a": a, "b": b})


def error_after_first_split(rng: Rng) -> Claim | None:
    targets = rng.integers(1, 13, size=4)
    best = optimal_splits(numbered(targets), targets, "squared_error")[0]
    return above_bound(rng, best.impurity * len(targets), 2, {"targets": targets}, {"threshold": best.threshold})
