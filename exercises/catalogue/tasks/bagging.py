"""Tasks on bagging, the contrast to boosting."""

from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Rng, task
from gabarito.exercises.catalogue.tasks._draws import Arguments, Groups, decimals, sizes


def ensembles(rng: Rng) -> Groups:
    def case(correlation: float, n_trees: int) -> Arguments:
        return decimals(rng, 1.5, 20), correlation, n_trees

    return {
        "ordinary": [case(decimals(rng, 0.05, 0.95, steps=100), rng.integers(2, 200)) for _ in range(21)],
        "extremes": [case(correlation, rng.integers(2, 200)) for correlation in (0.0, 1.0) * 3]
        + [case(decimals(rng, 0, 1), 1) for _ in range(3)],
    }


@task(cases=ensembles, examples=[(4.0, 0.25, 10), (9.0, 0.0, 3)])
def variance_of_average(variance: float, correlation: float, n_trees: int) -> float:
    return reference.bagged_variance(variance, correlation, n_trees)


@variance_of_average.mistake
def assumed_independent(variance: float, correlation: float, n_trees: int) -> float:
    return variance / n_trees


@variance_of_average.mistake
def variance_squared(variance: float, correlation: float, n_trees: int) -> float:
    return reference.bagged_variance(variance**2, correlation, n_trees)


@variance_of_average.mistake
def correlation_counted_twice(variance: float, correlation: float, n_trees: int) -> float:
    return correlation * variance + variance / n_trees


def bootstraps(rng: Rng) -> Groups:
    def case(n_trees: int, n_rows: int) -> Arguments:
        # Tree t never draws row t (counting round), and there are enough trees to leave every row out once.
        draws = (np.arange(n_trees)[:, None] + rng.integers(1, n_rows, (n_trees, n_rows))) % n_rows
        return decimals(rng, -2, 12, (n_trees, n_rows)), rng.permutation(draws)

    return {
        "ordinary": [case(size + rng.integers(1, 4), size) for size in sizes(24, 3, 6)],
        "few_trees": [case(size, size) for size in sizes(6, 2, 4)],
    }


def times_drawn(samples: Any) -> Any:
    return np.array([np.bincount(sample, minlength=len(sample)) for sample in samples])


@task(
    cases=bootstraps,
    examples=[
        (np.array([[1.0, 2.0, 3.0], [4.0, 6.0, 8.0], [5.0, 7.0, 9.0]]), np.array([[0, 0, 1], [2, 2, 2], [1, 2, 1]])),
        (np.array([[1.0, 2.0], [3.0, 5.0]]), np.array([[0, 0], [1, 1]])),
    ],
    shortcuts=["sklearn.ensemble"],
)
def out_of_bag_predictions(predictions: Any, samples: Any) -> Any:
    return np.average(predictions, axis=0, weights=times_drawn(samples) == 0)


@out_of_bag_predictions.mistake
def all_trees_vote(predictions: Any, samples: Any) -> Any:
    return predictions.mean(axis=0)


@out_of_bag_predictions.mistake
def divided_by_all_trees(predictions: Any, samples: Any) -> Any:
    return (predictions * (times_drawn(samples) == 0)).mean(axis=0)


@out_of_bag_predictions.mistake
def in_bag_trees_vote(predictions: Any, samples: Any) -> Any:
    was_drawn = times_drawn(samples) > 0
    return (predictions * was_drawn).sum(axis=0) / was_drawn.sum(axis=0)
