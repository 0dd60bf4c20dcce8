"""Interactions, importance and partial dependence: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import three_leaves
from gabarito.reference import partial_dependence, squared_importances


def partial_dependence_of_model(rng: Rng) -> Claim | None:
    observed, at = rng.choice(range(1, 8), 3, replace=False), rng.integers(2, 6)
    X = np.column_stack([np.zeros(3), observed])
    [dependence] = partial_dependence(lambda rows: rows[:, 0] * rows[:, 1] ** 2, X, 0, [at])
    return above_bound(rng, dependence, 2, {"observed": observed, "at": at}, {"predictions": at * observed**2})


def more_important_feature(rng: Rng) -> Claim | None:
    counts = rng.integers(0, 9, size=(3, 2))
    if counts.sum(axis=1).min() < 2:
        return None
    first, second = squared_importances([three_leaves(counts)], 2)
    return Claim(first, second, 1, {"counts": counts})
