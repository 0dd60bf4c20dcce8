"""Gradient boosting's rounds, and the two settings that hold them back: shrinkage and stopping early."""

import math
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Numeric, Parts, Rng, Split, Vector, exercise
from gabarito.exercises.catalogue.typed._boosting import distinct
from gabarito.exercises.rounding import Round

_SQUARED = reference.SquaredError()


@exercise
def shrunken_step(rng: Rng) -> Parts | None:
    x, rate = np.sort(distinct(rng, 1, 12, 6)), rng.pick((0.1, 0.2, 0.3, 0.4))
    jump = rng.pick((-1, 1)) * rng.integers(7, 14) * (np.arange(6) >= rng.integers(2, 5))
    y, X, point = rng.integers(18, 40) + jump + rng.integers(-3, 4, 6), x[:, None], int(rng.pick((x[0], x[-1])))
    model = reference.GradientBoosting(n_estimators=1, learning_rate=rate, max_depth=1).fit(X, y)
    start, (tree,) = model.initial_value, model.trees
    if len(reference.optimal_splits(X, y, "squared_error")) > 1:
        return None
    left = x <= tree.threshold
    own_leaf = tree.left if point == x[0] else tree.right

    def leaf(on_left: bool) -> Numeric:
        rows = left == on_left

        def given(f_0: float, stump: tuple[str, float]) -> float | None:
            own = (x <= stump[1]) == on_left
            return _SQUARED.leaf_value(y[own], np.full(own.sum(), f_0)) if 0 < own.sum() < 6 else None

        value = tree.children[not on_left].value
        return Numeric(
            value,
            by_hand=lambda r: r(y[rows].mean()) - r(start),
            mistakes={"used_targets": y[rows].mean(), "shrunk_early": rate * value, "reversed": -value},
            follows=given,
        )

    def prediction(f_0: float, gamma: float) -> float | None:
        return f_0 + rate * gamma if abs(gamma) > 0.1 else None

    return Parts(
        show={"x": x.tolist(), "y": y.tolist(), "rate": rate, "point": point},
        work={
            "residuals": y - start,
            "scores": [(s.threshold, s.reduction) for s in reference.candidate_splits(X, y, "squared_error")],
            "levels": model.predict(X[[0, -1]]),
        },
        f_0=Numeric(start),
        stump=Split(("x", tree.threshold), {"x": x}),
        gamma_l=leaf(on_left=True),
        gamma_r=leaf(on_left=False),
        f_1=Numeric(
            model.predict([[point]])[0],
            by_hand=lambda r: r(start) + r(rate * (r(start + own_leaf.value) - r(start))),
            mistakes={"no_shrinkage": start + own_leaf.value, "all_shrunk": rate * (start + own_leaf.value)},
            follows=(lambda f_0, gamma_l: prediction(f_0, gamma_l))
            if point == x[0]
            else (lambda f_0, gamma_r: prediction(f_0, gamma_r)),
        ),
    )


@exercise
def two_boosting_rounds(rng: Rng) -> Parts | None:
    X = np.column_stack([distinct(rng, 1, 9, 5) for _ in range(2)])
    # A jump along each feature, of like size, so that the two stumps usually ask about different ones.
    jumps = rng.permutation([-1, 1]) * rng.integers(10, 15, 2)
    y = rng.integers(25, 45) + (np.median(X, axis=0) < X) @ jumps + rng.integers(-2, 3, 5)
    rate = rng.pick((0.2, 0.3, 0.4, 0.5))
    y[0] -= y.sum() % 5  # a whole mean
    model = reference.GradientBoosting(n_estimators=2, learning_rate=rate, max_depth=1).fit(X, y)
    start, (first, second) = model.initial_value, model.trees
    sides = [X[:, tree.feature] <= tree.threshold for tree in model.trees]
    if first.feature == second.feature or not all(2 <= side.sum() <= 3 for side in sides):
        return None
    residuals = _SQUARED.pseudo_residuals(y, next(model.staged_predict(X)))
    point = rng.integers(1, 10, size=2)
    turns = [int(point[tree.feature] > tree.threshold) for tree in model.trees]
    steps = [tree.children[turn].value for tree, turn in zip(model.trees, turns, strict=True)]

    def first_step(r: Round) -> Any:
        return r(rate * r(np.array([leaf.value for leaf in first.children])))

    def residuals_by_hand(r: Round) -> Any:
        return y - start - np.where(sides[0], *first_step(r))

    def leaf_means(values: Any) -> Any:
        return np.array([np.mean(values, where=side) for side in (sides[1], ~sides[1])])

    def prediction(gamma: Any) -> float | None:
        return start + rate * (steps[0] + gamma[turns[1]]) if abs(gamma[turns[1]]) > 0.1 else None

    return Parts(
        show={
            "points": X.tolist(),
            "y": y.tolist(),
            "rate": rate,
            "start": start,
            "questions": [[tree.feature + 1, tree.threshold] for tree in model.trees],
            "point": point.tolist(),
        },
        work={"first_leaves": [leaf.value for leaf in first.children], "steps": steps, "fitted": y - residuals},
        r=Vector(
            residuals,
            by_hand=residuals_by_hand,
            mistakes={"no_shrinkage": y - start - reference.leaf_values(first, X), "first_residuals": y - start},
        ),
        gamma=Vector(
            [leaf.value for leaf in second.children],
            by_hand=lambda r: leaf_means(residuals_by_hand(r)),
            mistakes={"first_residuals": leaf_means(y - start), "shrunk_early": rate * leaf_means(residuals)},
            follows=lambda r: leaf_means(r) if len(set(r)) > 2 else None,
        ),
        f_2=Numeric(
            model.predict([point])[0],
            by_hand=lambda r: start + first_step(r)[turns[0]] + r(rate * r(leaf_means(residuals_by_hand(r))[turns[1]])),
            mistakes={"no_shrinkage": start + sum(steps), "last_tree_only": start + rate * steps[1]},
            follows=prediction,
        ),
    )


