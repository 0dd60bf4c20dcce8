"""Students' answers to the catalogue's classes. They share no code with the reference or the model solutions."""

# ruff: noqa: E501

# Plain loops, a helper class, `fit` that returns nothing, and every tie broken at random.
LOOPS = """
import math, random

def lowest(scored):
    least = min(score for score, _ in scored)
    return random.choice([option for score, option in scored if score < least + 1e-10])

def midpoints(rows):
    for j in range(len(rows[0])):
        values = sorted({row[j] for row in rows})
        for low, high in zip(values, values[1:]):
            yield j, (low + high) / 2

def gini_cost(y):
    return len(y) * (1 - sum((y.count(k) / len(y)) ** 2 for k in set(y)))

def squares(y):
    return sum((value - sum(y) / len(y)) ** 2 for value in y)

class Node:
    def __init__(self, rows, y, depth, cost, leaf):
        self.value, self.sides = leaf(y), None
        if depth == 0 or len(set(y)) == 1:
            return
        def part(j, t, values):
            return [[v for v, row in zip(values, rows) if (row[j] <= t) == left] for left in (True, False)]
        scored = [(sum(map(cost, part(j, t, y))), (j, t)) for j, t in midpoints(rows)]
        if scored:
            self.j, self.t = lowest(scored)
            pairs = zip(part(self.j, self.t, rows), part(self.j, self.t, y))
            self.sides = [Node(some, targets, depth - 1, cost, leaf) for some, targets in pairs]
    def __call__(self, row):
        return self.sides[int(row[self.j] > self.t)](row) if self.sides else self.value

class DecisionTree:
    def __init__(self, max_depth=None):
        self.depth = 99 if max_depth is None else max_depth
    def fit(self, X, y):
        self.root = Node(X.tolist(), y.tolist(), self.depth, gini_cost, lambda y: lowest([(-y.count(k), k) for k in y]))
    def predict(self, X):
        return [self.root(row) for row in X]

class AdaBoost:
    def __init__(self, n_rounds):
        self.n_rounds = n_rounds
    def fit(self, X, y):
        self.stumps = []
        w = [1.0] * len(y)
        # Thresholds outside the values give the two constant stumps.
        stumps = [(j, t, s) for j, t in [*midpoints(X), (0, 1e9)] for s in (1, -1)]
        def error(j, t, s):
            return sum(wi for wi, x, yi in zip(w, X, y) if (s if x[j] <= t else -s) != yi) / sum(w)
        for _ in range(self.n_rounds):
            j, t, s = lowest([(error(*stump), stump) for stump in stumps])
            alpha = math.log(1 / error(j, t, s) - 1) / 2
            w = [wi * math.exp(-alpha * yi * (s if x[j] <= t else -s)) for wi, x, yi in zip(w, X, y)]
            self.stumps.append((j, t, s * alpha))
    def decision_function(self, X):
        return [sum(a if x[j] <= t else -a for j, t, a in self.stumps) for x in X]
    def predict(self, X):
        return [1 if f >= 0 else -1 for f in self.decision_function(X)]

class GradientBoosting:
    def __init__(self, n_rounds, learning_rate, max_depth):
        self.n_rounds, self.rate, self.depth = n_rounds, learning_rate, max_depth
    def fit(self, X, y):
        self.trees = []
        self.mean = sum(y) / len(y)
        r = [value - self.mean for value in y]
        for _ in range(self.n_rounds):
            self.trees.append(tree := Node(X.tolist(), r, self.depth, squares, lambda r: sum(r) / len(r)))
            r = [value - self.rate * tree(x) for value, x in zip(r, X)]
    def predict(self, X):
        return [self.mean + sum(self.rate * tree(x) for tree in self.trees) for x in X]
"""

