"""Runs a hand-written notebook cell by cell. A runaway cell is interrupted or, failing that, left out."""

import marshal
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.inside.plain_cells import compile_plain
from gabarito.grader.execute.inside.wire import CellRan, Output, RunCell
from gabarito.grader.execute.process import Process, Reason, Stopped, Workspace
from gabarito.grader.execute.refusals import Refusal
from gabarito.grader.execute.sandbox import Sandbox

# What the cells that a student added may use, in multiples of the limits on one cell. The instructor's cells are few.
_PATIENCE, _ALL_PATIENCE = 5, 10
_IMPATIENT_SHARE = 1 / 30
_RESTART = 0.2  # the cost of a restart
MOST_OUTPUT = 64 * 2**20  # kept for one notebook
_TO_INTERRUPT = Limits(cpu_seconds=1, wall_seconds=1)


class Code(NamedTuple):
    source: str
    keep: Sequence[str] = ()  # names that this cell must not define again
    added: bool = False
    is_instructors: bool = False  # whether its text is the instructor's, and so safe for the judge to compile


@dataclass
class Ran:
    reply: CellRan
    stopped: Reason | None = None
    refusals: list[Refusal] = field(default_factory=list)


@dataclass
class NotebookRunner:
    """For the notebooks of one submission, which share a folder as they do under nbgrader."""

    sandbox: Sandbox
    limits: Limits
    workspace: Workspace
    all_code: str
    notebooks_left: int
    _continuing: bool = False
    _spent: float = 0  # by added cells

    def run(self, cells: Sequence[Code]) -> list[Ran]:
        self.notebooks_left -= 1
        left_out: dict[int, Ran] = {}
        while True:
            results: list[Ran] = []
            room = MOST_OUTPUT
            process = self.sandbox.start(self.all_code, self.workspace, self._continuing)
            try:
                process.limit_memory(self.limits.memory_mb, self.limits.memory_mb)
                for index, cell in enumerate(cells):
                    if index in left_out or (cell.added and self._spent > _ALL_PATIENCE):
                        results.append(left_out.get(index) or Ran(CellRan([]), "cpu"))
                        continue
                    results.append(ran := self._run_cell(process, cell))
                    if ran.stopped:
                        left_out[index] = Ran(CellRan([]), ran.stopped, ran.refusals)
                    room = _trim(ran.reply, room)
                self._continuing = self.notebooks_left > 0
                return results
            except Stopped as stop:
                if len(results) in left_out or len(results) == len(cells):
                    raise RuntimeError("a new process died before any of the student's code ran") from None
                left_out[len(results)] = Ran(CellRan([]), stop.reason, process.take_refusals())
                self._continuing = False
                self._spent += _RESTART * cells[len(results)].added
            finally:
                process.close(keep_files=self._continuing)

    def _run_cell(self, process: Process, cell: Code) -> Ran:
        share = _IMPATIENT_SHARE if cell.added and self._spent > _PATIENCE else 1
        process.allow(self.limits.shortened(share))
        try:
            try:
                process.send(
                    RunCell(cell.source, list(cell.keep), _compiled(cell.source) if cell.is_instructors else b"")
                )
                reply, stopped = process.receive(), None
            finally:
                self._spent += share * max(process.spent(), 0) if cell.added else 0
        except Stopped as stop:
            if stop.reason not in ("cpu", "wall"):
                raise
            process.interrupt()
            process.allow(_TO_INTERRUPT)
            try:
                reply, stopped = process.receive(), stop.reason
            except Stopped:
                raise stop from None
        if not isinstance(reply, CellRan):
            raise Stopped("crash")
        if reply.error == "MemoryError":  # What the cell took may still be held, and would starve the rest.
            raise Stopped("memory")
        return Ran(reply, stopped, process.take_refusals())


@lru_cache(maxsize=1000)
def _compiled(source: str) -> bytes:
    return marshal.dumps(compile_plain(source))


def _trim(reply: CellRan, room: int) -> int:
    """Once a notebook's outputs fill `room`, keeps only the little that decides a test. Returns the room left."""
    room -= sum(100 + len(each.text) + sum(100 + len(data) for data in each.data.values()) for each in reply.outputs)
    if room < 0:
        deciding = [each for each in reply.outputs if each.kind in ("error", "stderr", "result")][:5]
        reply.outputs = [
            Output(each.kind, each.text[:200], {"text/plain": each.data.get("text/plain", "")[:200]}, each.number)
            for each in deciding
        ]
    return room
