"""Tasks on one round of AdaBoost.M1: the error, the vote, the new weights and the loss."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._answers import (
    TREE_LIBRARIES,
)
from gabarito.exercises.catalogue.tasks._draws import (
    Arguments,
    Groups,
    decimals,
    proportions,
    signs,
    sizes,
)
from gabarito.exercises.catalogue.tasks._slips import (
    assumes_total_of_one,
    not_normalised,
)

EXAMPLE_LABELS = np.array([1, 1, -1, -1])
EXAMPLE_PREDICTIONS = np.array([1, -1, -1, -1])


def with_mistakes(rng: Rng, size: int, wrong: int) -> tuple[Any, Any]:
    """Labels, and predictions of which `wrong` differ from them."""
    y = signs(rng, size)
    return y, y * rng.permutation([-1] * wrong + [1] * (size - wrong))


def weighted_predictions(rng: Rng) -> Groups:
    def some_wrong(size: int) -> tuple[Any, Any]:
        return with_mistakes(rng, size, rng.integers(1, size))

    return {
        "ordinary": [(*some_wrong(size), proportions(rng, size)) for size in sizes(16, 3, 10)],
        "unnormalised": [(*some_wrong(size), decimals(rng, 0.5, 6, size)) for size in sizes(10, 3, 10)],
        "all_or_none": [(*with_mistakes(rng, n, wrong), proportions(rng, n)) for n in (2, 5) for wrong in (0, n)],
    }


@task(
    cases=weighted_predictions,
    examples=[
        (EXAMPLE_LABELS, EXAMPLE_PREDICTIONS, np.array(weights))
        for weights in ([0.1, 0.4, 0.2, 0.3], [3.0, 1.0, 2.0, 2.0])
    ],
    shortcuts=["sklearn.metrics.accuracy_score", "sklearn.metrics.zero_one_loss"],
)
def weighted_error(y: Any, predictions: Any, weights: Any) -> float:
    return reference.weighted_error(y, predictions, weights)


@weighted_error.mistake
def weights_ignored(y: Any, predictions: Any, weights: Any) -> AnyOf:
    return AnyOf([reference.weighted_error(y, predictions), int((y != predictions).sum())])


@weighted_error.mistake
def not_divided_by_total(y: Any, predictions: Any, weights: Any) -> float:
    return float(weights[y != predictions].sum())


@weighted_error.mistake
def accuracy_returned(y: Any, predictions: Any, weights: Any) -> float:
    return 1 - reference.weighted_error(y, predictions, weights)


@weighted_error.mistake
def divided_by_count(y: Any, predictions: Any, weights: Any) -> float:
    return float(weights[y != predictions].sum() / len(y))


@weighted_error.mistake
def folded_at_half(y: Any, predictions: Any, weights: Any) -> float:
    error = reference.weighted_error(y, predictions, weights)
    return min(error, 1 - error)


weighted_error.assumption(assumes_total_of_one)


def error_rates(rng: Rng) -> Groups:
    def errors(low: float, high: float, count: int) -> list[Arguments]:
        return [(error,) for error in decimals(rng, low, high, count, steps=1000).tolist()]

    return {
        "better_than_chance": errors(0.02, 0.49, 18),
        "chance_or_worse": [(0.5,), *errors(0.51, 0.98, 7)],
        "extremes": errors(0.002, 0.019, 3) + errors(0.981, 0.998, 3),
    }


@task(cases=error_rates, examples=[(0.2,), (0.5,), (0.75,)])
def adaboost_alpha(error: float) -> float:
    return reference.adaboost_alpha(error)


@adaboost_alpha.mistake
def missing_half(error: float) -> float:
    return 2 * reference.adaboost_alpha(error)


@adaboost_alpha.mistake
def ratio_inverted(error: float) -> float:
    return -reference.adaboost_alpha(error)


@adaboost_alpha.mistake
def wrong_logarithm(error: float) -> AnyOf:
    return AnyOf(reference.adaboost_alpha(error) / math.log(base) for base in (2, 10))


@adaboost_alpha.mistake
def logarithm_missing(error: float) -> AnyOf:
    odds = (1 - error) / error
    return AnyOf([odds, odds / 2, math.sqrt(odds), 1 / odds])


@adaboost_alpha.mistake
def ratio_miswritten(error: float) -> AnyOf:
    return AnyOf(
        [
            -math.log(error) / 2,
            math.log(1 - error) / error / 2,
            math.log(1 - error) / math.log(error) / 2,
            math.log((1 + error) / (1 - error)) / 2,
        ]
    )


adaboost_alpha.vary(
    lambda error, above, below: math.log((1 - error + above) / (error + below)) / 2,
    rare=["guard_added"],
    guard_added=[{"above": above, "below": guard} for guard in 10.0 ** -np.arange(2, 9) for above in (0, guard)],
)


@adaboost_alpha.assumption
def assumes_better_than_chance(error: float) -> bool:
    return error < 0.5


@adaboost_alpha.assumption
def assumes_moderate_error(error: float) -> bool:
    return 0.02 <= error <= 0.98


def updates(rng: Rng) -> Groups:
    def case(weights: Any, alpha: float, wrong: int | None = None) -> Arguments:
        size = len(weights)
        return weights, *with_mistakes(rng, size, rng.integers(1, size) if wrong is None else wrong), alpha

    return {
        "ordinary": [case(proportions(rng, size), decimals(rng, 0.1, 1.5)) for size in sizes(16, 2, 9)],
        "unnormalised": [case(decimals(rng, 0.5, 6, size), decimals(rng, 0.1, 1.5)) for size in sizes(7, 2, 8)],
        "unusual_rounds": [case(proportions(rng, size), decimals(rng, -1.5, -0.1)) for size in (3, 4, 5, 6)]
        + [case(proportions(rng, 4), 0.0)]
        + [case(proportions(rng, 3), decimals(rng, 0.1, 1.5), wrong) for wrong in (0, 3)],
    }


@task(
    cases=updates,
    examples=[
        (np.full(4, 0.25), EXAMPLE_LABELS, EXAMPLE_PREDICTIONS, 0.5),
        (np.array([3.0, 1.0, 2.0, 2.0]), EXAMPLE_LABELS, EXAMPLE_PREDICTIONS, -0.2),
    ],
    shortcuts=TREE_LIBRARIES,
)
def update_weights(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(weights, y, predictions, alpha)


@update_weights.mistake
def weights_unchanged(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return weights / weights.sum()


@update_weights.mistake
def old_weights_dropped(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(np.ones(len(y)), y, predictions, alpha)


@update_weights.mistake
def exponent_doubled(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(weights, y, predictions, 2 * alpha)


@update_weights.mistake
def exponent_flipped(weights: Any, y: Any, predictions: Any, alpha: float) -> AnyOf:
    return AnyOf(reference.update_weights(weights, y, predictions, -alpha * share) for share in (1, 0.5))


@update_weights.mistake
def only_mistakes_scaled(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(weights, y, predictions, alpha / 2)


@update_weights.mistake
def alpha_recomputed(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    error = reference.weighted_error(y, predictions, weights)
    if not 0 < error < 1:
        return AnyOf([weights / weights.sum(), np.full(len(y), np.nan), np.nan])
    return reference.update_weights(weights, y, predictions, reference.adaboost_alpha(error))


@update_weights.mistake
def alpha_as_factor(weights: Any, y: Any, predictions: Any, alpha: float) -> AnyOf:
    missed = y != predictions
    factors = [(1, alpha), (alpha, 1), (1 + alpha, 1 - alpha), (1 + alpha, 1)]
    scaled = [weights * np.where(missed, *pair) for pair in factors]
    return AnyOf([*(each / each.sum() for each in scaled), *scaled])


@update_weights.mistake
def margin_incomplete(weights: Any, y: Any, predictions: Any, alpha: float) -> AnyOf:
    ones = np.ones(len(y), dtype=int)
    return AnyOf(
        reference.update_weights(weights, each, ones, sign * alpha) for each in (y, predictions) for sign in (1, -1)
    )


@update_weights.assumption
def assumes_positive_alpha(weights: Any, y: Any, predictions: Any, alpha: float) -> bool:
    return alpha > 0


update_weights.correction(not_normalised)


def scored_rows(rng: Rng) -> Groups:
    return {
        "ordinary": [(signs(rng, size), decimals(rng, -3, 3, size)) for size in sizes(20, 2, 10)],
        "extreme_margins": [(signs(rng, size), decimals(rng, -12, 12, size)) for size in sizes(8, 2, 6)]
        + [(signs(rng, 3), np.zeros(3)), (signs(rng, 2)[:1], decimals(rng, -3, 3, 1))],
    }


@task(
    cases=scored_rows,
    examples=[(EXAMPLE_LABELS, np.array([2.0, -0.5, -1.0, 0.0])), (np.array([-1]), np.array([3.0]))],
)
def exponential_loss(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, scores)


@exponential_loss.mistake
def margin_flipped(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, -scores)


@exponential_loss.mistake
def summed(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, scores) * len(y)


@exponential_loss.mistake
def labels_converted(y: Any, scores: Any) -> float:
    return float(np.exp(-(2 * y - 1) * scores).mean())


@exponential_loss.mistake
def exponent_halved(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, scores / 2)


@exponential_loss.mistake
def signs_for_scores(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, np.sign(scores))


@exponential_loss.mistake
def reduced_before_exponential(y: Any, scores: Any) -> AnyOf:
    margins = y * scores
    return AnyOf([np.exp(-margins.mean()), np.exp(-margins.sum()), np.exp(-margins.sum()) / len(y)])


@exponential_loss.mistake
def logarithm_taken(y: Any, scores: Any) -> AnyOf:
    losses = np.exp(-y * scores)
    return AnyOf([np.log1p(losses).mean(), np.log(losses.mean()), np.log(losses.sum())])


@exponential_loss.mistake
def labels_zero_and_one_used(y: Any, scores: Any) -> AnyOf:
    return AnyOf(
        [np.exp(-(y > 0).astype(int) * scores).mean(), (y * np.exp(-scores) + (1 - y) * np.exp(scores)).mean()]
    )


@exponential_loss.mistake
def difference_for_margin(y: Any, scores: Any) -> AnyOf:
    gap = y - scores
    return AnyOf(np.exp(sign * each).mean() for each in (np.abs(gap), gap, gap**2) for sign in (1, -1))


@exponential_loss.assumption
def assumes_small_margins(y: Any, scores: Any) -> bool:
    return bool(np.abs(scores).max() <= 3)
