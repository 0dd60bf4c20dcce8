"""Gives each submission a clean process, with the libraries that it mentions already imported."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from gabarito.grader.execute.access import import_name, library_path, readable_paths
from gabarito.grader.execute.process import CannotConfine, Process

__all__ = ["CannotConfine", "Sandbox"]

# Known to survive a fork. Others, such as TensorFlow, start threads when imported, and are left to the student.
_WARMABLE = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "seaborn", "statsmodels", "sympy", "networkx", "PIL"}
_WARMABLE |= set(sys.stdlib_module_names) - {"antigravity", "this", "tkinter", "turtle", "idlelib", "__main__", "site"}
_HEAVY = {
    "pandas": ["pandas"],
    "scipy": ["scipy.stats", "scipy.optimize"],
    "sklearn": ["sklearn.tree", "sklearn.ensemble", "sklearn.metrics", "sklearn.model_selection"],
    "matplotlib": ["matplotlib.pyplot"],
}
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]+)", re.MULTILINE)


def imported_modules(source: str) -> list[str]:
    """What the instructor's code imports and can safely be imported ahead of time."""
    modules = []
    for package, names in _IMPORT.findall(source):
        modules += [package] if package else []
        modules += [f"{package}.{name.split()[0]}".lstrip(".") for name in names.split(",") if name.strip()]
    return [name for name in dict.fromkeys(modules) if name.partition(".")[0] in _WARMABLE and "__" not in name]


class Sandbox:
    """One process at a time. `hidden` paths stay unreadable even if they lie among Python's libraries."""

    def __init__(
        self, libraries: Sequence[str], hidden: Iterable[Path], *, confined: bool = True, modules: Sequence[str] = ()
    ) -> None:
        self.libraries = libraries
        self._confined = confined
        self._hidden = list(hidden)
        self._modules = tuple(modules)
        self._path = library_path(libraries)
        self._warm: dict[tuple[str, ...], Any] = {}

    def warm_up(self) -> None:
        """Starts the interpreter that most submissions use, without waiting for it."""
        if self._confined:
            self._interpreter(self._modules)

    def start(self, code: str, files: dict[str, bytes], continuing: bool = False) -> Process:
        """A process in a folder that holds `files`. What is imported in it depends on `code` alone.

        When `continuing`, it finds the folder as the last process left it, if that one was closed with `keep_files`.
        """
        if not self._confined:
            from gabarito.grader.execute.unconfined import UnconfinedProcess

            return UnconfinedProcess(self._path, self._modules_for(code), files)
        modules = self._modules_for(code)
        try:
            process: Process = self._interpreter(modules).start(files, continuing)
        except RuntimeError:  # killed from outside, as when the machine ran out of memory
            self._warm.pop(modules).close()
            process = self._interpreter(modules).start(files, continuing)
        return process

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()

    def _modules_for(self, code: str) -> tuple[str, ...]:
        # Two interpreters at most: one for every combination would cost more in start-up and memory than it saves.
        declared = _HEAVY.keys() & map(import_name, self.libraries)
        warm = {module.partition(".")[0] for module in self._modules}
        if not any(f"import {name}" in code or f"from {name}" in code for name in declared - warm):
            return self._modules
        return (*self._modules, *(module for name in sorted(declared) for module in _HEAVY[name]))

    def _interpreter(self, modules: tuple[str, ...]) -> Any:
        if sys.platform != "linux":
            raise CannotConfine("only Linux has Landlock and seccomp")
        from gabarito.grader.execute.confined import WarmInterpreter

        if modules not in self._warm:
            self._warm[modules] = WarmInterpreter(self._path, self._readable, modules)
        return self._warm[modules]

    @cached_property
    def _readable(self) -> list[str]:
        return readable_paths(self._path, self._hidden)
