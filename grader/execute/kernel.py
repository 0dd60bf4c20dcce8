"""Runs a hand-written notebook cell by cell. A runaway cell is interrupted or, failing that, left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.inside.wire import CellRan
from gabarito.grader.execute.process import Process, Reason, Stopped
from gabarito.grader.execute.sandbox import Sandbox

MOST_RESTARTS = 10
_TO_INTERRUPT = Limits(cpu_seconds=1, wall_seconds=1)


class Code(NamedTuple):
    source: str
    stub: bool = False


@dataclass
class Ran:
    reply: CellRan
    stopped: Reason | None = None


@dataclass
class Kernel:
    """For the notebooks of one submission, which share a folder as they do under nbgrader."""

    sandbox: Sandbox
    limits: Limits
    files: dict[str, bytes]
    all_code: str
    notebooks_left: int
    _continuing: bool = False

    def run(self, cells: Sequence[Code]) -> list[Ran]:
        self.notebooks_left -= 1
        left_out: dict[int, Reason] = {}
        restarts = 0
        while True:
            results: list[Ran] = []
            process = self.sandbox.start(self.all_code, self.files, self._continuing)
            try:
                process.limit_memory(self.limits.memory_mb, self.limits.memory_mb)
                for index, cell in enumerate(cells):
                    if index in left_out or restarts > MOST_RESTARTS:
                        results.append(Ran(CellRan([], None), left_out.get(index, "crash")))
                    else:
                        results.append(self._run_cell(process, cell, index))
                        left_out |= {index: stopped} if (stopped := results[-1].stopped) else {}
                self._continuing = self.notebooks_left > 0
                return results
            except Stopped as stop:
                if restarts > MOST_RESTARTS:
                    raise RuntimeError("a new process died before any of the student's code ran") from None
                left_out[len(results)] = stop.reason
                self._continuing, restarts = False, restarts + 1
            finally:
                process.close(keep_files=self._continuing)

    def _run_cell(self, process: Process, cell: Code, index: int) -> Ran:
        process.allow(self.limits)
        process.send("run", cell.source, index + 1, cell.stub)
        stopped = None
        try:
            reply = process.receive()
        except Stopped as stop:
            if (stopped := stop.reason) not in ("cpu", "wall"):
                raise
            process.interrupt()
            process.allow(_TO_INTERRUPT)
            try:
                reply = process.receive()
            except Stopped:
                raise stop from None
        if not isinstance(reply, CellRan):
            raise Stopped("crash")
        if reply.error == "MemoryError":  # what the cell took may still be held, and would starve the rest
            raise Stopped("memory")
        return Ran(reply, stopped)
