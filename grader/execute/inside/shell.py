"""An IPython shell that behaves as a Jupyter kernel's does, without the kernel's messaging."""

import ast
import asyncio
import importlib
import linecache
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Collection
from contextlib import nullcontext, suppress
from functools import cached_property
from types import CodeType
from typing import Any

import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from traitlets.config import Config

from gabarito.grader.execute.inside.disguise import disguise_as_kernel
from gabarito.grader.execute.inside.interpreter import patch_interpreter
from gabarito.grader.execute.inside.lighter import Compiler, unwatch_traits
from gabarito.grader.execute.inside.outputs import MOST_TEXT, outputs
from gabarito.grader.execute.inside.plain_cells import renamed
from gabarito.grader.execute.inside.wire import safe_text

_INSTALLER = re.compile(r"\b(pip3?|conda|mamba|apt(-get)?|uv)\b.*\b(install|add|update|upgrade)\b")
# A line that may be a magic, a command, a request for help, a pasted prompt or the cell's indented start.
_NOT_PLAIN_PYTHON = re.compile(r"\A\s*[ \t]\S|(?:^|=)[ \t]*[%!?,;/]|\?[ \t]*$|^[ \t]*(?:>>>|In \[)", re.MULTILINE)
_SIMPLE = (int, float, bool, np.float64, np.int64, np.bool_)
_NUMBER = re.compile(r"\d+")
_CELL_PREFIXES = ("<ipython-input-", "<cell ")


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        outputs.show("display", data)

    def clear_output(self, wait: bool = False) -> None:
        outputs.clear(wait)


class _ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook has no prompt."""

    def compute_format_data(self, result: Any) -> Any:
        self._number = _unprinted_number(result)
        shell: Any = self.shell
        if type(result) in _SIMPLE and not shell.display_formatter.formatters["text/plain"].float_precision:
            return {"text/plain": repr(result)}, {}  # Asking every formatter takes longer than most cells.
        return DisplayHook.compute_format_data(self, result)

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        outputs.show("result", format_dict, self._number)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Shell(InteractiveShell):
    kept_names: Collection[str] = ()  # The cell that is running must not define these again.

    @cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        """One event loop for all cells, so that a task can outlive the cell that started it."""
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    def enter(self, folder: str) -> None:
        os.chdir(folder)
        os.environ["PWD"] = self.starting_dir = folder
        self.user_ns["_dh"][:] = [folder]
        sys.path.insert(0, "")
        if pools := sys.modules.get("multiprocessing.process"):
            vars(pools)["ORIGINAL_DIR"] = folder  # Spawned workers look for the student's modules there.

    def run_compiled(self, source: str, codes: list[CodeType]) -> BaseException | None:
        """What `run_cell` does for a cell of plain Python, which is already compiled."""
        result = ExecutionResult(info := ExecutionInfo(source, True, False, True, None))
        result.execution_count = number = self.execution_count
        self.execution_count += 1
        self.events.trigger("pre_execute")
        self.events.trigger("pre_run_cell", info)
        assert self.history_manager
        self.history_manager.store_inputs(number, source, source)
        filename = self.compile.cache(source if source.endswith("\n") else f"{source}\n", number, source)
        try:
            with self.builtin_trap, self.display_trap:
                self.displayhook.exec_result = result
                for code in codes:
                    exec(renamed(code, filename), self.user_ns)
        except BaseException as error:
            result.error_in_exec = error
            self.showtraceback()
        self.displayhook.exec_result = None
        self.last_execution_succeeded, self.last_execution_result = result.success, result
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result.error_in_exec

    def is_lone_magic(self, source: str) -> bool:
        """A cell of one line may be a magic without its `%`."""
        return "\n" not in source.strip() and bool(self.find_line_magic(next(iter(source.split()), "")))

    def transform_cell(self, raw_cell: str) -> str:
        # IPython's translation is slow, and plain Python does not need it.
        if self.is_lone_magic(raw_cell) or _NOT_PLAIN_PYTHON.search(raw_cell) or self.input_transformers_post:
            return str(InteractiveShell.transform_cell(self, raw_cell))
        return raw_cell if raw_cell.endswith("\n") else f"{raw_cell}\n"

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        # IPython finds out by compiling the cell an extra time.
        return ("await" in raw_cell or "async" in raw_cell) and super().should_run_async(raw_cell, **options)

    def transform_ast(self, node: Any) -> Any:
        if isinstance(node, ast.Module):
            statements = _without_colab(node.body, self.user_ns)
            node.body = [each for each in statements if getattr(each, "name", None) not in self.kept_names]
        return InteractiveShell.transform_ast(self, node)

    def _tee(self, channel: str) -> Any:
        """IPython would keep a second copy of all that is printed, without our limit on it."""
        return nullcontext()

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen, and `%matplotlib inline` must not mind."""

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, cmd: str) -> None:
        """Runs `!cmd`. A kernel gives it a terminal, so both of its streams count as stdout."""
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        self.user_ns["_exit_code"] = 0
        if not _INSTALLER.search(cmd):
            run = subprocess.run(self.var_expand(cmd, 1), shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            sys.stdout.write(run.stdout[:MOST_TEXT].decode(errors="replace").replace("\n", "\r\n"))
            self.user_ns["_exit_code"] = run.returncode

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """IPython's own rendering would take longer than the whole notebook."""
        with suppress(ValueError):  # There is no exception to show.
            error = self._get_exc_info(exc_tuple)[1]
            if isinstance(error, UsageError):
                self.show_usage_error(error)
            else:
                outputs.fail(traceback_text(error))

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        outputs.fail(f"{etype.__name__}: {evalue}")

    def _format_exception_for_storage(self, exception: BaseException, *_: Any, **__: Any) -> dict[str, Any]:
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}


