"""Stumps, which students see as (feature, threshold, sign): the search for the best one, and boosting."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts
from gabarito.exercises.catalogue.tasks._answers import GUARDED, SLACK, LazyAccepts, is_near, sent_left
from gabarito.exercises.catalogue.tasks._choices import Choice
from gabarito.exercises.catalogue.tasks._scores import Score, stump_errors
from gabarito.exercises.catalogue.tasks._slips import lowered
from gabarito.exercises.standalone.values import close


def votes_of(stump: Any, X: Any) -> Any:
    """A student's stump on each row. Raises if it is not a stump."""
    feature, threshold, sign = stump
    return np.where(sent_left(X, feature, threshold), sign, -_checked(sign))


def least_error_stumps(X: Any, y: Any, weights: Any) -> Accepts:
    """Any stump as good as the best. That admits a constant one, which a search over the values themselves finds."""
    X, y, weights = np.asarray(X, dtype=float), np.asarray(y), np.asarray(weights)
    best = reference.optimal_stumps(X, y, weights)[0]

    def error(stump: Any) -> float:
        return float(weights[votes_of(stump, X) != y].sum() / weights.sum())

    return Accepts(lambda stump: error(stump) <= error(best) + SLACK, tuple(best))


def stump_choice(stump: Any, X: Any, y: Any, weights: Any) -> Choice:
    feature, threshold, sign = stump
    return Choice(X, y, weights, feature, threshold, _checked(sign))


def _checked(sign: Any) -> Any:
    if sign not in (-1, 1):
        raise ValueError("a stump's sign is -1 or +1")
    return sign


def mistaken_stumps(X: Any, y: Any, weights: Any, score: Score = stump_errors, weighted: bool = True) -> Accepts:
    """The best stumps by a score that may be mistaken."""
    weights = weights if weighted else np.ones(len(y))

    def test(stump: Any) -> bool:
        choice = stump_choice(stump, X, y, weights)
        return choice.is_best(score, choice.gaps.n_left > 0)

    def example() -> tuple[int, float, int]:
        gaps = Choice(X, y, weights).gaps
        costs = score(y, weights, gaps.left).reshape(len(gaps.low), -1)
        gap = costs.min(axis=1).argmin()
        by_sign = costs if costs.shape[1] == 2 else stump_errors(y, weights, gaps.left)
        return gaps.feature[gap], (gaps.low[gap] + gaps.high[gap]) / 2, 2 * by_sign[gap].argmin() - 1

    return LazyAccepts(test, example)


def flipped_from_one(y: Any, weights: Any, left: Any, sign: int) -> Any:
    """The errors of a search that takes those of one sign to be 1 minus the other's, whatever the total weight."""
    errors = stump_errors(y, weights, left) * weights.sum()
    errors[:, int(sign > 0)] += 1 - weights.sum()
    return errors


def with_lowered_threshold(stump: Any, signs: tuple[int, ...]) -> Any:
    """The stump that was meant by somebody who compares with `<` when the sign is one of `signs`."""
    feature, threshold, sign = stump
    return feature, lowered(threshold) if sign in signs else threshold, sign


def committee_scores(stumps: Any, alphas: Any, X: Any) -> Any:
    return np.asarray(alphas) @ np.array([votes_of(stump, np.asarray(X)) for stump in stumps])


def boosted_stumps(X: Any, y: Any, n_rounds: int) -> Accepts:
    """Any run of AdaBoost, however it breaks ties: each round is checked on the weights that the earlier ones left."""
    X, y = np.asarray(X, dtype=float), np.asarray(y)

    def run(chosen: Any = None) -> tuple[list[Any], list[float]]:
        weights, stumps, alphas = np.full(len(y), 1 / len(y)), [], []
        for index in range(n_rounds):
            best = least_error_stumps(X, y, weights)
            stumps.append(best.example if chosen is None else chosen[index])
            if chosen is not None and not best.test(stumps[-1]):
                raise ValueError("a better stump exists")
            votes = votes_of(stumps[-1], X)
            alphas.append(reference.adaboost_alpha(reference.weighted_error(y, votes, weights)))
            weights = reference.update_weights(weights, y, votes, alphas[-1])
        return stumps, alphas

    example = run()

    def test(answer: Any) -> bool:
        stumps, alphas = answer
        right_alphas = (example if list(map(tuple, stumps)) == example[0] else run(stumps))[1]
        return len(stumps) == len(right_alphas) and is_near(alphas, right_alphas)

    return Accepts(test, example)


def mistaken_boosting(
    X: Any,
    y: Any,
    n_rounds: int,
    vote: float = 1.0,
    update: float = 1.0,
    uneven: bool = False,
    may_stop: bool = False,
    total_is_one: bool = False,
    restarts: bool = False,
    averaged: bool = False,
    tolerance: float = GUARDED,
    any_split: bool = False,
    **search: Any,
) -> Accepts:
    """The runs of an AdaBoost that may go wrong. `search` goes to `mistaken_stumps`.

    `vote` scales α, and `update` scales it further where it moves the weights. With `uneven`, a stump of sign +1 moves
    them as if the next value up were on its left. With `may_stop`, the run ends once every row is classified right.
    With `total_is_one`, nothing is divided by the total weight. With `restarts`, each update starts from equal weights.
    With `averaged`, the error is divided by the number of rows.
    """
    equal = np.full(len(y), 1 / len(y))

    def rounds(chosen: Any = None) -> Iterator[tuple[Any, float]]:
        weights, margins = equal, np.zeros(len(y))
        for index in range(n_rounds):
            best = mistaken_stumps(X, y, weights, **search)
            stump = best.example if chosen is None else chosen[index]
            agreement = y * votes_of(stump, X)
            error = weights[agreement < 0].sum() / (len(y) if averaged else 1)
            alpha = vote * math.log((1 - error) / error) / 2
            yield stump, alpha
            # A wrong α refutes most variants, so the slower check of the stump comes after it.
            if not (chosen is None or any_split or best.test(stump)):
                raise ValueError("a better stump exists")
            margins += alpha * agreement
            if may_stop and (margins > 0).all():
                return
            if uneven and stump[2] == 1:
                agreement = y * votes_of(stump, np.nextafter(X, -np.inf))
            weights = (equal if restarts else weights) * np.exp(-update * alpha * agreement)
            weights /= 1 if total_is_one else weights.sum()

    def test(answer: Any) -> bool:
        stumps, alphas = answer
        pairs = zip(rounds(stumps), alphas, strict=True)
        return len(stumps) == len(alphas) and all(close(got, alpha, tolerance) for (_, alpha), got in pairs)

    return LazyAccepts(test, lambda: tuple(map(list, zip(*rounds(), strict=True))))


def boosting_choices(answer: Any, X: Any, y: Any, _n_rounds: int) -> Iterator[Choice]:
    """Each stump, on the weights that the right update gives after the student's earlier stumps."""
    stumps, _ = answer
    weights = np.full(len(y), 1 / len(y))
    for stump in stumps:
        yield stump_choice(stump, X, y, weights)
        # The update leaves half of the weight on the mistakes.
        missed = votes_of(stump, X) != y
        weights = weights / np.where(missed, weights[missed].sum(), weights[~missed].sum()) / 2
