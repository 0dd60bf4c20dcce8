"""Searching for the best split: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import column, numbered
from gabarito.reference import candidate_splits


def better_threshold(rng: Rng) -> Claim:
    labels = rng.permutation(np.arange(8) < rng.integers(3, 6)).astype(int)
    splits = candidate_splits(numbered(labels), labels)
    first, second = (splits[position] for position in rng.permutation(len(splits))[:2])
    show = {"labels": labels, "first": first.threshold, "second": second.threshold}
    return Claim(first.impurity, second.impurity, 0.03, show)


def best_threshold_position(rng: Rng) -> Claim | None:
    values = np.sort(rng.choice(range(1, 60), 6, replace=False))
    labels = rng.permutation(np.arange(6) < rng.integers(2, 5)).astype(int)
    best, runner_up, *_ = sorted(candidate_splits(column(values), labels), key=lambda split: split.impurity)
    if runner_up.impurity - best.impurity < 0.03:
        return None
    return above_bound(rng, best.threshold, 2, {"values": values, "labels": labels}, {"impurity": best.impurity})