# Cumulative sums, scikit-learn's base classes and conventions, and the last of equal options.
ARRAYS = """
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

def scan(X, score):
    best = None
    for j in range(X.shape[1]):
        order = np.argsort(X[:, j])
        column = X[order, j]
        scores = np.where(np.diff(column) > 0, score(order), -np.inf)
        i = len(scores) - 1 - np.argmax(scores[::-1])
        if np.isfinite(scores[i]) and (best is None or scores[i] >= best[0]):
            best = scores[i], j, (column[i] + column[i + 1]) / 2
    return best

class Trees(BaseEstimator):
    def grow(self, X, Y, depth):
        def score(order):
            left, n = np.cumsum(Y[order], axis=0)[:-1], np.arange(1, len(Y))
            return (left**2).sum(axis=1) / n + ((Y.sum(axis=0) - left) ** 2).sum(axis=1) / n[::-1]
        if depth == self.max_depth or (Y == Y[0]).all() or (best := scan(X, score)) is None:
            return lambda Z: np.tile(Y.mean(axis=0), (len(Z), 1))
        _, j, t = best
        left, right = (self.grow(X[rows], Y[rows], depth + 1) for rows in (X[:, j] <= t, X[:, j] > t))
        return lambda Z: np.where(Z[:, [j]] <= t, left(Z), right(Z))

class DecisionTree(ClassifierMixin, Trees):
    def __init__(self, max_depth=None):
        self.max_depth = max_depth
    def fit(self, X, y):
        self.classes_ = np.unique(y)[::-1]
        self.tree_ = self.grow(X, 1.0 * (y[:, None] == self.classes_), 0)
        return self
    def predict(self, X):
        check_is_fitted(self)
        return self.classes_[self.tree_(X).argmax(axis=1)]

class AdaBoost(ClassifierMixin, BaseEstimator):
    def __init__(self, n_rounds=50):
        self.n_rounds = n_rounds
    def fit(self, X, y):
        self.stumps_ = []
        for _ in range(self.n_rounds):
            w = np.exp(-y * self.decision_function(X))
            signed = w * y / w.sum()
            _, j, t = scan(X, lambda order: abs(2 * np.cumsum(signed[order])[:-1] - signed.sum()))
            self.stumps_.append((j, t, np.arctanh(signed @ np.sign(t - X[:, j]))))
        return self
    def decision_function(self, X):
        return np.zeros(len(X)) + sum(np.where(X[:, j] <= t, alpha, -alpha) for j, t, alpha in self.stumps_)
    def predict(self, X):
        return np.sign(self.decision_function(X))

class GradientBoosting(RegressorMixin, Trees):
    def __init__(self, n_rounds=100, learning_rate=0.1, max_depth=3):
        self.n_rounds, self.learning_rate, self.max_depth = n_rounds, learning_rate, max_depth
    def fit(self, X, y):
        self.init_, self.trees_ = np.mean(y), []
        for _ in range(self.n_rounds):
            self.trees_.append(self.grow(X, (y - self.predict(X))[:, None], 0))
        return self
    def predict(self, X):
        return np.full(len(X), self.init_) + self.learning_rate * sum(tree(X)[:, 0] for tree in self.trees_)
"""

# The class, an edit of `LOOPS`, and the mistake that feedback should name, if it knows one.
WRONG = [
    ("DecisionTree", "is None else max_depth", "is None else max_depth + 1", "depth_off_by_one"),
    ("DecisionTree", "99 if max_depth is None else max_depth", "99", "depth_ignored"),
    ("DecisionTree", "return len(y) * (1 -", "return (1 -", "children_not_weighted"),
    ("DecisionTree", "(1 - sum((y.count(k) / len(y)) ** 2", "(-sum((p := y.count(k) / len(y)) * math.log(p)", "used_entropy"),
    ("DecisionTree", "(low + high) / 2", "low", "threshold_at_a_value"),
    ("DecisionTree", "if scored:", "if scored and min(scored)[0] < cost(y) - 1e-9:", "stops_at_zero_gain"),
    ("DecisionTree", "self.root", "DecisionTree.root", None),
    ("DecisionTree", "row[self.j] > self.t", "row[self.j] >= self.t", None),
    ("GradientBoosting", "row[self.j] > self.t", "row[self.j] >= self.t", None),
    ("AdaBoost", "a if x[j] <= t", "a if x[j] < t", None),
    ("AdaBoost", "- 1) / 2", "- 1)", "half_left_out"),
    ("AdaBoost", "exp(-alpha", "exp(alpha", "update_reversed"),
    ("AdaBoost", "exp(-alpha * yi * (s if x[j] <= t else -s))", "exp(alpha * (yi != (s if x[j] <= t else -s)))", "only_errors_updated"),
    ("AdaBoost", "(low + high) / 2", "low", "threshold_at_a_value"),
    ("AdaBoost", "1 if f >= 0 else -1", "int(f >= 0)", None),
    ("AdaBoost", "    def fit(self, X, y):\n        self.stumps = []", "    stumps = []\n    def fit(self, X, y):", None),
    ("GradientBoosting", "self.mean = sum(y) / len(y)", "self.mean = 0", "starts_at_zero"),
    ("GradientBoosting", "value - self.rate * tree(x)", "value - tree(x)", "rate_in_one_method"),
    ("GradientBoosting", "value - self.rate * tree(x)", "value", "residuals_not_updated"),
    ("GradientBoosting", "(low + high) / 2", "low", "threshold_at_a_value"),
    ("GradientBoosting", "\n    def fit(self, X, y):\n        self.trees = []", "\n        self.trees = []\n    def fit(self, X, y):", None),
]  # fmt: skip
