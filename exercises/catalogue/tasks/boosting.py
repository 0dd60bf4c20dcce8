"""Tasks on gradient boosting with stumps: predicting, fitting under three losses, and stopping early."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts, AnyOf, Between, Rng, task
from gabarito.exercises.catalogue.tasks._answers import (
    TREE_LIBRARIES,
    LazyAccepts,
    best_cuts,
    is_near,
    is_one_of,
    sent_left,
)
from gabarito.exercises.catalogue.tasks._choices import Choice
from gabarito.exercises.catalogue.tasks._draws import (
    Arguments,
    Groups,
    decimals,
    distinct_table,
    labels,
    repeated_table,
    sizes,
    table_with_constant,
    tied_table,
)
from gabarito.exercises.catalogue.tasks._rounds import inspect_rounds
from gabarito.exercises.catalogue.tasks._scans import inspect_search
from gabarito.exercises.catalogue.tasks._scores import REGRESSING
from gabarito.exercises.catalogue.tasks._slips import (
    assumes_distinct_values,
    with_lowered_thresholds,
)
from gabarito.exercises.catalogue.tasks._trees import (
    Tree,
    is_leaf,
    joined,
    nudged,
    regression_tree,
    rows_off_thresholds,
    rows_on_thresholds,
    values_at,
)
from gabarito.exercises.catalogue.tasks.losses import leaf_step, negative_gradient, steps_allowed
from gabarito.exercises.catalogue.tasks.splits import EXAMPLE_TABLE, best_regression_split
from gabarito.exercises.expected import example_of

EXAMPLE_TREES = [
    joined(0, 3.0, {"value": -2.0}, {"value": 4.0}),
    joined(1, 4.5, {"value": 1.0}, joined(0, 2.0, {"value": -3.0}, {"value": 0.5})),
]
STUMPS_PROBE = (
    "[result[0], [np.where(X[:, int(t['feature'])] <= t['threshold'], t['left']['value'], t['right']['value'])"
    " for t in result[1]]]"
)


def ensembles(rng: Rng) -> Groups:
    def case(n_trees: int, on_thresholds: bool = False, most_leaves: int = 4) -> Arguments:
        trees = [regression_tree(rng, rng.integers(min(2, most_leaves), most_leaves + 1)) for _ in range(n_trees)]
        X = rows_on_thresholds(rng, *trees) if on_thresholds else rows_off_thresholds(rng, rng.integers(2, 6))
        return decimals(rng, 1, 9) * rng.pick([-1, 1]), trees, decimals(rng, 0.05, 0.9, steps=20), X

    return {
        "ordinary": [case(size) for size in sizes(18, 1, 4)],
        "on_threshold": [case(size, on_thresholds=True) for size in sizes(7, 1, 3)],
        "no_splits": [case(size, most_leaves=1) for size in (0, 0, 1, 2, 3)],
    }


def summed_values(trees: list[Tree], X: Any) -> Any:
    return sum((values_at(tree, X) for tree in trees), np.zeros(len(X)))


@task(
    cases=ensembles,
    examples=[(10.0, EXAMPLE_TREES, 0.5, EXAMPLE_TABLE), (3.0, [], 0.1, EXAMPLE_TABLE[:2])],
    shortcuts=TREE_LIBRARIES,
)
def boosting_predict(initial: float, trees: list[Tree], learning_rate: float, X: Any) -> Any:
    return initial + learning_rate * summed_values(trees, X)


@boosting_predict.mistake
def rate_ignored(initial: float, trees: list[Tree], learning_rate: float, X: Any) -> Any:
    return initial + summed_values(trees, X)


@boosting_predict.mistake
def initial_value_misused(initial: float, trees: list[Tree], learning_rate: float, X: Any) -> AnyOf:
    return AnyOf(learning_rate * (start + summed_values(trees, X)) for start in (0, initial))


@boosting_predict.mistake
def trees_subtracted(initial: float, trees: list[Tree], learning_rate: float, X: Any) -> Any:
    return initial - learning_rate * summed_values(trees, X)


@boosting_predict.mistake
def strict_comparison(initial: float, trees: list[Tree], learning_rate: float, X: Any) -> Any:
    return initial + learning_rate * summed_values(trees, nudged(X))


@dataclass(frozen=True)
class Recipe:
    """The steps of gradient boosting. A mistake replaces one of them."""

    start: Callable[[Any], Between]
    direction: Callable[[Any, Any], Any]
    step: Callable[[Any, Any], Between]

    @staticmethod
    def of(loss: reference.Loss) -> "Recipe":
        return Recipe(
            lambda y: Between(*loss.minimisers(y, np.zeros(len(y)))),
            loss.pseudo_residuals,
            lambda y, f: steps_allowed(loss, y, f),
        )

    def runs(self, X: Any, y: Any, n_rounds: int, learning_rate: float, any_split: bool = False) -> Accepts:
        """Any valid run. Each round is checked on the outputs that the student's own earlier choices give."""
        X, y = np.asarray(X, dtype=float), np.asarray(y)

        def example() -> tuple[float, list[Tree]]:
            initial = example_of(self.start(y))
            f, trees = np.full(len(y), initial), []
            for _ in range(n_rounds):
                cut = best_cuts(X, self.direction(y, f), "squared_error")[0]
                left = sent_left(X, *cut)
                steps = [example_of(self.step(y[side], f[side])) for side in (left, ~left)]
                trees.append(joined(*cut, *({"value": step} for step in steps)))
                f = f + learning_rate * np.where(left, *steps)
            return initial, trees

        def test(answer: Any) -> bool:
            start, stumps = answer
            if not isinstance(stumps, list) or len(stumps) != n_rounds:
                return False
            f = np.full(len(y), _nearest(self.start(y), start))
            for stump in stumps:
                cut, leaves = (stump["feature"], stump["threshold"]), (stump["left"], stump["right"])
                if not all(map(is_leaf, leaves)):
                    return False
                left = sent_left(X, *cut)
                sides = zip((left, ~left), leaves, strict=True)
                steps = [_nearest(self.step(y[side], f[side]), leaf["value"]) for side, leaf in sides]
                if not (any_split or is_one_of(best_cuts(X, self.direction(y, f), "squared_error"), X, *cut)):
                    return False
                f = f + learning_rate * np.where(left, *steps)
            return True

        return LazyAccepts(test, example)

    def choices(self, answer: Any, X: Any, y: Any, _n_rounds: int, learning_rate: float) -> Iterator[Choice]:
        """Each stump's split, on the pseudo-residuals that the student's earlier stumps leave."""
        initial, stumps = answer
        f = np.full(len(y), float(initial))
        for stump in stumps:
            yield Choice(X, self.direction(y, f), np.ones(len(y)), stump["feature"], stump["threshold"])
            f = f + learning_rate * values_at(stump, X)


