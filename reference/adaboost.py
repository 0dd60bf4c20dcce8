"""AdaBoost.M1 on stumps. The functions take labels -1 and +1; the class takes any two labels."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.inputs import (
    Floats,
    Labels,
    as_column,
    as_numbers,
    as_signs,
    as_table,
    as_weights,
    encode_two_classes,
    require_fitted,
    require_whole,
)
from gabarito.reference.losses import sigmoid
from gabarito.reference.splits import TIE, first_best, midpoint

# A perfect stump votes as if this were its error, which keeps α finite.
SMALLEST_ERROR = 1e-10


class Stump(NamedTuple):
    """Predicts `left` (-1 or +1) where `x[feature] <= threshold`, and `-left` elsewhere."""

    feature: int
    threshold: float
    left: int

    def predict(self, X: ArrayLike) -> Floats:
        return np.where(as_table(X)[:, self.feature] <= self.threshold, float(self.left), float(-self.left))


class AdaBoostRound(NamedTuple):
    stump: Stump
    error: float
    alpha: float
    weights: Floats  # Those that the stump was fitted to. They add up to 1.
    next_weights: Floats  # After the update. They add up to 1.


def weighted_error(y: ArrayLike, predictions: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The share of the total weight that lies on misclassified rows."""
    labels = as_signs(y, "y")
    w = as_weights(weights, len(labels))
    return float(w[labels != as_signs(predictions, "predictions", len(labels))].sum() / w.sum())


def adaboost_alpha(error: float) -> float:
    """α = ½ ln((1 - error) / error): +inf at 0, zero at ½, negative beyond, -inf at 1."""
    if not 0 <= error <= 1:
        raise ValueError(f"an error rate lies between 0 and 1, not {error!r}")
    if error in (0, 1):
        return math.inf if error == 0 else -math.inf
    return math.log((1 - error) / error) / 2


def update_weights(
    weights: ArrayLike, y: ArrayLike, predictions: ArrayLike, alpha: float, normalise: bool = True
) -> Floats:
    """w · exp(-α y h), scaled to add up to 1 unless `normalise` is off."""
    agreement = margins(y, predictions)
    updated = as_weights(weights, len(agreement)) * np.exp(-as_numbers(alpha, "alpha", 0) * agreement)
    return updated / float(updated.sum()) if normalise else updated


def margins(y: ArrayLike, scores: ArrayLike) -> Floats:
    """y · f(x): positive where the committee is right."""
    labels = as_signs(y, "y")
    return labels * as_column(scores, "scores", len(labels))


def exponential_loss(y: ArrayLike, scores: ArrayLike) -> float:
    """The mean of exp(-y f), which is never below the error rate."""
    return float(np.exp(-margins(y, scores)).mean())


def training_error_bound(errors: ArrayLike) -> float:
    """Π 2 √(error (1 - error)) over the rounds: the committee's exponential loss on its training rows."""
    e = as_numbers(errors, "errors", 1)
    if e.min() < 0 or e.max() > 1:
        raise ValueError("an error rate lies between 0 and 1")
    return float(np.prod(2 * np.sqrt(e * (1 - e))))


class _StumpSearch:
    """Scores every stump of a table, sorting it only once however often the weights change."""

    def __init__(self, X: ArrayLike, y: ArrayLike) -> None:
        self.table = as_table(X)
        self.y = as_signs(y, "y", len(self.table))
        self._order = self.table.T.argsort(axis=1)
        values = np.sort(self.table.T, axis=1)
        self._features, self._gaps = np.nonzero(values[:, :-1] < values[:, 1:])
        self._values = values
        if len(self._gaps) == 0:
            raise ValueError("no stump exists: every feature of X is constant")

    def errors(self, weights: Floats) -> Floats:
        """The error of every stump, by feature, then threshold, then `left` = -1 before +1."""
        lead_on_left = (weights * self.y)[self._order].cumsum(axis=1)[self._features, self._gaps]
        # With -1 on the left, the mistakes are the positives on the left and the negatives on the right.
        error = (weights[self.y < 0].sum() + lead_on_left) / weights.sum()
        return np.column_stack([error, 1 - error]).ravel()

    def stump(self, position: int) -> Stump:
        cut, side = divmod(position, 2)
        feature, gap = int(self._features[cut]), int(self._gaps[cut])
        return Stump(feature, midpoint(*self._values[feature, gap : gap + 2]), 1 if side else -1)

    def round(self, weights: Floats) -> AdaBoostRound:
        weights = weights / weights.sum()
        stump = self.stump(first_best(-self.errors(weights), 1.0))
        predictions = stump.predict(self.table)
        error = weighted_error(self.y, predictions, weights)
        alpha = adaboost_alpha(error or SMALLEST_ERROR)
        return AdaBoostRound(stump, error, alpha, weights, update_weights(weights, self.y, predictions, alpha))


