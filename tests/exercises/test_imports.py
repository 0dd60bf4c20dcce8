"""The handout's check knows which imports grading will refuse."""

import pytest

from gabarito.exercises.standalone.imports import refused_imports
from gabarito.grader.course.libraries import importable_modules

ALLOWED = importable_modules("numpy", "scikit-learn", "matplotlib")


def test_what_a_library_provides_or_installs_is_allowed():
    assert {"sklearn", "joblib", "scipy", "pylab", "mpl_toolkits", "PIL"} <= set(ALLOWED)
    assert not {"pandas", "jinja2", "gabarito", "pytest"} & set(ALLOWED)


@pytest.mark.parametrize(
    ("elsewhere", "own", "refused"),
    [
        ("", "from tqdm import tqdm\ndef f(): pass", ["tqdm"]),
        (
            "from tqdm.auto import (\n    trange as r,\n)",
            "def helper(): return [r(x) for x in ()]\ndef f(): helper()",
            ["tqdm"],
        ),
        ("import os, seaborn as sns  # for plots", "def f(): return os.sep", []),
        ("", "import math; import joblib\ndef f():\n    import numba.core", ["numba"]),
    ],
)
def test_only_the_imports_that_a_function_depends_on_are_named(elsewhere, own, refused):
    names = {}
    exec(own[own.index("def ") :], names)
    assert refused_imports(names["f"], own, [elsewhere], names, ALLOWED) == refused