@exercise
def shrinkage_and_rounds(rng: Rng) -> Parts | None:
    start, gap, rounds = rng.integers(10, 60), rng.integers(8, 30), rng.integers(3, 7)
    fast, slow = rng.pick((0.3, 0.35, 0.4, 0.45, 0.5)), rng.pick((0.05, 0.08, 0.1, 0.12, 0.15))
    goal = rng.pick((0.5, 1, 1.5, 2, 2.5))

    # A count must be exact, so keep only the draws in which rounding cannot change it.
    needed = math.log(goal / gap) / math.log(1 - slow)
    rounded = {
        math.ceil(a / b)
        for log in (math.log, math.log10)
        for a in (log(goal / gap), round(log(round(goal / gap, 3)), 3))
        for b in (log(1 - slow), round(log(1 - slow), 3))
    }
    if len(rounded) > 1 or not 0.2 < needed % 1 < 0.8:
        return None
    f = [float(start)]
    for _ in range(rounds):
        f.append(f[-1] + fast * _SQUARED.leaf_value([start + gap], f[-1:]))

    def by_hand(r: Round) -> Any:
        stepwise = start
        for _ in range(rounds):
            stepwise = r(stepwise + fast * (start + gap - stepwise))
        return np.array([stepwise, start + gap - gap * r((1 - fast) ** rounds)])

    return Parts(
        show={"start": start, "mean": start + gap, "rounds": rounds, "fast": fast, "slow": slow, "goal": goal},
        work={"gap": gap, "needed": needed},
        f=Numeric(f[-1], by_hand=by_hand, mistakes={"equal_steps": start + rounds * fast * gap, "one_short": f[-2]}),
        m=Numeric(
            math.ceil(needed),
            0,
            mistakes={"equal_steps": math.ceil((gap - goal) / (slow * gap)), "one_short": math.floor(needed)},
        ),
    )


@exercise
def stopping_with_patience(rng: Rng) -> Parts:
    rounds, patience, kept = 14, rng.integers(2, 5), rng.integers(4, 9)
    # In hundredths: a fall with one false alarm, a stall that outlasts the patience, then a lower dip.
    falls = np.sort(rng.integers(8, 45, kept))[::-1]
    false_alarm = rng.integers(2, kept)
    falls[false_alarm - 1] = -rng.integers(2, 8)
    descent = rng.integers(450, 800) - falls.cumsum()
    stall = descent[-1] + np.sort(distinct(rng, 2, 25, patience))[::-1]
    dip = descent[-1] - rng.integers(3, 40) + np.cumsum([0, *rng.integers(3, 14, rounds - kept - patience - 1)])
    losses = np.concatenate([descent, stall, dip]) / 100
    best, lowest = reference.early_stopping_round(losses, patience) + 1, reference.early_stopping_round(losses) + 1

    def best_until(m_stop: float) -> int | None:
        return reference.early_stopping_round(losses[: int(m_stop)]) + 1 if m_stop in range(3, rounds + 1) else None

    def excess(m_best: float) -> float | None:
        return losses[int(m_best) - 1] - losses.min() if m_best in range(1, rounds + 1) else None

    return Parts(
        show={"losses": losses.tolist(), "patience": patience},
        work={"false_alarm": false_alarm, "lowest": lowest},
        m_stop=Numeric(best + patience, 0, mistakes={"no_patience": false_alarm, "one_late": best + patience + 1}),
        m_best=Numeric(best, 0, mistakes={"looked_ahead": lowest, "last_round": best + patience}, follows=best_until),
        d=Numeric(excess(best), follows=excess),
    )
