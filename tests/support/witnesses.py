"""Data and short cuts for the witnesses of the true/false bank.

A pair's witness is a computation that agrees with its true twin and contradicts its false one. A claim that something
can happen has an example. A claim that it always does is tried on several cases.
`question_bank/findings.toml` words what each witness shows, which ties it to one twin's text and so to the key.
"""

import tomllib
from itertools import pairwise, product
from pathlib import Path

import numpy as np

import gabarito.reference as ref
from gabarito.question_bank import Bank
from gabarito.question_bank.small_data import column
from gabarito.reference import ClassificationTree, RegressionTree
from gabarito.templates import LANGUAGES, translated

FINDINGS = tomllib.loads((Path(__file__).parents[1] / "question_bank/findings.toml").read_text("utf-8"))

# These rest on what a term means, and leave nothing to compute.
DEFINITIONS = {"instability_is_variance", "reading_the_gap", "which_is_parallel"}
AREAS = {
    "information": ["impurity", "entropy", "mutual_information", "information_gain", "error_rate"],
    "ensembles": [
        "bagging_and_boosting",
        "functional_gradient",
        "adaboost",
        "exponential_loss",
        "pseudo_residuals",
        "shrinkage",
        "interpretation",
    ],
}

EPS = 1e-9
rng = np.random.RandomState(0)
TABLES = rng.randint(1, 12, size=(60, 2, 2))
X = rng.rand(40, 2) + 0.1
NOISE = rng.randn(40)
Y = 3 * X[:, 0] * X[:, 1] + NOISE / 3
LABELS = (np.median(Y) < Y).astype(int)
SIGNS = 2 * LABELS - 1
COINS = rng.randint(2, size=40)
NEW = rng.rand(400, 2) + 0.1
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
XOR = [0, 1, 1, 0]
GRID = np.array(list(product(np.linspace(0, 1, 6), repeat=2)))
LINE = column(np.linspace(0, 1, 64))
DIE_AND_PARITY = [[1, 0], [0, 1]] * 3
L2, L1, DEVIANCE = ref.SquaredError(), ref.AbsoluteError(), ref.BinomialDeviance()


def pairs_to_witness(area):
    """A topic that no area lists counts as "trees", so that a new one cannot go without witnesses."""
    bank = Bank()
    area_of = {topic: name for name, topics in AREAS.items() for topic in topics}
    topics = [topic for topic in bank.topics() if area_of.get(topic, "trees") == area]
    return [name for topic in topics for name in bank.pairs(topic) if name not in DEFINITIONS]


def assert_keyed_as_found(name):
    """In each language, the twin that says what was found is keyed true, and the other is keyed false."""
    [topic] = [topic for topic, pairs in FINDINGS.items() if name in pairs]
    for side in ("true", "false"):
        statement = Bank().statement(topic, f"{name}/{side}", b"")
        for language in LANGUAGES:
            text = statement.text(language)
            assert (translated(FINDINGS[topic][name], language) in text) == statement.truth, text


def classifier(inputs=X, labels=LABELS, **limits):
    return ClassificationTree(**limits).fit(inputs, labels)


def regressor(inputs=X, targets=Y, **limits):
    return RegressionTree(**limits).fit(inputs, targets)


def groups(root, inputs=X):
    return sorted(rows.tolist() for _, rows in ref.leaf_rows(root, inputs))


def never_rises(values):
    return all(later <= earlier + EPS for earlier, later in pairwise(values))


def best(inputs, labels, criterion="gini"):
    return ref.optimal_splits(inputs, labels, criterion)[0]


def grid_argmax(function, low, high):
    return max(np.linspace(low, high, 201), key=function)
