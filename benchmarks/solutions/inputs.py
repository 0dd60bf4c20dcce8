"""Inputs drawn from the domains that the statements give, sharing no code with the tasks' own cases.

They decide whether a mutant changes behaviour, so they vary what an author might hold fixed: scale, sign and size.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from solutions import vectors_ensembles, vectors_trees

Arguments = tuple[Any, ...]


class Inputs:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def whole(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def pick(self, *options: Any) -> Any:
        return options[self.whole(0, len(options) - 1)]

    def floats(self, shape: Any, limit: float = 100) -> Any:
        """Often with repeats and zeros. Steps are powers of two, so that rounding decides no tie."""
        spread = self.pick(2, 6, 50)
        return (self.rng.integers(-spread, spread + 1, shape) * self.pick(1 / 64, 1 / 4, 1.0, 2.0)).clip(-limit, limit)

    def positive(self, shape: Any = ()) -> Any:
        return (np.abs(self.floats(shape)) + 1 / 16)[()]

    def counts(self, size: int) -> Any:
        drawn = self.rng.integers(0, self.pick(2, 4, 12, 100), size)
        return drawn if drawn.any() else self.counts(size)

    def shares(self, size: int) -> Any:
        drawn = self.counts(size)
        return drawn / drawn.sum()

    def labels(self, size: int, n_classes: int = 2) -> Any:
        return self.rng.integers(0, n_classes, size)

    def signs(self, size: int) -> Any:
        return 2 * self.labels(size) - 1

    def table(self, n_rows: int, n_features: int | None = None) -> Any:
        return np.column_stack([self.floats(n_rows) for _ in range(n_features or self.whole(1, 4))])

    def tree(self, n_features: int, n_classes: int = 0, depth: int = 3) -> dict[str, Any]:
        """A classification tree or, with no classes, a regression tree."""
        if depth == 0 or self.rng.random() < 0.25:
            return {"counts": self.counts(n_classes).tolist()} if n_classes else {"value": float(self.floats(()))}
        left, right = (self.tree(n_features, n_classes, depth - 1) for _ in range(2))
        own = {"counts": np.add(left["counts"], right["counts"]).tolist()} if n_classes else {}
        question = {"feature": self.whole(0, n_features - 1), "threshold": float(self.floats(()))}
        return own | question | {"left": left, "right": right}

    def with_reductions(self, tree: dict[str, Any]) -> dict[str, Any]:
        if "left" not in tree:
            return tree
        below = {side: self.with_reductions(tree[side]) for side in ("left", "right")}
        return tree | below | {"reduction": float(self.positive())}

    def of(self, task: str) -> Arguments:
        while True:
            arguments = self._draw(task)
            with np.errstate(all="ignore"):
                if task not in PROMISES or PROMISES[task](*arguments):
                    return arguments

    def _draw(self, task: str) -> Arguments:
        n, k, d = self.whole(1, self.pick(5, 20)), self.whole(1, 5), self.whole(1, 4)
        rate, rounds = self.whole(1, 15) / 16, self.whole(1, 5)
        match task:
            case "surprise":
                return self.whole(1, 1000) / 1000, 1 + self.positive()
            case "entropy" | "gini" | "misclassification_rate":
                return (self.counts(k),)
            case "joint_entropy" | "conditional_entropy" | "mutual_information":
                return (self.shares(k * d).reshape(k, d),)
            case "kl_divergence":
                return self.shares(k), self.shares(k)
            case "weighted_gini" | "information_gain":
                return self.counts(k), self.counts(k)
            case "sum_of_squares" | "candidate_thresholds":
                return (self.floats(n),)
            case "categorical_log_likelihood":
                return self.counts(k), self.shares(k)
            case "gaussian_log_likelihood":
                return self.floats(n), float(self.floats(())), self.positive()
            case "best_split":
                return self.table(n), self.labels(n, k)
            case "best_regression_split":
                return self.table(n), self.floats(n), d
            case "predict_proportions" | "predict_classes":
                return self.tree(d, k + 1), self.table(n, d)
            case "grow_tree":
                return self.table(n), self.labels(n, k), k, self.whole(0, 5)
            case "grow_best_first":
                return self.table(n), self.floats(n), self.whole(1, 7)
            case "penalised_cost" | "prune_tree":
                return self.tree(d, k + 1), abs(float(self.floats(())))
            case "find_weakest_link" | "pruning_penalties":
                return (self.tree(d, k + 1),)
            case "select_penalty":
                return np.cumsum(self.positive(k)), self.positive((d, k))
            case "weighted_error":
                return self.signs(n), self.signs(n), self.positive(n)
            case "adaboost_alpha":
                return (self.whole(1, 999) / 1000,)
            case "update_weights":
                return self.positive(n), self.signs(n), self.signs(n), float(self.floats((), 4))
            case "best_stump":
                return self.table(n), self.signs(n), self.positive(n)
            case "adaboost_predict":
                stumps = [(self.whole(0, d - 1), float(self.floats(())), self.pick(-1, 1)) for _ in range(k)]
                return stumps, self.positive(k), self.table(n, d)
            case "exponential_loss":
                return self.signs(n), self.floats(n, 20)
            case "fit_adaboost":
                return self.table(n), self.signs(n), rounds
            case "variance_of_average":
                return self.positive(), self.whole(0, 20) / 20, n
            case "out_of_bag_predictions":
                return self.floats((n, k)), self.rng.integers(0, k, (n, k))
            case "huber_loss":
                return self.floats(n), self.floats(n), self.positive()
            case "negative_gradient":
                loss = self.pick("squared_error", "absolute_error", "huber", "log_loss")
                return (
                    self.labels(n) if loss == "log_loss" else self.floats(n),
                    self.floats(n, 20),
                    loss,
                    self.positive(),
                )
            case "leaf_step":
                loss = self.pick("squared_error", "absolute_error", "log_loss")
                return self.labels(n) if loss == "log_loss" else self.floats(n), self.floats(n, 20), loss
            case "huber_leaf_step":
                return self.floats(n, 30), self.positive()
            case "boosting_predict":
                return float(self.floats(())), [self.tree(d) for _ in range(k - 1)], rate, self.table(n, d)
            case "fit_gradient_boosting" | "fit_robust_boosting":
                return self.table(n), self.floats(n), rounds, rate
            case "fit_logistic_boosting":
                return self.table(n), self.labels(n), rounds, rate
            case "early_stopping_choice":
                return self.positive(n), k
            case "importance_shares":
                return [self.with_reductions(self.tree(d)) for _ in range(k)], d
            case "dependence_curve":
                return self.tree(d), self.table(n, d), self.whole(0, d - 1), self.floats(k)
        raise KeyError(f"no inputs for {task}")


def varies(X: Any) -> bool:
    return bool(np.ptp(X, axis=0).any())


def every_split_helps(tree: dict[str, Any]) -> bool:
    def helps(node: dict[str, Any]) -> bool:
        if "left" not in node:
            return True
        table = [node["left"]["counts"], node["right"]["counts"]]
        return np.linalg.matrix_rank(table) == 2 and helps(node["left"]) and helps(node["right"])

    return "left" in tree and helps(tree)


def some_split_helps(X: Any, y: Any) -> bool:
    return varies(X) and vectors_trees.split_gains(vectors_trees.split_table(X)[2], np.eye(5)[y]).max() > 1e-9


def has_allowed_split(X: Any, _y: Any, smallest: int) -> bool:
    sizes = vectors_trees.split_table(X)[2].sum(axis=1)
    return bool((np.minimum(sizes, len(X) - sizes) >= smallest).any())


def is_boostable(X: Any, y: Any, n_rounds: int) -> bool:
    if not varies(X) or not varies(y):
        return False
    alphas = vectors_ensembles.fit_adaboost(X, y, n_rounds)[1]
    return bool(np.all((alphas > 0.01) & (alphas < 9)))


PROMISES: dict[str, Callable[..., Any]] = {
    "kl_divergence": lambda p, q: q[p > 0].all(),
    "categorical_log_likelihood": lambda counts, p: p[counts > 0].all(),
    "best_split": some_split_helps,
    "best_regression_split": has_allowed_split,
    "find_weakest_link": every_split_helps,
    "pruning_penalties": every_split_helps,
    "best_stump": lambda X, y, _: varies(X) and varies(y),
    "fit_adaboost": is_boostable,
    "out_of_bag_predictions": lambda _, samples: not set.intersection(*map(set, samples)),
    "fit_gradient_boosting": lambda X, *_: varies(X),
    "fit_robust_boosting": lambda X, *_: varies(X),
    "fit_logistic_boosting": lambda X, y, *_: varies(X) and varies(y),
    "importance_shares": lambda trees, _: any("left" in tree for tree in trees),
}
