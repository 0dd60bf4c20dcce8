"""Judges on this machine's cores: a forked judge for each, with a warm interpreter of its own."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from multiprocessing.connection import Connection, wait
from typing import Any

from gabarito.exercises.errors import InputError
from gabarito.grader.course.cores import follow_parent
from gabarito.grader.course.result import Result
from gabarito.grader.judge.submission import Judge

Work = Callable[[Judge, str], Result]


def judge_locally(students: Sequence[str], new_judge: Callable[[], Judge], work: Work, jobs: int) -> Iterator[Result]:
    """Results in the order in which they finish."""
    if min(jobs, len(students)) == 1 or sys.platform != "linux":
        with closing(new_judge()) as judge:
            yield from (work(judge, student) for student in students)
        return
    context = multiprocessing.get_context("fork")
    # Judges take the next student themselves, so none waits for us while we write.
    taken = context.Value("l", 0)
    workers = {}
    try:
        for _ in range(min(jobs, len(students))):
            ours, theirs = context.Pipe(duplex=False)
            workers[ours] = context.Process(target=_serve, args=(students, taken, new_judge, work, theirs, os.getpid()))
            workers[ours].start()
            theirs.close()
        active = list(workers)
        while active:
            for connection in wait(active):
                message = _receive(connection)
                if message is None:
                    active.remove(connection)  # type: ignore[arg-type]
                else:
                    yield message
    finally:
        for connection, process in workers.items():
            process.terminate()
            process.join()
            connection.close()


def _receive(connection: Any) -> Result | None:
    try:
        message: Result | BaseException | None = connection.recv()
    except EOFError:
        raise InputError("A grading process was killed. What was graded is kept: run the command again.") from None
    if isinstance(message, BaseException):
        raise message
    return message


def _serve(
    students: Sequence[str], taken: Any, new_judge: Callable[[], Judge], work: Work, parent: Connection, parent_id: int
) -> None:
    follow_parent(parent_id)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with closing(new_judge()) as judge:
            while True:
                with taken.get_lock():
                    index = taken.value
                    taken.value += 1
                if index >= len(students):
                    break
                parent.send(work(judge, students[index]))
        parent.send(None)
    except Exception as error:
        parent.send(error)
