"""Tasks on the impurity of a node, and of the two children of a split."""

from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._draws import Groups, class_counts, counts, decimals, sizes, small_counts
from gabarito.exercises.catalogue.tasks.information import SCIPY_ENTROPY, entropy

NODE_EXAMPLES = [(np.array([6, 2]),), (np.array([3, 0, 1, 6]),)]
SPLIT_EXAMPLES = [(np.array([4, 0]), np.array([2, 6])), (np.array([3, 1, 1]), np.array([0, 2, 1]))]


@task(cases=class_counts, examples=NODE_EXAMPLES, shortcuts=["sklearn.tree"])
def gini(counts: Any) -> float:
    # Other tasks' solutions may pass an empty node to their own version.
    return reference.gini(counts) if np.count_nonzero(counts) else 0.0


@gini.mistake
def missing_complement(counts: Any) -> float:
    return 1 - reference.gini(counts)


@gini.mistake
def squares_of_counts(counts: Any) -> float:
    return float(1 - counts @ counts)


@gini.mistake
def two_class_formula(counts: Any) -> AnyOf:
    p, q = [*(counts / counts.sum()).tolist(), 0.0][:2]
    of_the_first_two = 2 * p * q / (p + q) ** 2 if p + q else np.nan
    formulas = [2 * p * (1 - p), 2 * q * (1 - q), 2 * p * q, 1 - p * p - q * q, of_the_first_two]
    return AnyOf(formulas + [np.nan] * (len(counts) != 2))


@task(cases=class_counts, examples=NODE_EXAMPLES)
def misclassification_rate(counts: Any) -> float:
    return reference.error_rate(counts)


@misclassification_rate.mistake
def accuracy_returned(counts: Any) -> float:
    return 1 - reference.error_rate(counts)


@misclassification_rate.mistake
def smallest_class(counts: Any) -> float:
    return float(counts.min() / counts.sum())


def children(rng: Rng) -> Groups:
    return {
        "two_classes": [(counts(rng, 2), counts(rng, 2)) for _ in range(12)],
        "several_classes": [(counts(rng, size), counts(rng, size)) for size in sizes(8, 3, 6)]
        + [(small_counts(rng), small_counts(rng))],
        "zero_counts": [(counts(rng, size, 1), counts(rng, size)) for size in (2, 3, 4)]
        + [(counts(rng, size), counts(rng, size, size - 1)) for size in (2, 3)]
        + [(counts(rng, size, size - 1), counts(rng, size, size - 1)) for size in (2, 2, 3)]
        + [(left, left * rng.integers(2, 5)) for left in (counts(rng, 3, 1), counts(rng, 4, 2))],
    }


@task(cases=children, examples=SPLIT_EXAMPLES, needs=[gini], shortcuts=["sklearn.tree"])
def weighted_gini(left: Any, right: Any) -> float:
    return reference.weighted_impurity([left, right])


@weighted_gini.mistake
def unweighted_children(left: Any, right: Any) -> AnyOf:
    total = reference.gini(left) + reference.gini(right)
    return AnyOf([total / 2, total])


@weighted_gini.mistake
def not_divided_by_total(left: Any, right: Any) -> float:
    return reference.weighted_impurity([left, right]) * int(left.sum() + right.sum())


@weighted_gini.mistake
def gain_returned(left: Any, right: Any) -> float:
    return reference.impurity_gain([left, right])


@task(
    cases=children,
    examples=SPLIT_EXAMPLES,
    needs=[entropy],
    shortcuts=["sklearn.metrics.mutual_info_score", "sklearn.tree", SCIPY_ENTROPY],
)
def information_gain(left: Any, right: Any) -> float:
    return reference.information_gain([left, right])


@information_gain.mistake
def gain_in_bits(left: Any, right: Any) -> float:
    return reference.information_gain([left, right], base=2)


@information_gain.mistake
def unweighted_entropies(left: Any, right: Any) -> AnyOf:
    total = reference.entropy(left) + reference.entropy(right)
    return AnyOf(reference.entropy(left + right) - total / divisor for divisor in (2, 1))


@information_gain.mistake
def parent_forgotten(left: Any, right: Any) -> float:
    return reference.weighted_impurity([left, right], "entropy")


def targets(rng: Rng) -> Groups:
    return {
        "ordinary": [(decimals(rng, -9, 20, size),) for size in sizes(20, 2, 12)],
        "repeated_values": [(rng.choice(decimals(rng, -5, 9, 3), size),) for size in sizes(6, 4, 10)]
        + [(np.full(size, decimals(rng, 1, 9)),) for size in (1, 1, 3, 5)],
    }


@task(cases=targets, examples=[(np.array([1.0, 2.0, 6.0]),), (np.array([4.5]),)])
def sum_of_squares(values: Any) -> float:
    return reference.sum_of_squares(values) if len(values) else 0.0


@sum_of_squares.mistake
def variance_returned(values: Any) -> float:
    return reference.sum_of_squares(values) / len(values)


@sum_of_squares.mistake
def mean_not_subtracted(values: Any) -> float:
    return float(values @ values)
