"""A function is called without a fork only if it can leave nothing behind."""

import pytest

from gabarito.exercises.lookup import Catalogue
from gabarito.grader.execute.inside.purity import names_used_if_pure

PURE = [
    "def f(x): return np.linalg.norm(np.array([v for v in x])) + sum(x)",
    "from math import log\nEPSILONS = (1e-9, 2)\ndef f(x, base=2): return log(x + EPSILONS[0], base)",
    "from collections import Counter\ndef g(x): return g(x[1:]) if x else Counter()\nf = lambda x: g(x)",
    "def f(x):\n    def inner(): x[0] = np.pi\n    print(inner())",
]
IMPURE = [
    "def f(x):\n    global y\n    y = x",
    "def f(x): np.log = np.log2",
    "def f(x):\n    def inner(): del np.log",
    "seen = []\ndef f(x): seen.append(x)",
    "table = np.zeros(3)\ndef g(): table[0] = 1\ndef f(x): return [g() for _ in x]",
    "note = [].append\ndef f(x): note(x)",
    "pair = (1, {})\ndef f(x): pair[1][x] = 1",
    "def f(x, seen=[]): seen += [x]",
    "def f(x, *, seen={}): seen[x] = 1",
    "def make():\n    seen = []\n    return lambda x: seen.append(x)\nf = make()",
    "def f(x): f.seen.append(x)\nf.seen = []",
    "import functools\n@functools.cache\ndef f(x): return [x]",
    "rng = np.random.default_rng(0)\ndef f(x): return rng.random()",
    "def f(x): np.set_printoptions(precision=1)",
    "from numpy import set_printoptions as show\ndef f(x): show(precision=1)",
    "def f(x): np.typecodes.clear()",
    "import sys\ndef f(x): sys.setrecursionlimit(50)",
    "def f(x):\n    import sys",
    "def f(x): globals()['y'] = x",
    "def f(x): f.__globals__.clear()",
    "def f(x): open('data.csv', 'w')",
    "class Node: seen = []\ndef f(x): Node.seen.append(x)",
]


def names_of(source, function="f"):
    notebook = {"__name__": "__main__"}
    exec(f"import numpy as np\n{source}", notebook)
    return names_used_if_pure(notebook[function], notebook)


def test_what_is_pure():
    assert [source for source in PURE if names_of(source) is None] == []
    assert [source for source in IMPURE if names_of(source) is not None] == []


@pytest.mark.parametrize(("task", "uses_gini"), [("best_split", True), ("candidate_thresholds", False)])
def test_the_names_include_those_that_helpers_use(task, uses_gini):
    source = "\n".join(Catalogue().get("best_split").model_cells())
    assert ("gini" in names_of(source, task)) == uses_gini
