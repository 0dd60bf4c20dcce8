"""AdaBoost's committee, and the loss that it minimises."""

from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Choice, Numeric, Parts, Rng, exercise
from gabarito.exercises.catalogue.typed._boosting import (
    alpha_by_hand,
    alpha_part,
    distinct,
    loss_factor_by_hand,
    reweighted_by_hand,
    shows_work,
    sigmoid_by_hand,
    signed,
)
from gabarito.exercises.rounding import Round


@exercise
def committee_vote(rng: Rng) -> Parts | None:
    errors = rng.permutation([*distinct(rng, 10, 42, 3), rng.integers(58, 76)]) / 100
    votes, y = 2 * rng.integers(2, size=4) - 1, rng.pick((-1, 1))
    alphas = np.array([reference.adaboost_alpha(error) for error in errors])
    score = float(alphas @ votes)
    if not 0.15 < abs(score) < 1.5:
        return None

    def by_hand(r: Round) -> Any:
        return r(alpha_by_hand(r, errors)) @ votes

    return Parts(
        show={"errors": errors.tolist(), "votes": signed(votes), "y": y},
        work={"alphas": alphas, "terms": alphas * votes},
        f=Numeric(
            score,
            by_hand=by_hand,
            mistakes={
                "no_half": 2 * score,
                "equal_votes": votes.sum(),
                "negative_alpha_lost": np.abs(alphas) @ votes,
                "negative_alpha_dropped": alphas.clip(0) @ votes,
            },
            weight=3,
        ),
        # "1" is the id so that it is read with or without its sign.
        h=Choice("1" if score > 0 else "-1", ["1", "-1"], follows=lambda f: {1: "1", -1: "-1"}.get(np.sign(f))),
        l_exp=Numeric(
            reference.exponential_loss([y], [score]),
            by_hand=lambda r: np.exp(-y * r(by_hand(r))),
            mistakes={"margin_reversed": reference.exponential_loss([-y], [score])},
            follows=lambda f: reference.exponential_loss([y], [f]) if abs(f) > 0.02 else None,
        ),
    )


@exercise
def weight_ratio(rng: Rng) -> Parts | None:
    errors = distinct(rng, 18, 42, 4) / 100
    start = distinct(rng, 12, 39, 2) / 10
    agreed = rng.pick((True, False))
    later = rng.permutation([[False, True], [True, False], [agreed, agreed]])
    hits = np.vstack([[False, True], later])
    alphas = [reference.adaboost_alpha(error) for error in errors]

    def ratio(weights: Any, rounds: range, scale: float = 1) -> float:
        for m in rounds:
            weights = reference.update_weights(weights, [1, 1], np.where(hits[m], 1, -1), scale * alphas[m])
        return float(weights[0] / weights[1])

    def by_hand(r: Round, count: int) -> Any:
        weights = start
        for m in range(count):
            weights = r(reweighted_by_hand(r, weights, hits[m], r(alpha_by_hand(r, errors[m]))))
        return weights[0] / weights[1]

    first, last = ratio(start, range(1)), ratio(start, range(4))
    if max(first, last) > 6 or abs(last / first - 1) < 0.2:
        return None
    return Parts(
        show={"errors": errors.tolist(), "start": start.tolist(), "hits": hits.tolist()},
        work={"ratios": [ratio(start, range(m)) for m in range(1, 5)]},
        q_1=Numeric(
            first,
            by_hand=lambda r: by_hand(r, 1),
            mistakes={
                "one_factor": ratio(start, range(1), 0.5),
                "update_reversed": ratio(start, range(1), -1),
                "equal_start": ratio([1, 1], range(1)),
            },
        ),
        q_4=Numeric(
            last,
            by_hand=lambda r: by_hand(r, 4),
            follows=lambda q_1: ratio([q_1, 1], range(1, 4)) if q_1 > 0.1 else None,
        ),
    )


