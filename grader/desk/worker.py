"""A process that judges receipts one at a time, so that nothing a submission does can stop the server."""

import multiprocessing
import os
import sys
import traceback
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.cores import follow_parent
from gabarito.grader.execute.sandbox import CannotConfine

_NICENESS = 5  # Receipts and pages go before judging.


class Worker:
    def __init__(self, root: Path, scheduler: str | None) -> None:
        # The server has threads, so it must not fork.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(root, scheduler, theirs, os.getpid()), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def ask(self, method: str, argument: str) -> str:
        """Calls a method of the process's `ReceiptJudge`. Returns what went wrong, if anything."""
        try:
            self._pipe.send((method, argument))
            return str(self._pipe.recv())
        except (EOFError, OSError):
            self._process.join(5)
            return "a judging process was killed."

    def stop(self) -> None:
        self._process.terminate()
        self._process.join(5)


def _work(root: Path, scheduler: str | None, pipe: Connection, parent: int) -> None:
    if sys.platform == "linux":
        follow_parent(parent)
        os.nice(_NICENESS)
    from gabarito.grader.desk.judging import ReceiptJudge

    judge = None
    with closing(pipe), suppress(EOFError, BrokenPipeError):
        try:
            while True:
                method, argument = pipe.recv()
                problem = ""
                try:
                    judge = judge or ReceiptJudge(root, scheduler)
                    getattr(judge, method)(argument)
                except CannotConfine as reason:
                    problem = f"students' code cannot be confined here, so none is run: {reason}."
                except (InputError, OSError) as error:
                    problem = str(error)
                except Exception as error:
                    traceback.print_exc()
                    problem = f"{type(error).__name__}: {error}"
                pipe.send(problem)
        finally:
            if judge:
                judge.close()
