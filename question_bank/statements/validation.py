"""Training and validation: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import numbered
from gabarito.reference import RegressionTree


def validation_error_of_leaf(rng: Rng) -> Claim | None:
    training, held_out = rng.integers(1, 13, size=4), rng.integers(1, 13, size=2)
    leaf = RegressionTree(max_depth=0).fit(numbered(training), training)
    return above_bound(rng, leaf.error(numbered(held_out), held_out), 2, {"training": training, "held_out": held_out})


def leave_one_out_error(rng: Rng) -> Claim | None:
    targets = rng.integers(1, 16, size=3)
    errors = [
        RegressionTree(max_depth=0).fit([[0], [0]], np.delete(targets, out)).error([[0]], [targets[out]])
        for out in range(3)
    ]
    return above_bound(rng, sum(errors) / 3, 2, {"targets": targets}, {"errors": errors})
