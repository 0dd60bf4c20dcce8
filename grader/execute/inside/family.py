"""Finds the processes that descend from the warm interpreter. It adopts orphans, so none can leave the family."""

import os
import signal
from contextlib import suppress
from typing import NamedTuple

PAGE = os.sysconf("SC_PAGE_SIZE")
ON_GVISOR = "gvisor" in os.uname().release or os.uname().version.endswith(
    "Jan 10 15:06:54 PST 2016"
)  # Its date is fixed.


class Status(NamedTuple):
    running: bool  # False in an uninterruptible wait, which `vfork` can make last for ever.
    ended: bool  # False while other threads outlive the first.
    parent: int
    group: int
    threads: int
    resident: int  # bytes


def read_proc(path: str) -> bytes:
    """A small file under /proc, or nothing if its process is gone."""
    try:
        descriptor = os.open(f"/proc/{path}", os.O_RDONLY)
        try:
            return os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def status(process: int | str) -> Status | None:
    fields = read_proc(f"{process}/stat").rpartition(b")")[2].split()
    if len(fields) < 22:
        return None
    state, threads = fields[0], int(fields[17])
    ended = state in b"ZX" and threads <= 1
    return Status(state == b"R", ended, int(fields[1]), int(fields[2]), threads, int(fields[21]) * PAGE)


def data_size(pid: int) -> int:
    """The bytes that count against the limit on a process's data."""
    fields = read_proc(f"{pid}/status").rpartition(b"\nVmData:")[2].split()
    return int(fields[0]) * 1024 if fields and fields[0].isdigit() else 0


class Family:
    def __init__(self, ancestor: int) -> None:
        self._ancestor = ancestor
        self._strangers: set[int] = set()  # Remembering them keeps a look cheap on a busy server.

    def members(self) -> dict[int, Status]:
        """Every descendant, including those that have ended and were not waited for."""
        present = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self._strangers &= present
        unplaced = {pid: found for pid in present - self._strangers - {self._ancestor} if (found := status(pid))}
        members: dict[int, Status] = {}
        while children := [
            p for p, each in unplaced.items() if each.parent in members or each.parent == self._ancestor
        ]:
            members |= {pid: unplaced.pop(pid) for pid in children}
        # A process whose parent ended while we were reading may be ours, so it is looked at again next time.
        while others := [p for p, each in unplaced.items() if each.parent in self._strangers or not each.parent]:
            self._strangers.update(others)
            unplaced = {pid: each for pid, each in unplaced.items() if pid not in self._strangers}
        return members

    def includes(self, process_or_thread: int) -> bool:
        found = status(process_or_thread)
        while found and found.parent and found.parent != self._ancestor:
            found = status(found.parent)
        return bool(found and found.parent)

    def inherited(self, pid: int) -> int:
        """The bytes that a fork shared with its parent when it began, if that is known."""
        return 0

    def kill(self, spared: int = 0) -> None:
        while living := [pid for pid, each in self.members().items() if pid != spared and not each.ended]:
            for pid in living:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