def _nearest(allowed: Between, value: Any) -> float:
    """The allowed number that a student's value stands for. Raises if there is none."""
    nearest = float(min(allowed.high, max(allowed.low, value)))
    if not is_near(value, nearest):
        raise ValueError("not an allowed value")
    return nearest


def exactly(value: Any) -> Between:
    return Between(float(value), float(value))


def training_sets(rng: Rng, targets: Callable[[int], Any], rates: list[float]) -> Groups:
    def case(table: Callable[[Rng, int], Any], size: int, n_rounds: int) -> Arguments:
        return table(rng, size), targets(size), n_rounds, rng.pick(rates)

    return {
        "ordinary": [case(distinct_table, size, 2 + size % 2) for size in sizes(14, 4, 12)],
        "one_round": [case(distinct_table, size, 1) for size in sizes(6, 3, 9)],
        "repeated_values": [case(repeated_table, size, 2) for size in sizes(5, 6, 12)],
        "ties": [case(tied_table, size, 2) for size in (4, 6, 7)] + [case(table_with_constant, n, 2) for n in (4, 7)],
    }


def mistaken_runs(
    recipe: Recipe,
    X: Any,
    y: Any,
    n_rounds: int,
    learning_rate: float,
    shrinks: str = "outputs",
    any_split: bool = False,
    **steps: Any,
) -> Accepts:
    """`steps` replace the recipe's. The learning rate `shrinks` the "outputs", the stored "leaves" or "nothing"."""
    changed = replace(recipe, **steps)

    def shrunk(y: Any, f: Any) -> Between:
        allowed = changed.step(y, f)
        return Between(learning_rate * allowed.low, learning_rate * allowed.high)

    stored = replace(changed, step=shrunk) if shrinks == "leaves" else changed
    return stored.runs(X, y, n_rounds, learning_rate if shrinks == "outputs" else 1.0, any_split)


