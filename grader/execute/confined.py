"""Confined processes, forked from a warm interpreter. Linux only."""

import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import boot_command, clean_environment
from gabarito.grader.execute.inside.wire import Forked, framed_request
from gabarito.grader.execute.process import CannotConfine, Process, Stopped, place_files
from gabarito.grader.execute.watch import Group, status

TICK = 0.05


class WarmInterpreter:
    """Starts at once and in the background. It cleans up after itself when the judge ends, however that happens."""

    def __init__(self, path: list[str], readable: list[str], modules: tuple[str, ...]) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        settings = {"readable": readable, "listable": path, "temporary": tempfile.gettempdir(), "cache": _font_cache()}
        command = boot_command(path, modules, confined=True, control=theirs.fileno(), **settings)
        with theirs:
            self._server = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=clean_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._scratch, self._kept = "", False
        self._next = self._order(b"wipe")

    def start(self, files: dict[str, bytes], continuing: bool) -> "ConfinedProcess":
        if self._kept and not continuing:
            self._next.close()
            self._finished(keep_files=False)
        if not self._scratch:
            self._scratch = self._greeting(self._control)[0]
        pid, (listener,) = self._greeting(self._next)
        group = Group(int(pid), listener, self._scratch, files)
        process = ConfinedProcess(self._next, group.leader, group, self._finished)
        try:
            place_files(Path(self._scratch), {} if self._kept else files)
        except BaseException:
            process.close()
            raise
        return process

    def close(self) -> None:
        self._next.close()
        self._control.close()
        self._server.wait()

    def _finished(self, keep_files: bool) -> None:
        # Ordered now, so that the next process is ready by the time that it is wanted.
        self._kept = keep_files
        self._next = self._order(b"keep" if keep_files else b"wipe")

    def _order(self, request: bytes) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._control, [request], [theirs.fileno()])
        return ours

    @staticmethod
    def _greeting(source: socket.socket) -> tuple[str, list[int]]:
        message, descriptors = b"", list[int]()
        # A peer that closes with our order unread resets the connection once, ahead of its last words.
        for _ in range(2):
            with suppress(ConnectionError):
                message, descriptors, _flags, _address = socket.recv_fds(source, 4096, 1)
                break
        if message.startswith(b"!"):
            raise CannotConfine(message[1:].decode())
        if not message:
            raise RuntimeError("the interpreter that runs students' code ended unexpectedly")
        return message.decode(), descriptors


def _font_cache() -> str:
    """Where matplotlib keeps its list of fonts, which takes seconds to make. Students cannot reach it."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gabarito")
        folder.mkdir(parents=True, exist_ok=True)
        return str(folder)
    return ""


class ConfinedProcess(Process):
    def __init__(self, channel: socket.socket, pid: int, group: Group, finished: Callable[[bool], None] | None) -> None:
        super().__init__()
        self._channel, self._pid, self._group, self._finished = channel, pid, group, finished
        channel.setblocking(False)
        self._poll = select.poll()
        self._poll.register(group.listener, select.POLLIN)
        self._clock = (~pid << 3) | 2  # what clock_getcpuclockid returns
        self.allow(Limits())

    def allow(self, limits: Limits) -> None:
        self._cpu_end, self._idle_left = self._cpu() + limits.cpu_seconds, limits.wall_seconds
        self._limits, self._waited, self._checked = limits, 0.0, time.monotonic()

    def spent(self) -> float:
        cpu_left = self._cpu_end - self._cpu()
        return 1 - min(cpu_left / self._limits.cpu_seconds, self._idle_left / self._limits.wall_seconds)

    def limit_memory(self, megabytes: float, most: float) -> None:
        self._group.memory_limit = megabytes * 2**20
        self.send("limit", found.size if (found := status(self._pid)) else 0, megabytes, most)

    def send(self, *request: Any) -> None:
        data = memoryview(framed_request(*request))
        while data:
            try:
                data = data[self._channel.send(data) :]
            except BlockingIOError:
                self._wait(select.POLLOUT)
            except OSError:
                raise Stopped("crash") from None

    def interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGINT)

    def kill_strays(self) -> None:
        self._group.kill_strays()

    @contextmanager
    def fork(self) -> Iterator[Process]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self.allow(Limits())
                self._group.expecting_fork = True
                self.send("fork")
                try:
                    socket.send_fds(self._channel, [b"."], [theirs.fileno()])
                except OSError:
                    raise Stopped("crash") from None
            reply = self.receive()
            # The number comes from the student's side, and we are going to kill it.
            found = status(reply.pid) if isinstance(reply, Forked) and reply.pid != self._pid else None
            if not isinstance(reply, Forked) or not found or found.group != self._group.leader:
                raise Stopped("crash")
            try:
                yield ConfinedProcess(ours, reply.pid, self._group, None)
            finally:
                with suppress(ProcessLookupError):
                    if os.getpgid(reply.pid) == self._group.leader:
                        os.kill(reply.pid, signal.SIGKILL)
                self._group.kill_strays()

    def close(self, keep_files: bool = False) -> None:
        if finished := self._finished:
            self._finished = None
            self._group.kill()
            self._channel.close()
            finished(keep_files)

    def _read(self) -> bytes:
        while True:
            self._wait(select.POLLIN)
            try:
                return self._channel.recv(2**16)
            except BlockingIOError:
                continue
            except OSError:
                return b""

    def _wait(self, event: int) -> None:
        self._poll.register(self._channel, event)
        while True:
            started = time.monotonic()
            if started - self._checked >= TICK:
                self._checked = started
                self._check_use()
            ready = dict(self._poll.poll(max(TICK - self._waited, 0) * 1000))
            self._waited += time.monotonic() - started
            if not ready:
                self._count_idleness()
            if (flags := ready.get(self._group.listener, 0)) & select.POLLIN:
                self._group.answer_clone()
            elif flags:
                self._poll.unregister(self._group.listener)
            if self._channel.fileno() in ready:
                return

    def _check_use(self) -> None:
        if self._cpu() > self._cpu_end:
            raise Stopped("cpu")
        self._group.check(self._pid)

    def _count_idleness(self) -> None:
        # Only time that the process chose to spend waiting counts, so that a busy machine changes no grade.
        found = status(self._pid)
        if not found or found.ended:
            raise Stopped("crash")
        self._idle_left -= 0 if found.running else min(self._waited, 2 * TICK)
        self._waited = 0
        if self._idle_left <= 0:
            raise Stopped("wall")

    def _cpu(self) -> float:
        try:
            return time.clock_gettime(self._clock)
        except OSError:
            return 0
