"""Loads a generated notebook one top-level statement at a time, and keeps every real definition of each task."""

import ast
import builtins
import inspect
import linecache
import os
import re
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gabarito.grader.execute.inside.interpreter import limit_joblib
from gabarito.grader.execute.inside.outputs import outputs, restore_streams
from gabarito.grader.execute.inside.salvage import parse_cell
from gabarito.grader.execute.inside.shell import Shell, describe, missing_module
from gabarito.grader.execute.inside.wire import CellLoaded, LoadCell, OutOfMemory, Reply, Starting, safe_text

_WRAPPING_MAGIC = re.compile(r"^%%(time|capture)\b.*$|^```.*$", re.MULTILINE)
# Our mark is the first line of an answer cell, and IPython accepts a cell magic only on the first.
_COMMENTS_ABOVE_MAGIC = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)+(?=%%)")


class Statements:
    def __init__(
        self, shell: Shell, tasks: list[str], send: Callable[[Reply], None], after_each: Callable[[], None]
    ) -> None:
        self._shell, self._send, self._after_each = shell, send, after_each
        self._definitions: dict[str, dict[int, Any]] = {task: {} for task in tasks}  # by task, and then by cell
        self._written: set[str] = set()  # tasks with a definition of the student's own, and not just an import
        shell.user_ns.update(np=np, gabarito_check=lambda *_: None, gabarito_show=lambda *_: None)
        limit_joblib(os.cpu_count() or 1)
        for name in ("timeit", "matplotlib"):
            shell.magics_manager.magics["line"][name] = lambda line: None

    def load(self, cell: LoadCell) -> Reply:
        reply = CellLoaded([], {}, [], False)
        if -1 in cell.left_out:
            return reply
        filename, names = f"<cell {cell.number}>", self._shell.user_ns
        source = _COMMENTS_ABOVE_MAGIC.sub("", _WRAPPING_MAGIC.sub("", cell.source))
        lines = source.splitlines(keepends=True)
        linecache.cache[filename] = (len(source), None, lines, filename)  # for `inspect` and tracebacks
        parsed, errors = parse_cell(source, self._shell.transform_cell)
        reply.errors = {task: error for task, error in errors.items() if task in self._definitions}
        for task in reply.errors:  # Other tasks' definitions may mention it.
            names.setdefault(task, partial(_undefined, task))
        for index, statement in enumerate(self._shell.transform_ast(ast.Module(parsed, [])).body):
            defines = statement.name if isinstance(statement, ast.FunctionDef | ast.ClassDef) else None
            stub = defines in self._definitions and _is_stub(statement)
            is_left_out = index in cell.left_out or (cell.declarations_only and not _is_declaration(statement))
            if is_left_out or (stub and defines in names):  # A stub only ever fills a gap.
                continue
            self._send(Starting(index, safe_text("".join(lines[statement.lineno - 1 : statement.lineno]).strip(), 60)))
            reply.disturbs |= _disturbs(statement, names)
            before = {task: names.get(task) for task in self._definitions}
            try:
                self._run(statement, filename)
            except MemoryError:
                return OutOfMemory()
            except BaseException as error:
                reply.missing += [module] if (module := missing_module(error)) else []
                if defines in self._definitions and not stub:
                    reply.errors[str(defines)] = describe(error)
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
            if hasattr(signal, "alarm"):
                signal.alarm(0)
            reply.defined += [] if stub else self._note_definitions(statement, before, cell.number)
            self._after_each()
        return reply

    def restore(self, task: str, cell: int) -> Callable[..., Any]:
        """The task's function as that cell defined it. Other tasks' names get their last definitions back."""
        names = self._shell.user_ns
        for name, definitions in self._definitions.items():
            if definitions:
                names[name] = definitions[max(definitions)]
        function: Callable[..., Any] = self._definitions[task].get(cell) or names.get(task)
        names[task] = function
        return function

    def _run(self, statement: ast.stmt, filename: str) -> None:
        outputs.restart()
        restore_streams()
        # The shell's compiler remembers `from __future__` imports.
        with self._shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = self._shell.compile(ast.Module([statement], []), filename, "exec")  # type: ignore[arg-type]
        value = eval(code, self._shell.user_ns)
        if code.co_flags & inspect.CO_COROUTINE:
            self._shell.loop.run_until_complete(value)

    def _note_definitions(self, statement: ast.stmt, before: dict[str, Any], cell: int) -> list[str]:
        defined = []
        for task, earlier in before.items():
            value = self._shell.user_ns.get(task)
            if value is earlier or not callable(value):
                continue
            # `entropy = scipy.stats.entropy`, for a comparison further down, is no more a definition than an import.
            if not isinstance(statement, ast.Import | ast.ImportFrom) and not _from_library(value):
                self._written.add(task)
            elif task in self._written:
                continue
            self._definitions[task][cell] = value
            defined.append(task)
        return defined


def _undefined(task: str, *_: Any, **__: Any) -> None:
    raise NameError(f"name '{task}' is not defined")


def _from_library(value: Any) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in ("scipy", "sklearn")


def _is_stub(definition: ast.stmt) -> bool:
    def empty(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Raise):
            raised = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
            return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
        return isinstance(statement, ast.Pass) or (
            isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        )

    if isinstance(definition, ast.ClassDef):
        return not definition.bases and all(empty(each) or _is_stub(each) for each in definition.body)
    return isinstance(definition, ast.FunctionDef) and all(map(empty, definition.body))


def _is_declaration(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return isinstance(statement.value, ast.Lambda) or not any(isinstance(n, ast.Call) for n in ast.walk(statement))
    return isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _disturbs(statement: ast.stmt, names: dict[str, Any]) -> bool:
    """False for a typed answer or a function under a new name, which is most of what follows a task in a handout."""
    if isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
        return statement.name in names or hasattr(builtins, statement.name)
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant):
        targets = [getattr(target, "id", None) for target in statement.targets]
        return not all(t and isinstance(names.get(t, ""), str) and not hasattr(builtins, t) for t in targets)
    return True
