"""Gradient boosting under each loss: the first constant, the pseudo-residuals and a leaf's value."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Between, Numeric, Parts, Rng, Vector, exercise
from gabarito.exercises.catalogue.typed._boosting import distinct, sigmoid_by_hand
from gabarito.exercises.rounding import Round

_SQUARED, _ABSOLUTE, _DEVIANCE = reference.SquaredError(), reference.AbsoluteError(), reference.BinomialDeviance()


def _targets_and_outputs(rng: Rng, residual_tenths: Any) -> tuple[Any, Any]:
    outputs = rng.integers(100, 200, len(residual_tenths))
    return (outputs + residual_tenths) / 10, outputs / 10


@exercise
def best_constant(rng: Rng) -> Parts | None:
    y = rng.permutation([*distinct(rng, 10, 39, 5), rng.integers(70, 140)])
    zeros, ones = distinct(rng, 15, 90, 2).tolist()
    if abs(ones - zeros) < 10:
        return None
    medians = Between(*_ABSOLUTE.minimisers(y, np.zeros(6)))
    mean, log_odds = _SQUARED.initial_value(y), _DEVIANCE.initial_value(np.repeat([0, 1], [zeros, ones]))
    p = ones / (zeros + ones)

    def log_odds_by_hand(r: Round) -> Any:
        return np.log(r(np.array([ones / zeros, (share := r(p)) / (1 - share)])))

    return Parts(
        show={"y": y.tolist(), "zeros": zeros, "ones": ones},
        work={"medians": medians},
        f_l2=Numeric(mean, mistakes={"used_median": medians}),
        f_l1=Numeric(medians, mistakes={"used_mean": mean}),
        f_dev=Numeric(
            log_odds,
            by_hand=log_odds_by_hand,
            mistakes={"probability": p, "halved": log_odds / 2, "odds_inverted": -log_odds},
        ),
    )


@exercise
def regression_gradients(rng: Rng) -> Parts:
    delta = rng.pick((1.5, 2.0, 2.5))
    sides = rng.permutation([-1, 1])
    inside, outside = distinct(rng, 2, int(10 * delta) - 2, 2), distinct(rng, int(10 * delta) + 4, 80, 2)
    y, f = _targets_and_outputs(rng, rng.permutation([0, *inside * sides, *outside * sides]))
    huber = reference.Huber(delta)
    residuals, signs, clipped = (loss.pseudo_residuals(y, f) for loss in (_SQUARED, _ABSOLUTE, huber))

    def given(loss: reference.Loss) -> Any:
        def follows(r_l2: list[float]) -> Any:
            # With one sign only, or nothing beyond δ, there is nothing left to decide.
            varied = min(r_l2) < 0 < max(r_l2) and max(map(abs, r_l2)) > delta
            return loss.pseudo_residuals(r_l2, np.zeros(len(r_l2))) if varied else None

        return follows

    return Parts(
        show={"y": y.tolist(), "f": f.tolist(), "delta": delta},
        r_l2=Vector(residuals, 2, mistakes={"gradient_itself": -residuals, "doubled": 2 * residuals}),
        r_l1=Vector(
            signs,
            0,
            mistakes={"gradient_itself": -signs, "sign_of_zero": np.where(signs, signs, 1), "size": abs(residuals)},
            follows=given(_ABSOLUTE),
        ),
        r_huber=Vector(
            clipped,
            2,
            mistakes={
                "gradient_itself": -clipped,
                "no_delta": np.where(clipped == residuals, residuals, signs),
                "loss_values": huber.pointwise(y, f),
            },
            follows=given(huber),
        ),
    )


@exercise
def deviance_gradients(rng: Rng) -> Parts:
    y = rng.permutation([0, 0, 1, 1])
    f = distinct(rng, 2, 20, 4) * rng.permutation([-1, -1, 1, 1]) / 10
    p, residuals, mean = reference.sigmoid(f), _DEVIANCE.pseudo_residuals(y, f), _DEVIANCE(y, f)

    def mean_loss(r: Round, p: Any) -> Any:
        return r(-np.log(np.where(y, p, 1 - p))).mean(axis=-1)

    def uncertain(p: list[float]) -> bool:
        return min(p) > 0 and max(p) < 1 and len(set(p)) > 1

    return Parts(
        show={"y": y.tolist(), "f": f.tolist()},
        work={"losses": _DEVIANCE.pointwise(y, f)},
        p=Vector(
            p,
            by_hand=lambda r: sigmoid_by_hand(r, f),
            mistakes={"other_class": 1 - p, "score_doubled": reference.sigmoid(2 * f)},
        ),
        r=Vector(
            residuals,
            by_hand=lambda r: y - r(sigmoid_by_hand(r, f)),
            mistakes={"gradient_itself": -residuals, "score_subtracted": y - f, "class_subtracted": y - (f > 0)},
            follows=lambda p: y - p if uncertain(p) else None,
        ),
        l_dev=Numeric(
            mean,
            by_hand=lambda r: mean_loss(r, r(sigmoid_by_hand(r, f))),
            mistakes={"summed": 4 * mean, "log_base": mean / math.log(10), "no_minus": -mean},
            follows=lambda p: mean_loss(lambda value: value, np.array(p)) if uncertain(p) else None,
        ),
    )


@exercise
def mean_and_median_leaf(rng: Rng) -> Parts | None:
    tenths = rng.pick((-1, 1)) * rng.permutation([*distinct(rng, -15, 35, 5), rng.integers(60, 99)])
    y, f = _targets_and_outputs(rng, tenths)
    mean, medians = _SQUARED.leaf_value(y, f), Between(*_ABSOLUTE.minimisers(y, f))
    # A wide interval, or one that holds zero, could be hit by a guess.
    if medians.high - medians.low > 1 or medians.low * medians.high <= 0:
        return None
    return Parts(
        show={"y": y.tolist(), "f": f.tolist()},
        work={"residuals": tenths / 10, "medians": medians},
        gamma_l2=Numeric(mean, mistakes={"used_targets": y.mean(), "reversed": -mean, "used_median": medians}),
        gamma_l1=Numeric(
            medians,
            mistakes={
                "used_mean": mean,
                "used_signs": _ABSOLUTE.pseudo_residuals(y, f).mean(),
                "used_targets": np.median(y),
                "reversed": Between(-medians.high, -medians.low),
            },
        ),
    )


@exercise
def huber_leaf(rng: Rng) -> Parts | None:
    delta, side = rng.pick((1.5, 2.0, 2.5)), rng.pick((-1, 1))
    e = side * rng.permutation([*distinct(rng, -8, 24, 4), rng.integers(55, 99)]) / 10
    huber, zero = reference.Huber(delta), np.zeros(5)
    gamma = huber.leaf_value(e, zero)
    inside = np.abs(e - gamma) < delta - 0.1
    if inside.sum() != 4:
        return None
    losses = huber.pointwise(e, zero)
    return Parts(
        show={"e": e.tolist(), "delta": delta},
        work={"losses": losses, "inside": e[inside], "far": e[~inside][0], "pull": side * delta},
        l_huber=Numeric(
            losses.sum(), mistakes={"all_quadratic": _SQUARED.pointwise(e, zero).sum(), "averaged": losses.mean()}
        ),
        gamma=Numeric(
            gamma,
            mistakes={
                "used_mean": _SQUARED.leaf_value(e, zero),
                "used_median": _ABSOLUTE.leaf_value(e, zero),
                "clipped_once": huber.pseudo_residuals(e, zero).mean(),
                "outlier_dropped": e[inside].mean(),
            },
            weight=2,
        ),
    )


@exercise
def deviance_leaf(rng: Rng) -> Parts | None:
    p, rate = rng.pick((20, 25, 30, 35, 40, 45, 55, 60, 65, 70, 75, 80)) / 100, rng.pick((0.1, 0.2, 0.3, 0.5))
    ones, zeros = rng.integers(2, 15, 2).tolist()
    n, score = ones + zeros, math.log(p / (1 - p))
    if not 0.15 < abs(ones / n - p) < 0.45:
        return None
    y, f = np.repeat([0, 1], [zeros, ones]), np.full(n, score)
    newton, exact = _DEVIANCE.leaf_value(y, f), reference.BinomialDeviance(newton=False).leaf_value(y, f)

    def newton_by_hand(r: Round) -> Any:
        return np.array([(ones - n * p) / n, r(ones / n) - p]) / r(p * (1 - p))

    def score_by_hand(r: Round) -> Any:
        return r(np.log(r(p / (1 - p))))

    def exact_by_hand(r: Round) -> Any:
        odds = np.array([ones / zeros, (share := r(ones / n)) / (1 - share)])
        return r(np.log(r(odds))) - score_by_hand(r)

    def updated(step: float) -> float:
        return float(reference.sigmoid(score + step))

    return Parts(
        show={"p": p, "rate": rate, "ones": ones, "zeros": zeros},
        work={"n": n, "score": score},
        gamma_n=Numeric(newton, by_hand=newton_by_hand, mistakes={"mean_residual": ones / n - p, "used_exact": exact}),
        gamma_x=Numeric(exact, by_hand=exact_by_hand, mistakes={"score_kept": exact + score, "used_newton": newton}),
        p_new=Numeric(
            updated(rate * newton),
            by_hand=lambda r: sigmoid_by_hand(r, score_by_hand(r) + r(rate * r(newton_by_hand(r)))),
            mistakes={"no_shrinkage": updated(newton), "added_to_probability": p + rate * newton},
            follows=lambda gamma_n: updated(rate * gamma_n) if 0.01 < abs(rate * gamma_n) < 3 else None,
        ),
    )
