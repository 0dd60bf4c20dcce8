"""A tree, AdaBoost and gradient boosting as classes. Their private attributes are what the known mistakes change."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from gabarito.exercises import Rng, calls, class_task
from gabarito.exercises.catalogue.classes._cases import (
    TIE,
    Problem,
    Tree,
    counted_table,
    cuts,
    entries,
    independence,
    one_at_a_time,
    one_model,
    points_for,
    settled,
)
from gabarito.exercises.catalogue.tasks._answers import TREE_LIBRARIES
from gabarito.exercises.catalogue.tasks._draws import (
    Groups,
    checkerboard,
    decimals,
    distinct_table,
    labels,
    repeated_table,
    signs,
    sizes,
    table_with_constant,
)
from gabarito.exercises.class_tasks import ClassTask

Table = Callable[[Rng, int], Any]
_LINE, _NEW = np.array([[1.0], [2.0], [3.0], [4.0], [5.0], [6.0]]), np.array([[0.0], [2.4], [2.6], [9.0]])


def _first(draw: Callable[[], Problem | None], is_fit: Callable[[Problem], Any] = bool) -> Problem:
    while not ((problem := draw()) and is_fit(problem)):
        pass
    return problem


def _impurity(y: Any, members: Any, entropy: bool = False, weighted: bool = True) -> Any:
    size = members.sum(axis=1)
    shares = members.astype(float) @ (y[:, None] == np.unique(y)) / size[:, None]
    impurity = (shares * (-np.log(shares + (shares == 0)) if entropy else 1 - shares)).sum(axis=1)
    return impurity * size if weighted else impurity


def _commonest(y: Any) -> Any:
    classes, counts = np.unique(y, return_counts=True)
    return classes[counts == counts.max()]


def _tree_problem(rng: Rng, X: Any, y: Any, max_depth: int | None) -> Problem | None:
    points = points_for(rng, X)
    low, high = Tree(_impurity, _commonest).span(X, y, points, _levels(max_depth))
    return settled({"max_depth": max_depth}, X, y, points[low == high])


def _levels(max_depth: int | None) -> float:
    return math.inf if max_depth is None else max_depth


def _tells_apart(problem: Problem, wrong: Tree, extra_depth: int = 0) -> Any:
    """Whether the wrong tree misses a point, however it breaks ties."""
    settings, X, y, points = problem
    right = Tree(_impurity, _commonest).span(X, y, points, _levels(settings["max_depth"]))[0]
    low, high = wrong.span(X, y, points, _levels(settings["max_depth"]) + extra_depth)
    return np.any((right < low) | (right > high))


def tree_cases(rng: Rng) -> Groups:
    def problem(rows: int, depth: int | None, classes: int = 2, table: Table = distinct_table, **wrong: Any) -> Problem:
        def draw() -> Problem | None:
            names = np.arange(2) if classes == 2 else np.sort(rng.permutation(9)[:classes])
            return _tree_problem(rng, table(rng, rows), names[labels(rng, rows, classes)], depth)

        return _first(draw, partial(_tells_apart, **wrong) if wrong else bool)

    def xor(copies: int) -> Problem:
        X, y = checkerboard(rng, copies)
        return Problem({"max_depth": 2}, X, y, X[:4])

    right = Tree(_impurity, _commonest)
    groups = {
        "ordinary": [
            *(problem(rows, 1 + rows % 3) for rows in sizes(9, 4, 14)),
            problem(10, 1, wrong=right._replace(cost=partial(_impurity, weighted=False))),
            problem(8, 1, wrong=right, extra_depth=1),
            problem(6, 2, wrong=right._replace(gap_share=0)),
        ],
        "several_classes": [
            *(problem(rows, 2, 3) for rows in (7, 10, 13)),
            problem(12, 1, 4, wrong=right._replace(cost=partial(_impurity, entropy=True))),
        ],
        "stopping": [problem(5, 0), problem(9, None), problem(12, None, 3), xor(1), xor(2)],
        "repeated_values": [
            *(problem(rows, None, table=repeated_table) for rows in (8, 12, 16)),
            problem(7, 2, table=table_with_constant),
            problem(5, 3, table=lambda rng, rows: np.full((rows, 2), decimals(rng, 0, 5))),
        ],
        "on_threshold": [problem(rows, depth, table=counted_table) for rows, depth in ((6, None), (8, 2), (9, None))],
    }
    cases = {name: [one_model("DecisionTree", each) for each in problems] for name, problems in groups.items()}
    return cases | independence("DecisionTree", lambda: problem(7, 2))


@class_task(
    cases=tree_cases,
    examples=[
        one_model("DecisionTree", Problem({"max_depth": depth}, _LINE, np.array([0, 0, 1, 1, 1, 0]), _NEW))
        for depth in (1, None)
    ],
    shortcuts=TREE_LIBRARIES,
)
class DecisionTree:
    _tree, _extra_depth = Tree(_impurity, _commonest), 0

    def __init__(self, max_depth: int | None = None) -> None:
        self.max_depth = max_depth

    def fit(self, X: Any, y: Any) -> None:
        self._data = X, y

    def predict(self, X: Any) -> Any:
        return entries(self._tree.span(*self._data, X, _levels(self.max_depth) + self._extra_depth).astype(int))


one_at_a_time(
    DecisionTree,
    depth_off_by_one=[{"_extra_depth": 1}, {"_extra_depth": -1}],
    depth_ignored=[{"_extra_depth": math.inf}],
    children_not_weighted=[{"_tree": Tree(partial(_impurity, weighted=False), _commonest)}],
    used_entropy=[{"_tree": Tree(partial(_impurity, entropy=True), _commonest)}],
    threshold_at_a_value=[{"_tree": Tree(_impurity, _commonest, gap_share=0)}],
    stops_at_zero_gain=[{"_tree": Tree(_impurity, _commonest, needs_gain=True)}],
)


def _boosting_problem(rng: Rng, X: Any, n_rounds: int) -> Problem | None:
    y, points = signs(rng, len(X)), points_for(rng, X)
    model = _ADABOOST.definition(n_rounds)
    model.fit(X, y)
    if not model.is_settled:
        return None
    return settled({"n_rounds": n_rounds}, X, y, points[abs(model.decision_function(points)) > TIE])


def adaboost_cases(rng: Rng) -> Groups:
    def problem(rows: int, n_rounds: int, table: Table = distinct_table) -> Problem:
        return _first(lambda: _boosting_problem(rng, table(rng, rows), n_rounds))

    case = partial(one_model, "AdaBoost", method="decision_function")
    # With fewer rows, the later rounds would nearly always have a tie.
    ordinary = [problem(6, 1), *(problem(rows, 1 + index % 4) for index, rows in enumerate(sizes(11, 9, 15)))]
    repeated = [problem(9, 2, repeated_table), problem(12, 3, repeated_table), problem(8, 2, table_with_constant)]
    return {
        "ordinary": [case(each) for each in ordinary],
        "labels": [one_model("AdaBoost", each) for each in ordinary[2:]],
        "repeated_values": [case(each) for each in repeated],
        "on_threshold": [case(problem(rows, 1, counted_table)) for rows in (7, 9)],
        **independence("AdaBoost", lambda: problem(9, 2), "decision_function"),
    }


@class_task(
    cases=adaboost_cases,
    examples=[
        one_model("AdaBoost", Problem({"n_rounds": rounds}, _LINE, np.array([1, 1, -1, -1, 1, -1]), _NEW), method)
        for rounds, method in ((1, "predict"), (1, "decision_function"))
    ],
    shortcuts=TREE_LIBRARIES,
)
class AdaBoost:
    _vote_factor, _update_factor, _gap_share, _directions = 0.5, 0.5, 0.5, (1, -1)

    def __init__(self, n_rounds: int) -> None:
        self.n_rounds = n_rounds

    def fit(self, X: Any, y: Any) -> None:
        features, below, above, left = cuts(X)
        guesses = np.vstack([np.where(left, sign, -sign) for sign in self._directions])
        weights, self._stumps, self.is_settled = np.ones(len(y)), [], True
        for _ in range(self.n_rounds):
            weights /= weights.sum()
            errors = (guesses != y) @ weights
            best, error = errors.argmin(), np.clip(errors.min(), 1e-12, 1 - 1e-12)
            # The best stump must be alone, imperfect, and better than a constant, which some students also try.
            rivals = np.append(errors, [weights[y > 0].sum(), weights[y < 0].sum(), 0])
            self.is_settled &= bool(np.sum(abs(rivals - error) < TIE) == 1 and error < rivals[-3:-1].min())
            direction, cut = divmod(best, len(left))
            threshold, odds = below[cut] + self._gap_share * (above[cut] - below[cut]), np.log((1 - error) / error)
            self._stumps.append((features[cut], threshold, self._directions[direction] * self._vote_factor * odds))
            weights *= np.exp(-self._update_factor * odds * y * guesses[best])

    def decision_function(self, X: Any) -> Any:
        return sum(np.where(X[:, feature] <= threshold, vote, -vote) for feature, threshold, vote in self._stumps)

    def predict(self, X: Any) -> Any:
        return np.where(self.decision_function(X) > 0, 1, -1)


_ADABOOST = cast(ClassTask, AdaBoost)  # Type checkers take no notice of what a class's decorator returns.
_ADABOOST.vary(
    _ADABOOST.definition,
    half_left_out=[{"_vote_factor": 1, "_update_factor": factor} for factor in (0.5, 1)],
    weights_not_updated=[{"_update_factor": 0}],
    update_reversed=[{"_update_factor": -0.5}],
    only_errors_updated=[{"_update_factor": 0.25}],
    threshold_at_a_value=[{"_gap_share": 0}],
    one_direction=[{"_directions": (1,)}, {"_directions": (-1,)}],
)


def _squared_error(y: Any, members: Any) -> Any:
    return members @ y**2 - (members @ y) ** 2 / members.sum(axis=1)


def _mean(y: Any) -> list[float]:
    return [y.mean()]


def _regression_problem(rng: Rng, X: Any, y: Any, settings: dict[str, Any]) -> Problem | None:
    points = points_for(rng, X)
    rows, tree = np.vstack([X, points]), Tree(_squared_error, _mean)
    residuals, is_settled = y - y.mean(), np.ones(len(rows), dtype=bool)
    for _ in range(settings["n_rounds"]):
        low, high = tree.span(X, residuals, rows, settings["max_depth"])
        is_settled &= high - low < 1e-9
        if not is_settled[: len(X)].all():  # A tie would change every later round.
            return None
        residuals = residuals - settings["learning_rate"] * low[: len(X)]
    return settled(settings, X, y, points[is_settled[len(X) :]])


def gradient_boosting_cases(rng: Rng) -> Groups:
    def problem(rows: int, n_rounds: int, depth: int, table: Table = distinct_table, whole: bool = False) -> Problem:
        settings = {"n_rounds": n_rounds, "learning_rate": rng.pick([0.1, 0.25, 0.5, 0.8]), "max_depth": depth}
        targets = partial(rng.integers, 1, 60, rows) if whole else partial(decimals, rng, 1, 20, rows)
        return _first(lambda: _regression_problem(rng, table(rng, rows), targets(), settings))

    groups = {
        "ordinary": [problem(rows, 1 + index % 4, 1) for index, rows in enumerate(sizes(10, 4, 12))],
        "deeper_trees": [problem(rows, 2, depth) for rows, depth in ((6, 2), (9, 2), (12, 2), (10, 3))],
        "repeated_values": [
            problem(8, 2, 2, repeated_table),
            problem(12, 2, 3, repeated_table),
            problem(6, 3, 1, table_with_constant),
            *(problem(rows, 2, 1, whole=True) for rows in (5, 7)),
        ],
        "on_threshold": [problem(rows, 1, 1, counted_table) for rows in (5, 8)],
    }
    cases = {name: [one_model("GradientBoosting", each) for each in problems] for name, problems in groups.items()}
    return cases | independence("GradientBoosting", lambda: problem(6, 2, 1))


@class_task(
    cases=gradient_boosting_cases,
    examples=[
        calls(
            f"model = GradientBoosting(n_rounds={rounds}, learning_rate=0.5, max_depth=1)\n"
            "model.fit(X, y); model.predict(X_new)",
            X=_LINE,
            y=np.array([1.0, 1.0, 7.0, 7.0, 7.0, 13.0]),
            X_new=_NEW,
        )
        for rounds in (1, 2)
    ],
    shortcuts=TREE_LIBRARIES,
)
class GradientBoosting:
    _tree, _extra_depth = Tree(_squared_error, _mean), 0
    _starts_at_mean = _shrinks_in_fit = _shrinks_in_predict = _updates = True

    def __init__(self, n_rounds: int, learning_rate: float, max_depth: int) -> None:
        self.n_rounds, self.learning_rate, self.max_depth = n_rounds, learning_rate, max_depth

    def fit(self, X: Any, y: Any) -> None:
        self._data = X, y

    def predict(self, X: Any) -> Any:
        table, y = self._data
        start = y.mean() * self._starts_at_mean
        residuals, total = y - start, np.full((2, len(X)), start)
        for _ in range(self.n_rounds):
            step = self._tree.span(table, residuals, np.vstack([table, X]), self.max_depth + self._extra_depth)
            residuals -= self._updates * (self.learning_rate if self._shrinks_in_fit else 1) * step[0, : len(y)]
            total += (self.learning_rate if self._shrinks_in_predict else 1) * step[:, len(y) :]
        return entries(total)


one_at_a_time(
    GradientBoosting,
    starts_at_zero=[{"_starts_at_mean": False}],
    rate_ignored=[{"_shrinks_in_fit": False, "_shrinks_in_predict": False}],
    rate_in_one_method=[{"_shrinks_in_fit": False}, {"_shrinks_in_predict": False}],
    residuals_not_updated=[{"_updates": False}],
    depth_off_by_one=[{"_extra_depth": 1}, {"_extra_depth": -1}],
    threshold_at_a_value=[{"_tree": Tree(_squared_error, _mean, gap_share=0)}],
)
