"""Classification and regression trees."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.criteria import ClassCriterion, Criterion, SquaredErrorCriterion
from gabarito.reference.growth import GrowthRules, GrowthStep, grow
from gabarito.reference.inputs import Floats, Labels, as_column, as_table, as_weights, encode_labels, require_fitted
from gabarito.reference.interpretation import feature_importances
from gabarito.reference.nodes import Node, leaf_rows, leaf_values, leaves, walk
from gabarito.reference.plain_trees import tree_to_dict
from gabarito.reference.pruning import prune


class Tree(ABC):
    """What both kinds of tree share. The limits are those of `GrowthRules`."""

    default_criterion: str
    root: Node
    trace: list[GrowthStep]
    n_features: int

    def __init__(
        self,
        criterion: str | None = None,
        *,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_leaf_nodes: int | None = None,
        min_gain: float | None = None,
        growth: str | None = None,
        max_features: int | None = None,
        random_state: int | np.random.Generator = 0,
        base: float = math.e,
    ) -> None:
        self.criterion = criterion or self.default_criterion
        self.limits = GrowthRules(
            max_depth, min_samples_split, min_samples_leaf, max_leaf_nodes, min_gain, growth, max_features
        )
        self.random_state = random_state
        self.base = base

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree. Rows of weight zero are left out."""
        table = as_table(X)
        weights = as_weights(sample_weight, len(table))
        rng = np.random.default_rng(self.random_state) if self.limits.max_features else None
        self.root, self.trace = grow(table, np.flatnonzero(weights), self._read_targets(y, weights), self.limits, rng)
        self.n_features = table.shape[1]
        return self

    @abstractmethod
    def predict(self, X: ArrayLike) -> Labels: ...

    @abstractmethod
    def error(self, X: ArrayLike, y: ArrayLike) -> float:
        """The error rate, or the mean squared error, on these rows."""

    @property
    def n_leaves(self) -> int:
        return len(leaves(self._fitted_root))

    @property
    def depth(self) -> int:
        return max(leaf.depth for leaf in leaves(self._fitted_root))

    @property
    def feature_importances(self) -> Floats:
        return feature_importances([self._fitted_root], self.n_features)

    def pruned(self, penalty: float, measure: str | None = None, per_sample: bool = False) -> Self:
        """A copy, cut back to the smallest subtree of least cost-complexity. `trace` still tells how it grew."""
        smaller = copy.copy(self)
        smaller.root = prune(self._fitted_root, penalty, measure, per_sample)
        return smaller

    def to_dict(self) -> dict[str, Any]:
        return tree_to_dict(self._fitted_root)

    def rules(self, feature_names: Sequence[str] | None = None) -> list[str]:
        """One line a leaf, from left to right: the conditions on the way to it, and what it predicts."""
        conditions: dict[Node, list[str]] = {self._fitted_root: []}
        names = [f"x{j}" for j in range(self.n_features)] if feature_names is None else list(feature_names)
        if len(names) != self.n_features:
            raise ValueError(f"there are {len(names)} feature names for {self.n_features} feature(s)")
        lines = []
        for node in walk(self.root):
            so_far = conditions.pop(node)
            if node.is_leaf:
                lines.append(f"if {' and '.join(so_far) or 'true'} then {self._describe(node)}")
            for child, sign in zip(node.children, ("<=", ">"), strict=False):
                conditions[child] = [*so_far, f"{names[node.feature]} {sign} {node.threshold:.12g}"]
        return lines

    @property
    def _fitted_root(self) -> Node:
        require_fitted(self, "root")
        return self.root

    @abstractmethod
    def _read_targets(self, y: ArrayLike, weights: Floats) -> Criterion: ...

    @abstractmethod
    def _describe(self, leaf: Node) -> str: ...


class ClassificationTree(Tree):
    """A leaf predicts its majority class; in a tie, the label that sorts first."""

    default_criterion = "gini"
    classes: Labels

    def predict(self, X: ArrayLike) -> Labels:
        positions = leaf_values(self._fitted_root, as_table(X, self.n_features))
        return self.classes.take(positions.astype(int))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The class proportions of each row's leaf, in the order of `classes`."""
        root, table = self._fitted_root, as_table(X, self.n_features)
        counts = np.empty((len(table), len(self.classes)))
        for leaf, rows in leaf_rows(root, table):
            counts[rows] = leaf.counts
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def error(self, X: ArrayLike, y: ArrayLike) -> float:
        predicted = self.predict(X)
        labels, codes = encode_labels(y, len(predicted))
        return float(np.mean(predicted != labels[codes]))

    def _read_targets(self, y: ArrayLike, weights: Floats) -> Criterion:
        criterion = ClassCriterion(y, weights, self.criterion, self.base)
        self.classes = criterion.classes
        return criterion

    def _describe(self, leaf: Node) -> str:
        return str(self.classes[int(leaf.value)])


class RegressionTree(Tree):
    """A leaf predicts its mean target."""

    default_criterion = "squared_error"

    def predict(self, X: ArrayLike) -> Floats:
        return leaf_values(self._fitted_root, as_table(X, self.n_features))

    def error(self, X: ArrayLike, y: ArrayLike) -> float:
        predicted = self.predict(X)
        return float(np.mean((as_column(y, "y", len(predicted)) - predicted) ** 2))

    def _read_targets(self, y: ArrayLike, weights: Floats) -> Criterion:
        if self.criterion != "squared_error":
            raise ValueError(f"a regression tree's criterion must be 'squared_error', not {self.criterion!r}")
        return SquaredErrorCriterion(y, weights)

    def _describe(self, leaf: Node) -> str:
        return f"{leaf.value:.6g}"