FULL_STEPS, SHRUNK_LEAVES, FROM_ZERO = (
    [{"shrinks": "nothing"}],
    [{"shrinks": "leaves"}],
    [{"start": lambda _: exactly(0)}],
)
SQUARED = Recipe.of(reference.SquaredError())
ABSOLUTE = Recipe.of(reference.AbsoluteError())
DEVIANCE = Recipe.of(reference.BinomialDeviance())
FITTING: dict[str, Any] = {
    "probe": STUMPS_PROBE,
    "needs": [best_regression_split, negative_gradient, leaf_step, boosting_predict],
    "shortcuts": TREE_LIBRARIES,
}


@task(
    cases=lambda rng: training_sets(rng, lambda size: decimals(rng, -3, 15, size), [0.1, 0.2, 0.3, 0.5, 0.8]),
    examples=[(EXAMPLE_TABLE, np.array([1.0, 2.0, 6.0, 13.0, 21.0, 17.0]), rounds, 0.5) for rounds in (1, 3)],
    **FITTING,
)
def fit_gradient_boosting(X: Any, y: Any, n_rounds: int, learning_rate: float) -> Accepts:
    return SQUARED.runs(X, y, n_rounds, learning_rate)


fit_gradient_boosting.vary(
    partial(mistaken_runs, SQUARED),
    no_shrinkage=FULL_STEPS,
    leaves_shrunk=SHRUNK_LEAVES,
    starts_from_zero=FROM_ZERO,
    starts_from_median=[{"start": ABSOLUTE.start}],
    residuals_flipped=[{"step": lambda y, f: exactly(np.mean(f - y))}],
    residuals_doubled=[{"step": lambda y, f: exactly(2 * np.mean(y - f))}],
)


