"""Spreads work for a whole class over this machine's cores."""

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_PR_SET_PDEATHSIG = 1
_inherited: list[Any] = []  # in a fork, the function and its items


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def follow_parent(parent: int) -> None:
    """For a forked worker: leaves Ctrl-C to the parent, and dies with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def on_all_cores(function: Callable[[Item], Outcome], items: Sequence[Item], *, batch: int = 10) -> Iterator[Outcome]:
    """Like `map`, in forks, so that only the outcomes need to be picklable. `batch` items make a fork worth while."""
    # The first batch is done here, so that the forks inherit its imports and compiled templates.
    yield from map(function, items[:batch])
    rest = range(batch, len(items))
    workers = min(cores(), len(rest) // batch)
    if workers < 2 or sys.platform != "linux":
        yield from (function(items[index]) for index in rest)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _inherit, (os.getpid(), function, items))
    try:
        yield from pool.map(_apply, rest, chunksize=batch)
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(parent: int, *work: Any) -> None:
    follow_parent(parent)
    _inherited[:] = work


def _apply(index: int) -> Any:
    function, items = _inherited
    return function(items[index])