@exercise
def half_log_odds(rng: Rng) -> Parts | None:
    positives, negatives = distinct(rng, 4, 30, 2).tolist()
    p = positives / (positives + negatives)
    if not 0.1 < abs(p - 0.5) < 0.35:
        return None
    y = np.repeat([1, -1], [positives, negatives])
    best = reference.adaboost_alpha(1 - p)
    score = rng.pick((-1, 1)) * rng.integers(20, 130) / 100

    def risk(f_star: float) -> float:
        return reference.exponential_loss(y, np.full(len(y), f_star))

    def risk_by_hand(r: Round) -> Any:
        shares = r(np.array([p, 1 - p]))
        terms = r(reweighted_by_hand(r, shares, [True, False], r(alpha_by_hand(r, shares[1]))))
        return np.array([terms.sum(), loss_factor_by_hand(r, shares[1])])

    return Parts(
        show={"positives": positives, "negatives": negatives, "score": score},
        f_star=alpha_part(1 - p, lambda r: 1 - p, 3),
        l_min=Numeric(
            risk(best),
            by_hand=risk_by_hand,
            mistakes={"summed": risk(best) * len(y), "margin_reversed": risk(-best)},
            follows=lambda f_star: risk(f_star) if shows_work(f_star) else None,
        ),
        p=Numeric(
            float(reference.sigmoid(2 * score)),
            by_hand=lambda r: sigmoid_by_hand(r, 2 * score),
            mistakes={"not_doubled": reference.sigmoid(score), "other_class": reference.sigmoid(-2 * score)},
        ),
    )


@exercise
def outlier_weight(rng: Rng) -> Parts:
    margins = rng.permutation([*distinct(rng, 3, 20, 3), -rng.integers(1, 8), -rng.integers(18, 33)]) / 10
    y = rng.permutation([-1, -1, 1, 1, rng.pick((-1, 1))])
    scores, worst = margins * y, int(margins.argmin())
    losses = np.exp(-reference.margins(y, scores))
    mean = reference.exponential_loss(y, scores)
    logistic = reference.BinomialDeviance().pointwise(y > 0, scores)

    def share(values: Any) -> Any:
        return values[worst] / values.sum()

    return Parts(
        show={"y": signed(y), "scores": scores.tolist(), "row": worst + 1},
        work={"margins": margins, "losses": losses, "logistic": logistic},
        l_exp=Numeric(
            mean,
            by_hand=lambda r: r(losses).mean(),
            mistakes={"summed": losses.sum(), "margin_reversed": reference.exponential_loss(-y, scores)},
        ),
        s_exp=Numeric(
            share(losses),
            by_hand=lambda r: np.array([share(r(losses)), r(losses[worst]) / (len(y) * r(mean))]),
            follows=lambda l_exp: own if 0 < (own := losses[worst] / (len(y) * l_exp)) < 1 else None,
        ),
        s_log=Numeric(
            share(logistic), by_hand=lambda r: share(r(np.log(1 + r(losses)))), mistakes={"no_log": share(1 + losses)}
        ),
    )


@exercise
def stagewise_step(rng: Rng) -> Parts | None:
    missed, hit = rng.integers(8, 30) / 10, rng.integers(35, 80) / 10
    weights, total, y, h = np.array([hit, missed]), hit + missed, [1, 1], [1, -1]
    error, trial = reference.weighted_error(y, h, weights), rng.integers(2, 16) / 10
    best = reference.adaboost_alpha(error)
    if not 0.12 < error < 0.4 or abs(trial - best) < 0.3:
        return None

    def loss(beta: float) -> float:
        return float(reference.update_weights(weights, y, h, beta, normalise=False).sum())

    def by_hand(r: Round, beta: float) -> Any:
        totals, shares = (r(reweighted_by_hand(r, w, [True, False], beta)).sum() for w in (weights, r(weights / total)))
        return [totals, total * shares]

    return Parts(
        show={"missed": missed, "hit": hit, "trial": trial},
        l_beta=Numeric(
            loss(trial), by_hand=lambda r: np.array(by_hand(r, trial)), mistakes={"margin_reversed": loss(-trial)}
        ),
        alpha=alpha_part(error, lambda r: error, 3),
        l_min=Numeric(
            loss(best),
            by_hand=lambda r: np.array(
                [*by_hand(r, r(alpha_by_hand(r, r(error)))), total * loss_factor_by_hand(r, r(error))]
            ),
            mistakes={"only_the_factor": reference.training_error_bound([error])},
            follows=lambda alpha: loss(alpha) if shows_work(alpha) and alpha != trial else None,
        ),
    )
