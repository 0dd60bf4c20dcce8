"""Bagging and random forests: average deep trees that were grown apart, to lower the variance."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.inputs import Floats, Labels, as_table, require_fitted, require_whole
from gabarito.reference.interpretation import feature_importances
from gabarito.reference.trees import ClassificationTree, RegressionTree, Tree


def bagged_variance(variance: float, correlation: float, n_estimators: int) -> float:
    """ρσ² + (1 - ρ)σ² / B: the variance of the mean of B predictions of variance σ² and pairwise correlation ρ."""
    require_whole(n_estimators, "n_estimators", 1)
    if not variance >= 0:
        raise ValueError(f"a variance is zero or more, not {variance!r}")
    if not -1 / max(1, n_estimators - 1) <= correlation <= 1:
        raise ValueError(f"{n_estimators} predictions cannot all have pairwise correlation {correlation!r}")
    return correlation * variance + (1 - correlation) * variance / n_estimators


def out_of_bag_probability(n_rows: int) -> float:
    """(1 - 1/n)ⁿ: the chance that a bootstrap sample misses a given row. It tends to 1/e."""
    require_whole(n_rows, "n_rows", 1)
    return (1 - 1 / n_rows) ** n_rows


def bootstrap_counts(n_rows: int, rng: np.random.Generator) -> Labels:
    """How often each row comes up in n draws with replacement."""
    return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)


class Bagging:
    """Trees on bootstrap samples. `criterion` is "squared_error" for regression, or a classification criterion.

    A classifier averages its trees' class proportions.
    """

    trees: list[Tree]

    def __init__(
        self,
        criterion: str = "squared_error",
        *,
        n_estimators: int = 100,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_leaf_nodes: int | None = None,
        max_features: int | None = None,
        random_state: int = 0,
    ) -> None:
        require_whole(n_estimators, "n_estimators", 1)
        self.criterion = criterion
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.max_features = max_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = as_table(X)
        rng = np.random.default_rng(self.random_state)
        kind = RegressionTree if self.criterion == "squared_error" else ClassificationTree
        self.trees = [
            kind(
                self.criterion,
                max_depth=self.max_depth,
                min_samples_leaf=self.min_samples_leaf,
                max_leaf_nodes=self.max_leaf_nodes,
                max_features=self._features_per_split(table.shape[1]),
                random_state=rng,
            ).fit(table, y, sample_weight=bootstrap_counts(len(table), rng))
            for _ in range(self.n_estimators)
        ]
        return self

    def predict(self, X: ArrayLike) -> Labels:
        require_fitted(self, "trees")
        if isinstance(first := self.trees[0], ClassificationTree):
            return np.asarray(first.classes[self.predict_proba(X).argmax(axis=1)])
        return np.asarray(np.mean([tree.predict(X) for tree in self.trees], axis=0))

    def predict_proba(self, X: ArrayLike) -> Floats:
        require_fitted(self, "trees")
        proportions = [tree.predict_proba(X) for tree in self.trees if isinstance(tree, ClassificationTree)]
        if not proportions:
            raise ValueError("predict_proba needs a classification criterion, such as 'gini'")
        return np.asarray(np.mean(proportions, axis=0))

    @property
    def feature_importances(self) -> Floats:
        require_fitted(self, "trees")
        return feature_importances([tree.root for tree in self.trees], self.trees[0].n_features)

    def _features_per_split(self, n_features: int) -> int | None:
        return self.max_features


class RandomForest(Bagging):
    """Bagging in which each split sees a random few of the p features: by default √p, or p / 3 in regression."""

    def _features_per_split(self, n_features: int) -> int | None:
        if self.max_features is not None:
            return self.max_features
        return max(1, n_features // 3 if self.criterion == "squared_error" else int(n_features**0.5))
