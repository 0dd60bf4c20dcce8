"""Bagging: what averaging does to variance, and what it leaves alone."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Numeric, Parts, Rng, exercise
from gabarito.exercises.catalogue.typed._boosting import distinct
from gabarito.exercises.rounding import Round


def _variance_by_hand(r: Round, variance: float, correlation: float, trees: int) -> Any:
    spread = [r((1 - correlation) / trees) * variance, r(variance / trees) * (1 - correlation)]
    return correlation * variance + np.array(spread)


@exercise
def variance_of_an_average(rng: Rng) -> Parts | None:
    variance, correlation, trees = rng.integers(4, 20), rng.integers(15, 65) / 100, rng.pick((4, 5, 8, 10, 16, 20, 25))
    floor, margin = correlation * variance, rng.pick((0.06, 0.08, 0.12, 0.15, 0.25, 0.3))
    goal, needed = round(floor + margin, 2), (variance - floor) / margin
    # A count must be exact, so it is kept clear of the point at which rounding could change it.
    if not 0.15 < needed % 1 < 0.85:
        return None

    def trees_needed(v_inf: float) -> int | None:
        return math.ceil((variance - v_inf) / (goal - v_inf) - 1e-9) if 0 < v_inf < goal else None

    return Parts(
        show={"variance": variance, "correlation": correlation, "trees": trees, "goal": goal},
        work={"needed": needed},
        v=Numeric(
            reference.bagged_variance(variance, correlation, trees),
            by_hand=lambda r: _variance_by_hand(r, variance, correlation, trees),
            mistakes={
                "independent": reference.bagged_variance(variance, 0, trees),
                "variance_squared": reference.bagged_variance(variance**2, correlation, trees),
                "full_second_term": floor + variance / trees,
            },
        ),
        v_inf=Numeric(floor, mistakes={"independent": 0, "other_term": variance - floor}),
        b=Numeric(
            math.ceil(needed),
            0,
            mistakes={"independent": math.ceil(variance / goal), "rounded_down": math.floor(needed)},
            follows=trees_needed,
        ),
    )


@exercise
def bias_survives_averaging(rng: Rng) -> Parts:
    truth, bias = rng.integers(100, 400) / 10, rng.pick((-1, 1)) * rng.integers(12, 35) / 10
    variance, correlation, trees = rng.integers(2, 10), rng.integers(2, 8) / 10, rng.pick((5, 10, 20, 25, 50))
    noise, mean = rng.integers(5, 25) / 10, round(truth + bias, 1)
    averaged, unmoved = reference.bagged_variance(variance, correlation, trees), bias**2 + noise
    return Parts(
        show={
            "truth": truth,
            "mean": mean,
            "variance": variance,
            "correlation": correlation,
            "trees": trees,
            "noise": noise,
        },
        work={"averaged": averaged},
        e_1=Numeric(
            unmoved + variance,
            mistakes={"no_noise": bias**2 + variance, "bias_not_squared": abs(bias) + noise + variance},
        ),
        e_b=Numeric(
            unmoved + averaged,
            by_hand=lambda r: unmoved + _variance_by_hand(r, variance, correlation, trees),
            mistakes={
                "bias_averaged": bias**2 / trees + noise + averaged,
                "independent": unmoved + reference.bagged_variance(variance, 0, trees),
                "no_noise": bias**2 + averaged,
            },
            follows=lambda e_1: e_1 - variance + averaged if variance < e_1 < 10_000 else None,
        ),
    )


@exercise
def left_out_of_the_bag(rng: Rng) -> Parts:
    n = rng.integers(5, 9)
    row, unseen = rng.integers(n) + 1, rng.permutation([True, True, True, False, False, False])
    others = np.delete(np.arange(1, n + 1), row - 1)
    samples = others[rng.integers(n - 1, size=(6, n))]
    for sample in np.flatnonzero(~unseen):
        samples[sample, : rng.pick((1, 1, 2))] = row
    outputs = distinct(rng, 100, 300, 6) / 10
    chance = reference.out_of_bag_probability(n)
    return Parts(
        show={"n": n, "row": row, "samples": np.sort(samples).tolist(), "outputs": outputs.tolist()},
        work={"judges": np.flatnonzero(unseen) + 1, "total": outputs[unseen].sum()},
        p=Numeric(
            chance,
            by_hand=lambda r: (1 - r(1 / n)) ** n,
            mistakes={"one_draw": 1 - 1 / n, "in_the_bag": 1 - chance, "limit": 1 / math.e},
        ),
        f_oob=Numeric(outputs[unseen].mean(), mistakes={"all_trees": outputs.mean(), "seen": outputs[~unseen].mean()}),
    )
