"""The threads that a tracer follows. None can get away from it, even where the kernel lets nobody adopt orphans."""

import os
import signal
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from gabarito.grader.execute.inside.family import Family, Status, read_proc, status
from gabarito.grader.execute.traced import ptrace

_THIS_THREADS_TRACEES = 0x40000000 | 0x20000000  # __WALL and __WNOTHREAD, which leaves the judge's children alone


class Stop(NamedTuple):
    thread: int
    signal: int  # 0 when the thread has ended
    event: int


class Tracees(Family):
    """Only the tracer's thread changes this, and only that thread may wait."""

    def __init__(self) -> None:
        self.waiting = False
        self._process_of: dict[int, int] = {}  # by thread
        self._inherited: dict[int, int] = {}
        self._postponed: deque[Stop] = deque()

    def members(self) -> dict[int, Status]:
        return {pid: found for pid in set(self._process_of.copy().values()) if (found := status(pid))}

    def includes(self, process_or_thread: int) -> bool:
        if process_or_thread in self._process_of:
            return True
        # A child that has ended is no longer traced, but its parent may still signal it.
        return bool((found := status(process_or_thread)) and found.parent in self._process_of)

    def inherited(self, pid: int) -> int:
        return self._inherited.get(pid, 0)

    def process_of(self, thread: int) -> int:
        return self._process_of.get(thread, thread)

    def begin(self, leader: int) -> None:
        ptrace.seize(leader)
        self._process_of, self._inherited = {leader: leader}, {}
        self._postponed.clear()

    def next_stop(self) -> Stop:
        """Raises ChildProcessError when no thread is left."""
        return self._postponed.popleft() if self._postponed else self._wait()

    def next_stop_of(self, thread: int) -> Stop:
        # Waiting for that thread alone could last for ever: a process does not end until its other threads are seen to.
        while (stop := self._wait()).thread != thread:
            self._postponed.append(stop)
        if not stop.signal or stop.event == ptrace.EXEC:  # Another thread's `execve` takes over the number.
            self._postponed.append(stop)
            raise ProcessLookupError
        return stop

    def kill(self, spared: int = 0) -> None:
        """Waits only briefly. A process with threads ends once the tracer has seen to them, and it may wait for us."""
        for _ in range(100):
            if all(each.ended for pid, each in self.members().items() if pid != spared):
                return
            self.kill_all(spared)
            time.sleep(0.002)

    def kill_all(self, spared: int = 0) -> None:
        """Does not wait for them to end."""
        for pid in set(self._process_of.copy().values()) - {spared}:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def _wait(self) -> Stop:
        self.waiting = True
        try:
            thread, code = os.waitpid(-1, _THIS_THREADS_TRACEES)
        finally:
            self.waiting = False
        if not os.WIFSTOPPED(code):
            self._process_of.pop(thread, None)
            return Stop(thread, 0, 0)
        stop = Stop(thread, os.WSTOPSIG(code), code >> 16)
        self._meet(thread)
        with suppress(ProcessLookupError):
            if stop.event in (ptrace.FORK, ptrace.VFORK, ptrace.CLONE):
                self._meet(ptrace.event_message(thread))
            elif stop.event == ptrace.EXEC:
                self._inherited.pop(thread, None)
                if (former := ptrace.event_message(thread)) != thread:
                    self._process_of.pop(former, None)
        return stop

    def _meet(self, thread: int) -> None:
        """A new thread's first stop and its parent's report of it come in either order."""
        if thread in self._process_of:
            return
        fields = read_proc(f"{thread}/status").rpartition(b"\nTgid:")[2].split()
        if fields and (found := status(thread)) and not found.ended:
            self._process_of[thread] = int(fields[0])
            self._inherited[thread] = found.resident
