"""Shrinkage and the number of trees: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import numbered
from gabarito.reference import GradientBoosting, SquaredError


def prediction_after_shrunk_step(rng: Rng) -> Claim | None:
    targets, current, rate = rng.integers(1, 61, size=2), rng.integers(5, 51), rng.integers(1, 6) / 10
    step = SquaredError().leaf_value(targets, [current] * 2)
    show = {"targets": targets, "current": current, "rate": rate}
    if abs(rate * step) < 2:  # the direction of the step alone would settle the claim
        return None
    return above_bound(rng, current + rate * step, 1, show, {"step": step})


def residual_after_rounds(rng: Rng) -> Claim | None:
    residual, rate, rounds = 10 * rng.integers(2, 11), rng.integers(1, 6) / 10, rng.integers(2, 6)
    targets = [-residual, residual]
    model = GradientBoosting(n_estimators=rounds, learning_rate=rate).fit(numbered(targets), targets)
    left = residual - model.predict(numbered(targets))[1]
    return above_bound(rng, left, 2, {"residual": residual, "rate": rate, "rounds": rounds})
