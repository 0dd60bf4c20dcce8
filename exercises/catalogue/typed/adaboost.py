"""AdaBoost's rounds: the stump, its error, its vote and the new weights."""

from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Numeric, Parts, Rng, Split, Vector, exercise
from gabarito.exercises.catalogue.typed._boosting import (
    alpha_by_hand,
    alpha_part,
    distinct,
    hundredths,
    reweighted_by_hand,
    shows_work,
    signed,
)
from gabarito.exercises.rounding import Round

# Drawn as a pair, so that no error rate is much commoner than another.
_SIZES_AND_MISSES = [(n, misses) for n in range(12, 27) for misses in range(2, 9) if misses <= 0.4 * n]
_FEATURES = ("x1", "x2")


def _alpha_given(eps: float) -> float:
    return reference.adaboost_alpha(eps)


def _six_weighted_points(rng: Rng) -> tuple[Any, Any, Any]:
    X = np.column_stack([distinct(rng, 1, 9, 6) for _ in _FEATURES])
    return X, rng.permutation([-1, -1, -1, 1, 1, 1]), hundredths(rng, 6, least=6)


@exercise
def adaboost_first_round(rng: Rng) -> Parts:
    n, misses = rng.pick(_SIZES_AND_MISSES)
    X = 1 + np.column_stack(np.divmod(distinct(rng, 0, 80, n), 9))
    stump = reference.Stump(rng.integers(2), rng.integers(4, 6) + 0.5, rng.pick((-1, 1)))
    h = stump.predict(X)
    y = np.where(np.arange(n) < misses, -h, h).astype(int)
    error = reference.weighted_error(y, h)
    alpha = reference.adaboost_alpha(error)

    def new_weight(row: int) -> Numeric:
        def given(alpha: float, normalise: bool = False) -> float:
            return float(reference.update_weights(np.full(n, 1 / n), y, h, alpha, normalise)[row])

        return Numeric(
            given(alpha),
            4,
            lambda r: reweighted_by_hand(r, r(1 / n), y[row] == h[row], r(alpha_by_hand(r, r(error)))),
            mistakes={"update_reversed": given(-alpha), "normalised": given(alpha, normalise=True)},
            follows=lambda alpha: given(alpha) if shows_work(alpha) else None,
        )

    ends = [[stump.threshold, 0], [stump.threshold, 10]]
    return Parts(
        show={
            "points": X.tolist(),
            "y": y.tolist(),
            "feature": stump.feature + 1,
            "threshold": stump.threshold,
            "sides": signed([stump.left, -stump.left]),
            "boundary": [end[::-1] for end in ends] if stump.feature else ends,
        },
        work={"misses": misses},
        eps=Numeric(error, 4, mistakes={"counted_hits": 1 - error}),
        alpha=alpha_part(error, lambda r: error, 4, follows=_alpha_given),
        w_up=new_weight(0),
        w_down=new_weight(-1),
    )


@exercise
def adaboost_reweighting(rng: Rng) -> Parts | None:
    weights = distinct(rng, 5, 24, 6) / 100
    y = rng.permutation([-1, -1, -1, 1, 1, 1])
    hits = rng.permutation([False, False, True, True, True, True])
    h = np.where(hits, y, -y)
    error, total, missed = reference.weighted_error(y, h, weights), weights.sum(), weights[~hits].sum()
    if not 0.18 < error < 0.42 or total > 0.95:
        return None
    alpha = reference.adaboost_alpha(error)
    raw = reference.update_weights(weights, y, h, alpha, normalise=False)

    def error_by_hand(r: Round) -> Any:
        return np.array([error, r(weights / total)[~hits].sum()])

    def by_hand(r: Round) -> Any:
        shares = r(weights / total)
        errors = np.array([r(error), shares[~hits].sum()])
        starts = zip((weights, shares), r(alpha_by_hand(r, errors)), strict=True)
        updated = [r(reweighted_by_hand(r, start, hits, own_alpha)) for start, own_alpha in starts]
        halves = shares / (2 * np.where(hits, 1 - errors[0], errors[0]))
        return np.array([*(each / each.sum() for each in updated), halves])

    return Parts(
        show={"weights": weights.tolist(), "y": signed(y), "h": signed(h)},
        work={"total": total, "missed": missed, "raw": raw, "factors": raw / weights},
        eps=Numeric(
            error,
            by_hand=error_by_hand,
            mistakes={"ignored_weights": reference.weighted_error(y, h), "not_divided": missed},
        ),
        alpha=alpha_part(error, error_by_hand, 3, follows=_alpha_given),
        w=Vector(
            reference.update_weights(weights, y, h, alpha),
            by_hand=by_hand,
            mistakes={
                "not_normalised": raw,
                "update_reversed": reference.update_weights(weights, y, h, -alpha),
                "hits_unchanged": reference.update_weights(weights, y, h, alpha / 2),
            },
            follows=lambda alpha: reference.update_weights(weights, y, h, alpha) if shows_work(alpha) else None,
            weight=2,
        ),
    )


