"""Gradient descent in function space: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import ANY_NUMBER, Claim, above_bound
from gabarito.question_bank.small_data import numbered
from gabarito.reference import RegressionTree, SquaredError


def step_along_gradient(rng: Rng) -> Claim | None:
    target, current = rng.choice(range(1, 41), 2, replace=False)
    rate = rng.integers(1, 10) / 10
    [direction] = SquaredError().pseudo_residuals([target], [current])
    show = {"target": target, "current": current, "rate": rate}
    return above_bound(rng, current + rate * direction, 1, show, within=(min(target, current), max(target, current)))


def leaf_fitted_to_gradient(rng: Rng) -> Claim | None:
    targets, current = rng.integers(1, 31, size=(2, 3))
    residuals = SquaredError().pseudo_residuals(targets, current)
    fitted = RegressionTree(max_depth=0).fit(numbered(residuals), residuals).root.value
    show = {"targets": targets, "current": current}
    return above_bound(rng, fitted, 1, show, {"residuals": residuals}, within=ANY_NUMBER)
