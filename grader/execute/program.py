"""The code of a generated notebook, loaded in a process, with its runaway statements left out."""

import copy
import copyreg
import hashlib
import io
import pickle
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gabarito.exercises.standalone.values import TooLarge, plain
from gabarito.exercises.tasks import Arguments, Raised
from gabarito.grader.course.libraries import importable_modules
from gabarito.grader.course.result import Notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.inside import wire
from gabarito.grader.execute.load_budget import LoadBudget, OverBudget, StatementPlace
from gabarito.grader.execute.oracles import Oracles
from gabarito.grader.execute.process import Process, Reason, Stopped, Workspace
from gabarito.grader.execute.refusals import Refusal
from gabarito.grader.execute.sandbox import Sandbox

_USES_WORKERS = re.compile(r"\b(?:n_jobs|joblib|Parallel|multiprocessing|ProcessPoolExecutor)\b")
_MOST_DEFINITIONS = 3  # that are tried for one task
_WHOLE_REPLIES = {"predict": wire.Predicted, "show": wire.CellRan}  # The outcome of any other way is plain data.


class Version(NamedTuple):
    """One way to read a notebook's function: the cell that defines it, and how many cells run before the call."""

    task: str
    cell: int
    cells_run: int


@dataclass
class Calls:
    """How a function fared on its cases. `outcomes` ends where the process was stopped."""

    outcomes: list[Any] = field(default_factory=list)
    stopped: Reason | None = None
    shortcut: str | None = None
    missing: set[str] = field(default_factory=set)
    refusals: list[Refusal] = field(default_factory=list)
    names: set[str] | None = None  # all that the function can use, if that is known


