"""Stumps, which students see as (feature, threshold, sign): the search for the best one, and boosting."""

from functools import cache
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts
from gabarito.exercises.catalogue.tasks._answers import SLACK, is_near, is_one_of, lowest, sent_left
from gabarito.exercises.catalogue.tasks._searches import is_best_of_few
from gabarito.exercises.catalogue.tasks._slips import lowered


def votes_of(stump: Any, X: Any) -> Any:
    """A student's stump on each row. Raises if it is not a stump."""
    feature, threshold, sign = stump
    if sign not in (-1, 1):
        raise ValueError("a stump's sign is -1 or +1")
    return np.where(sent_left(X, feature, threshold), sign, -sign)


def least_error_stumps(X: Any, y: Any, weights: Any, signs_tried: tuple[int, ...] = (-1, 1)) -> Accepts:
    """Any stump as good as the best. That admits a constant one, which a search over the values themselves finds."""
    X, y, weights = np.asarray(X, dtype=float), np.asarray(y), np.asarray(weights)
    if len(signs_tried) == 2:
        best = reference.optimal_stumps(X, y, weights)[0]
    else:
        tried = (pair for pair in reference.candidate_stumps(X, y, weights) if pair[0].left in signs_tried)
        best = min(tried, key=lambda pair: pair[1])[0]

    def error(stump: Any) -> float:
        return float(weights[votes_of(stump, X) != y].sum() / weights.sum())

    return Accepts(lambda stump: stump[2] in signs_tried and error(stump) <= error(best) + SLACK, tuple(best))


def mistaken_stumps(
    X: Any,
    y: Any,
    weights: Any,
    weighted: bool = True,
    signs_tried: tuple[int, ...] = (-1, 1),
    few: bool = False,
    criterion: str | None = None,
    flipped_sign: int | None = None,
) -> Accepts:
    """The best stumps of a search that may go wrong. With no options it is the right one.

    `few` tries too few thresholds, and `criterion` seeks the purest split. The error of a stump of `flipped_sign` is
    taken to be 1 minus that of its opposite, whatever the weights add up to.
    """
    weights = weights if weighted else np.ones(len(y))
    best = least_error_stumps(X, y, weights, signs_tried)

    def error(left: Any, sign: int) -> float:
        if sign == flipped_sign:
            return 1 - error(left, -sign)
        return float(weights[np.where(left, sign, -sign) != y].sum())

    def least_error(left: Any) -> float:
        return min(error(left, sign) for sign in signs_tried)

    @cache
    def candidates() -> list[reference.Split]:
        return reference.candidate_splits(X, y, criterion or "gini", sample_weight=weights)

    @cache
    def least_of_all() -> float:
        return min(least_error(X[:, split.feature] <= split.threshold) for split in candidates())

    def is_chosen(stump: Any) -> bool:
        feature, threshold, sign = stump
        left = sent_left(X, feature, threshold)
        if sign not in signs_tried:
            return False
        if few:
            return error(left, sign) <= least_error(left) + SLACK and is_best_of_few(X, feature, threshold, least_error)
        if criterion:
            # Both sides of the purest cut may have the same majority, so any sign may come with it.
            purest = lowest(candidates(), lambda split: split.impurity)
            return is_one_of([(split.feature, split.threshold) for split in purest], X, feature, threshold)
        return error(left, sign) <= least_of_all() + SLACK

    return Accepts(is_chosen, best.example) if few or criterion or flipped_sign else best


def with_lowered_threshold(stump: Any, signs: tuple[int, ...]) -> Any:
    """The stump that was meant by somebody who compares with `<` when the sign is one of `signs`."""
    feature, threshold, sign = stump
    return feature, lowered(threshold) if sign in signs else threshold, sign


def committee_scores(stumps: Any, alphas: Any, X: Any) -> Any:
    return np.asarray(alphas) @ np.array([votes_of(stump, np.asarray(X)) for stump in stumps])


def boosted_stumps(
    X: Any,
    y: Any,
    n_rounds: int,
    vote: float = 1.0,
    update: float = 1.0,
    uneven: bool = False,
    may_stop: bool = False,
    **search: Any,
) -> Accepts:
    """Any run of AdaBoost, however it breaks ties: each round is checked on the weights that the earlier ones left.

    The options are mistakes. `vote` scales α, and `update` scales it further where it moves the weights. With `uneven`,
    a stump of sign +1 moves them as if the next value up were on its left. With `may_stop`, the run ends once
    the committee gets every row right. `search` goes to `mistaken_stumps`.
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y)

    def run(chosen: Any = None) -> tuple[list[Any], list[float]]:
        weights, stumps, alphas = np.full(len(y), 1 / len(y)), [], []
        for index in range(n_rounds):
            best = mistaken_stumps(X, y, weights, **search)
            stumps.append(best.example if chosen is None else chosen[index])
            if chosen is not None and not best.test(stumps[-1]):
                raise ValueError("a better stump exists")
            votes = votes_of(stumps[-1], X)
            alpha = reference.adaboost_alpha(reference.weighted_error(y, votes, weights))
            alphas.append(vote * alpha)
            if uneven and stumps[-1][2] == 1:
                votes = votes_of(stumps[-1], np.nextafter(X, -np.inf))
            weights = reference.update_weights(weights, y, votes, update * vote * alpha)
            if may_stop and (y * committee_scores(stumps, alphas, X) > 0).all():
                break
        return stumps, alphas

    example = run()

    def test(answer: Any) -> bool:
        stumps, alphas = answer
        same_stumps = not search and list(map(tuple, stumps)) == example[0]
        right_alphas = (example if same_stumps else run(stumps))[1]
        return len(stumps) == len(right_alphas) and is_near(alphas, right_alphas)

    return Accepts(test, example)
