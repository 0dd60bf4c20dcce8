"""Tasks on the leaf as a statistical model."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._draws import Groups, counts, decimals, proportions, sizes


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
def log_of_zero(counts: Any, probabilities: Any) -> float:
    return reference.categorical_log_likelihood(counts, probabilities) if probabilities.all() else math.nan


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


@gaussian_log_likelihood.mistake
def variance_as_deviation(values: Any, mean: float, variance: float) -> float:
    return reference.gaussian_log_likelihood(values, mean, variance**2)


@gaussian_log_likelihood.mistake
def constant_miscounted(values: Any, mean: float, variance: float) -> AnyOf:
    exponent = -float(((values - mean) ** 2).sum()) / (2 * variance)
    return AnyOf([exponent, exponent - math.log(2 * math.pi * variance) / 2])
