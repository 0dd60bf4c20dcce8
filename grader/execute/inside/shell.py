"""An IPython shell with a kernel's habits, whose outputs are collected in a list."""

import ast
import base64
import importlib
import io
import linecache
import random
import re
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any

import numpy as np
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from gabarito.grader.execute.inside.wire import Output, safe_text

MOST_TEXT = 100_000  # characters of printed text a cell
MOST_DISPLAY = 4 * 2**20
MOST_OUTPUTS = 200
_INSTALLER = re.compile(r"\b(pip3?|conda|mamba|apt(-get)?|uv)\b.*\b(install|add|update|upgrade)\b")
_CO_COROUTINE = 0x80


class Outputs:
    """What one cell shows, within limits."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._pieces: list[tuple[str, list[str]] | Output] = []
        self._text_room, self._display_room = MOST_TEXT, MOST_DISPLAY
        self._has_stderr = False

    def write(self, kind: str, text: str) -> None:
        # The first words on stderr are always kept, since they fail a test.
        if text and (self._text_room > 0 or (kind == "stderr" and not self._has_stderr)):
            self._has_stderr |= kind == "stderr"
            if len(text) >= self._text_room:
                text = text[: max(self._text_room, 100)] + "\n... Output truncated ...\n"
            self._text_room -= len(text)
            last = self._pieces[-1] if self._pieces else None
            if isinstance(last, tuple) and last[0] == kind:
                last[1].append(text)
            else:
                self._text_room -= MOST_TEXT // MOST_OUTPUTS
                self._pieces.append((kind, [text]))

    def show(self, kind: str, data: dict[str, Any]) -> None:
        texts = {
            str(mime): base64.b64encode(value).decode() if isinstance(value, bytes) else safe_text(value, MOST_DISPLAY)
            for mime, value in data.items()
            if isinstance(value, str | bytes)
        }
        self._display_room -= sum(map(len, texts.values())) + MOST_DISPLAY // MOST_OUTPUTS // 10
        if self._display_room > 0 or kind == "result":
            self._pieces.append(Output(kind, data=texts if self._display_room > 0 else {"text/plain": "..."}))

    def fail(self, text: str) -> None:
        self._pieces.append(Output("error", safe_text(text, 20_000)))

    def collected(self) -> list[Output]:
        return [
            Output(piece[0], safe_text("".join(piece[1]), 2 * MOST_TEXT)) if isinstance(piece, tuple) else piece
            for piece in self._pieces
        ]


outputs = Outputs()


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        outputs.write(self._kind, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later cells still need it."""


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        outputs.show("display", data)

    def clear_output(self, wait: bool = False) -> None:
        """Kept: clearing would let a cell hide its errors."""


class Shell(InteractiveShell):
    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen, and `%matplotlib inline` must not mind."""

    def representations(self, value: Any) -> dict[str, Any]:
        assert self.display_formatter
        data: dict[str, Any] = self.display_formatter.format(value)[0]
        return data

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, cmd: str) -> None:
        if not _INSTALLER.search(cmd):
            run = subprocess.run(
                InteractiveShell.var_expand(self, cmd, depth=1), shell=True, stdout=-1, stderr=subprocess.STDOUT
            )
            outputs.write("stdout", run.stdout[:MOST_TEXT].decode(errors="replace"))

    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        outputs.fail(f"{etype.__name__}: {evalue}")


class _Inert:
    """Stands for anything imported from Colab."""

    def __getattr__(self, name: str) -> "_Inert":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}


_streams = (_Stream("stdout"), _Stream("stderr"))
_entropy = random.Random(0)


def create_shell(modules: list[str]) -> Shell:
    """Imports `modules` and sets the interpreter up, once for all the submissions that are forked from it."""
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Shell = Shell.instance(config=config, display_pub_class=_Publisher, colors="nocolor")
    for name in ("pip", "conda", "mamba", "uv"):
        shell.register_magic_function(lambda line: None, "line", name)
    assert shell.display_formatter
    shell.display_formatter.active_types = shell.display_formatter.format_types
    for module in ["numpy.ma", "numpy.random", "numpy.testing", *modules]:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            importlib.import_module(module)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        # The first plot loads fonts and back ends.
        pyplot.plot([0, 1])
        pyplot.show()
    InteractiveShell.transform_cell(shell, "%time 1")
    shell.representations([np.zeros(1)])
    _patch_interpreter()
    return shell


def _patch_interpreter() -> None:
    def no_input(*_: Any) -> str:
        raise StdinNotImplementedError("input() cannot be answered during grading")

    def show_warning(message: Any, category: type[Warning], *_: Any) -> None:
        outputs.write("warning", f"{category.__name__}: {message}\n")

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        plain_seed(self, _entropy.getrandbits(64) if a is None else a, version)

    plain_seed: Callable[..., None] = random.Random.seed
    for module, name, replacement in (
        (sys.modules["builtins"], "input", no_input),
        (warnings, "showwarning", show_warning),
        (random.Random, "seed", seed),
        (np.random.bit_generator, "randbits", _entropy.getrandbits),
    ):
        setattr(module, name, replacement)


def seed_randomness() -> None:
    """Makes unseeded randomness repeat from one grading to the next."""
    _entropy.seed(1)
    random.seed(2)
    np.random.seed(3)


def restore_streams() -> None:
    sys.stdout, sys.stderr = _streams


def parse(shell: Shell, source: str, filename: str) -> ast.Module:
    """Parses a cell, and lets `inspect` and tracebacks find its text."""
    try:
        tree = ast.parse(source, filename)
    except SyntaxError:
        # IPython's translation is slow, and plain Python does not need it.
        source = InteractiveShell.transform_cell(shell, source)
        tree = ast.parse(source, filename)
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    if "google.colab" in source or "import colab" in source:
        tree.body = [statement for statement in tree.body if not _bind_colab(statement, shell.user_ns)]
    return tree


def _bind_colab(statement: ast.stmt, names: dict[str, Any]) -> bool:
    # Only at the top level: inside `try`, the failure is how a notebook learns that it is not on Colab.
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    if not all((prefix + alias.name).startswith("google.colab") for alias in statement.names):
        return False
    names.update({alias.asname or alias.name.partition(".")[0]: _Inert() for alias in statement.names})
    return True


def compiled(tree: ast.Module | ast.Expression, filename: str) -> CodeType:
    mode = "exec" if isinstance(tree, ast.Module) else "eval"
    code: CodeType = compile(tree, filename, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code


def run(code: CodeType, names: dict[str, Any]) -> Any:
    value = eval(code, names)
    return importlib.import_module("asyncio").run(value) if code.co_flags & _CO_COROUTINE else value


def describe(error: BaseException) -> str:
    try:
        return safe_text(f"{type(error).__name__}: {error}".removesuffix(": "), 500)
    except Exception:
        return type(error).__name__


def missing_module(error: BaseException) -> str:
    return safe_text(error.name or "", 100).partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
