"""Witnesses of the statements on information. See support/witnesses.py."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx

import gabarito.reference as ref
from gabarito.question_bank.small_data import column, numbered
from support.witnesses import (
    DIE_AND_PARITY,
    EPS,
    TABLES,
    assert_keyed_as_found,
    best,
    classifier,
    never_rises,
    pairs_to_witness,
)


def gain_ranks_as_likelihood():
    def gained(children):
        return sum(map(ref.categorical_log_likelihood, children)) - ref.categorical_log_likelihood(sum(children))

    return all(gained(table) == approx(table.sum() * ref.information_gain(table), abs=EPS) for table in TABLES)


def gain_is_information():
    split, values = best(column([1, 2, 3]), [0, 1, 0], "entropy"), [[1, 0], [0, 1], [1, 0]]
    return split.gain == approx(ref.mutual_information([[1, 0], [1, 1]])) and split.gain < ref.mutual_information(
        values
    )


WITNESSES = {
    "gain_ranks_as_likelihood": gain_ranks_as_likelihood,
    "gain_is_information": gain_is_information,
    "gini_upper_bound": lambda: ref.gini([1] * 10) < ref.gini([1] * 10_000) < 1,
    "gini_two_draws": lambda: ref.gini([1, 3]) == approx(np.mean([a != b for a, b in product("abbb", repeat=2)])),
    "gini_entropy_disagree": lambda: (
        ref.weighted_impurity([[1, 1], [1, 4]]) < ref.weighted_impurity([[0, 1], [2, 4]])
        and ref.weighted_impurity([[1, 1], [1, 4]], "entropy") > ref.weighted_impurity([[0, 1], [2, 4]], "entropy")
    ),
    "weighted_gini_never_rises": lambda: all(ref.weighted_impurity(t) <= ref.gini(t.sum(0)) + EPS for t in TABLES),
    "impurity_ignores_size": lambda: ref.entropy([20, 50]) == approx(ref.entropy([2, 5])),
    "two_class_nodes_same_order": lambda: never_rises(map(ref.entropy, sorted(TABLES[:, 0], key=ref.gini)[::-1])),
    "merging_classes": lambda: all(ref.gini([*t[0], t[1].sum()]) < ref.gini(t.ravel()) for t in TABLES),
    "same_majority_share": lambda: ref.entropy([6, 2, 2]) > ref.entropy([6, 3, 1]) + EPS,
    "entropy_unit": lambda: all(ref.entropy(t[0], 2) == approx(ref.entropy(t[0]) / math.log(2)) for t in TABLES),
    "uniform_doubling": lambda: all(ref.entropy([1] * 2 * k, 2) - ref.entropy([1] * k, 2) == approx(1) for k in (3, 8)),
    "one_observation_raises_entropy": lambda: ref.entropy([1, 1]) > ref.entropy(np.sum([[1, 1], [98, 0]], axis=0)),
    "joint_entropy_floor": lambda: all(
        ref.joint_entropy(t) >= ref.entropy(t.sum(1)) - EPS for t in [*TABLES, np.eye(2)]
    ),
    "function_conditional_entropy": lambda: (
        ref.conditional_entropy(DIE_AND_PARITY) == 0
        and ref.conditional_entropy(np.transpose(DIE_AND_PARITY)) == approx(math.log(3))
    ),
    "entropy_ignores_values": lambda: (
        len(
            {
                classifier(numbered(range(4)), k * np.array([1, 2, 3, 3]), criterion="entropy").root.cost
                for k in (1, 100)
            }
        )
        == 1
    ),
    "information_is_symmetric": lambda: all(
        ref.entropy(t.sum(0)) - ref.conditional_entropy(t)
        == approx(ref.entropy(t.sum(1)) - ref.conditional_entropy(t.T), abs=EPS)
        for t in TABLES
    ),
    "information_ceiling": lambda: ref.mutual_information([[1, 0], [0, 1]] * 500, 2) == approx(1),
    "uncorrelated_yet_informative": lambda: (
        np.cov([-1, 0, 1], [1, 0, 1])[0, 1] == approx(0) and ref.mutual_information([[0, 1], [1, 0], [0, 1]]) > 0.6
    ),
    "independent_given_class": lambda: (
        ref.mutual_information(np.outer([8, 2], [6, 4]) + np.outer([1, 9], [2, 8])) > 0.01
    ),
    "empirical_information_bias": lambda: (
        np.mean(
            [
                ref.mutual_information(t)
                for t in np.random.RandomState(0).multinomial(20, [0.25] * 4, 200).reshape(-1, 2, 2)
            ]
        )
        > 0.01
    ),
    "recoding_adds_no_information": lambda: all(
        ref.mutual_information([a.sum(0), *b]) <= ref.mutual_information([*a, *b]) + EPS for a, b in pairwise(TABLES)
    ),
    "leaf_log_likelihood": lambda: (
        ref.categorical_log_likelihood([6, 4]) == approx(2 * ref.categorical_log_likelihood([3, 2]))
    ),
    "pure_child_not_best": lambda: ref.information_gain([[1, 0], [9, 10]]) < ref.information_gain([[9, 1], [1, 9]]),
    "binary_split_gain_ceiling": lambda: (
        max(ref.information_gain([left, 2 - np.array(left)], 2) for left in product(range(3), repeat=4)) == approx(1)
    ),
    "zero_gain_split": lambda: ref.weighted_impurity([[27, 63], [3, 7]], "entropy") == approx(ref.entropy([30, 70])),
    "same_majority_same_error": lambda: all(ref.impurity_gain(np.sort(t), "error") < EPS for t in TABLES),
    "equal_error_different_gini": lambda: (
        [ref.weighted_impurity(t, by) for by in ("error", "gini") for t in ([[3, 1], [1, 3]], [[4, 2], [0, 2]])]
        == approx([1 / 4, 1 / 4, 3 / 8, 1 / 3])
    ),
    "error_above_half": lambda: ref.error_rate([4, 3, 3]) == approx(0.6),
    "error_is_linear": lambda: (
        ref.error_rate([6, 4]) - ref.error_rate([7, 3]) == approx(ref.error_rate([9, 1]) - ref.error_rate([10, 0]))
    ),
    "error_below_gini": lambda: all(ref.error_rate([n, 21 - n]) < ref.gini([n, 21 - n]) for n in range(1, 21)),
    "split_never_adds_errors": lambda: all(
        ref.weighted_impurity(t, "error") <= ref.error_rate(t.sum(0)) + EPS for t in TABLES
    ),
}


@pytest.mark.parametrize("name", sorted({*WITNESSES, *pairs_to_witness("information")}))
def test_the_true_twin_is_the_one_that_holds(name):
    assert name in pairs_to_witness("information")
    assert WITNESSES[name]()
    assert_keyed_as_found(name)
