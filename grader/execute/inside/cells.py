"""Runs the cells of a hand-written notebook whole, as a kernel does."""

import ast
import linecache
import signal
from typing import Any

import numpy as np

from gabarito.grader.execute.inside.shell import (
    Shell,
    compiled,
    describe,
    missing_module,
    outputs,
    parse,
    restore_streams,
    run,
)
from gabarito.grader.execute.inside.wire import CellRan, safe_text

_FILE_PREFIX = "<cell "
_SIMPLE = (int, float, bool, str, np.float64, np.int64, np.bool_)


class Cells:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._running = False
        signal.signal(signal.SIGINT, self._interrupt)

    def run(self, source: str, number: int, stub: bool) -> CellRan:
        """An untouched `stub` does not replace functions that the student has defined elsewhere."""
        outputs.restart()
        restore_streams()
        reply = CellRan([], None)
        try:
            try:
                self._running = True
                reply.value = self._run(source, f"{_FILE_PREFIX}{number}>", stub)
            finally:
                self._running = False
                if self._shell.events.callbacks["post_execute"]:
                    self._shell.events.trigger("post_execute")
        except BaseException as error:
            outputs.fail(_traceback(error))
            reply.error, reply.missing = safe_text(type(error).__name__, 100), missing_module(error)
        reply.outputs = outputs.collected()
        return reply

    def _run(self, source: str, filename: str, stub: bool) -> float | bool | None:
        names = self._shell.user_ns
        tree = parse(self._shell, source, filename)
        if stub:
            tree.body = [
                s for s in tree.body if not (isinstance(s, ast.FunctionDef | ast.ClassDef) and s.name in names)
            ]
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr):
            run(compiled(tree, filename), names)
            return None
        tree.body.pop()
        run(compiled(tree, filename), names)
        value = run(compiled(ast.Expression(last.value), filename), names)
        line = linecache.getline(filename, last.end_lineno or 0).encode()
        if value is None or line[last.end_col_offset :].lstrip().startswith(b";"):
            return None
        names["_"] = value
        simple = type(value) in _SIMPLE
        outputs.show("result", {"text/plain": repr(value)} if simple else self._shell.representations(value))
        return _as_number(value)

    def _interrupt(self, *_: Any) -> None:
        if self._running:
            raise KeyboardInterrupt


def _as_number(value: Any) -> float | bool | None:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool):
        return value
    return (
        float(min(max(value, -1e300), 1e300) if isinstance(value, int) else value)
        if isinstance(value, int | float)
        else None
    )


def _traceback(error: BaseException) -> str:
    """The notebook's own frames and the message. IPython's rendering would take longer than the whole notebook."""
    lines = []
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if code.co_filename.startswith(_FILE_PREFIX):
            text = linecache.getline(code.co_filename, entry.tb_lineno).strip()
            lines.append(f"{code.co_filename}, line {entry.tb_lineno}, in {code.co_name}\n    {text[:300]}")
        entry = entry.tb_next
    return "\n".join([*(lines if len(lines) <= 20 else [*lines[:10], "...", *lines[-10:]]), describe(error)])
