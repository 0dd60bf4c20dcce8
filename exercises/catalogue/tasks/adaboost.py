"""Tasks that build AdaBoost.M1, from the error of one stump to the whole committee."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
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
    not_normalised,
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
from gabarito.exercises.catalogue.tasks.splits import EXAMPLE_TABLE, candidate_thresholds

EXAMPLE_LABELS = np.array([1, 1, -1, -1])
EXAMPLE_PREDICTIONS = np.array([1, -1, -1, -1])


def with_mistakes(rng: Rng, size: int, wrong: int) -> tuple[Any, Any]:
    """Labels, and predictions of which `wrong` differ from them."""
    y = signs(rng, size)
    return y, y * rng.permutation([-1] * wrong + [1] * (size - wrong))


def weighted_predictions(rng: Rng) -> Groups:
    def some_wrong(size: int) -> tuple[Any, Any]:
        return with_mistakes(rng, size, rng.integers(1, size))

    return {
        "ordinary": [(*some_wrong(size), proportions(rng, size)) for size in sizes(16, 3, 10)],
        "unnormalised": [(*some_wrong(size), decimals(rng, 0.5, 6, size)) for size in sizes(10, 3, 10)],
        "all_or_none": [(*with_mistakes(rng, n, wrong), proportions(rng, n)) for n in (2, 5) for wrong in (0, n)],
    }


@task(
    cases=weighted_predictions,
    examples=[
        (EXAMPLE_LABELS, EXAMPLE_PREDICTIONS, np.array(weights))
        for weights in ([0.1, 0.4, 0.2, 0.3], [3.0, 1.0, 2.0, 2.0])
    ],
    shortcuts=["sklearn.metrics.accuracy_score", "sklearn.metrics.zero_one_loss"],
)
def weighted_error(y: Any, predictions: Any, weights: Any) -> float:
    return reference.weighted_error(y, predictions, weights)


@weighted_error.mistake
def weights_ignored(y: Any, predictions: Any, weights: Any) -> AnyOf:
    return AnyOf([reference.weighted_error(y, predictions), int((y != predictions).sum())])


@weighted_error.mistake
def not_divided_by_total(y: Any, predictions: Any, weights: Any) -> float:
    return float(weights[y != predictions].sum())


@weighted_error.mistake
def accuracy_returned(y: Any, predictions: Any, weights: Any) -> float:
    return 1 - reference.weighted_error(y, predictions, weights)


@weighted_error.mistake
def divided_by_count(y: Any, predictions: Any, weights: Any) -> float:
    return float(weights[y != predictions].sum() / len(y))


@weighted_error.mistake
def folded_at_half(y: Any, predictions: Any, weights: Any) -> float:
    error = reference.weighted_error(y, predictions, weights)
    return min(error, 1 - error)


weighted_error.assumption(assumes_total_of_one)


def error_rates(rng: Rng) -> Groups:
    def errors(low: float, high: float, count: int) -> list[Arguments]:
        return [(error,) for error in decimals(rng, low, high, count, steps=1000).tolist()]

    return {
        "better_than_chance": errors(0.02, 0.49, 18),
        "chance_or_worse": [(0.5,), *errors(0.51, 0.98, 7)],
        "extremes": errors(0.002, 0.019, 3) + errors(0.981, 0.998, 3),
    }


@task(cases=error_rates, examples=[(0.2,), (0.5,), (0.75,)])
def adaboost_alpha(error: float) -> float:
    return reference.adaboost_alpha(error)


@adaboost_alpha.mistake
def missing_half(error: float) -> float:
    return 2 * reference.adaboost_alpha(error)


@adaboost_alpha.mistake
def ratio_inverted(error: float) -> float:
    return -reference.adaboost_alpha(error)


@adaboost_alpha.mistake
def wrong_logarithm(error: float) -> AnyOf:
    return AnyOf(reference.adaboost_alpha(error) / math.log(base) for base in (2, 10))


@adaboost_alpha.mistake
def logarithm_missing(error: float) -> AnyOf:
    odds = (1 - error) / error
    return AnyOf([odds, odds / 2, math.sqrt(odds), 1 / odds])


@adaboost_alpha.mistake
def ratio_miswritten(error: float) -> AnyOf:
    return AnyOf(
        [
            -math.log(error) / 2,
            math.log(1 - error) / error / 2,
            math.log(1 - error) / math.log(error) / 2,
            math.log((1 + error) / (1 - error)) / 2,
        ]
    )


adaboost_alpha.vary(
    lambda error, above, below: math.log((1 - error + above) / (error + below)) / 2,
    rare=["guard_added"],
    guard_added=[{"above": above, "below": guard} for guard in 10.0 ** -np.arange(2, 9) for above in (0, guard)],
)


@adaboost_alpha.assumption
def assumes_better_than_chance(error: float) -> bool:
    return error < 0.5


@adaboost_alpha.assumption
def assumes_moderate_error(error: float) -> bool:
    return 0.02 <= error <= 0.98


def updates(rng: Rng) -> Groups:
    def case(weights: Any, alpha: float, wrong: int | None = None) -> Arguments:
        size = len(weights)
        return weights, *with_mistakes(rng, size, rng.integers(1, size) if wrong is None else wrong), alpha

    return {
        "ordinary": [case(proportions(rng, size), decimals(rng, 0.1, 1.5)) for size in sizes(16, 2, 9)],
        "unnormalised": [case(decimals(rng, 0.5, 6, size), decimals(rng, 0.1, 1.5)) for size in sizes(7, 2, 8)],
        "unusual_rounds": [case(proportions(rng, size), decimals(rng, -1.5, -0.1)) for size in (3, 4, 5, 6)]
        + [case(proportions(rng, 4), 0.0)]
        + [case(proportions(rng, 3), decimals(rng, 0.1, 1.5), wrong) for wrong in (0, 3)],
    }


@task(
    cases=updates,
    examples=[
        (np.full(4, 0.25), EXAMPLE_LABELS, EXAMPLE_PREDICTIONS, 0.5),
        (np.array([3.0, 1.0, 2.0, 2.0]), EXAMPLE_LABELS, EXAMPLE_PREDICTIONS, -0.2),
    ],
    shortcuts=TREE_LIBRARIES,
)
def update_weights(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(weights, y, predictions, alpha)


@update_weights.mistake
def weights_unchanged(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return weights / weights.sum()


@update_weights.mistake
def old_weights_dropped(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(np.ones(len(y)), y, predictions, alpha)


@update_weights.mistake
def exponent_doubled(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(weights, y, predictions, 2 * alpha)


@update_weights.mistake
def exponent_flipped(weights: Any, y: Any, predictions: Any, alpha: float) -> AnyOf:
    return AnyOf(reference.update_weights(weights, y, predictions, -alpha * share) for share in (1, 0.5))


@update_weights.mistake
def only_mistakes_scaled(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    return reference.update_weights(weights, y, predictions, alpha / 2)


@update_weights.mistake
def alpha_recomputed(weights: Any, y: Any, predictions: Any, alpha: float) -> Any:
    error = reference.weighted_error(y, predictions, weights)
    if not 0 < error < 1:
        return AnyOf([weights / weights.sum(), np.full(len(y), np.nan), np.nan])
    return reference.update_weights(weights, y, predictions, reference.adaboost_alpha(error))


@update_weights.mistake
def alpha_as_factor(weights: Any, y: Any, predictions: Any, alpha: float) -> AnyOf:
    missed = y != predictions
    factors = [(1, alpha), (alpha, 1), (1 + alpha, 1 - alpha), (1 + alpha, 1)]
    scaled = [weights * np.where(missed, *pair) for pair in factors]
    return AnyOf([*(each / each.sum() for each in scaled), *scaled])


@update_weights.mistake
def margin_incomplete(weights: Any, y: Any, predictions: Any, alpha: float) -> AnyOf:
    ones = np.ones(len(y), dtype=int)
    return AnyOf(
        reference.update_weights(weights, each, ones, sign * alpha) for each in (y, predictions) for sign in (1, -1)
    )


@update_weights.assumption
def assumes_positive_alpha(weights: Any, y: Any, predictions: Any, alpha: float) -> bool:
    return alpha > 0


update_weights.correction(not_normalised)


def weighted_tables(rng: Rng) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, weights: Any = None) -> Arguments:
        return table(rng, size), signs(rng, size), proportions(rng, size) if weights is None else weights

    return {
        "ordinary": [case(distinct_table, size) for size in sizes(16, 4, 14)],
        "repeated_values": [case(repeated_table, size) for size in sizes(8, 6, 14)]
        + [case(table_with_constant, size) for size in (2, 7)],
        "unnormalised": [case(distinct_table, size, decimals(rng, 0.2, 9, size)) for size in sizes(4, 5, 10)],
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
    rare=["chosen_by_impurity", "total_taken_for_one"],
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


def scored_rows(rng: Rng) -> Groups:
    return {
        "ordinary": [(signs(rng, size), decimals(rng, -3, 3, size)) for size in sizes(20, 2, 10)],
        "extreme_margins": [(signs(rng, size), decimals(rng, -12, 12, size)) for size in sizes(8, 2, 6)]
        + [(signs(rng, 3), np.zeros(3)), (signs(rng, 2)[:1], decimals(rng, -3, 3, 1))],
    }


@task(
    cases=scored_rows,
    examples=[(EXAMPLE_LABELS, np.array([2.0, -0.5, -1.0, 0.0])), (np.array([-1]), np.array([3.0]))],
)
def exponential_loss(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, scores)


@exponential_loss.mistake
def margin_flipped(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, -scores)


@exponential_loss.mistake
def summed(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, scores) * len(y)


@exponential_loss.mistake
def labels_converted(y: Any, scores: Any) -> float:
    return float(np.exp(-(2 * y - 1) * scores).mean())


@exponential_loss.mistake
def exponent_halved(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, scores / 2)


@exponential_loss.mistake
def signs_for_scores(y: Any, scores: Any) -> float:
    return reference.exponential_loss(y, np.sign(scores))


@exponential_loss.mistake
def reduced_before_exponential(y: Any, scores: Any) -> AnyOf:
    margins = y * scores
    return AnyOf([np.exp(-margins.mean()), np.exp(-margins.sum()), np.exp(-margins.sum()) / len(y)])


@exponential_loss.mistake
def logarithm_taken(y: Any, scores: Any) -> AnyOf:
    losses = np.exp(-y * scores)
    return AnyOf([np.log1p(losses).mean(), np.log(losses.mean()), np.log(losses.sum())])


@exponential_loss.mistake
def labels_zero_and_one_used(y: Any, scores: Any) -> AnyOf:
    return AnyOf(
        [np.exp(-(y > 0).astype(int) * scores).mean(), (y * np.exp(-scores) + (1 - y) * np.exp(scores)).mean()]
    )


@exponential_loss.mistake
def difference_for_margin(y: Any, scores: Any) -> AnyOf:
    gap = y - scores
    return AnyOf(np.exp(sign * each).mean() for each in (np.abs(gap), gap, gap**2) for sign in (1, -1))


@exponential_loss.assumption
def assumes_small_margins(y: Any, scores: Any) -> bool:
    return bool(np.abs(scores).max() <= 3)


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
        + [case(table_with_constant, size, 2) for size in (4, 6, 8)],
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
    rare=["update_compares_otherwise", "stops_early", "alphas_imprecise"],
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