class Program:
    def __init__(
        self,
        sandbox: Sandbox,
        cells: Sequence[str],
        workspace: Workspace,
        tasks: list[str],
        limits: Limits,
        most_memory: float,
    ) -> None:
        self._sandbox, self._workspace, self._tasks = sandbox, workspace, tasks
        self._limits, self._ceiling = limits, limits.memory_mb + most_memory
        self.cells = cells
        modules = (data.decode(errors="replace") for name, data in workspace.files.items() if name.endswith(".py"))
        self._code = "\n".join([*cells, *modules])
        self._uses_workers = bool(_USES_WORKERS.search(self._code))
        self._refusals: list[tuple[int, Refusal]] = []  # while loading, each with its cell
        self._process: Process | None = None
        self._loaded = 0
        self._reports: dict[int, wire.CellLoaded] = {}
        self._budget = LoadBudget(limits)
        self._while_loading: Oracles | None = None
        self.returned_types: dict[str, str] = {}  # by task, the name of the first

    def loaded_with(self, oracles: Oracles) -> "Program":
        """The same code, for one call, in which aliases and caches also get the judge's answers as the cells run."""
        self.close()
        other = copy.copy(self)
        other._budget, other._reports, other._refusals = copy.deepcopy(self._budget), {}, []
        other._while_loading = oracles
        return other

    def loaded(self) -> "Program":
        """Runs the cells that have not been run yet."""
        self._advance(len(self.cells))
        return self

    @cached_property
    def digest(self) -> str:
        """Changes with anything that the student's code could look an answer up in."""
        return hashlib.sha256(msgspec.msgpack.encode([self.cells, self._workspace.files])).hexdigest()[:16]

    def versions(self, task: str, own_cells: Sequence[int] = ()) -> list[Version]:
        """The fair readings of the task's function, the likeliest first.

        The definition in its own cell comes before the others, of which the later come first. Each is called at the
        notebook's end and also, if later cells may have changed what it does, just after its cell.
        """
        cells = [number for number, report in self._reports.items() if task in report.defined]
        versions = []
        for cell in sorted(cells, key=lambda cell: (cell in own_cells, cell), reverse=True)[:_MOST_DEFINITIONS]:
            versions.append(Version(task, cell, len(self.cells)))
            if any(report.disturbs for number, report in self._reports.items() if number > cell):
                versions.append(Version(task, cell, cell + 1))
        return versions

    def runs_all_cells(self, version: Version) -> bool:
        return version.cells_run == len(self.cells)

    def source_of(self, version: Version) -> str:
        return self.cells[version.cell]

    def broken_source_of(self, task: str) -> str:
        return next((self.cells[n] for n, report in reversed(self._reports.items()) if task in report.errors), "")

    def error_of(self, task: str) -> str | None:
        return next((r.errors[task][:500] for r in reversed(self._reports.values()) if task in r.errors), None)

    @property
    def missing(self) -> set[str]:
        return {module for report in self._reports.values() for module in report.missing}

    def refusals(self, task: str | None = None) -> list[Refusal]:
        """What was refused while loading. For a `task`, the cells that are about other tasks are left out."""
        about = {number: {*report.defined, *report.errors} for number, report in self._reports.items()}
        return [each for cell, each in self._refusals if not task or not about.get(cell) or task in about[cell]]

    def notices(self, language: str) -> list[Notice]:
        """What was left out, and why."""
        return self._budget.notices(language)

    @property
    def gave_up(self) -> bool:
        return self._budget.exhausted

    def call(
        self,
        version: Version,
        cases: Sequence[Arguments],
        limits: Limits,
        *,
        shortcuts: Sequence[str] = (),
        way: wire.Way = "function",
        oracles: Oracles | None = None,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> Calls:
        """Calls the function so that it cannot disturb the next task: in a copy of the notebook, unless it is pure.

        `meanwhile` is our own work, done once the calls have started. Their replies pile up and are read together.
        """
        # Watching every call is slow, and needless when the code never names such a library.
        watched = [name for name in shortcuts if name.partition(".")[0] in self._code]
        helped = oracles.needs if oracles else []
        pickled = [_pickled(case) for case in cases]
        request = wire.CallTask(version.task, version.cell, pickled, watched, helped, way)
        # Starting workers can take seconds, which say nothing about the function.
        slack = 4 if oracles or watched or self._uses_workers else 1
        allowance = Limits(cpu_seconds=limits.cpu_seconds * slack, wall_seconds=limits.wall_seconds)
        calls = Calls(stopped="crash")
        for _ in range(2):  # An earlier task may have killed the process that it was forked from.
            process, started, intact = self._advance(version.cells_run), False, False
            try:
                names = self._names_if_pure(process, version) if not oracles else None
                is_pure = names is not None
                # A process that has heard an oracle is not kept: even a fork could pass the answers on through a file.
                with nullcontext(process) if is_pure or oracles else process.fork() as child:
                    calls, started = Calls(names=names), True
                    child.allow(allowance)
                    child.limit_memory(limits.memory_mb, self._ceiling if is_pure else limits.memory_mb)
                    child.send(request)
                    meanwhile()
                    self._gather(child, calls, request, oracles)
                    intact = is_pure or child is not process
            except Stopped as stop:
                calls.stopped = stop.reason
            finally:
                calls.refusals = process.take_refusals()
                if oracles:
                    self._budget.refund()
                if not intact:  # Start afresh, so that what the call left in memory or on disk costs no other task.
                    self.close()
            if started:
                break
        return calls

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._loaded = None, 0

    def _gather(self, process: Process, calls: Calls, request: wire.CallTask, oracles: Oracles | None) -> None:
        while len(calls.outcomes) < len(request.cases):
            reply = _next_reply(process, oracles)
            if isinstance(reply, _WHOLE_REPLIES.get(request.way, ())):
                calls.outcomes.append(reply)
            elif isinstance(reply, wire.Returned) and request.way not in _WHOLE_REPLIES:
                if not oracles:  # Even a type's name could carry what they said.
                    self.returned_types.setdefault(request.task, reply.type_name[:20])
                try:
                    calls.outcomes.append(plain(reply.value))
                except TooLarge:
                    raise Stopped("memory") from None
            elif isinstance(reply, wire.Failed):
                calls.outcomes.append(Raised(reply.message[:500]))
                calls.missing.add(reply.missing)
            elif isinstance(reply, wire.Shortcut) and reply.library in request.shortcuts:
                calls.shortcut = reply.library
                return
            else:
                raise Stopped("crash")

    def _names_if_pure(self, process: Process, version: Version) -> set[str] | None:
        if not self.runs_all_cells(version):  # Even a pure call reseeds the generators, which later cells may use.
            return None
        process.allow(Limits())
        process.send(wire.Inspect(version.task, version.cell))
        if not isinstance(reply := process.receive(), wire.Inspected):
            raise Stopped("crash")
        return reply.names

    def _advance(self, count: int) -> Process:
        """The process, with the first `count` cells loaded."""
        if self._loaded > count:
            self.close()
        while True:
            if not self._process:
                self._process = self._start()
            try:
                while self._loaded < count and not self._budget.exhausted:
                    self._load_next(self._process)
                return self._process
            except (Stopped, OverBudget):
                self.close()

    def _start(self) -> Process:
        self._budget.restart()
        self._process = process = self._sandbox.start(self._code, self._workspace)
        process.limit_memory(self._limits.memory_mb, self._ceiling)
        helped = self._while_loading.needs if self._while_loading else []
        process.send(wire.ExpectTasks(self._tasks, importable_modules(*self._sandbox.libraries), helped))
        return process

    def _load_next(self, process: Process) -> None:
        budget, number = self._budget, self._loaded
        running = StatementPlace(number, -1, self.cells[number][:200].strip().partition("\n")[0][:60])
        try:
            process.allow(self._limits)
            process.send(
                wire.LoadCell(self.cells[number], number, [*budget.left_out[number]], budget.declarations_only)
            )
            while True:
                reply = _next_reply(process, self._while_loading)
                if not isinstance(reply, wire.Starting | wire.CellLoaded):
                    raise Stopped("crash")
                budget.finished(running, process.spent())
                if isinstance(reply, wire.CellLoaded):
                    break
                running = StatementPlace(number, reply.statement, reply.code[:60])
                process.allow(budget.allowance(running))
        except Stopped as stop:
            budget.ran_away(running, stop.reason, process.spent())
            raise
        finally:
            self._refusals += [(number, refusal) for refusal in process.take_refusals()]
        self._reports[number] = reply
        self._loaded += 1


def _pickled(case: Arguments) -> bytes:
    pickler = pickle.Pickler(file := io.BytesIO(), 5)
    pickler.dispatch_table = copyreg.dispatch_table | {np.ndarray: _reduced_array}
    pickler.dump(case)
    return file.getvalue()


def _reduced_array(array: Any) -> Any:
    """NumPy's own way spends most of its time on describing the type."""
    if array.dtype.kind in "biuf" and array.flags.c_contiguous and array.flags.writeable:
        return np.ndarray, (array.shape, array.dtype.str, bytearray(array.tobytes()))
    return array.__reduce_ex__(5)


def _next_reply(process: Process, oracles: Oracles | None) -> wire.Reply:
    while isinstance(reply := process.receive(), wire.Ask) and oracles:
        oracles.answer(process, reply)
    return reply