def candidate_stumps(X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> list[tuple[Stump, float]]:
    """Every stump with its weighted error, by feature, then threshold, then `left` = -1 before +1."""
    search = _StumpSearch(X, y)
    errors = search.errors(as_weights(weights, len(search.y))).clip(0, 1)
    return [(search.stump(position), error) for position, error in enumerate(errors.tolist())]


def optimal_stumps(X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> list[Stump]:
    """All the stumps that tie for the least weighted error. AdaBoost takes the first."""
    search = _StumpSearch(X, y)
    errors = search.errors(as_weights(weights, len(search.y)))
    return [search.stump(position) for position in np.flatnonzero(errors <= errors.min() + TIE).tolist()]


def adaboost_round(X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> AdaBoostRound:
    """Fit the best stump, weigh its vote, and shift weight onto its mistakes."""
    search = _StumpSearch(X, y)
    return search.round(as_weights(weights, len(search.y)))


class AdaBoost:
    """The label that sorts first plays -1, and wins a tied vote.

    Fitting stops early after a perfect stump, which is kept, or at a stump no better than chance, which is not.
    """

    classes: Labels
    rounds: list[AdaBoostRound]
    n_features: int

    def __init__(self, n_estimators: int = 50) -> None:
        require_whole(n_estimators, "n_estimators", 1)
        self.n_estimators = n_estimators

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table = as_table(X)
        self.classes, codes = encode_two_classes(y, len(table))
        search = _StumpSearch(table, 2 * codes - 1)
        weights = as_weights(sample_weight, len(table))
        self.rounds, self.n_features = [], table.shape[1]
        for _ in range(self.n_estimators):
            latest = search.round(weights)
            if latest.error >= 0.5 - TIE:
                break
            self.rounds.append(latest)
            if latest.error == 0:
                break
            weights = latest.next_weights
        return self

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """f(x) = Σ α h(x) after each round."""
        table = self._table(X)
        scores = np.zeros(len(table))
        for each in self.rounds:
            scores = scores + each.alpha * each.stump.predict(table)
            yield scores

    def decision_function(self, X: ArrayLike) -> Floats:
        table = self._table(X)
        return sum((each.alpha * each.stump.predict(table) for each in self.rounds), np.zeros(len(table)))

    def staged_predict(self, X: ArrayLike) -> Iterator[Labels]:
        return map(self._vote, self.staged_decision_function(X))

    def predict(self, X: ArrayLike) -> Labels:
        return self._vote(self.decision_function(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """f estimates half the log-odds, so the second class has probability sigmoid(2 f)."""
        p = sigmoid(2 * self.decision_function(X))
        return np.column_stack([1 - p, p])

    def margins(self, X: ArrayLike, y: ArrayLike, normalise: bool = False) -> Floats:
        """y · f(x); with `normalise`, divided by Σ α so as to lie in [-1, 1]."""
        scores = self.decision_function(X)
        if not np.isin(np.asarray(y), self.classes).all():
            raise ValueError("y has a label that the model was not fitted on")
        scale = sum(each.alpha for each in self.rounds) if normalise and self.rounds else 1.0
        return margins(np.where(np.asarray(y) == self.classes[1], 1, -1), scores) / scale

    def _vote(self, scores: Floats) -> Labels:
        return self.classes.take((scores > TIE).astype(int))

    def _table(self, X: ArrayLike) -> Floats:
        require_fitted(self, "rounds")
        return as_table(X, self.n_features)
