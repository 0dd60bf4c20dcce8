"""Spreads work for a whole class over this machine's cores.

The workers are forks, so they inherit the work and only its outcomes need to be picklable.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from gabarito.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# Each worker enters this once, calls the function that it gives for each of its items, and leaves it at the end.
Setup = Callable[[], AbstractContextManager[Callable[[Item], Outcome]]]

_PR_SET_PDEATHSIG = 1


class WorkerKilled(InputError):
    """A worker died without a word, as when the system runs out of memory."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def on_all_cores(function: Callable[[Item], Outcome], items: Sequence[Item], *, batch: int = 10) -> Iterator[Outcome]:
    """Like `map`. A worker takes `batch` items at a time, which should be enough work to pay for starting it."""
    # The first batch is done here, so that the workers inherit its imports and compiled templates.
    yield from map(function, items[:batch])
    starts = range(batch, len(items), batch)

    def do_batch(start: int) -> tuple[int, list[Outcome]]:
        return start, [function(item) for item in items[start : start + batch]]

    finished: dict[int, list[Outcome]] = {}
    due = batch
    workers = min(cores(), len(items) // batch - 1)
    with closing(in_workers(lambda: nullcontext(do_batch), starts, workers)) as batches:
        for start, outcomes in batches:
            finished[start] = outcomes
            while due in finished:
                yield from finished.pop(due)
                due += batch


def with_progress(outcomes: Iterable[Outcome], total: int, progress: Callable[[int, int], None]) -> Iterator[Outcome]:
    for done, outcome in enumerate(outcomes, 1):
        progress(done, total)
        yield outcome


def in_workers(
    setup: Setup[Item, Outcome], items: Sequence[Item], workers: int, *, pinned: bool = False
) -> Generator[Outcome, None, None]:
    """The outcomes in the order in which they finish. Where forking is not safe, the calling thread does the work.

    `pinned` suits workers that take turns with processes of their own. It holds only if there is one for each core.
    """
    workers = min(workers, len(items))
    # A fork inherits the locks that other threads hold, but not the threads that would release them.
    if workers > 1 and sys.platform == "linux" and threading.active_count() == 1:
        yield from _in_forks(setup, items, workers, pinned and workers == cores())
    else:
        with setup() as function:
            yield from map(function, items)


def _in_forks(setup: Setup[Item, Outcome], items: Sequence[Item], count: int, pinned: bool) -> Iterator[Outcome]:
    context = multiprocessing.get_context("fork")
    # Workers take the next item themselves, so none of them waits while we handle an outcome.
    taken = context.Value("l", 0)
    workers = {}
    try:
        for core in sorted(os.sched_getaffinity(0)) if pinned else [None] * count:
            ours, theirs = context.Pipe(duplex=False)
            worker = context.Process(target=_serve, args=(setup, items, taken, theirs, os.getpid(), core))
            worker.start()
            workers[ours] = worker
            theirs.close()
        active: list[Any] = list(workers)
        while active:
            for connection in wait(active):
                if message := _receive(connection):
                    yield message[0]
                else:
                    active.remove(connection)
    finally:
        for worker in workers.values():
            worker.terminate()
        for ours, worker in workers.items():
            worker.join()
            ours.close()


def _receive(connection: Any) -> list[Any]:
    """A list of one outcome, or an empty list when the worker has finished."""
    try:
        message: list[Any] | Exception = connection.recv()
    except (EOFError, OSError):
        raise WorkerKilled("A worker process was killed. Run the command again.") from None
    if isinstance(message, Exception):
        raise message
    return message


def _serve(
    setup: Setup[Item, Outcome], items: Sequence[Item], taken: Any, parent: Connection, parent_id: int, core: int | None
) -> None:
    follow_parent(parent_id)
    if core is not None:
        _stay_on(core)
    gc.freeze()  # The collector would otherwise search, and so copy, all that we inherited.
    try:
        with _without_openmp_threads(), setup() as function, _ending_children():
            while (index := _take(taken)) < len(items):
                parent.send([function(items[index])])
        parent.send([])
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        parent.send(error)


def _stay_on(core: int) -> None:
    """Turns then wake no other core and find the caches warm, and a message does not interrupt its sender."""
    with suppress(OSError):  # gVisor has no other policy.
        os.sched_setaffinity(0, {core})
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@contextmanager
def _ending_children() -> Iterator[None]:
    """An item's own code may leave a pool running, as joblib does, and Python would wait for it before exiting."""
    try:
        yield
    finally:
        for child in multiprocessing.active_children():
            child.terminate()


def _take(taken: Any) -> int:
    with taken.get_lock():
        taken.value += 1
        return int(taken.value) - 1


def follow_parent(parent_id: int) -> None:
    """Leaves Ctrl-C to the parent, cleans up when the parent asks us to stop, and dies when the parent dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_id:
        os._exit(1)


def _without_openmp_threads() -> AbstractContextManager[Any]:
    """If scikit-learn has run in the parent, OpenMP would wait for ever for threads that the fork does not have."""
    if "numpy" not in sys.modules:
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limits: AbstractContextManager[Any] = threadpool_limits(1, user_api="openmp")
    return limits
