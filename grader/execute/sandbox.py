"""Gives each submission a clean process, with the libraries that it mentions already imported."""

import re
import sys
from collections.abc import Sequence
from typing import Protocol

from gabarito.grader.course.libraries import import_name
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.process import CannotConfine, Process, Stopped, Workspace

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


class _Interpreter(Protocol):
    @property
    def confinement(self) -> str: ...

    def start(self, workspace: Workspace, continuing: bool) -> Process: ...

    def close(self) -> None: ...


class Sandbox:
    """Runs one process at a time."""

    def __init__(self, access: Access, *, confined: bool = True, modules: Sequence[str] = ()) -> None:
        self.libraries = access.libraries
        self._access = access
        self._confined = confined
        self._modules = tuple(modules)
        self._interpreters: dict[tuple[str, ...], _Interpreter] = {}
        self._refusal: CannotConfine | None = None

    @property
    def confinement(self) -> str:
        """The name of the one that this machine gets. Raises `CannotConfine` if there is none."""
        return self._interpreter(self._modules).confinement

    def warm_up(self) -> None:
        """Starts the interpreter that most submissions use, without waiting for it."""
        self._interpreter(self._modules)

    def start(self, code: str, workspace: Workspace, continuing: bool = False) -> Process:
        """A process in a folder that holds the workspace's files. What is imported in it depends on `code` alone.

        When `continuing`, it finds the folder as the last process left it, if that one was closed with `keep_files`.
        """
        if self._refusal:
            raise self._refusal
        try:
            return self._start(self._modules_for(code), workspace, continuing)
        except CannotConfine as refusal:
            self._refusal = refusal
            raise

    def _start(self, modules: tuple[str, ...], workspace: Workspace, continuing: bool) -> Process:
        try:
            return self._interpreter(modules).start(workspace, continuing)
        except (RuntimeError, Stopped):  # It was killed from outside, as when the machine ran out of memory.
            self._interpreters.pop(modules).close()
            return self._interpreter(modules).start(workspace, continuing)

    def close(self) -> None:
        while self._interpreters:
            self._interpreters.popitem()[1].close()

    def _modules_for(self, code: str) -> tuple[str, ...]:
        # There are two interpreters at most. One for every combination would cost more than it saves.
        declared = _HEAVY.keys() & map(import_name, self.libraries)
        warm = {module.partition(".")[0] for module in self._modules}
        if not any(f"import {name}" in code or f"from {name}" in code for name in declared - warm):
            return self._modules
        return (*self._modules, *(module for name in sorted(declared) for module in _HEAVY[name]))

    def _interpreter(self, modules: tuple[str, ...]) -> _Interpreter:
        if modules not in self._interpreters:
            self._interpreters[modules] = self._new_interpreter(modules)
        return self._interpreters[modules]

    def _new_interpreter(self, modules: tuple[str, ...]) -> _Interpreter:
        if not self._confined:
            from gabarito.grader.execute.unconfined import FreshInterpreters

            return FreshInterpreters(self._access, modules)
        if sys.platform != "linux":
            raise CannotConfine("only Linux has seccomp")
        from gabarito.grader.execute.confined import WarmInterpreter

        return WarmInterpreter(self._access, modules)