class _Inert:
    """Stands for anything imported from Colab."""

    def __getattr__(self, name: str) -> "_Inert":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}


def _without_colab(statements: list[ast.stmt], names: dict[str, Any]) -> list[ast.stmt]:
    """Makes a top-level import from Colab do nothing. Inside `try`, its failure tells a notebook where it is."""
    return [statement for statement in statements if not _bind_colab(statement, names)]


def _bind_colab(statement: ast.stmt, names: dict[str, Any]) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    if not all((prefix + alias.name).startswith("google.colab") for alias in statement.names):
        return False
    names.update({alias.asname or alias.name.partition(".")[0]: _Inert() for alias in statement.names})
    return True


def create_shell(modules: list[str]) -> Shell:
    """Imports `modules` and sets the interpreter up, once for all the submissions that are forked from it."""
    patch_interpreter()
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Shell = Shell.instance(
        config=config,
        compiler_class=Compiler,
        display_pub_class=_Publisher,
        displayhook_class=_ResultHook,
        colors="nocolor",
    )
    unwatch_traits(shell)
    for name in ("pip", "conda", "mamba", "uv"):
        shell.register_magic_function(lambda line: None, "line", name)
    shell.set_hook("show_in_pager", lambda *_, **__: None, 0)
    assert shell.display_formatter
    shell.display_formatter.active_types = shell.display_formatter.format_types
    disguise_as_kernel(shell)
    for module in ["numpy.ma", "numpy.random", "numpy.testing", *modules]:
        # A library may choose its defaults by whether `get_ipython` is a builtin, as it is in a cell.
        with suppress(Exception), warnings.catch_warnings(action="ignore"), shell.builtin_trap:
            importlib.import_module(module)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        # The first plot loads fonts and back ends.
        pyplot.plot([0, 1])
        pyplot.show()
    return shell


def _unprinted_number(value: Any) -> float | bool | None:
    """A truth value or a NumPy number, whose text does not read as a number."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind in "biuf":
        return bool(value) if value.dtype.kind == "b" else float(value)
    return value if isinstance(value, bool) else None


def traceback_text(error: BaseException) -> str:
    """The notebook's own frames, and the message."""
    lines = []
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if code.co_filename.startswith(_CELL_PREFIXES):
            cell, text = _NUMBER.findall(code.co_filename)[0], linecache.getline(code.co_filename, entry.tb_lineno)
            lines.append(f"<cell {cell}>, line {entry.tb_lineno}, in {code.co_name}\n    {text.strip()[:300]}")
        entry = entry.tb_next
    return "\n".join([*(lines if len(lines) <= 20 else [*lines[:10], "...", *lines[-10:]]), describe(error)])


def describe(error: BaseException) -> str:
    try:
        text = f"{type(error).__name__}: {error}".removesuffix(": ").strip()
        # A library that wraps another's error puts the cause last.
        return safe_text(text if len(text) <= 500 else f"{text[:200]} … {text[-290:]}", 500)
    except Exception:
        return type(error).__name__


def missing_module(error: BaseException) -> str:
    return safe_text(error.name or "", 100).partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
