"""Time the reference beside scikit-learn, fitting on 200 and 2,000 rows by 8 features.

Reports the least process CPU time of several alternating runs, and exits with 1 if a target is missed.
"""

import platform
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gabarito.reference import AdaBoost, ClassificationTree, GradientBoosting, RegressionTree

REPEATS = 7


class Contest(NamedTuple):
    name: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    classifies: bool
    most: float  # The largest acceptable ratio of our time to theirs.


CONTESTS = [
    Contest("AdaBoost, 50 stumps", AdaBoost, AdaBoostClassifier, True, 0.5),
    Contest("boosting, squared error", GradientBoosting, GradientBoostingRegressor, False, 2),
    Contest(
        "boosting, absolute error",
        lambda: GradientBoosting("absolute_error"),
        lambda: GradientBoostingRegressor(loss="absolute_error"),
        False,
        2,
    ),
    Contest(
        "boosting, Huber", lambda: GradientBoosting("huber"), lambda: GradientBoostingRegressor(loss="huber"), False, 2
    ),
    Contest("boosting, deviance", lambda: GradientBoosting("log_loss"), GradientBoostingClassifier, True, 2),
    Contest("full classification tree", ClassificationTree, DecisionTreeClassifier, True, 5),
    Contest("full regression tree", RegressionTree, DecisionTreeRegressor, False, 5),
    Contest(
        "regression tree, depth 5",
        lambda: RegressionTree(max_depth=5),
        lambda: DecisionTreeRegressor(max_depth=5),
        False,
        5,
    ),
]


def seconds_to_fit(model: Any, X: Any, y: Any) -> float:
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def main() -> int:
    print(f"Python {platform.python_version()}, NumPy {np.__version__}, scikit-learn {sklearn.__version__}")
    print(f"{'model':<28}{'rows':>6}{'ours (ms)':>11}{'theirs (ms)':>13}{'ratio':>7}{'target':>8}")
    missed = False
    for n_rows in (200, 2000):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_rows, 8))
        signal = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) + rng.normal(scale=0.5, size=n_rows)
        for contest in CONTESTS:
            y = (signal > 0).astype(int) if contest.classifies else signal
            runs = [[seconds_to_fit(make(), X, y) for make in (contest.ours, contest.theirs)] for _ in range(REPEATS)]
            ours, theirs = 1000 * np.min(runs, axis=0)
            met = ours / theirs <= contest.most
            missed |= not met
            print(
                f"{contest.name:<28}{n_rows:>6}{ours:>11.1f}{theirs:>13.1f}{ours / theirs:>7.2f}{contest.most:>8}"
                + ("" if met else "  missed")
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
