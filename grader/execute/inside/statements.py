"""Loads a generated notebook one top-level statement at a time, and keeps each task's last real definition."""

import ast
import builtins
import os
import re
import signal
import sys
import textwrap
from collections.abc import Callable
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
from gabarito.grader.execute.inside.wire import CellLoaded, OutOfMemory, Reply, Starting, safe_text

_WRAPPING_MAGIC = re.compile(r"^%%(time|capture)\b.*$|^```.*$", re.MULTILINE)
_STATEMENT_START = re.compile(r"^(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)", re.MULTILINE)
_ALWAYS_ALLOWED = {"IPython", "ipywidgets", "numpy", "mpl_toolkits", *sys.stdlib_module_names}
_LONGEST_SALVAGE = 30  # pieces that one statement may span, as a string or a bracket does


class Statements:
    def __init__(self, shell: Shell, tasks: list[str], libraries: list[str], send: Callable[[Reply], None]) -> None:
        self._shell = shell
        self._tasks = tasks
        self._send = send
        self.functions: dict[str, Any] = {}
        self._written: set[str] = set()  # tasks with a definition of the student's own, not just an import
        shell.user_ns.update(np=np, gabarito_check=lambda *_: None, gabarito_show=lambda *_: None)
        for name in ("timeit", "matplotlib"):
            shell.magics_manager.magics["line"][name] = lambda line: None
        _allow_only(libraries, shell.user_ns)

    def load(self, source: str, number: int, dropped: set[int], cautious: bool) -> Reply:
        """Skips the `dropped` statements (-1 is parsing itself) and, when `cautious`, any that calls something."""
        reply = CellLoaded([], {}, [], False)
        if -1 in dropped:
            return reply
        filename, names, pid = f"<cell {number}>", self._shell.user_ns, os.getpid()
        lines = source.splitlines()
        for index, statement in enumerate(self._parse(_WRAPPING_MAGIC.sub("", source), filename, reply)):
            defines = statement.name if isinstance(statement, ast.FunctionDef) else None
            stub = defines in self._tasks and _is_stub(statement)
            if stub or index in dropped or (cautious and not _is_declaration(statement)):
                continue
            self._send(Starting(index, safe_text("".join(lines[statement.lineno - 1 : statement.lineno]).strip(), 60)))
            reply.disturbs |= _disturbs(statement, names)
            before = [names.get(task) for task in self._tasks]
            outputs.restart()
            restore_streams()
            try:
                run(compiled(ast.Module([statement], []), filename), names)
            except MemoryError:
                return OutOfMemory()
            except BaseException as error:
                reply.missing += [module] if (module := missing_module(error)) else []
                if defines in self._tasks:
                    reply.errors[str(defines)] = describe(error)
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
            if os.getpid() != pid:  # the statement forked, and this is its child
                os._exit(0)
            if hasattr(signal, "alarm"):
                signal.alarm(0)
            self._note_definitions(statement, before, reply)
        return reply

    def _note_definitions(self, statement: ast.stmt, before: list[Any], reply: CellLoaded) -> None:
        imported = isinstance(statement, ast.Import | ast.ImportFrom)
        for task, earlier in zip(self._tasks, before, strict=True):
            value = self._shell.user_ns.get(task)
            # `entropy = scipy.stats.entropy`, for a comparison further down, is no more a definition than an import.
            borrowed = imported or (value is not earlier and _from_library(value))
            if value is not earlier and callable(value) and not (borrowed and task in self._written):
                self.functions[task] = value
                reply.defined.append(task)
                self._written |= set() if borrowed else {task}

    def _parse(self, source: str, filename: str, reply: CellLoaded) -> list[ast.stmt]:
        try:
            return parse(self._shell, source, filename).body
        except (SyntaxError, ValueError, RecursionError):
            pass
        # One bad line must not cost the definitions around it.
        pieces, statements, start = _STATEMENT_START.split(textwrap.dedent(source)), [], 0
        while start < len(pieces):
            padding, first_error = "\n" * sum(piece.count("\n") for piece in pieces[:start]), ""
            for end in range(start + 1, min(start + _LONGEST_SALVAGE, len(pieces)) + 1):
                try:
                    found = parse(self._shell, "".join(pieces[start:end]), filename)
                except (SyntaxError, ValueError, RecursionError) as error:
                    first_error = first_error or describe(error)
                    continue
                statements += ast.increment_lineno(found, len(padding)).body
                start = end
                break
            else:
                reply.errors |= {task: first_error for task in self._tasks if pieces[start].startswith(f"def {task}(")}
                start += 1
        return statements


def _from_library(value: Any) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in ("scipy", "sklearn")


def _is_stub(function: ast.stmt) -> bool:
    def empty(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Raise):
            raised = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
            return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
        return isinstance(statement, ast.Pass) or (
            isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        )

    return isinstance(function, ast.FunctionDef) and all(map(empty, function.body))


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


def _allow_only(libraries: list[str], names: dict[str, Any]) -> None:
    """Refuses undeclared libraries, so that a grade does not depend on what the grading machine happens to have."""
    allowed, plain_import, folder = _ALWAYS_ALLOWED | set(libraries), builtins.__import__, os.getcwd()

    def checked_import(name: str, globals: Any = None, *rest: Any, **options: Any) -> Any:
        if globals is names and (package := name.partition(".")[0]) not in allowed:
            own = os.path.join(folder, package)
            if not os.path.exists(own) and not os.path.exists(f"{own}.py"):
                raise ImportError(f"'{package}' is not among this course's libraries")
        return plain_import(name, globals, *rest, **options)

    builtins.__import__ = checked_import
