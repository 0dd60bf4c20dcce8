"""Regression trees: the leaf as a Gaussian model, the search for a cut, and the order of growth."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Between, Choice, Numeric, Parts, Rng, Vector, exercise
from gabarito.exercises.catalogue.typed._measures import by_any_route
from gabarito.exercises.catalogue.typed._trees import LETTERS, Question, goes_left, only_best, split_part
from gabarito.exercises.rounding import ByHand


def _hand_sum_of_squares(*groups: Any) -> ByHand:
    return by_any_route(
        lambda r: sum(r((t - r(t.mean())) ** 2).sum() for t in groups),
        lambda r: sum(t @ t - len(t) * r(r(t.mean()) ** 2) for t in groups),
    )


@exercise
def gaussian_leaf(rng: Rng) -> Parts | None:
    t = rng.integers(2, 20) + rng.integers(0, 10, 5)
    n, squares = len(t), reference.sum_of_squares(t)
    if squares < 10:
        return None

    def log_likelihood(q: float, s2: float) -> AnyOf:
        # With the variance at q / n the last term is n / 2, and a student may use either form.
        return AnyOf(-n / 2 * math.log(2 * math.pi * s2) - last for last in (q / (2 * s2), n / 2))

    best = reference.gaussian_log_likelihood(t)
    return Parts(
        {"t": t},
        mu=Numeric(t.mean(), 2, mistakes={"median": np.median(t)}),
        q=Numeric(
            squares,
            2,
            _hand_sum_of_squares(t),
            mistakes={"averaged": squares / n},
            follows=lambda mu: ((t - mu) ** 2).sum() if mu else None,
        ),
        s2=Numeric(
            squares / n,
            2,
            mistakes={"n_minus_one": squares / (n - 1), "standard_deviation": math.sqrt(squares / n)},
            follows=lambda q: q / n,
        ),
        ll=Numeric(
            best,
            2,
            lambda r: -r(n / 2 * r(math.log(r(2 * r(math.pi) * (s2 := r(squares / n)))))) - r(squares / (2 * s2)),
            mistakes={"first_term_only": best + n / 2, "lost_sign": -best},
            follows=log_likelihood,
        ),
    )


@exercise
def regression_split(rng: Rng) -> Parts | None:
    X = np.sort(rng.choice(np.arange(1, 16), 6, replace=False))[:, None]
    t = rng.integers(1, 8, 6) + rng.integers(3, 8) * ((np.arange(6) < rng.integers(2, 5)) == rng.integers(2))
    t[rng.integers(6)] += -t.sum() % 3  # so that the mean is a short decimal
    best = reference.optimal_splits(X, t, "squared_error")

    def sides(cut: Question) -> list[Any]:
        left = goes_left(X, cut, ["x"])
        return [t[left], t[~left]]

    def cost(cut: Question) -> Between:
        value = sum(map(reference.sum_of_squares, sides(cut)))
        # Another cut's means may round worse than those that set the tolerance.
        return Between(value - 0.03, value + 0.03)

    groups = sides(("x", best[0].threshold))
    if len(best) > 1 or any(len(group) < 2 or 100 * group.sum() % len(group) for group in groups):
        return None
    before = reference.sum_of_squares(t)
    return Parts(
        {"x": X[:, 0], "t": t},
        {"candidates": lambda: reference.candidate_splits(X, t, "squared_error")},
        q_0=Numeric(before, 2, _hand_sum_of_squares(t), mistakes={"averaged": before / len(t)}),
        cut=split_part(best, X, ["x"]),
        mu=Vector([group.mean() for group in groups], 2, follows=lambda cut: [side.mean() for side in sides(cut)]),
        q_1=Numeric(
            before - best[0].reduction,
            2,
            _hand_sum_of_squares(*groups),
            mistakes={"averaged": best[0].impurity, "reduction": best[0].reduction},
            follows=cost,
        ),
    )


@exercise
def next_leaf_to_cut(rng: Rng) -> Parts | None:
    names, least = LETTERS[:4], rng.pick([15, 20, 25, 30])
    sizes = rng.permutation([least - rng.integers(1, 6), *rng.integers(least, 120, 3)])
    children, drops = rng.integers(8, 70, (4, 2)), rng.choice(np.arange(4, 40), 4, replace=False)
    after = children.sum(axis=1)
    before, allowed = after + drops, sizes >= least

    def chosen(drop: Any) -> str | None:
        return only_best(np.where(allowed, drop, -np.inf).tolist(), names)

    def total_after(leaf: str) -> int:
        return int(before.sum() - drops[names.index(leaf)])

    leaf = chosen(drops)
    mistakes = {"smallest_cost": chosen(-after), "largest_cost": chosen(before)}
    if leaf is None or len({leaf, None, *mistakes.values()}) < 4:
        return None
    if not allowed[drops.argmax()]:
        mistakes["too_small"] = names[drops.argmax()]
    return Parts(
        {
            "least": least,
            "names": names,
            "sizes": sizes,
            "before": before,
            "left": children.T[0],
            "right": children.T[1],
        },
        {"small": names[sizes.argmin()]},
        drop=Vector(drops, 0, mistakes={"cost_after": after}),
        leaf=Choice(leaf, list(names), mistakes=mistakes, follows=chosen),
        q_tree=Numeric(total_after(leaf), 0, mistakes={"cut_every_leaf": after.sum()}, follows=total_after),
    )
