"""What the cases of the classes share. No case depends on how a student breaks ties."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gabarito.exercises import Between, Rng, calls
from gabarito.exercises.catalogue.tasks._draws import Arguments

TIE = 1e-7  # Costs this close count as equal.
_MOST_POINTS = 10


class Problem(NamedTuple):
    settings: dict[str, Any]
    X: Any
    y: Any
    points: Any


def counted_table(rng: Rng, rows: int) -> Any:
    """Whole numbers in a row, whose midpoints are exact however they are computed."""
    return np.column_stack([rng.permutation(rows) for _ in range(2)]).astype(float)


def points_for(rng: Rng, X: Any) -> Any:
    """Training rows and new ones. Only a `counted_table` gets points on its midpoints: others are inexact."""
    if (np.arange(len(X)) == np.sort(X, axis=0).T).all():
        return X + 0.5
    low, high = np.rint(10 * X.min(axis=0)) - 5, np.rint(10 * X.max(axis=0)) + 5
    new = (10 * np.floor(rng.uniform(low, high, (_MOST_POINTS, X.shape[1]))) + 2) / 100
    return rng.permutation(np.vstack([X, new]))


def settled(settings: dict[str, Any], X: Any, y: Any, points: Any) -> Problem | None:
    """The problem, given the points that no tie affects, if there are enough of them."""
    return Problem(settings, X, y, points[:_MOST_POINTS]) if len(points) >= 4 else None


def _new(name: str, problem: Problem) -> str:
    return f"{name}({', '.join(f'{key}={value}' for key, value in problem.settings.items())})"


def one_model(name: str, problem: Problem, method: str = "predict") -> Arguments:
    code = f"model = {_new(name, problem)}; model.fit(X, y); model.{method}(X_new)"
    return calls(code, X=problem.X, y=problem.y, X_new=problem.points)


def two_models(name: str, first: Problem, second: Problem, method: str = "predict") -> Arguments:
    code = f"""
        a, b = {_new(name, first)}, {_new(name, second)}
        a.fit(X_a, y_a)
        b.fit(X_b, y_b)
        a.{method}(new_a), b.{method}(new_b)
    """
    return calls(code, X_a=first.X, y_a=first.y, new_a=first.points, X_b=second.X, y_b=second.y, new_b=second.points)


def fitted_twice(name: str, first: Problem, second: Problem, method: str = "predict") -> Arguments:
    code = f"model = {_new(name, second)}; model.fit(X_old, y_old); model.fit(X, y); model.{method}(X_new)"
    return calls(code, X_old=first.X, y_old=first.y, X=second.X, y=second.y, X_new=second.points)


def independence(name: str, draw: Callable[[], Problem], method: str = "predict") -> dict[str, list[Arguments]]:
    """The group about state: two instances alive at once, and one that is fitted twice."""
    problems = [draw() for _ in range(4)]
    pairs = list(zip(problems, [*problems[1:], problems[0]], strict=True))
    return {"state": [case(name, *pair, method) for case in (two_models, fitted_twice) for pair in pairs]}


def one_at_a_time(task: Any, **mistakes: list[dict[str, Any]]) -> None:
    """Like `vary`, without the pairs of mistakes: following every tie of every pair would take seconds."""
    for name, forms in mistakes.items():
        task.vary(task.definition, **{name: forms})


def entries(span: Any) -> list[Any]:
    """Predictions from their bounds. A mistaken solution may meet ties that the right one does not."""
    return [low if high - low < 1e-9 else Between(low, high) for low, high in span.T.tolist()]


def cuts(X: Any) -> tuple[Any, Any, Any, Any]:
    """Every split: its feature, the values below and above its gap, and a row of which examples go left."""
    ordered = np.sort(X, axis=0).T
    features, gaps = np.nonzero(ordered[:, 1:] > ordered[:, :-1])
    below, above = ordered[features, gaps], ordered[features, gaps + 1]
    return features, below, above, X.T[features] <= below[:, None]


class Tree(NamedTuple):
    """A greedy tree that is grown anew for each prediction."""

    cost: Callable[[Any, Any], Any]  # of a child, for the targets and each row of members
    leaf: Callable[[Any], Any]  # the values that a leaf with these targets may predict
    gap_share: float = 0.5  # where in its gap a threshold lies
    needs_gain: bool = False

    def span(self, X: Any, y: Any, points: Any, depth: float) -> Any:
        """The least and the greatest prediction for each point, over the ways to break ties."""

        @cache  # Tied splits often lead to the same nodes.
        def below_node(members: tuple[int, ...], depth: float) -> Any:
            rows, spans = np.array(members), []
            for feature, threshold, left in self._best_splits(X[rows], y[rows]) if depth > 0 else []:
                children = (below_node(tuple(rows[side]), depth - 1) for side in (left, ~left))
                spans.append(np.where(points[:, feature] <= threshold, *children))
            every = np.vstack(spans) if spans else np.tile(self.leaf(y[rows]), (len(points), 1)).T
            return np.array([every.min(axis=0), every.max(axis=0)])

        return below_node(tuple(range(len(y))), depth)

    def _best_splits(self, X: Any, y: Any) -> list[tuple[int, float, Any]]:
        if (y == y[0]).all() or (X[0] == X).all():
            return []
        features, below, above, left = cuts(X)
        costs = self.cost(y, np.vstack([left, ~left])).reshape(2, -1).sum(axis=0)
        if self.needs_gain and costs.min() > self.cost(y, np.ones((1, len(y)), dtype=bool))[0] - TIE:
            return []
        thresholds = below + self.gap_share * (above - below)
        return [(features[cut], thresholds[cut], left[cut]) for cut in np.flatnonzero(costs < costs.min() + TIE)]
