"""Losses for gradient boosting. In each, y is the target and f the model's current output."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.inputs import Floats, as_column, as_numbers, require_positive
from gabarito.reference.splits import TIE


def sigmoid(f: ArrayLike) -> Floats:
    """1 / (1 + exp(-f)), without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0.0, -as_numbers(f, "f"))))


class Loss(ABC):
    @abstractmethod
    def pointwise(self, y: ArrayLike, f: ArrayLike) -> Floats:
        """L(y, f) for each row."""

    @abstractmethod
    def pseudo_residuals(self, y: ArrayLike, f: ArrayLike) -> Floats:
        """-∂L/∂f for each row."""

    @abstractmethod
    def minimisers(self, y: ArrayLike, f: ArrayLike) -> tuple[float, float]:
        """The ends of the interval of all the γ that minimise Σ L(y, f + γ)."""

    def __call__(self, y: ArrayLike, f: ArrayLike) -> float:
        """The mean loss."""
        return float(self.pointwise(y, f).mean())

    def leaf_value(self, y: ArrayLike, f: ArrayLike) -> float:
        """The step that a leaf holding these rows takes: the middle minimiser."""
        return sum(self.minimisers(y, f)) / 2

    def initial_value(self, y: ArrayLike) -> float:
        """The best constant model."""
        return sum(self.minimisers(y, np.zeros(np.shape(y)))) / 2


class SquaredError(Loss):
    """L = (y - f)² / 2."""

    def pointwise(self, y: ArrayLike, f: ArrayLike) -> Floats:
        return _residuals(y, f) ** 2 / 2

    def pseudo_residuals(self, y: ArrayLike, f: ArrayLike) -> Floats:
        return _residuals(y, f)

    def minimisers(self, y: ArrayLike, f: ArrayLike) -> tuple[float, float]:
        mean = float(_residuals(y, f).mean())
        return mean, mean


class AbsoluteError(Loss):
    """L = |y - f|, with sign(0) = 0."""

    def pointwise(self, y: ArrayLike, f: ArrayLike) -> Floats:
        return np.abs(_residuals(y, f))

    def pseudo_residuals(self, y: ArrayLike, f: ArrayLike) -> Floats:
        return np.sign(_residuals(y, f))

    def minimisers(self, y: ArrayLike, f: ArrayLike) -> tuple[float, float]:
        return _middle_two(_residuals(y, f))


@dataclass(frozen=True)
class Huber(Loss):
    """L = e² / 2 where |e| <= δ and δ (|e| - δ / 2) elsewhere, for e = y - f and a fixed δ."""

    delta: float = 1.0

    def __post_init__(self) -> None:
        require_positive(self.delta, "delta")

    def pointwise(self, y: ArrayLike, f: ArrayLike) -> Floats:
        size = np.abs(_residuals(y, f))
        return np.where(size <= self.delta, size**2 / 2, self.delta * (size - self.delta / 2))

    def pseudo_residuals(self, y: ArrayLike, f: ArrayLike) -> Floats:
        return _residuals(y, f).clip(-self.delta, self.delta)

    def minimisers(self, y: ArrayLike, f: ArrayLike) -> tuple[float, float]:
        residuals = _residuals(y, f)
        low, high = _middle_two(residuals)
        if high - low >= 2 * self.delta:  # Half the rows pull each way with full force, all along this stretch.
            return low + self.delta, high - self.delta

        def slope(step: float) -> float:
            return float((step - residuals).clip(-self.delta, self.delta).sum())

        # The slope rises, and is linear between these knots: find the piece on which it crosses zero.
        knots = np.sort(np.concatenate([residuals - self.delta, residuals + self.delta])).tolist()
        after = max(1, bisect_left(knots, 0.0, key=slope))
        piece = knots[after - 1 : after + 1]
        step = float(np.interp(0.0, [slope(knot) for knot in piece], piece))
        return step, step


@dataclass(frozen=True)
class BinomialDeviance(Loss):
    """L = -[y ln p + (1 - y) ln(1 - p)], for y in {0, 1} and p = sigmoid(f).

    A leaf takes one Newton step or, with `newton=False`, the exact minimiser, which is infinite if the leaf is pure.
    """

    newton: bool = True

    def pointwise(self, y: ArrayLike, f: ArrayLike) -> Floats:
        labels, scores = _labels_and_scores(y, f)
        return np.asarray(np.logaddexp(0.0, (1 - 2 * labels) * scores))

    def pseudo_residuals(self, y: ArrayLike, f: ArrayLike) -> Floats:
        labels, scores = _labels_and_scores(y, f)
        return labels - sigmoid(scores)

    def minimisers(self, y: ArrayLike, f: ArrayLike) -> tuple[float, float]:
        labels, scores = _labels_and_scores(y, f)
        ones, zeros = float(labels.sum()), float((1 - labels).sum())
        if not ones or not zeros:
            return (math.inf, math.inf) if ones else (-math.inf, -math.inf)
        # Bisect for the step at which the probabilities add up to the number of ones.
        low, high = (math.log(ones / zeros) - float(score) for score in (scores.max(), scores.min()))
        while high - low > TIE * max(1.0, abs(low)):
            middle = (low + high) / 2
            low, high = (middle, high) if sigmoid(scores + middle).sum() < ones else (low, middle)
        return (low + high) / 2, (low + high) / 2

    def leaf_value(self, y: ArrayLike, f: ArrayLike) -> float:
        if not self.newton:
            return super().leaf_value(y, f)
        labels, scores = _labels_and_scores(y, f)
        p = sigmoid(scores)
        curvature = float(p @ (1 - p))
        return float((labels - p).sum()) / curvature if curvature > 1e-150 else 0.0


def make_loss(name: str, delta: float = 1.0) -> Loss:
    match name:
        case "squared_error":
            return SquaredError()
        case "absolute_error":
            return AbsoluteError()
        case "huber":
            return Huber(delta)
        case "log_loss" | "deviance":
            return BinomialDeviance()
    raise ValueError(f"loss must be 'squared_error', 'absolute_error', 'huber' or 'log_loss', not {name!r}")


def _residuals(y: ArrayLike, f: ArrayLike) -> Floats:
    targets = as_numbers(y, "y", 1)
    return targets - as_column(f, "f", len(targets))


def _labels_and_scores(y: ArrayLike, f: ArrayLike) -> tuple[Floats, Floats]:
    labels = as_numbers(y, "y", 1)
    if (labels * (1 - labels)).any():
        raise ValueError("y must hold only 0 and 1")
    return labels, as_column(f, "f", len(labels))


def _middle_two(values: Floats) -> tuple[float, float]:
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2]), float(ordered[len(values) // 2])