@exercise
def adaboost_stump_choice(rng: Rng) -> Parts | None:
    X, y, weights = _six_weighted_points(rng)
    best, by_count = reference.optimal_stumps(X, y, weights), reference.optimal_stumps(X, y)
    if set(best) & set(by_count):
        return None
    columns = dict(zip(_FEATURES, X.T, strict=True))

    def questions(stumps: list[reference.Stump]) -> AnyOf:
        return AnyOf((_FEATURES[stump.feature], stump.threshold) for stump in stumps)

    def least_error(stump: tuple[str, float]) -> float | None:
        h = np.where(columns[stump[0]] <= stump[1], 1, -1)
        error = reference.weighted_error(y, h, weights)
        return None if abs(h.sum()) == len(h) else min(error, 1 - error)

    scored = reference.candidate_stumps(X, y, weights)
    h = best[0].predict(X)
    error = reference.weighted_error(y, h, weights)
    return Parts(
        show={"points": X.tolist(), "y": signed(y), "weights": weights.tolist()},
        work={
            "candidates": [
                (stump.feature + 1, stump.threshold, minus_on_left, plus_on_left)
                for (stump, minus_on_left), (_, plus_on_left) in zip(scored[::2], scored[1::2], strict=True)
            ]
        },
        stump=Split(questions(best), columns, mistakes={"ignored_weights": questions(by_count)}, weight=2),
        eps=Numeric(
            error,
            mistakes={"ignored_weights": reference.weighted_error(y, h), "worse_labelling": 1 - error},
            follows=least_error,
        ),
    )


@exercise
def adaboost_three_rounds(rng: Rng) -> Parts | None:
    X, y, weights = _six_weighted_points(rng)
    model = reference.AdaBoost(n_estimators=3).fit(X, y, weights)
    rounds = model.rounds
    if len(rounds) < 3 or not all(0.1 < each.error < 0.4 for each in rounds):
        return None
    h = [each.stump.predict(X) for each in rounds]
    point = rng.integers(1, 10, size=(1, 2))
    votes = np.array([each.stump.predict(point)[0] for each in rounds])
    if any(rounds[2].stump[:2] == each.stump[:2] for each in rounds[:2]):
        return None

    def errors_by_hand(r: Round, count: int) -> list[Any]:
        current, errors = weights, [r(weights[h[0] != y].sum())]
        for m in range(1, count):
            current = r(reweighted_by_hand(r, current, h[m - 1] == y, r(alpha_by_hand(r, errors[-1]))))
            current = r(current / current.sum())
            errors.append(r(current[h[m] != y].sum()))
        return errors

    def next_error(*alphas: float) -> float | None:
        if not all(map(shows_work, alphas)):
            return None
        current = weights
        for predictions, alpha in zip(h, alphas, strict=False):
            current = reference.update_weights(current, y, predictions, alpha)
        return reference.weighted_error(y, h[len(alphas)], current)

    def later_alpha(m: int, follows: Any) -> Numeric:
        return Numeric(rounds[m].alpha, 4, lambda r: alpha_by_hand(r, errors_by_hand(r, m + 1)[m]), follows=follows)

    return Parts(
        show={
            "points": X.tolist(),
            "y": signed(y),
            "weights": weights.tolist(),
            "stumps": [[s.feature + 1, s.threshold, *signed([s.left, -s.left])] for s, *_ in rounds],
            "point": point[0].tolist(),
        },
        work={"rounds": rounds, "missed": [np.flatnonzero(each != y) + 1 for each in h], "votes": signed(votes)},
        alpha_1=alpha_part(rounds[0].error, lambda r: rounds[0].error, 4),
        eps_2=Numeric(
            rounds[1].error,
            4,
            lambda r: errors_by_hand(r, 2)[1],
            mistakes={"old_weights": reference.weighted_error(y, h[1], weights)},
            follows=lambda alpha_1: next_error(alpha_1),
        ),
        alpha_2=later_alpha(1, lambda eps_2: reference.adaboost_alpha(eps_2)),
        eps_3=Numeric(
            rounds[2].error,
            4,
            lambda r: errors_by_hand(r, 3)[2],
            follows=lambda alpha_1, alpha_2: next_error(alpha_1, alpha_2),
        ),
        alpha_3=later_alpha(2, lambda eps_3: reference.adaboost_alpha(eps_3)),
        f=Numeric(
            model.decision_function(point)[0],
            4,
            lambda r: r(alpha_by_hand(r, np.array(errors_by_hand(r, 3)))) @ votes,
            follows=lambda alpha_1, alpha_2, alpha_3: (
                votes @ alphas if all(map(shows_work, alphas := [alpha_1, alpha_2, alpha_3])) else None
            ),
        ),
    )
