"""The pairs that are only for practice: their form, their keys, and that grading never meets them."""

import re
from itertools import product
from math import comb, exp, log

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import norm

import gabarito.reference as ref
from gabarito.errors import InputError
from gabarito.question_bank import Bank
from gabarito.question_bank.practice_bank import PREFIX, PracticeBank
from gabarito.question_bank.small_data import column
from gabarito.templates.html import to_html

BANK = PracticeBank()
TOPIC_OF = {name.removeprefix(PREFIX): topic for topic in BANK.topics() for name in BANK.pairs(topic) if PREFIX in name}
PLANE = np.array(list(product([0, 1.5, 3], repeat=2)))


def twins(name):
    return [BANK.statement(TOPIC_OF[name], f"{PREFIX}{name}/{side}", b"") for side in ("true", "false")]


def differing(name, language):
    """The words of the true twin, from the first to the last in which the false twin differs."""
    true, false = (twin.text(language).split() for twin in twins(name))
    start = next(place for place, (one, other) in enumerate(zip(true, false, strict=False)) if one != other)
    end = next(place for place, (one, other) in enumerate(zip(true[::-1], false[::-1], strict=False)) if one != other)
    return " ".join(true[start : len(true) - end]).rstrip(".")


def bits(*counts):
    return ref.entropy(counts) / log(2)


def slope(function, at):
    return (function(at + 1e-5) - function(at - 1e-5)) / 2e-5


def argmin(function):
    return minimize_scalar(function).x


def leaves_for(labels):
    return ref.ClassificationTree().fit(PLANE, labels.astype(int)).n_leaves


def squares(targets, prediction):
    return np.sum((np.array(targets) - prediction) ** 2)


