"""Tasks on surprise, entropy and the information that one variable holds about another."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._answers import GUARDED
from gabarito.exercises.catalogue.tasks._draws import Groups, class_counts, decimals, proportions, sizes
from gabarito.exercises.catalogue.tasks._slips import as_labels, assumes_no_zeros, assumes_two_classes, failing_on_zeros
from gabarito.exercises.expected import examples_of

SCIPY_ENTROPY = "scipy.stats.entropy"
JOINT_EXAMPLES = [(np.array([[0.4, 0.1], [0.2, 0.3]]),), (np.array([[0.5, 0.0, 0.1], [0.0, 0.25, 0.15]]),)]


def events(rng: Rng) -> Groups:
    bases = [2.0, math.e, 10.0, float(rng.integers(3, 10))]
    return {
        "ordinary": [(decimals(rng, 0.01, 0.99, steps=100), base) for base in bases * 5],
        "rare_or_certain": [(p, base) for base in bases for p in (1.0, *decimals(rng, 0.001, 0.009, 2, steps=1000))],
    }


@task(cases=events, examples=[(0.125, 2.0), (0.5, math.e)])
def surprise(probability: float, base: float) -> float:
    return reference.surprise(probability, base)


@surprise.mistake
def missing_minus(probability: float, base: float) -> float:
    return -reference.surprise(probability, base)


@surprise.mistake
def base_ignored(probability: float, base: float) -> AnyOf:
    return AnyOf(reference.surprise(probability, fixed) for fixed in (math.e, 2, 10))


@task(cases=class_counts, examples=[(np.array([5, 5]),), (np.array([3, 0, 1]),)], shortcuts=[SCIPY_ENTROPY])
def entropy(counts: Any) -> float:
    # Other tasks' solutions may pass a whole table, or an empty node, to their own version.
    return reference.entropy(np.ravel(counts)) if np.count_nonzero(counts) else 0.0


@entropy.mistake
def log_base_2(counts: Any) -> float:
    return reference.entropy(counts, base=2)


@entropy.mistake
def negative_entropy(counts: Any) -> float:
    return -reference.entropy(counts)


@entropy.mistake
def counts_not_normalised(counts: Any) -> AnyOf:
    terms = [count * math.log(count) for count in counts.tolist() if count]
    # An array made in the likeness of the counts holds integers, and cuts the terms' decimals off.
    return AnyOf([-sum(terms), -sum(map(int, terms))])


@entropy.mistake
def counts_as_labels(counts: Any) -> float:
    return reference.entropy(as_labels(counts))


@entropy.mistake
def divided_by_classes(counts: Any) -> float:
    return -sum(share * math.log(share) for share in (counts / len(counts)).tolist() if share)


@entropy.mistake
def base_is_class_count(counts: Any) -> AnyOf:
    bases = (len(counts), int(np.count_nonzero(counts)))
    return AnyOf([reference.entropy(counts, max(2, base)) for base in bases] + [math.nan] * (min(bases) == 1))


@entropy.mistake
def counts_smoothed(counts: Any) -> AnyOf:
    return AnyOf(reference.entropy(counts + extra) for extra in (1, 0.5, 0.1, 0.01))


@entropy.mistake
def logarithms_not_weighted(counts: Any) -> AnyOf:
    total = -np.log(counts[counts > 0] / counts.sum()).sum()
    return AnyOf([total] + [math.inf, math.nan] * (not counts.all()))


@entropy.mistake
def weighted_by_counts(counts: Any) -> float:
    return float(reference.entropy(counts) * counts.sum())


@entropy.mistake
def divided_by_log_total(counts: Any) -> float:
    return reference.entropy(counts, max(2, counts.sum()))


@entropy.mistake
def perplexity_returned(counts: Any) -> float:
    return math.exp(reference.entropy(counts))


@entropy.mistake
def bias_corrected(counts: Any) -> AnyOf:
    sizes = (np.count_nonzero(counts), len(counts))
    return AnyOf(reference.entropy(counts) + (size - 1) / (2 * counts.sum()) for size in sizes)


entropy.assumption(assumes_two_classes)
failing_on_zeros(entropy, 0)


def joint_tables(rng: Rng) -> Groups:
    def table(rows: int, columns: int, zeros: int = 0) -> Any:
        return proportions(rng, rows * columns, zeros).reshape(rows, columns)

    def with_empty_line(axis: int) -> Any:
        return np.insert(table(2, 2), rng.integers(3), 0.0, axis=axis)

    shapes = [(2, 2), (2, 3), (3, 2), (3, 3), (2, 4), (4, 3)]
    return {
        "ordinary": [(table(*shape),) for shape in shapes * 3],
        "zero_cells": [(table(*shape, zeros=size),) for shape, size in zip(shapes, sizes(6, 1, 4), strict=True)]
        + [(with_empty_line(0),), (with_empty_line(1),)],
        "extremes": [(np.outer(proportions(rng, rows), proportions(rng, 2)).round(4),) for rows in (1, 2, 3)]
        + [(rng.permutation(np.diag(proportions(rng, size))),) for size in (2, 3, 4)],
    }


@task(cases=joint_tables, examples=JOINT_EXAMPLES, needs=[entropy], shortcuts=[SCIPY_ENTROPY])
def joint_entropy(joint: Any) -> float:
    return reference.joint_entropy(joint)


@joint_entropy.mistake
def joint_in_bits(joint: Any) -> float:
    return reference.joint_entropy(joint, base=2)


@joint_entropy.mistake
def marginals_added(joint: Any) -> float:
    return reference.entropy(joint.sum(axis=0)) + reference.entropy(joint.sum(axis=1))


failing_on_zeros(joint_entropy, 0)


@task(cases=joint_tables, examples=JOINT_EXAMPLES, needs=[entropy, joint_entropy], shortcuts=[SCIPY_ENTROPY])
def conditional_entropy(joint: Any) -> float:
    return reference.conditional_entropy(joint)


@conditional_entropy.mistake
def conditional_in_bits(joint: Any) -> float:
    return reference.conditional_entropy(joint, base=2)


@conditional_entropy.mistake
def conditioned_on_columns(joint: Any) -> float:
    return reference.conditional_entropy(joint.T)


@conditional_entropy.mistake
def unweighted_rows(joint: Any) -> AnyOf:
    entropies = [reference.entropy(row) for row in joint if row.any()]
    return AnyOf(sum(entropies) / divisor for divisor in (len(entropies), len(joint), 1))


@conditional_entropy.mistake
def joint_entropy_returned(joint: Any) -> float:
    return reference.joint_entropy(joint)


@conditional_entropy.mistake
def marginal_entropy_returned(joint: Any) -> AnyOf:
    return AnyOf(reference.entropy(joint.sum(axis=axis)) for axis in (0, 1))


@conditional_entropy.mistake
def information_returned(joint: Any) -> float:
    return reference.mutual_information(joint)


@conditional_entropy.mistake
def rows_not_normalised(joint: Any) -> float:
    return float(-joint.sum(axis=1) @ (joint * np.log(np.where(joint > 0, joint, 1))).sum(axis=1))


@conditional_entropy.mistake
def divided_along_wrong_axis(joint: Any) -> AnyOf:
    # A row's total without `keepdims` meets the columns, which fails unless the table is square.
    if len(joint) != joint.shape[1]:
        return AnyOf([math.nan])
    terms = -(joint * np.log(joint / joint.sum(axis=1)))
    return AnyOf([terms[np.isfinite(terms)].sum()] + [math.nan, -math.inf] * (not joint.all()))


failing_on_zeros(conditional_entropy, 0)


@task(
    cases=joint_tables,
    examples=JOINT_EXAMPLES,
    tolerance=GUARDED,
    needs=[entropy, joint_entropy, conditional_entropy],
    shortcuts=["sklearn.metrics.mutual_info_score", SCIPY_ENTROPY],
)
def mutual_information(joint: Any) -> float:
    return reference.mutual_information(joint)


@mutual_information.mistake
def information_in_bits(joint: Any) -> float:
    return reference.mutual_information(joint, base=2)


@mutual_information.mistake
def negative_information(joint: Any) -> float:
    return -reference.mutual_information(joint)


@mutual_information.mistake
def log_of_empty_cell(joint: Any) -> float:
    return reference.mutual_information(joint) if joint.all() else math.nan


@mutual_information.mistake
def information_normalised(joint: Any) -> AnyOf:
    a, b = (np.float64(reference.entropy(joint.sum(axis=axis))) for axis in (0, 1))
    divisors = [
        (a + b) / 2,
        np.sqrt(a * b),
        min(a, b),
        max(a, b),
        a,
        b,
        a + b,
        reference.joint_entropy(joint) + np.float64(0),
    ]
    # Each library has its own value for a variable that never varies.
    undefined = [0, 1, math.nan] if min(a, b) < GUARDED else []
    return AnyOf([reference.mutual_information(joint) / divisor for divisor in divisors] + undefined)


@mutual_information.mistake
def terms_not_weighted(joint: Any) -> AnyOf:
    ratios = joint / np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return AnyOf([np.log(ratios[joint > 0]).sum()] + [-math.inf, math.nan] * (not joint.all()))


@mutual_information.mistake
def conditional_entropy_returned(joint: Any) -> AnyOf:
    return AnyOf(map(reference.conditional_entropy, (joint, joint.T)))


@mutual_information.mistake
def conditionals_swapped(joint: Any) -> AnyOf:
    return AnyOf(reference.entropy(each.sum(axis=1)) - reference.conditional_entropy(each) for each in (joint, joint.T))


mutual_information.assumption(assumes_no_zeros)


def pairs_of_distributions(rng: Rng) -> Groups:
    def with_shared_zero(size: int) -> tuple[Any, Any]:
        position = rng.integers(size + 1)
        return np.insert(proportions(rng, size), position, 0.0), np.insert(proportions(rng, size), position, 0.0)

    return {
        "ordinary": [(proportions(rng, size), proportions(rng, size)) for size in sizes(18, 2, 6)],
        "zero_probabilities": [(proportions(rng, size, 1), proportions(rng, size)) for size in sizes(6, 2, 5)]
        + [with_shared_zero(size) for size in (2, 3, 4)],
        "equal_distributions": [(p, p.copy()) for p in (proportions(rng, size) for size in (2, 3, 5))],
    }


@task(
    cases=pairs_of_distributions,
    examples=[(np.array([0.5, 0.5]), np.array([0.9, 0.1])), (np.array([0.0, 0.4, 0.6]), np.array([0.2, 0.3, 0.5]))],
    tolerance=GUARDED,
    needs=[entropy],
    shortcuts=[SCIPY_ENTROPY],
)
def kl_divergence(p: Any, q: Any) -> float:
    return reference.kl_divergence(p, q)


@kl_divergence.mistake
def divergence_in_bits(p: Any, q: Any) -> float:
    return reference.kl_divergence(p, q, base=2)


@kl_divergence.mistake
def arguments_swapped(p: Any, q: Any) -> Any:
    # Where p is zero the swapped formula is infinite: code may skip the term, return infinity or fail.
    skipping = float(q[p > 0] @ np.log(q[p > 0] / p[p > 0]))
    return skipping if p.all() else AnyOf([skipping, math.inf, math.nan])


@kl_divergence.mistake
def cross_entropy_returned(p: Any, q: Any) -> float:
    return reference.cross_entropy(p, q)


@kl_divergence.mistake
def averaged_both_ways(p: Any, q: Any) -> AnyOf:
    forwards = reference.kl_divergence(p, q)
    return AnyOf((forwards + back) / divisor for back in examples_of(arguments_swapped(p, q)) for divisor in (1, 2))


@kl_divergence.mistake
def jensen_shannon(p: Any, q: Any) -> AnyOf:
    divergence = max(0.0, sum(reference.kl_divergence(each, (p + q) / 2) for each in (p, q)) / 2)
    return AnyOf([divergence, math.sqrt(divergence)])


@kl_divergence.mistake
def softmax_applied(p: Any, q: Any) -> float:
    return reference.kl_divergence(*(np.exp(each) / np.exp(each).sum() for each in (p, q)))


@kl_divergence.mistake
def taken_for_logarithms(p: Any, q: Any) -> AnyOf:
    logs_of_p, logs_of_q = (np.log(np.where(each > 0, each, 1)) for each in (p, q))
    return AnyOf([np.exp(p) @ (p - q), p @ (logs_of_p - q), q @ (logs_of_q - p)])


@kl_divergence.mistake
def entries_taken_for_coins(p: Any, q: Any) -> AnyOf:
    total = sum(reference.kl_divergence([a, 1 - a], [b, 1 - b]) for a, b in zip(p, q, strict=True))
    return AnyOf([total] + [math.nan] * (not p.all()))


@kl_divergence.mistake
def terms_misweighted(p: Any, q: Any) -> AnyOf:
    logs = np.log(p[p > 0] / q[p > 0])
    undefined = [math.nan, -math.inf] * (not p.all())
    return AnyOf([logs.sum(), q[p > 0] @ logs, p[p > 0] @ np.abs(logs), *undefined])


def smoothed_divergence(p: Any, q: Any, guard: float) -> AnyOf:
    """The guard may be added to either side or both, or be a floor, and the result may be normalised again."""
    a, b, kept = p + guard, q + guard, p > 0
    low_p, low_q = np.maximum(p, guard), np.maximum(q, guard)
    forms = [a @ np.log(a / b), reference.kl_divergence(a / a.sum(), b / b.sum()), p @ np.log(a / b)]
    forms += [p[kept] @ np.log(p[kept] / b[kept]), p @ np.log(p / b + guard), low_p @ np.log(low_p / low_q)]
    return AnyOf(forms)


kl_divergence.vary(
    smoothed_divergence,
    rare=["guard_added"],
    guard_added=[{"guard": guard} for guard in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)],
)
failing_on_zeros(kl_divergence, 0)
