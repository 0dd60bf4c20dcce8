"""The code of a generated notebook, loaded in a process, with its runaway statements left out."""

import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gabarito.exercises.standalone.values import TooLarge, plain
from gabarito.exercises.tasks import Arguments, Raised
from gabarito.grader.course.result import Notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import import_name
from gabarito.grader.execute.inside import wire
from gabarito.grader.execute.load_budget import LoadBudget, OverBudget, Statement
from gabarito.grader.execute.process import Process, Reason, Stopped
from gabarito.grader.execute.sandbox import Sandbox

Oracle = Callable[[list[Any]], bytes]  # gives the answer pickled, or nothing to decline


@dataclass
class Calls:
    """How a function fared on its cases. `outcomes` ends where the process was stopped."""

    outcomes: list[Any] = field(default_factory=list)
    stopped: Reason | None = None
    shortcut: str | None = None
    missing: set[str] = field(default_factory=set)


class Program:
    def __init__(
        self,
        sandbox: Sandbox,
        cells: Sequence[str],
        files: dict[str, bytes],
        tasks: list[str],
        limits: Limits,
        most_memory: float,
    ) -> None:
        self._sandbox, self._files, self._tasks = sandbox, files, tasks
        self._limits, self._most_memory = limits, most_memory
        self._cells = cells
        self._code = "\n".join(
            [*cells, *(data.decode(errors="replace") for name, data in files.items() if name.endswith(".py"))]
        )
        self._process: Process | None = None
        self._loaded = 0
        self._reports: dict[int, wire.CellLoaded] = {}
        self._budget = LoadBudget(limits)

    def load(self) -> None:
        self._advance(len(self._cells))

    def definitions(self, task: str) -> list[int]:
        """The cells that define the task's function, in order."""
        return [number for number, report in sorted(self._reports.items()) if task in report.defined]

    def source_of(self, task: str) -> str:
        cells = self.definitions(task) or [n for n, report in sorted(self._reports.items()) if task in report.errors]
        return self._cells[cells[-1]] if cells else ""

    def error_of(self, task: str) -> str | None:
        return next((r.errors[task][:500] for r in reversed(self._reports.values()) if task in r.errors), None)

    def disturbed_after(self, cell: int) -> bool:
        return any(report.disturbs for number, report in self._reports.items() if number > cell)

    @property
    def missing(self) -> set[str]:
        return {module for report in self._reports.values() for module in report.missing}

    def notices(self, language: str) -> list[Notice]:
        """What was left out, and why."""
        return self._budget.notices(language)

    @property
    def gave_up(self) -> bool:
        return self._budget.exhausted

    def call(
        self,
        task: str,
        cases: Sequence[Arguments],
        limits: Limits,
        *,
        shortcuts: Sequence[str] = (),
        after_cell: int | None = None,
        visible: bool = False,
        oracles: Mapping[str, tuple[list[str], Oracle]] | None = None,
    ) -> Calls:
        """Calls the function in a fork of the state at the notebook's end, or just after a cell.

        When `visible`, each case is a visible check and one of its examples.
        """
        # Watching every call is slow, and needless when the code never names such a library.
        watched = [name for name in shortcuts if name.partition(".")[0] in self._code]
        # Pickled one by one, so that cases which share an array do not share it over there.
        pickled = [pickle.dumps(case, 5) for case in cases]
        request = (task, pickled, watched, {name: oracle[0] for name, oracle in (oracles or {}).items()}, visible)
        slack = 4 if oracles or watched else 1
        allowance = Limits(cpu_seconds=limits.cpu_seconds * slack, wall_seconds=limits.wall_seconds)
        calls = Calls(stopped="crash")
        for _ in range(2):  # an earlier task may have killed the process that it was forked from
            process, forked = self._advance(len(self._cells) if after_cell is None else after_cell + 1), False
            try:
                with process.fork() as child:
                    calls, forked = Calls(), True
                    child.allow(allowance)
                    child.limit_memory(limits.memory_mb, limits.memory_mb)
                    child.send("call", *request)
                    _gather(child, calls, len(cases), watched, oracles or {}, allowance.cpu_seconds)
                    return calls
            except Stopped as stop:
                calls.stopped = stop.reason
                # Start afresh, so that what it left on disk or elsewhere costs no other task.
                self.close()
                if forked:
                    break
        return calls

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._loaded = None, 0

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
        self._process = process = self._sandbox.start(self._code, self._files)
        process.limit_memory(self._limits.memory_mb, self._limits.memory_mb + self._most_memory)
        process.send("prepare", self._tasks, [import_name(name) for name in self._sandbox.libraries])
        return process

    def _load_next(self, process: Process) -> None:
        budget, number = self._budget, self._loaded
        running = Statement(number, -1, self._cells[number][:200].strip().partition("\n")[0][:60])
        try:
            process.allow(self._limits)
            process.send("load", self._cells[number], number, budget.left_out[number], budget.declarations_only)
            while True:
                reply = process.receive()
                if not isinstance(reply, wire.Starting | wire.CellLoaded):
                    raise Stopped("crash")
                process.kill_strays()
                budget.finished(running, process.spent())
                if isinstance(reply, wire.CellLoaded):
                    break
                running = Statement(number, reply.statement, reply.code[:60])
                process.allow(budget.allowance(running))
        except Stopped as stop:
            budget.ran_away(running, stop.reason, process.spent())
            raise
        self._reports[number] = reply
        self._loaded += 1


def _gather(
    process: Process,
    calls: Calls,
    count: int,
    watched: list[str],
    oracles: Mapping[str, tuple[list[str], Oracle]],
    seconds: float,
) -> None:
    deadline = time.thread_time() + 4 * seconds  # for our own work in answering
    while len(calls.outcomes) < count:
        reply = process.receive()
        if isinstance(reply, wire.Returned):
            try:
                calls.outcomes.append(plain(reply.value))
            except TooLarge:
                raise Stopped("memory") from None
        elif isinstance(reply, wire.Failed):
            calls.outcomes.append(Raised(reply.message[:500]))
            calls.missing.add(reply.missing)
        elif isinstance(reply, wire.Shortcut) and reply.library in watched:
            calls.shortcut = reply.library
            return
        elif isinstance(reply, wire.Ask) and reply.task in oracles:
            if time.thread_time() > deadline:
                raise Stopped("cpu")
            process.send(oracles[reply.task][1](reply.arguments))
        else:
            raise Stopped("crash")
