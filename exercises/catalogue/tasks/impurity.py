"""Tasks on the impurity of a node, and of the two children of a split."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._draws import Groups, class_counts, counts, decimals, sizes, small_counts
from gabarito.exercises.catalogue.tasks._slips import as_labels, assumes_no_zeros, assumes_two_classes, failing_on_zeros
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
    mean_label = np.arange(len(counts)) @ counts / counts.sum()
    formulas = [
        2 * p * (1 - p),
        2 * mean_label * (1 - mean_label),
        2 * q * (1 - q),
        2 * p * q,
        1 - p * p - q * q,
        of_the_first_two,
    ]
    return AnyOf(formulas + [np.nan] * (len(counts) != 2))


@gini.mistake
def counts_as_labels(counts: Any) -> float:
    return reference.gini(as_labels(counts))


@gini.mistake
def divided_by_classes(counts: Any) -> AnyOf:
    shares = counts / len(counts)
    return AnyOf([1 - shares @ shares, shares @ (1 - shares)])


@gini.mistake
def inequality_coefficient(counts: Any) -> AnyOf:
    forms = []
    for amounts in (counts, counts[counts > 0], np.log1p(counts)):
        size = len(amounts)
        coefficient = np.abs(amounts[:, None] - amounts).sum() / (2 * size * amounts.sum())
        forms += [coefficient, *([coefficient * size / (size - 1)] if size > 1 else [0, 1, np.nan])]
    return AnyOf(forms)


@gini.mistake
def used_entropy(counts: Any) -> AnyOf:
    return AnyOf(reference.entropy(counts, base) for base in (np.e, 2))


@gini.mistake
def impurity_rescaled(counts: Any) -> AnyOf:
    sizes = (len(counts), np.count_nonzero(counts), counts.sum())
    scaled = [reference.gini(counts) * size / max(1, size - 1) for size in sizes]
    return AnyOf([*scaled, reference.gini(counts) * counts.sum()] + [np.nan] * (min(sizes) == 1))


@gini.mistake
def square_misplaced(counts: Any) -> AnyOf:
    shares = counts / counts.sum()
    return AnyOf([1 - counts @ counts / counts.sum(), (1 - shares**2).sum(), ((1 - shares) ** 2).sum()])


@gini.mistake
def shares_not_taken(counts: Any) -> float:
    return float(counts @ (1 - counts))


gini.assumption(assumes_two_classes)
gini.assumption(assumes_no_zeros)


@task(cases=class_counts, examples=NODE_EXAMPLES)
def misclassification_rate(counts: Any) -> float:
    return reference.error_rate(counts)


@misclassification_rate.mistake
def accuracy_returned(counts: Any) -> float:
    return 1 - reference.error_rate(counts)


@misclassification_rate.mistake
def smallest_class(counts: Any) -> float:
    return float(counts.min() / counts.sum())


@misclassification_rate.mistake
def errors_counted(counts: Any) -> int:
    return int(counts.sum() - counts.max())


@misclassification_rate.mistake
def counts_not_normalised(counts: Any) -> int:
    return int(1 - counts.max())


misclassification_rate.vary(
    lambda counts, read: reference.error_rate(read(counts)), counts_as_labels=[{"read": as_labels}]
)
misclassification_rate.assumption(assumes_two_classes)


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


def remaining(measure: Callable[[Any], float], left: Any, right: Any, weights: str = "shares") -> float:
    """The children's impurities, added up with weights that may be mistaken."""
    totals = np.array([left.sum(), right.sum()])
    factors = {
        "shares": totals / totals.sum(),
        "swapped": totals[::-1] / totals.sum(),
        "sizes": totals,
        "halves": 0.5,
        "ones": 1,
    }
    return float(np.sum(factors[weights] * np.array([measure(left), measure(right)])))


def split_score(
    left: Any,
    right: Any,
    measure: Callable[[Any], float],
    gain: bool,
    weights: str = "shares",
    pool_labels: Callable[[Any], Any] | None = None,
) -> float:
    """With `pool_labels`, counts are taken for labels, and it makes the parent's labels of the two children's."""
    parent = left + right
    if pool_labels:
        parent, left, right = map(as_labels, (pool_labels([left, right]), left, right))
    after = remaining(measure, left, right, weights)
    return measure(parent) - after if gain else after


UNWEIGHTED = [{"weights": "halves"}, {"weights": "ones"}]
weighted_gini.vary(
    partial(split_score, measure=reference.gini, gain=False),
    unweighted_children=UNWEIGHTED,
    not_divided_by_total=[{"weights": "sizes"}],
    weights_swapped=[{"weights": "swapped"}],
    gain_returned=[{"gain": True}],
    counts_as_labels=[{"pool_labels": np.concatenate}],
    used_entropy=[{"measure": reference.entropy}],
    missing_complement=[{"measure": lambda counts: 1 - reference.gini(counts)}],
    squares_of_counts=[{"measure": lambda counts: 1 - counts @ counts}],
)
weighted_gini.assumption(assumes_two_classes)
weighted_gini.assumption(assumes_no_zeros)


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
def gain_ratio(left: Any, right: Any) -> float:
    return reference.information_gain([left, right]) / reference.entropy([left.sum(), right.sum()])


information_gain.vary(
    partial(split_score, measure=reference.entropy, gain=True),
    unweighted_entropies=UNWEIGHTED,
    not_divided_by_total=[{"weights": "sizes"}],
    weights_swapped=[{"weights": "swapped"}],
    parent_forgotten=[{"gain": False}],
    counts_as_labels=[{"pool_labels": np.concatenate}, {"pool_labels": sum}],
    used_gini=[{"measure": reference.gini}],
    counts_not_normalised=[{"measure": lambda counts: -counts @ np.log(np.maximum(counts, 1))}],
)
failing_on_zeros(information_gain, 0, 1)
information_gain.assumption(assumes_two_classes)


def targets(rng: Rng) -> Groups:
    return {
        "ordinary": [(decimals(rng, -9, 20, size),) for size in sizes(20, 2, 12)],
        "repeated_values": [(rng.choice(decimals(rng, -5, 9, 3), size),) for size in sizes(6, 4, 10)]
        + [(np.full(size, decimals(rng, 1, 9)),) for size in (1, 1, 3, 5)],
    }


@task(cases=targets, examples=[(np.array([1.0, 2.0, 6.0]),), (np.array([4.5]),)])
def sum_of_squares(values: Any) -> float:
    return reference.sum_of_squares(values) if len(values) else 0.0


def spreads(values: Any, *divisors: int) -> list[float]:
    """The sum of squares over each divisor. Where one is zero, code may fail or return 0."""
    total = reference.sum_of_squares(values)
    return [each for divisor in divisors for each in ([total / divisor] if divisor else [0.0, np.nan])]


@sum_of_squares.mistake
def variance_returned(values: Any) -> AnyOf:
    return AnyOf(spreads(values, len(values), len(values) - 1))


@sum_of_squares.mistake
def root_returned(values: Any) -> AnyOf:
    return AnyOf(np.sqrt(spreads(values, 1, len(values), len(values) - 1)))


@sum_of_squares.mistake
def sample_variance_scaled(values: Any) -> AnyOf:
    return AnyOf(len(values) * spread for spread in spreads(values, len(values) - 1))


@sum_of_squares.mistake
def distances_not_squared(values: Any) -> float:
    return float(np.abs(values - values.mean()).sum())


@sum_of_squares.mistake
def mean_not_subtracted(values: Any) -> float:
    return float(values @ values)
