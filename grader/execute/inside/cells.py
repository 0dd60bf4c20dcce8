"""Runs the cells of a hand-written notebook whole, through IPython and inside an event loop, as a kernel does.

Most notebooks cannot tell whether they get either, so they take a shorter way until a cell might.
"""

import contextvars
import marshal
import re
import signal
import sys
from contextlib import suppress
from types import CodeType
from typing import Any

from gabarito.grader.execute.inside.outputs import outputs, restore_streams
from gabarito.grader.execute.inside.plain_cells import compile_plain
from gabarito.grader.execute.inside.shell import Shell, missing_module, traceback_text
from gabarito.grader.execute.inside.wire import CellRan, RunCell, safe_text

_KERNEL_WORDS = ["async", "await", "ipython", "IPython", "InteractiveShell", "__future__"]
_KERNEL_WORDS += ["__import__", "importlib", "runpy", "exec("]  # These run code that we have not seen.
_HARMLESS = re.compile(r"from IPython\.display import|get_ipython\(\)\.run_line_magic\('matplotlib',")
_IMPORT = re.compile(r"(?:from[ \t]+(\w+)[\w.]*[ \t]+)?import[ \t]+([\w., \t]*)")


class Cells:
    """It is made before the fork, so that no submission pays for that."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._context = contextvars.Context()  # NumPy keeps its print options here, from one cell to the next.
        self._has_begun = self._is_between_cells = self._needs_kernel = False
        signal.signal(signal.SIGINT, self._interrupt)

    def run(self, cell: RunCell) -> CellRan:
        if not self._has_begun:
            self._context, self._has_begun, self._is_between_cells = contextvars.copy_context(), True, True
            outputs.capture_descriptors()
            restore_streams()
        outputs.restart()
        self._shell.kept_names = cell.keep
        error: BaseException | None
        try:
            try:
                self._is_between_cells = False
                if codes := self._plain(cell):
                    error = self._context.run(self._shell.run_compiled, cell.source, codes)
                else:
                    error = self._run_in_loop(cell.source)
            finally:
                self._is_between_cells = True
        except BaseException as raised:
            error = raised
        if error is None:
            return CellRan(outputs.collected())
        outputs.takers.clear()
        if not any(output.kind == "error" for output in outputs.collected()):
            outputs.fail(traceback_text(error))
        return CellRan(outputs.collected(), safe_text(type(error).__name__, 100), missing_module(error))

    def _plain(self, cell: RunCell) -> list[CodeType] | None:
        """The cell's code, if it can take the shorter way."""
        if self._needs_kernel:
            return None
        shell, python, codes = self._shell, cell.source, None
        if not (cell.keep or shell.is_lone_magic(python)):
            codes = marshal.loads(cell.compiled) if cell.compiled else compile_plain(python)
        if not codes:
            with suppress(Exception):  # IPython is going to report it.
                python = shell.transform_cell(python)
        self._needs_kernel = may_need_kernel(python)
        return None if self._needs_kernel else codes

    def _run_in_loop(self, source: str) -> BaseException | None:
        loop = self._shell.loop
        task = loop.create_task(self._execute(source), context=self._context)
        try:
            return loop.run_until_complete(task)
        finally:
            task.cancel()

    async def _execute(self, source: str) -> BaseException | None:
        shell = self._shell
        if ("await" in source or "async" in source) and self._awaits(source):
            try:
                result = await shell.run_cell_async(source, True, transformed_cell=shell.transform_cell(source))
            finally:
                shell.events.trigger("post_execute")
            shell.events.trigger("post_run_cell", result)
        else:
            result = shell.run_cell(source, store_history=True)
        error: BaseException | None = result.error_before_exec or result.error_in_exec
        return error

    def _awaits(self, source: str) -> bool:
        return self._shell.should_run_async(source, transformed_cell=self._shell.transform_cell(source))

    def _interrupt(self, *_: Any) -> None:
        if not self._is_between_cells:
            raise KeyboardInterrupt


def may_need_kernel(python: str) -> bool:
    """Whether the code could use the event loop or change IPython. So could any library that is not loaded yet."""
    python = _HARMLESS.sub("#", python) if "ython" in python else python
    if any(word in python for word in _KERNEL_WORDS):
        return True
    imports = _IMPORT.findall(python) if "import" in python else []
    modules = (each.split() for package, names in imports for each in (package or names).split(","))
    return not all(words and words[0].partition(".")[0] in sys.modules for words in modules)
