"""Known mistakes in information, impurity and likelihood, each in every form that its description allows."""

import math

import numpy as np
from solutions.loops_measures import entropy, gini


def bits(counts):
    return -sum(count / sum(counts) * math.log2(count / sum(counts)) for count in counts if count)


def mixed(measure, left, right):
    return (sum(left) * measure(left) + sum(right) * measure(right)) / (sum(left) + sum(right))


def independent(joint):
    return np.outer(joint.sum(axis=1), joint.sum(axis=0))


MISTAKES = {
    "surprise/missing_minus": [lambda p, base: math.log(p, base)],
    "surprise/base_ignored": [
        lambda p, base: -math.log(p),
        lambda p, base: -np.log2(p),
        lambda p, base: -math.log10(p),
    ],
    "entropy/log_base_2": [bits],
    "entropy/negative_entropy": [lambda c: np.nansum(c / c.sum() * np.log(c / c.sum()))],
    "entropy/counts_not_normalised": [lambda c: -sum(n * math.log(n) for n in c if n)],
    "entropy/log_of_zero": [
        lambda c: -np.sum(c / c.sum() * np.log(c / c.sum())),
        lambda c: -sum(p * math.log(p) for p in c / c.sum()),
    ],
    "joint_entropy/joint_in_bits": [lambda j: -np.nansum(j * np.log2(j))],
    "joint_entropy/marginals_added": [lambda j: entropy(j.sum(axis=0)) + entropy(j.sum(axis=1))],
    "conditional_entropy/conditional_in_bits": [lambda j: sum(row.sum() * bits(row) for row in j)],
    "conditional_entropy/conditioned_on_columns": [lambda j: -np.nansum(j * np.log(j / j.sum(axis=0)))],
    "conditional_entropy/unweighted_rows": [
        lambda j: sum(entropy(row) for row in j),
        lambda j: np.mean([entropy(row) for row in j]),
        lambda j: np.mean([entropy(row) for row in j if row.any()]),
    ],
    "mutual_information/information_in_bits": [lambda j: np.nansum(j * np.log2(j / independent(j)))],
    "mutual_information/negative_information": [lambda j: np.nansum(j * np.log(independent(j) / j))],
    "mutual_information/log_of_empty_cell": [
        lambda j: np.sum(j * np.log(j / independent(j))),
        lambda j: sum(p * math.log(p / q) for p, q in zip(j.flat, independent(j).flat, strict=True)),
    ],
    "kl_divergence/divergence_in_bits": [lambda p, q: np.nansum(p * np.log2(p / q))],
    "kl_divergence/arguments_swapped": [
        lambda p, q: np.nansum(q * np.log(q / p)),
        lambda p, q: sum(b * math.log(b / a) for a, b in zip(p, q, strict=True) if a > 0),
    ],
    "kl_divergence/cross_entropy_returned": [lambda p, q: -p[p > 0] @ np.log(q[p > 0])],
    "gini/missing_complement": [lambda c: ((c / c.sum()) ** 2).sum()],
    "gini/squares_of_counts": [lambda c: 1 - (c**2).sum()],
    "gini/two_class_formula": [
        lambda c: 2 * c[0] / c.sum() * (1 - c[0] / c.sum()),
        lambda c: 1 - (c[0] / c.sum()) ** 2 - (c[1] / c.sum()) ** 2,
        lambda c: 2 * c[0] * c[1] / (c[0] + c[1]) ** 2,
    ],
    "misclassification_rate/accuracy_returned": [lambda c: max(c) / sum(c)],
    "misclassification_rate/smallest_class": [lambda c: min(c) / sum(c)],
    "weighted_gini/unweighted_children": [lambda a, b: (gini(a) + gini(b)) / 2, lambda a, b: gini(a) + gini(b)],
    "weighted_gini/not_divided_by_total": [lambda a, b: a.sum() * gini(a) + b.sum() * gini(b)],
    "weighted_gini/gain_returned": [lambda a, b: gini(a + b) - mixed(gini, a, b)],
    "information_gain/gain_in_bits": [lambda a, b: bits(a + b) - mixed(bits, a, b)],
    "information_gain/unweighted_entropies": [
        lambda a, b: entropy(a + b) - (entropy(a) + entropy(b)) / 2,
        lambda a, b: entropy(a + b) - entropy(a) - entropy(b),
    ],
    "information_gain/parent_forgotten": [lambda a, b: mixed(entropy, a, b)],
    "sum_of_squares/variance_returned": [lambda v: ((v - v.mean()) ** 2).mean()],
    "sum_of_squares/mean_not_subtracted": [lambda v: v @ v],
    "categorical_log_likelihood/sign_flipped": [lambda c, p: -np.nansum(c * np.log(p))],
    "categorical_log_likelihood/averaged_over_rows": [lambda c, p: np.nansum(c * np.log(p)) / c.sum()],
    "categorical_log_likelihood/log_of_zero": [
        lambda c, p: np.sum(c * np.log(p)),
        lambda c, p: sum(n * math.log(share) for n, share in zip(c, p, strict=True)),
    ],
    "gaussian_log_likelihood/variance_as_deviation": [
        lambda v, m, s: np.sum(-np.log(2 * np.pi * s**2) / 2 - (v - m) ** 2 / (2 * s**2))
    ],
    "gaussian_log_likelihood/constant_miscounted": [
        lambda v, m, s: -np.sum((v - m) ** 2) / (2 * s),
        lambda v, m, s: -np.log(2 * np.pi * s) / 2 - np.sum((v - m) ** 2) / (2 * s),
    ],
}
