"""Measures all of a submission's processes together, from outside: their number, CPU time, memory and files."""

import os
import time
from contextlib import suppress

from gabarito.grader.execute.inside.family import ON_GVISOR, PAGE, Family, Status, data_size, read_proc, status
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.process import Stopped

MOST_PROCESSES = 40
MOST_THREADS = 160
MOST_STARTED = 3000  # processes over the submission's life, counting the attempts that were refused
MOST_WRITTEN = 512 * 2**20
MOST_FILES = 5000
_KERNEL_TELLS_SHARES = os.path.exists("/proc/self/smaps_rollup")  # gVisor does not.


class Watch:
    def __init__(self, leader: int, family: Family, scratch: Scratch, given: dict[str, bytes]) -> None:
        self.leader = leader
        self.expecting_fork = False  # The judge's own forks do not count against the student.
        self._family, self._scratch = family, scratch
        self._given_files, self._given_size = len(given), sum(map(len, given.values()))
        self._memory_limit = float("inf")
        self._started = 0
        self._has_threads = False
        self._next_listing = 0.0
        self._room = 0  # how many more may start before we have to count them again
        self._cpu: dict[int, float] = {}  # by process, as last seen

    def admit(self, caller: int, is_thread: bool) -> bool:
        """Whether a new process or thread may start."""
        if self.expecting_fork and caller == self.leader and not is_thread:
            self.expecting_fork = False
            return True
        self._has_threads |= is_thread
        self._started += not is_thread
        if self._room <= 0:
            living = self._living(caller).values()
            threads_left = MOST_THREADS - sum(member.threads for member in living)
            processes_left = MOST_PROCESSES - len(living)
            if threads_left <= 0 or (processes_left <= 0 and not is_thread):
                self._started += is_thread
                return False
            self._room = min(threads_left, processes_left)
        self._room -= 1
        return True

    def is_alone(self) -> bool:
        """Whether the leader has no other thread and no child, so that a fork of it is a whole copy."""
        if not (self._started or self._has_threads):
            return True
        return sum(member.threads for member in self._living(self.leader).values()) == 1

    def cpu_seconds(self, pid: int) -> float:
        """The time used so far by `pid` and by every other process that the student's code started."""
        for member in self._family.members() if self._started else [pid]:
            with suppress(OSError):
                self._cpu[member] = _cpu_seconds(member)
        return sum(self._cpu.values())

    def is_working(self, pid: int) -> bool:
        """Whether any thread is running or waiting for a core. Raises if `pid` has ended."""
        living = self._living(pid)
        if pid not in living:
            raise Stopped("crash")
        return any(each.running or (each.threads > 1 and _thread_running(id)) for id, each in living.items())

    def limit_memory(self, pid: int, more: int) -> int:
        """Allows `more` bytes than are in use now. Returns the size of the data that `pid` has now."""
        sizes = [int(pages) * PAGE for pages in read_proc(f"{pid}/statm").split()] or [0] * 6
        self._memory_limit = more + (self._memory(self._living(pid)) if self._started else sizes[1])
        return sizes[5] or data_size(pid)

    def check(self, pid: int) -> None:
        """Raises if the processes, of which `pid` is at work, went past what resource limits cannot bound."""
        if self._started > MOST_STARTED:
            raise Stopped("crash")
        living = self._living(pid)
        # The quick sum counts a page once for every fork that shares it.
        # The slow one is too high if forks start or end while it is taken, so it must be too high every time.
        if sum(each.resident for each in living.values()) > self._memory_limit and all(
            self._memory(self._living(pid)) > self._memory_limit for _ in range(3)
        ):
            raise Stopped("memory")
        if sum(map(_written, living)) > MOST_WRITTEN:
            raise Stopped("disk")
        if (started := time.monotonic()) >= self._next_listing:
            if self._too_much_on_disk():
                raise Stopped("disk")
            # The student's system calls wait while we list files, so that takes a fifth of the time at most.
            self._next_listing = started + 5 * (time.monotonic() - started)

    def kill_strays(self) -> None:
        """Ends every process but the leader."""
        if self._started:
            self._family.kill(spared=self.leader)

    def _living(self, pid: int) -> dict[int, Status]:
        members = self._family.members() if self._started else {pid: status(pid)}
        return {id: member for id, member in members.items() if member and not member.ended}

    def _memory(self, processes: dict[int, Status]) -> int:
        """The bytes in use, with each shared page counted once."""
        return _proportional_memory(processes) if _KERNEL_TELLS_SHARES else self._least_memory(processes)

    def _least_memory(self, processes: dict[int, Status]) -> int:
        """The greater of two estimates that both err in the student's favour.

        One is what the forks have gained since they began. It misses pages that they rewrite, so the other is the part
        of the machine's memory that no other process can account for.
        """
        gained = sum(
            each.resident if pid == self.leader else max(_anonymous_memory(pid) - self._family.inherited(pid), 0)
            for pid, each in processes.items()
        )
        sizes = {line.split()[0]: int(line.split()[1]) * 1024 for line in read_proc("meminfo").splitlines()}
        others = (status(name) for name in os.listdir("/proc") if name.isdigit() and int(name) not in processes)
        rest = sizes.get(b"AnonPages:", 0) - sizes.get(b"Shmem:", 0) - sum(each.resident for each in others if each)
        return max(gained, min(rest, sum(each.resident for each in processes.values())))

    def _too_much_on_disk(self) -> bool:
        pending, files, size = [*self._scratch.writable, self._scratch.private], 0, 0
        while pending:
            try:
                with os.scandir(pending.pop()) as entries:
                    for entry in entries:
                        with suppress(FileNotFoundError):
                            files, size = files + 1, size + entry.stat(follow_symlinks=False).st_blocks * 512
                        pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
                        if files > MOST_FILES + self._given_files or size > MOST_WRITTEN + self._given_size:
                            return True
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # A folder was made unreadable or too deep, which would hide what is in it.
                return True
        return False


def _cpu_seconds(pid: int) -> float:
    whole = time.clock_gettime((~pid << 3) | 2)  # what clock_getcpuclockid returns
    if not ON_GVISOR:
        return whole
    own = time.clock_gettime((~pid << 3) | 1)  # without the kernel's part, which is many times slower here
    return own + (whole - own) / 10


def _thread_running(pid: int) -> bool:
    with suppress(OSError):
        return any((found := status(f"{pid}/task/{id}")) and found.running for id in os.listdir(f"/proc/{pid}/task"))
    return False


def _proportional_memory(processes: dict[int, Status]) -> int:
    """The bytes in use, with each shared page divided among the processes that share it."""
    total = 0
    for pid in processes:
        fields = read_proc(f"{pid}/smaps_rollup").split()
        if b"Pss:" in fields:
            total += int(fields[fields.index(b"Pss:") + 1]) * 1024
        elif found := status(pid):  # It is read again, because a process that has just ended holds nothing.
            total += found.resident
    return total


def _anonymous_memory(pid: int) -> int:
    """The bytes that are no library's files, which every worker maps and all of them share."""
    with suppress(OSError), open(f"/proc/{pid}/smaps", "rb") as file:
        return 1024 * sum(int(line.split()[1]) for line in file if line.startswith(b"Anonymous:"))
    return 0


def _written(pid: int) -> int:
    # This also counts files that were deleted while open, which no listing shows.
    fields = read_proc(f"{pid}/io").split()
    return int(fields[3]) if fields else 0
