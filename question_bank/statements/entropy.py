"""Entropy and conditional entropy: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import leaning_table
from gabarito.reference import conditional_entropy, entropy


def more_uncertain_variable(rng: Rng) -> Claim:
    x, y = (np.diff([0, *sorted(rng.choice(range(1, 20), 2, replace=False)), 20]) / 20 for _ in range(2))
    return Claim(entropy(x), entropy(y), 0.06, {"x": x, "y": y})


def conditional_entropy_of_table(rng: Rng) -> Claim | None:
    first, second = joint = leaning_table(rng)
    show, work = {"first": first, "second": second}, {"rows": [entropy(row, base=2) for row in joint]}
    return above_bound(rng, conditional_entropy(joint, base=2), 0.08, show, work, within=(0, 1))
