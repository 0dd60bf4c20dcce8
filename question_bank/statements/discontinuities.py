"""Hard partitions and discontinuities: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import column
from gabarito.reference import RegressionTree, midpoints


def jump_at_threshold(rng: Rng) -> Claim | None:
    inputs = np.sort(rng.choice(range(1, 13), 4, replace=False))
    threshold = rng.pick(midpoints(inputs))
    tree = RegressionTree().fit(column(inputs > threshold), inputs**2)
    left, right = tree.predict([[0], [1]])
    show = {"inputs": inputs, "threshold": threshold}
    return above_bound(rng, right - left, 2, show, {"left": left, "right": right})


def prediction_beyond_range(rng: Rng) -> Claim | None:
    slope, intercept, far = rng.integers(2, 10), rng.integers(1, 30), rng.integers(8, 21)
    inputs = np.arange(1, 7)
    tree = RegressionTree(max_depth=1).fit(column(inputs), slope * inputs + intercept)
    return above_bound(rng, tree.predict([[far]])[0], 2, {"slope": slope, "intercept": intercept, "far": far})
