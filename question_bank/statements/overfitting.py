"""Overfitting and stopping rules: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import column, numbered
from gabarito.reference import ClassificationTree, candidate_splits


def errors_no_tree_avoids(rng: Rng) -> Claim | None:
    counts = rng.integers(1, 16, size=(3, 2))
    X, y = column(np.repeat([1, 2, 3], counts.sum(axis=1))), np.repeat([0, 1] * 3, counts.ravel())
    return above_bound(rng, ClassificationTree().fit(X, y).error(X, y) * len(y), 1, {"counts": counts})


def splits_allowed_by_leaf_size(rng: Rng) -> Claim | None:
    examples, smallest = rng.integers(20, 61), rng.integers(3, 10)
    labels = np.arange(examples) % 2
    allowed = candidate_splits(numbered(labels), labels, min_samples_leaf=smallest)
    return above_bound(rng, len(allowed), 1, {"examples": examples, "smallest": smallest})
