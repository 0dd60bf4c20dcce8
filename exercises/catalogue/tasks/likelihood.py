"""Tasks on the leaf as a statistical model."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._draws import Groups, counts, decimals, proportions, sizes
from gabarito.exercises.catalogue.tasks._slips import failing_on_zeros


def counts_and_probabilities(rng: Rng) -> Groups:
    def with_impossible_class(size: int) -> tuple[Any, Any]:
        probabilities = proportions(rng, size, 1)
        return counts(rng, size) * (probabilities > 0), probabilities

    return {
        "ordinary": [(counts(rng, size), proportions(rng, size)) for size in sizes(20, 2, 5)],
        "zero_counts": [(counts(rng, size, 1), proportions(rng, size)) for size in sizes(5, 2, 5)]
        + [with_impossible_class(size) for size in sizes(5, 2, 5)]
        + [(rng.permutation([0, 1, 2]), proportions(rng, 3))],
    }


@task(
    cases=counts_and_probabilities,
    examples=[(np.array([6, 2]), np.array([0.5, 0.5])), (np.array([3, 0, 1]), np.array([0.75, 0.0, 0.25]))],
    shortcuts=["sklearn.metrics.log_loss", "scipy.stats"],
)
def categorical_log_likelihood(counts: Any, probabilities: Any) -> float:
    return reference.categorical_log_likelihood(counts, probabilities)


@categorical_log_likelihood.mistake
def sign_flipped(counts: Any, probabilities: Any) -> float:
    return -reference.categorical_log_likelihood(counts, probabilities)


@categorical_log_likelihood.mistake
def averaged_over_rows(counts: Any, probabilities: Any) -> float:
    return reference.categorical_log_likelihood(counts, probabilities) / int(counts.sum())


@categorical_log_likelihood.mistake
def coefficient_added(counts: Any, probabilities: Any) -> float:
    coefficient = math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts)
    return reference.categorical_log_likelihood(counts, probabilities) + coefficient


@categorical_log_likelihood.mistake
def probabilities_ignored(counts: Any, probabilities: Any) -> float:
    return reference.categorical_log_likelihood(counts, counts / counts.sum())


failing_on_zeros(categorical_log_likelihood, 1)


def samples(rng: Rng) -> Groups:
    def sample(size: int, low: float, high: float, variance: float) -> tuple[Any, float, float]:
        return decimals(rng, low, high, size), decimals(rng, -2, 4), variance

    return {
        "ordinary": [sample(size, -3, 6, decimals(rng, 1.5, 6)) for size in sizes(20, 2, 10)],
        "single_value": [sample(1, -3, 6, decimals(rng, 0.3, 4)) for _ in range(5)],
        "far_from_mean": [sample(size, 50, 60, decimals(rng, 0.2, 0.9)) for size in sizes(5, 2, 6)],
    }


@task(
    cases=samples,
    examples=[(np.array([1.0, 2.0, 4.5]), 2.0, 4.0), (np.array([50.0]), 0.0, 0.5)],
    shortcuts=["scipy.stats"],
)
def gaussian_log_likelihood(values: Any, mean: float, variance: float) -> float:
    return reference.gaussian_log_likelihood(values, mean, variance)


def log_densities(
    values: Any,
    mean: float,
    variance: float,
    read: Callable[[float], float] = float,
    constant: Callable[[float, int], float] = lambda variance, n: n * math.log(2 * math.pi * variance) / 2,
    divisor: int = 2,
    may_underflow: bool = False,
) -> Any:
    """Their sum. `constant(variance, number of values)` is what the normalising factors take off."""
    variance = read(variance)
    exponents = -((values - mean) ** 2) / (divisor * variance)
    total = exponents.sum() - constant(variance, len(values))
    if may_underflow and exponents.sum() < math.log(sys.float_info.min):
        return AnyOf([-math.inf, math.nan] + [total] * bool(np.exp(exponents).all()))
    return total


gaussian_log_likelihood.vary(
    log_densities,
    variance_as_deviation=[{"read": np.square}],
    variance_as_logarithm=[{"read": math.exp}, {"read": lambda variance: math.exp(2 * variance)}],
    constant_miscounted=[
        {"constant": lambda variance, n: 0},
        {"constant": lambda variance, n: math.log(2 * math.pi * variance) / 2},
    ],
    constant_mistaken=[
        {"constant": lambda variance, n: n * math.log(variance) / 2},
        {"constant": lambda variance, n: n * math.log(2 * math.pi) / 2},
        {"constant": lambda variance, n: n * math.log(2 * math.pi * variance)},
        {"constant": lambda variance, n: n * math.log(2 * math.pi * variance**2) / 2},
    ],
    half_missing=[{"divisor": 1}],
    density_underflows=[{"may_underflow": True}],
)


@gaussian_log_likelihood.assumption
def assumes_near_mean(values: Any, mean: float, variance: float) -> bool:
    return bool(np.abs(values - mean).max() < 20)
