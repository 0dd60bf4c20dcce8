"""Pseudo-residuals and leaf values: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import ANY_NUMBER, Claim, above_bound
from gabarito.reference import AbsoluteError, BinomialDeviance, Huber, sigmoid


def sum_of_huber_residuals(rng: Rng) -> Claim | None:
    targets, current = rng.integers(1, 21, size=(2, 3))
    delta = rng.integers(3, 8)
    residuals = Huber(delta).pseudo_residuals(targets, current)
    if np.array_equal(residuals, targets - current):
        return None
    show = {"targets": targets, "current": current, "delta": delta}
    return above_bound(rng, residuals.sum(), 1, show, {"residuals": residuals}, within=ANY_NUMBER)


def deviance_residual(rng: Rng) -> Claim | None:
    label, score = rng.integers(2), rng.integers(-200, 201) / 100
    [residual] = BinomialDeviance().pseudo_residuals([label], [score])
    show, work = {"label": label, "score": score}, {"p": float(sigmoid(score))}
    return above_bound(rng, residual, 0.05, show, work, within=(label - 1, label))


def absolute_leaf_value(rng: Rng) -> Claim | None:
    targets, current = rng.integers(1, 31, size=(2, 5))
    show, work = {"targets": targets, "current": current}, {"residuals": np.sort(targets - current)}
    return above_bound(rng, AbsoluteError().leaf_value(targets, current), 1, show, work, within=ANY_NUMBER)
