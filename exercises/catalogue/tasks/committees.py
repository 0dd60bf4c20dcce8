"""Tasks on AdaBoost's stumps: finding the best one, letting them vote, and fitting the whole committee."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gabarito.exercises import Accepts, AnyOf, Rng, task
from gabarito.exercises.catalogue.tasks._answers import (
    SLACK,
    TREE_LIBRARIES,
    lowest,
    one_from_each,
)
from gabarito.exercises.catalogue.tasks._draws import (
    Arguments,
    Groups,
    decimals,
    distinct_table,
    in_order,
    proportions,
    repeated_table,
    signs,
    sizes,
    table_with_constant,
    tied_table,
    until,
)
from gabarito.exercises.catalogue.tasks._rounds import inspect_rounds
from gabarito.exercises.catalogue.tasks._scans import inspect_search
from gabarito.exercises.catalogue.tasks._scores import VOTING
from gabarito.exercises.catalogue.tasks._slips import (
    assumes_distinct_values,
    assumes_no_constant_feature,
    assumes_total_of_one,
    features_from_one,
)
from gabarito.exercises.catalogue.tasks._stumps import (
    boosted_stumps,
    boosting_choices,
    committee_scores,
    flipped_from_one,
    least_error_stumps,
    mistaken_boosting,
    mistaken_stumps,
    stump_choice,
    votes_of,
    with_lowered_threshold,
)
from gabarito.exercises.catalogue.tasks.adaboost import adaboost_alpha, update_weights, weighted_error
from gabarito.exercises.catalogue.tasks.splits import EXAMPLE_TABLE, candidate_thresholds


def weighted_tables(rng: Rng) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, weights: Any = None) -> Arguments:
        return table(rng, size), signs(rng, size), proportions(rng, size) if weights is None else weights

    def with_far_value() -> Arguments:
        """Evenly spaced thresholds miss its one good cut."""
        X, *rest = in_order(rng, [1, 1, -1, -1, -1], [0.2] * 5)
        return np.where(X.max() == X, 900.0, X), *rest

    return {
        "ordinary": [
            *(case(distinct_table, size) for size in sizes(16, 4, 14)),
            with_far_value(),
            in_order(rng, [-1, 1, -1, 1], [0.4, 0.2, 0.25, 0.15]),  # The purest cut is not the best.
            in_order(rng, [-1, -1, 1, -1], [0.1, 0.1, 0.5, 0.3]),  # The best is wrong on most rows of its left side.
        ],
        "repeated_values": [case(repeated_table, size) for size in sizes(8, 6, 14)]
        + [case(table_with_constant, size) for size in (2, 7)],
        "unnormalised": [case(distinct_table, size, decimals(rng, 0.2, 9, size)) for size in sizes(4, 5, 10)]
        + [in_order(rng, [sign, sign, -sign, -sign], decimals(rng, 1, 9, 4)) for sign in (1, -1)],
        "ties": [case(tied_table, size, np.full(size, 1 / size)) for size in (4, 5, 8, 10)],
    }


@task(
    cases=weighted_tables,
    examples=[
        (EXAMPLE_TABLE, np.array([1, -1, 1, -1, 1, -1]), np.full(6, 1 / 6)),
        (EXAMPLE_TABLE, np.array([1, 1, -1, 1, -1, -1]), np.array([3.0, 2.0, 1.0, 4.0, 2.0, 5.0])),
    ],
    probe="np.where(X[:, int(result[0])] <= result[1], result[2], -result[2])",
    needs=[weighted_error, candidate_thresholds],
    shortcuts=TREE_LIBRARIES,
)
def best_stump(X: Any, y: Any, weights: Any) -> Accepts:
    return least_error_stumps(X, y, weights)


ONE_SIGN, BY_IMPURITY = (
    [{"score": score} for score in VOTING[name]] for name in ("one_sign_only", "chosen_by_impurity")
)
best_stump.vary(
    mistaken_stumps,
    total_taken_for_one=[{"score": partial(flipped_from_one, sign=sign)} for sign in (1, -1)],
    unweighted_count=[{"weighted": False}],
    one_sign_only=ONE_SIGN,
    chosen_by_impurity=BY_IMPURITY,
)
inspect_search(best_stump, lambda stump, *case: [stump_choice(stump, *case)], VOTING)


@best_stump.mistake
def abstains_on_threshold(X: Any, y: Any, weights: Any) -> AnyOf:
    stumps = [(j, value, sign) for j, column in enumerate(X.T) for value in np.unique(column) for sign in (-1, 1)]
    return AnyOf(lowest(stumps, lambda stump: weights[stump[2] * np.sign(stump[1] - X[:, stump[0]]) != y].sum()))


def strict_threshold(stump: Any, *_arguments: Any, signs: tuple[int, ...] = (-1, 1)) -> Any:
    return with_lowered_threshold(stump, signs)


@best_stump.correction
def sign_on_the_right(stump: Any, *_arguments: Any) -> Any:
    feature, threshold, sign = stump
    return feature, threshold, -sign


# Code that tests `<` for one sign and `>` for the other is strict for only one of them.
best_stump.correction(strict_threshold, partial(strict_threshold, signs=(-1,)), partial(strict_threshold, signs=(1,)))
best_stump.correction(features_from_one)
best_stump.assumption(assumes_total_of_one)
best_stump.assumption(assumes_distinct_values)
best_stump.assumption(assumes_no_constant_feature)


def committees(rng: Rng) -> Groups:
    def committee(size: int) -> Arguments:
        stumps = [(rng.integers(2), float(rng.integers(2, 8)), rng.pick([-1, 1])) for _ in range(size)]
        # With an odd total in hundredths, no vote is tied.
        hundredths = rng.integers(5, 150, size)
        hundredths[0] += 1 - hundredths.sum() % 2
        return stumps, hundredths / 100, rng.integers(0, 9, (rng.integers(3, 7), 2)) + 0.5

    def outvoted() -> Arguments:
        """One strong stump against two weak ones."""
        [(feature, threshold, sign)], _, X = committee(1)
        X[0, feature] = threshold + 1.5
        stumps = [(feature, threshold, sign), (feature, threshold + 1, -sign), (feature, threshold - 1, -sign)]
        return stumps, np.array([decimals(rng, 1, 1.5), *decimals(rng, 0.1, 0.4, 2)]), X

    def on_thresholds(size: int) -> Arguments:
        stumps, alphas, X = committee(size)
        for row, (feature, threshold, _) in zip(X, stumps, strict=False):
            row[feature] = threshold
        return stumps, alphas, X

    def tied() -> Arguments:
        """Two equal votes that cancel everywhere but between their thresholds."""
        [(feature, threshold, sign)], alphas, X = committee(1)
        X[0, feature] = threshold - 0.5
        return [(feature, threshold, sign), (feature, threshold + 2, -sign)], np.full(2, alphas[0]), X

    return {
        "ordinary": [*map(committee, sizes(16, 1, 6)), outvoted(), outvoted()],
        "on_threshold": [*map(on_thresholds, sizes(8, 1, 4))],
        "tied_votes": [tied() for _ in range(5)],
    }


def signs_of(scores: Any, tied: tuple[int, ...] = (-1, 1)) -> Accepts:
    return one_from_each([tied if abs(score) < SLACK else [1 if score > 0 else -1] for score in scores.tolist()])


@task(
    cases=committees,
    examples=[
        ([(0, 3.0, 1)], np.array([0.7]), EXAMPLE_TABLE),
        ([(0, 2.5, 1), (1, 5.0, 1), (0, 4.5, -1)], np.array([0.9, 0.3, 0.4]), EXAMPLE_TABLE),
    ],
    shortcuts=TREE_LIBRARIES,
)
def adaboost_predict(stumps: Any, alphas: Any, X: Any) -> Accepts:
    return signs_of(committee_scores(stumps, alphas, X))


@adaboost_predict.mistake
def unweighted_vote(stumps: Any, alphas: Any, X: Any) -> Accepts:
    return signs_of(committee_scores(stumps, np.ones(len(stumps)), X), tied=(-1, 0, 1))


@adaboost_predict.mistake
def scores_returned(stumps: Any, alphas: Any, X: Any) -> AnyOf:
    return AnyOf(committee_scores(stumps, alphas, X) / divisor for divisor in (1, alphas.sum()))


def strict_votes(stumps: Any, alphas: Any, X: Any, signs: tuple[int, ...]) -> Accepts:
    return signs_of(committee_scores([with_lowered_threshold(stump, signs) for stump in stumps], alphas, X))


adaboost_predict.vary(
    strict_votes,
    rare=["strict_for_one_sign"],
    strict_comparison=[{"signs": (-1, 1)}],
    strict_for_one_sign=[{"signs": (-1,)}, {"signs": (1,)}],
)


@adaboost_predict.mistake
def tie_gives_zero(stumps: Any, alphas: Any, X: Any) -> Accepts:
    return signs_of(committee_scores(stumps, alphas, X), tied=(0,))


def abstaining_votes(stumps: Any, alphas: Any, X: Any, tie: int) -> Accepts:
    strict = [with_lowered_threshold(stump, (-1, 1)) for stump in stumps]
    return signs_of(committee_scores(stumps, alphas, X) + committee_scores(strict, alphas, X), tied=(tie,))


adaboost_predict.vary(
    abstaining_votes, rare=["abstains_on_threshold"], abstains_on_threshold=[{"tie": tie} for tie in (-1, 0, 1)]
)


@adaboost_predict.mistake
def stump_signs_ignored(stumps: Any, alphas: Any, X: Any) -> AnyOf:
    scores = committee_scores([(feature, threshold, 1) for feature, threshold, _ in stumps], alphas, X)
    strict = committee_scores([with_lowered_threshold((*stump[:2], 1), (1,)) for stump in stumps], alphas, X)
    return AnyOf(signs_of(each, tied=(-1, 0, 1)) for each in (scores, -scores, strict, -strict))


@adaboost_predict.mistake
def one_side_silent(stumps: Any, alphas: Any, X: Any) -> AnyOf:
    votes, signs = np.array([votes_of(stump, X) for stump in stumps]), np.array(stumps)[:, 2:]
    return AnyOf(
        signs_of(alphas @ (votes * (votes == side)), tied=(tie,)) for side in (signs, -signs) for tie in (0, 1, -1)
    )


@adaboost_predict.mistake
def one_stump_decides(stumps: Any, alphas: Any, X: Any) -> AnyOf:
    return AnyOf(committee_scores([stumps[index]], [1], X) for index in (-1, 0, alphas.argmax()))


@adaboost_predict.mistake
def compared_with_half(stumps: Any, alphas: Any, X: Any) -> AnyOf:
    return AnyOf(signs_of(committee_scores(stumps, alphas, X) - bar) for bar in (alphas.sum() / 2, 0.5))


@adaboost_predict.assumption
def assumes_off_thresholds(stumps: Any, alphas: Any, X: Any) -> bool:
    return not any((X[:, feature] == threshold).any() for feature, threshold, _ in stumps)


@adaboost_predict.correction
def labels_zero_and_one(labels: Any, *_arguments: Any) -> Any:
    return [{0: -1, 1: 1}[label] for label in labels]


def training_sets(rng: Rng) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, n_rounds: int) -> Arguments:
        X, y = until(lambda: (table(rng, size), signs(rng, size)), lambda data: not is_separable(*data))
        return X, y, n_rounds

    def mostly_repeated(rng: Rng, size: int) -> Any:
        # A row alone at an inner value keeps some stump better than chance, whatever the weights.
        table = repeated_table(rng, size)
        table[:3, 0] = table[:, 0].min() + np.array([0.0, 0.5, 1.0])
        return rng.permutation(table)

    return {
        "ordinary": [case(distinct_table, size, 2 + size % 3) for size in sizes(14, 5, 14)],
        "one_round": [case(distinct_table, size, 1) for size in sizes(4, 5, 10)],
        "repeated_values": [case(mostly_repeated, size, 3) for size in sizes(6, 7, 12)],
        "ties": [case(tied_table, size, 3) for size in (4, 6, 8)]
        + [case(table_with_constant, size, 2) for size in (4, 6, 8)]
        + [(*in_order(rng, [1, -1, 1, -1]), 4)],  # The committee makes no mistake before the last round.
    }


def is_separable(X: Any, y: Any) -> bool:
    positive, negative = X[y > 0], X[y < 0]
    return bool(((positive.max(0) < negative.min(0)) | (negative.max(0) < positive.min(0))).any())


@task(
    cases=training_sets,
    examples=[(np.arange(1.0, 9.0)[:, None], np.array([1, 1, 1, -1, -1, -1, 1, -1]), rounds) for rounds in (1, 3)],
    probe="[[np.where(X[:, int(j)] <= t, sign, -sign) for j, t, sign in result[0]], result[1]]",
    needs=[best_stump, weighted_error, adaboost_alpha, update_weights, adaboost_predict],
    shortcuts=TREE_LIBRARIES,
)
def fit_adaboost(X: Any, y: Any, n_rounds: int) -> Accepts:
    return boosted_stumps(X, y, n_rounds)


fit_adaboost.vary(
    mistaken_boosting,
    rare=["update_compares_otherwise", "alphas_imprecise"],
    stops_early=[{"may_stop": True}],
    alpha_without_half=[{"vote": 2}, {"vote": 2, "update": 0.5}],
    wrong_logarithm=[{"vote": 1 / math.log(2)}, {"vote": 1 / math.log(10)}],
    alpha_shrunk=[{"vote": 0.5}, {"vote": 0.1}],
    alphas_imprecise=[{"tolerance": 0.006}],
    weights_never_change=[{"update": 0}],
    update_flipped=[{"update": -1}],
    only_mistakes_scaled=[{"update": 0.5}],
    update_compares_otherwise=[{"uneven": True}],
    weights_not_normalised=[{"total_is_one": True}],
    divided_by_count=[{"averaged": True}],
    old_weights_dropped=[{"restarts": True}],
    one_sign_only=ONE_SIGN,
)
inspect_search(fit_adaboost, boosting_choices, VOTING, in_rounds=True)
inspect_rounds(fit_adaboost, mistaken_boosting, lambda answer: [part[:1] for part in answer])


@fit_adaboost.correction
def signs_on_the_right(answer: Any, *_arguments: Any) -> Any:
    stumps, alphas = answer
    return list(map(sign_on_the_right, stumps)), alphas


def strict_thresholds(answer: Any, *_arguments: Any, signs: tuple[int, ...] = (-1, 1)) -> Any:
    stumps, alphas = answer
    return [with_lowered_threshold(stump, signs) for stump in stumps], alphas


fit_adaboost.correction(strict_thresholds, *(partial(strict_thresholds, signs=(sign,)) for sign in (-1, 1)))
fit_adaboost.assumption(assumes_distinct_values)
