"""Runs scikit-learn's estimators and the libraries' own tests under nbgrader and under Gabarito, and compares.

Usage: libraries_confined.py estimators | tests [SHARE]. SHARE is the part of the test files to sample, 0.05 by default.
"""

import importlib.util
import json
import random
import sys
import tempfile
from pathlib import Path

from beside_nbgrader import ASSIGNMENT, STUDENT, Exercise, grade_with_gabarito, grade_with_nbgrader, write_course

CONFIG = "c.Execute.timeout = 600\n"
FIT = """
import warnings
import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import all_estimators

ESTIMATORS = dict(all_estimators())
rng = np.random.RandomState(0)
X = rng.uniform(1, 2, (60, 20))
y = np.arange(60) % 3

def outcome(name, **settings):
    import inspect
    kind, needs = ESTIMATORS[name], {}
    inner = Ridge() if "Regress" in name else LogisticRegression()
    arguments = {"estimator": inner, "estimators": [("a", inner), ("b", inner)], "steps": [("a", inner)],
                 "param_grid": {"C": [1, 2]}, "param_distributions": {"C": [1, 2]}, "dictionary": np.eye(20),
                 "transformers": [("a", "passthrough", [0])], "transformer_list": [("a", "passthrough")]}
    for parameter in inspect.signature(kind).parameters.values():
        if parameter.default is parameter.empty and parameter.name in arguments:
            needs[parameter.name] = arguments[parameter.name]
    with warnings.catch_warnings(action="ignore"):
        try:
            model = kind(**needs, **settings)
            if "random_state" in model.get_params():
                model.set_params(random_state=0)
            several = any(word in name for word in ("MultiTask", "MultiOutput", "Chain", "CCA", "PLS"))
            model.fit(X, np.c_[y % 2, y // 2] if several else y)
            method = next((getattr(model, m) for m in ("predict", "transform") if hasattr(model, m)), None)
            value = method(X) if method else 0
            return f"fits {float(abs(value).sum() if method else 0):.4g}"
        except Exception as error:
            return type(error).__name__
"""
PYTEST = """
import contextlib, io, pytest

def outcomes(path):
    found = {}
    class Recorder:
        def pytest_runtest_logreport(self, report):
            if report.when == "call" or not report.passed:
                found[report.nodeid.partition("::")[2]] = report.outcome
        def pytest_collection_modifyitems(self, items):
            items[:] = items[:: len(items) // 60 + 1]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        pytest.main([path, "-q", "--tb=no", "-p", "no:cacheprovider", "-p", "no:xdist", "-c", "/dev/null",
                     "--rootdir", path.rpartition("/")[0],
                     "--confcutdir", path.partition("-packages")[0] + "-packages"], plugins=[Recorder()])
    return found
"""


def estimators() -> list[Exercise]:
    from sklearn.utils import all_estimators

    cells = [Exercise("setup", FIT, "pass")]
    for name, kind in all_estimators():
        parallel = "n_jobs" in kind._get_param_names()
        settings = [{}, *([{"n_jobs": 2}, {"n_jobs": -1}] if parallel else [])]
        cells.append(_printing(name, f"{{str(each): outcome({name!r}, **each) for each in {settings}}}"))
    return cells


def library_tests(share: float) -> list[Exercise]:
    cells = [Exercise("setup", PYTEST, "pass")]
    for library in ("numpy", "pandas", "sklearn"):
        root = Path(importlib.util.find_spec(library).origin).parent
        files = sorted(root.rglob("test_*.py"))
        for path in random.Random(0).sample(files, max(12, round(len(files) * share))):
            name = "-".join(path.relative_to(root.parent).with_suffix("").parts)
            cells.append(_printing(name, f"outcomes({str(path)!r})"))
    return cells


def _printing(name: str, expression: str) -> Exercise:
    return Exercise(name, f"found = {expression}", "import json; print(json.dumps(found)); del found")


def printed(root: Path) -> dict[tuple[str, str], str]:
    notebook = json.loads((root / "autograded" / STUDENT / ASSIGNMENT / "libraries.ipynb").read_text())
    found = {}
    for cell in notebook["cells"]:
        name = cell["metadata"]["nbgrader"]["grade_id"]
        if not name.endswith("-answer") and name != "setup":
            text = "".join("".join(each["text"]) for each in cell["outputs"] if each.get("name") == "stdout")
            found |= {(name, case): result for case, result in json.loads(text or '{"": "did not finish"}').items()}
    return found


def main() -> None:
    cells = estimators() if sys.argv[1] == "estimators" else library_tests(float((*sys.argv, 0.05)[2]))
    with tempfile.TemporaryDirectory() as folder:
        course = write_course(Path(folder), {"libraries": cells}, CONFIG)
        grade_with_nbgrader(course)
        grade_with_gabarito(course)
        theirs, ours = printed(Path(folder, "nbgrader")), printed(Path(folder, "gabarito"))
    different = sorted(key for key in theirs.keys() | ours.keys() if theirs.get(key) != ours.get(key))
    for key in different:
        print(*key, f"nbgrader: {theirs.get(key)}, Gabarito: {ours.get(key)}")
    working = sum(result.startswith(("fits", "passed")) for result in theirs.values())
    print(f"{len(cells) - 1} estimators or files, {len(theirs)} outcomes ({working} work): {len(different)} differ")


if __name__ == "__main__":
    main()
