"""The few ways in which Python behaves differently for grading, so that a grade repeats on any machine."""

import builtins
import getpass
import io
import os
import random
import sys
import warnings
from collections.abc import Callable, Iterable
from importlib.machinery import PathFinder
from typing import Any

import numpy as np
from IPython.core.error import StdinNotImplementedError

from gabarito.grader.execute.inside.outputs import outputs

_entropy = random.Random(0)


def patch_interpreter() -> None:
    def no_input(*_: Any, **__: Any) -> str:
        raise StdinNotImplementedError("input() cannot be answered during grading")

    def show_warning(message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        text = f"{category.__name__}: {message}\n"
        if isinstance(sys.stderr, io.StringIO):  # as under `%%capture`
            sys.stderr.write(text)
        else:
            outputs.write("warning", text)

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        plain_seed(self, _entropy.getrandbits(64) if a is None else a, version)

    plain_seed: Callable[..., None] = random.Random.seed
    cores = int(os.environ["PYTHON_CPU_COUNT"])  # Python reads that itself from 3.13 on.
    for module, name, replacement in (
        (builtins, "input", no_input),
        (getpass, "getpass", no_input),
        (warnings, "showwarning", show_warning),
        (random.Random, "seed", seed),
        (np.random.bit_generator, "randbits", _entropy.getrandbits),
        (os, "cpu_count", lambda: cores),
        (os, "sched_getaffinity", lambda _: set(range(cores))),  # It depends on how many are graded at a time.
    ):
        if hasattr(module, name):
            setattr(module, name, replacement)


def limit_joblib(workers: int) -> None:
    """Each of joblib's workers imports scikit-learn anew, so `n_jobs=8` would use up a task's CPU time by itself."""
    if joblib := sys.modules.get("joblib"):
        backend = joblib.parallel.LokyBackend
        asked_for = backend.effective_n_jobs
        backend.effective_n_jobs = lambda self, n_jobs: min(asked_for(self, n_jobs), workers)


def seed_randomness() -> None:
    """Makes unseeded randomness repeat from one grading to the next."""
    _entropy.seed(1)
    random.seed(2)
    np.random.seed(3)


def allow_only(importable: Iterable[str], names: dict[str, Any], refuse: Callable[[str], None]) -> None:
    """Refuses undeclared libraries, so that a grade does not depend on what the grading machine happens to have."""
    allowed, plain_import = {"__main__", *importable, *sys.stdlib_module_names}, builtins.__import__
    installed = tuple(filter(None, sys.path))

    def is_own(package: str) -> bool:
        return bool(PathFinder.find_spec(package, [entry for entry in sys.path if entry not in installed]))

    def checked_import(name: str, globals: Any = None, *rest: Any, **options: Any) -> Any:
        package = name.partition(".")[0]
        if globals is names and package and package not in allowed and not is_own(package):
            if not name.startswith("google.colab"):  # Trying that is how a notebook learns where it is running.
                refuse(package)
            raise ModuleNotFoundError(f"'{package}' is not among this course's libraries")
        return plain_import(name, globals, *rest, **options)

    builtins.__import__ = checked_import
