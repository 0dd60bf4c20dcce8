"""Gradient tree boosting: fit a tree to the pseudo-residuals, search each leaf's step, add a fraction of it."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.criteria import SquaredErrorCriterion
from gabarito.reference.growth import GrowthRules, grow
from gabarito.reference.inputs import (
    Floats,
    Labels,
    as_column,
    as_numbers,
    as_table,
    encode_two_classes,
    require_fitted,
    require_positive,
    require_whole,
)
from gabarito.reference.interpretation import feature_importances, relative_importances
from gabarito.reference.losses import BinomialDeviance, Loss, make_loss, sigmoid
from gabarito.reference.nodes import Node, leaf_rows, leaf_values

# Stands in for the infinite exact step of a pure leaf under the deviance, in log-odds.
PURE_LEAF_STEP = 20.0


def boosting_tree(X: Floats, y: Floats, f: Floats, loss: Loss, limits: GrowthRules) -> Node:
    """One round's tree: its regions come from the pseudo-residuals, its leaf values from the loss."""
    criterion = SquaredErrorCriterion(loss.pseudo_residuals(y, f), np.ones(len(y)))
    root, _ = grow(X, np.arange(len(y)), criterion, limits)
    for leaf, rows in leaf_rows(root, X):
        step = loss.leaf_value(y[rows], f[rows])
        leaf.value = step if math.isfinite(step) else math.copysign(PURE_LEAF_STEP, step)
    return root


def early_stopping_round(validation_losses: ArrayLike, patience: int | None = None) -> int:
    """The position of the lowest loss seen before `patience` entries in a row fail to improve on it."""
    require_whole(patience, "patience", 1)
    losses = as_numbers(validation_losses, "validation_losses", 1).tolist()
    best = 0
    for position, loss in enumerate(losses):
        if loss < losses[best]:
            best = position
        elif position - best == patience:
            break
    return best


class GradientBoosting:
    """A regressor or, with `loss="log_loss"`, a classifier of any two labels, of which the later plays 1.

    `max_depth` and `max_leaf_nodes` both apply: pass `max_depth=None` to size the trees by leaves alone.
    """

    initial_value: float
    trees: list[Node]
    train_losses: list[float]  # The mean loss with 0, 1, 2, … trees.
    validation_losses: list[float]  # Likewise, up to the round at which fitting stopped.
    classes: Labels | None
    n_features: int

    def __init__(
        self,
        loss: str | Loss = "squared_error",
        *,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        delta: float = 1.0,
        patience: int | None = None,
    ) -> None:
        require_whole(n_estimators, "n_estimators", 0)
        require_whole(patience, "patience", 1)
        require_positive(learning_rate, "learning_rate")
        self.loss = loss if isinstance(loss, Loss) else make_loss(loss, delta)
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.limits = GrowthRules(max_depth, min_samples_leaf=min_samples_leaf, max_leaf_nodes=max_leaf_nodes)
        self.patience = patience

    def fit(self, X: ArrayLike, y: ArrayLike, validation: tuple[ArrayLike, ArrayLike] | None = None) -> Self:
        """With `validation=(X, y)` and a `patience`, stop early and keep the trees up to the best round."""
        if self.patience is not None and validation is None:
            raise ValueError("early stopping needs rows to watch: call fit(X, y, validation=(X_val, y_val))")
        table = as_table(X)
        self.n_features = table.shape[1]
        self.classes = encode_two_classes(y, len(table))[0] if isinstance(self.loss, BinomialDeviance) else None
        targets = self._targets(y, len(table))
        self.initial_value = self.loss.initial_value(targets)
        self.trees, self.train_losses, self.validation_losses = [], [], []
        f = np.full(len(table), self.initial_value)
        if validation is not None:
            watched = as_table(validation[0], self.n_features)
            watched_targets = self._targets(validation[1], len(watched))
            watched_f = np.full(len(watched), self.initial_value)
        while True:
            self.train_losses.append(self.loss(targets, f))
            if validation is not None:
                self.validation_losses.append(self.loss(watched_targets, watched_f))
            if len(self.trees) == self.n_estimators or self._out_of_patience():
                break
            self.trees.append(boosting_tree(table, targets, f, self.loss, self.limits))
            f = f + self._step(self.trees[-1], table)
            if validation is not None:
                watched_f = watched_f + self._step(self.trees[-1], watched)
        if self.patience is not None:
            best = early_stopping_round(self.validation_losses)
            del self.trees[best:], self.train_losses[best + 1 :]
        return self

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """f(x) after each tree."""
        table = self._table(X)
        f = np.full(len(table), self.initial_value)
        for root in self.trees:
            f = f + self._step(root, table)
            yield f

    def decision_function(self, X: ArrayLike) -> Floats:
        """f(x): the prediction in regression, the log-odds in classification."""
        table = self._table(X)
        return sum((self._step(root, table) for root in self.trees), np.full(len(table), self.initial_value))

    def staged_predict(self, X: ArrayLike) -> Iterator[Labels]:
        return map(self._decide, self.staged_decision_function(X))

    def predict(self, X: ArrayLike) -> Labels:
        return self._decide(self.decision_function(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        if not isinstance(self.loss, BinomialDeviance):
            raise ValueError("predict_proba needs loss='log_loss'")
        p = sigmoid(self.decision_function(X))
        return np.column_stack([1 - p, p])

    @property
    def feature_importances(self) -> Floats:
        require_fitted(self, "trees")
        return feature_importances(self.trees, self.n_features)

    @property
    def relative_importances(self) -> Floats:
        require_fitted(self, "trees")
        return relative_importances(self.trees, self.n_features)

    def _step(self, root: Node, table: Floats) -> Floats:
        return self.learning_rate * leaf_values(root, table)

    def _out_of_patience(self) -> bool:
        if self.patience is None:
            return False
        return len(self.trees) - early_stopping_round(self.validation_losses) >= self.patience

    def _targets(self, y: ArrayLike, n_rows: int) -> Floats:
        if self.classes is None:
            return as_column(y, "y", n_rows)
        if not np.isin(np.asarray(y), self.classes).all():
            raise ValueError("y has a label that the training rows do not")
        return as_column(np.asarray(y) == self.classes[1], "y", n_rows)

    def _decide(self, f: Floats) -> Labels:
        return f if self.classes is None else self.classes[(f > 0).astype(int)]

    def _table(self, X: ArrayLike) -> Floats:
        require_fitted(self, "trees")
        return as_table(X, self.n_features)