def shared_coins():
    table = np.zeros((8, 16))
    for tosses in range(32):
        table[tosses // 4, tosses % 16] += 1
    return ref.mutual_information(table) / log(2)


# The number that the true twin gives where the false twin gives another.
NUMBERS = {
    "alpha_near_chance": ref.adaboost_alpha(0.5 - 1e-9),
    "first_round_error": np.average([1] * 4 + [0] * 16),
    "leaves_for_a_square": leaves_for((PLANE == 1.5).all(axis=1)),
    "leaves_for_either": leaves_for((PLANE > 0).any(axis=1)),
    "copies_in_a_bootstrap": sum(k * comb(200, k) * 0.005**k * 0.995 ** (200 - k) for k in range(30)),
    "input_on_the_threshold": ref.RegressionTree().fit(column([3, 5]), [10, 20]).predict(column([4]))[0],
    "half_and_two_quarters": bits(2, 1, 1),
    "surprise_of_a_rare_outcome": ref.surprise(1 / 8) / ref.surprise(1 / 2),
    "conditioning_on_the_unrelated": bits(*[1] * 4 * 32) - bits(*[1] * 4),
    "unequal_children": 100 * np.average([0.1, 0.4], weights=[90, 10]),
    "undecided_score": sum(exp(-label * 0) for label in [1, -1] * 4),
    "leaves_within_a_depth": ref.RegressionTree(max_depth=4).fit(column(range(64)), np.arange(64)).n_leaves,
    "nothing_left_to_split": ref.RegressionTree().fit(column(range(5)), [1, 1, 1, 9, 9]).n_leaves,
    "one_class_only": max(ref.gini([12, 0]), bits(12, 0)),
    "largest_two_class_gini": max(ref.gini([count, 100 - count]) for count in range(101)),
    "gain_from_entropies": 1.8 - np.average([1.6, 1.2], weights=[1, 3]),
    "moving_the_nearest_example": ref.midpoints([2, 8])[0] - ref.midpoints([2, 6])[0],
    "slope_of_an_additive_model": slope(lambda x: 2 * x + 3**2, 1),
    "share_of_importance": 100 * (30 + 10) / (30 + 10 + 10),
    "corner_without_interaction": 4 + (3 - 1),
    "information_about_itself": ref.mutual_information(np.eye(8)) / log(2),
    "information_from_entropies": 5 - 3,
    "shared_coins": shared_coins(),
    "weight_of_a_neighbour": slope(lambda target: np.mean([target, 1, 2, 3, 4]), 0),
    "coarse_proportions": next(share for share in (0.3, 0.75) if share in np.arange(5) / 4),
    "cells_of_a_grid": 2**10 / 2**5,
    "noise_sets_a_ceiling": max(agree * 0.9 + (100 - agree) * 0.1 for agree in range(101)),
    "repeating_a_noisy_label": 100 * (1 - 0.9**2 - 0.1**2),
    "penalty_of_a_tie": argmin(lambda penalty: (20 + 3 * penalty - 12 - 5 * penalty) ** 2),
    "number_of_prunings": 1 + len(list(product(["kept", "collapsed"], repeat=2))),
    "value_of_a_collapsed_branch": np.mean([10] * 2 + [20] * 8),
    "fourth_power_loss": slope(lambda f: (2 - f) ** 4 / 4, 0) / slope(lambda f: (1 - f) ** 4 / 4, 0),
    "inside_the_huber_threshold": ref.Huber(5).pseudo_residuals(np.array([7.0]), np.array([4.0]))[0],
    "one_newton_step": argmin(lambda value: -5 * value + 4 * value**2 / 2),
    "least_squares_constant": argmin(lambda value: squares([1, 2, 9], value)),
    "price_of_missing_the_mean": squares(range(10), 6.5) - squares(range(10), 4.5),
    "gap_after_a_shrunk_tree": 0.1 * 5 - 0.1 * -3,
    "rate_from_an_update": (22 - 20) / 8,
    "subsets_of_categories": sum(len(set(sides)) == 2 for sides in product("LR", repeat=5)) / 2,
    "tests_for_one_input": log(32, 2),
    "fits_in_a_search": len(list(product(range(4), range(3), range(10)))),
    "stratified_hold_out": 200 * 100 / 1000,
}
# Two quantities, and the English words for the first being the greater and for it being the smaller.
COMPARISONS = {
    "half_the_error": (ref.adaboost_alpha(0.1), 2 * ref.adaboost_alpha(0.2), "more", "less"),
    "three_independent_voters": (0.7**3 + 3 * 0.7**2 * 0.3, 0.75, "above", "below"),
    "noisy_measurement": (norm.sf(4, loc=3), norm.cdf(4, loc=6), "more", "less"),
    "two_bent_coins": (bits(2, 8), bits(9, 1), "more", "less"),
    "negative_score_and_label": (exp(-(-1 * -2)), exp(-(1 * 1)), "larger", "smaller"),
    "one_score_for_all": (exp(-1) + exp(1), exp(2) + exp(-2), "higher", "lower"),
    "prediction_too_high": (slope(lambda f: (1 - f) ** 2 / 2, 2), 0, "positive", "negative"),
    "overlong_step": (abs(1 + 3 * slope(lambda f: (1 - f) ** 2 / 2, 0)), 1, "higher", "lower"),
    "one_label_changed": (ref.gini([7, 3]) - ref.gini([8, 2]), ref.gini([5, 5]) - ref.gini([6, 4]), "A", "B"),
    "two_perfect_splits": (bits(9, 1), bits(5, 5), "larger", "smaller"),
    "likelier_probability": (0.7**3 * 0.3, 0.9**3 * 0.1, "higher", "lower"),
    "reliable_liar": (ref.mutual_information([[1, 9], [9, 1]]), ref.mutual_information([[7, 3], [3, 7]]), "A", "B"),
    "starting_log_odds": (argmin(lambda f: np.logaddexp(0, f) - 0.2 * f), 0, "positive", "negative"),
    "costly_misses": (0.7 * 1, 0.3 * 4, '"healthy"', '"ill"'),
}


@pytest.mark.parametrize("topic", Bank().topics())
def test_every_topic_has_four_translated_and_explained_pairs_that_grading_cannot_reach(topic):
    names = [name for name in TOPIC_OF if TOPIC_OF[name] == topic]
    assert len(names) >= 4
    assert set(BANK.pairs(topic)) - set(Bank().pairs(topic)) == {PREFIX + name for name in names}
    for name in names:
        with pytest.raises(InputError, match="has no statement"):
            Bank().statement(topic, f"{PREFIX}{name}/true", b"")
        true, false = twins(name)
        for write_in in (true.text, false.text, true.explanation):
            english, portuguese = map(write_in, ("en", "pt-BR"))
            assert english != portuguese and not re.search(r"\d\.\d", portuguese), name
            assert not re.search(r"\$|merror|<em>", to_html(english) + to_html(portuguese)), name
        assert all(abs(len(true.text(each)) - len(false.text(each))) <= 6 for each in ("en", "pt-BR")), name


def test_the_true_twin_has_the_computed_number():
    for language in ("en", "pt-BR"):
        stated = {name: float(differing(name, language).rstrip("%").replace(",", ".")) for name in NUMBERS}
        assert stated == pytest.approx(NUMBERS, abs=1e-6)


def test_the_true_twin_has_the_computed_direction():
    found = {name: over if one > other else under for name, (one, other, over, under) in COMPARISONS.items()}
    assert {name: differing(name, "en") for name in COMPARISONS} == found


def test_a_course_may_give_its_own_pair_the_name_of_a_practice_pair(tmp_path):
    path = tmp_path / "own.statements.toml"
    path.write_text("topic = 'entropy'\n[pair.two_bent_coins]\ntrue = 'Yes.'\nfalse = 'No.'\n")
    assert {"two_bent_coins", f"{PREFIX}two_bent_coins"} < set(PracticeBank([path]).pairs("entropy"))
