"""Watches one confined process group from outside: its new processes, its memory and its files."""

import fcntl
import os
import signal
import struct
from contextlib import suppress
from typing import NamedTuple

from gabarito.grader.execute.process import Stopped

MOST_PROCESSES = 8
MOST_THREADS = 32
MOST_ATTEMPTS = 1000  # to start either, over the group's life
MOST_WRITTEN = 512 * 2**20
MOST_FILES = 5000
_RECEIVE, _RESPOND, _CONTINUE = 0xC0502100, 0xC0182101, 1  # seccomp's notification interface
_PAGE = os.sysconf("SC_PAGE_SIZE")


class Status(NamedTuple):
    running: bool  # not so in an uninterruptible wait, which `vfork` can make last for ever
    ended: bool  # not so while other threads outlive the first
    group: int
    threads: int
    size: int  # of its address space
    resident: int


def status(pid: int | str) -> Status | None:
    try:
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        try:
            fields = os.read(descriptor, 2000).rpartition(b")")[2].split()
        finally:
            os.close(descriptor)
        return Status(
            fields[0] == b"R",
            fields[0] in b"ZX" and int(fields[17]) <= 1,
            int(fields[2]),
            int(fields[17]),
            int(fields[20]),
            int(fields[21]) * _PAGE,
        )
    except (OSError, IndexError):
        return None


class Group:
    def __init__(self, leader: int, listener: int, scratch: str, given: dict[str, bytes]) -> None:
        self.leader = leader
        self.listener = listener
        self.expecting_fork = False
        self.memory_limit = 0.0
        self._scratch = scratch
        self._attempts = 0
        self._given_files, self._given_size = len(given), sum(map(len, given.values()))

    def answer_clone(self) -> None:
        """Lets a waiting thread or process be started, unless the group has enough."""
        request = bytearray(80)
        with suppress(OSError):  # the caller may have been killed meanwhile
            fcntl.ioctl(self.listener, _RECEIVE, request)
            cookie, caller = struct.unpack_from("QI", request)
            if self.expecting_fork and caller == self.leader:
                allowed, self.expecting_fork = True, False
            else:
                self._attempts += 1
                members = self._members().values()
                allowed = len(members) < MOST_PROCESSES and sum(member.threads for member in members) < MOST_THREADS
            response = struct.pack("QqiI", cookie, 0, 0 if allowed else -11, _CONTINUE if allowed else 0)  # EAGAIN
            fcntl.ioctl(self.listener, _RESPOND, response)
        if self._attempts > MOST_ATTEMPTS:
            raise Stopped("crash")

    def check(self, pid: int) -> None:
        """Raises if the group, in which `pid` is at work, has gone past what resource limits cannot bound."""
        members = self._members() if self._attempts else {}
        # Each process has its own memory limit, so many of them could multiply it.
        strays = [member for id, member in members.items() if id not in (pid, self.leader)]
        if sum(member.resident for member in strays) > self.memory_limit:
            raise Stopped("memory")
        if sum(map(_written, {pid, *members})) > MOST_WRITTEN or self._too_much_on_disk():
            raise Stopped("disk")

    def kill_strays(self) -> None:
        while self._attempts and (strays := self._members().keys() - {self.leader}):
            for pid in strays:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.leader, signal.SIGKILL)
        os.close(self.listener)

    def _members(self) -> dict[int, Status]:
        members = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if os.getpgid(int(name)) == self.leader and (found := status(name)) and not found.ended:
                    members[int(name)] = found
        return members

    def _too_much_on_disk(self) -> bool:
        pending, files, size = [self._scratch], 0, 0
        while pending:
            try:
                with os.scandir(pending.pop()) as entries:
                    for entry in entries:
                        files, size = files + 1, size + entry.stat(follow_symlinks=False).st_blocks * 512
                        pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
                        if files > MOST_FILES + self._given_files or size > MOST_WRITTEN + self._given_size:
                            return True
            except FileNotFoundError:
                continue
            except OSError:  # a folder made unreadable or too deep, to hide what is in it
                return True
        return False


def _written(pid: int) -> int:
    # This also counts files that were deleted while open, which no listing shows.
    with suppress(OSError, IndexError, ValueError), open(f"/proc/{pid}/io", "rb") as file:
        return int(file.read().split()[3])
    return 0