# Quarters and these rates are exact in floats, so rounding never decides the sign of a residual that should be zero.
@task(
    cases=lambda rng: training_sets(rng, lambda size: decimals(rng, -3, 25, size, steps=4), [0.25, 0.5]),
    # Each leaf's middle two residuals are equal, or it has an odd number of them, so that the medians are unique.
    examples=[
        (np.arange(1.0, 8.0)[:, None] // 4, np.array([1.0, 2.0, 4.0, 7.0, 9.0, 9.0, 40.0]), n, 0.5) for n in (1, 2)
    ],
    **FITTING,
)
def fit_robust_boosting(X: Any, y: Any, n_rounds: int, learning_rate: float) -> Accepts:
    return ABSOLUTE.runs(X, y, n_rounds, learning_rate)


fit_robust_boosting.vary(
    partial(mistaken_runs, ABSOLUTE),
    mean_for_median=[{"step": SQUARED.step}],
    split_on_raw_residuals=[{"direction": SQUARED.direction}],
    no_line_search=[{"step": lambda y, f: exactly(np.sign(y - f).mean())}],
    starts_from_mean=[{"start": SQUARED.start}],
    starts_from_zero=FROM_ZERO,
    no_shrinkage=FULL_STEPS,
    leaves_shrunk=SHRUNK_LEAVES,
)


@task(
    cases=lambda rng: training_sets(rng, lambda size: labels(rng, size), [0.1, 0.2, 0.3, 0.5]),
    examples=[(EXAMPLE_TABLE[:, :1], np.array([0, 0, 0, 1, 0, 1]), rounds, 0.5) for rounds in (1, 2)],
    **FITTING,
)
def fit_logistic_boosting(X: Any, y: Any, n_rounds: int, learning_rate: float) -> Accepts:
    return DEVIANCE.runs(X, y, n_rounds, learning_rate)


fit_logistic_boosting.vary(
    partial(mistaken_runs, DEVIANCE),
    no_newton_step=[{"step": lambda y, f: exactly(DEVIANCE.direction(y, f).mean())}],
    starts_from_probability=[{"start": SQUARED.start}],
    log_odds_halved=[{"start": lambda y: exactly(DEVIANCE.start(y).low / 2)}],
    starts_from_zero=FROM_ZERO,
    full_steps=FULL_STEPS,
    leaves_shrunk=SHRUNK_LEAVES,
)


def strict_thresholds(answer: Any, *_arguments: Any) -> Any:
    initial, trees = answer
    return initial, list(map(with_lowered_thresholds, trees))


def leaves_hold_gradients(answer: Any, *_arguments: Any) -> Any:
    initial, trees = answer
    return initial, [tree | {side: {"value": -tree[side]["value"]} for side in ("left", "right")} for tree in trees]


for fitting, recipe in (
    (fit_gradient_boosting, SQUARED),
    (fit_robust_boosting, ABSOLUTE),
    (fit_logistic_boosting, DEVIANCE),
):
    inspect_search(fitting, recipe.choices, REGRESSING, in_rounds=True)
    inspect_rounds(fitting, partial(mistaken_runs, recipe), lambda answer: [answer[0], answer[1][:1]])
    fitting.correction(strict_thresholds)
    fitting.correction(leaves_hold_gradients)
    fitting.assumption(assumes_distinct_values)


def loss_curves(rng: Rng) -> Groups:
    def curve(changes: list[int]) -> Any:
        return (rng.integers(150, 250) + np.cumsum([0, *changes])) / 100

    def falls(count: int) -> list[int]:
        return list(-rng.integers(3, 9, count))

    def dip(patience: int, stall: int, level: bool = False) -> Arguments:
        """Falls, fails to improve `stall` times, then reaches a new low and rises."""
        stalled = [0] * stall if level else [9, *rng.integers(-1, 2, stall - 1)]
        return curve([*falls(rng.integers(1, 7)), *stalled, -20, *rng.integers(1, 6, rng.integers(0, 4))]), patience

    return {
        "ordinary": [dip(patience, patience + extra) for patience in (1, 2, 3, 4) for extra in (0, 0, 1)]
        + [dip(patience, patience - 1) for patience in (2, 2, 3, 3, 4, 4)]
        + [(curve([*falls(size), 2, -5, 2, -5, 9, -2, -2, -20]), 3) for size in (1, 3)]
        + [(curve([*rng.integers(1, 6, stall), -20]), patience) for patience, stall in ((2, 1), (2, 2), (3, 2))],
        "never_stops_or_improves": [(curve(falls(size)), rng.integers(1, 4)) for size in (0, 2, 5)]
        + [(curve([-change for change in falls(size)]), patience) for size, patience in ((4, 2), (2, 5))],
        "ties": [dip(patience, stall, level=True) for patience, stall in ((1, 1), (2, 1), (2, 2), (3, 2), (3, 3))],
    }


def best_rounds(losses: Any, patience: int) -> list[int]:
    """The best round, and those that equal it before training stops."""
    best = reference.early_stopping_round(losses, patience)
    return [index for index in range(best, min(len(losses), best + patience + 1)) if losses[index] == losses[best]]


@task(
    cases=loss_curves,
    examples=[(np.array([0.9, 0.6, 0.7, 0.65, 0.4, 0.5]), patience) for patience in (2, 3)],
)
def early_stopping_choice(losses: Any, patience: int) -> AnyOf:
    return AnyOf(best_rounds(losses, patience))


@early_stopping_choice.mistake
def patience_ignored(losses: Any, patience: int) -> AnyOf:
    return AnyOf(best_rounds(losses, len(losses)))


def mistaken_stop(
    losses: Any,
    patience: int,
    extra: int = 0,
    improves: Callable[[Any, int], Any] = lambda losses, m: losses[m] < losses[:m].min(),
    returns_last: bool = False,
) -> AnyOf:
    failures, read = 0, losses
    for m in range(1, len(losses)):
        failures = 0 if improves(losses, m) else failures + 1
        if failures >= max(1, patience + extra):
            if returns_last:
                return AnyOf([m])
            read = losses[: m + 1]
            break
    lowest = np.flatnonzero(read == read.min()).tolist()
    # Code that reports when it stopped has many ways to say that it never did.
    return AnyOf([len(losses) - 1, len(losses), -1, None, *lowest] if returns_last else lowest)


early_stopping_choice.vary(
    mistaken_stop,
    waits_one_more=[{"extra": 1}],
    waits_one_less=[{"extra": -1}],
    last_round_returned=[{"returns_last": True}],
    ties_improve=[{"improves": lambda losses, m: losses[m] <= losses[:m].min()}],
    compared_with_previous=[{"improves": lambda losses, m: losses[m] < losses[m - 1]}],
)
