"""Confined processes, forked from a warm interpreter. Linux only."""

import json
import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from gabarito.grader.course.cache import cache_folder
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import Access, clean_environment
from gabarito.grader.execute.clock import Waiting
from gabarito.grader.execute.confinements import Confinement, Offer, choose
from gabarito.grader.execute.inside.family import status
from gabarito.grader.execute.inside.wire import CellRan, Enter, Fork, Forked, LimitMemory, Request, RunCell, framed
from gabarito.grader.execute.process import CannotConfine, Process, Stopped, Workspace
from gabarito.grader.execute.refusals import Refusal
from gabarito.grader.execute.supervisor import Supervisor
from gabarito.grader.execute.system_call import Listener
from gabarito.grader.execute.watch import Watch

TICK = 0.05
NEWEST_LANDLOCK = 6  # the last version that has anything that we use
_TRIAL = """
import os
open("/proc/self/stat").close()
try:
    os.listdir("/")
except PermissionError:
    pass
else:
    raise AssertionError
"""


class WarmInterpreter:
    """Starts at once and in the background. It cleans up after itself when the judge ends, however that happens."""

    def __init__(self, access: Access, modules: tuple[str, ...]) -> None:
        self._access = access
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = access.boot_command(
            modules,
            confined=True,
            control=theirs.fileno(),
            landlock=NEWEST_LANDLOCK,
            readable=access.readable,
            course=access.course,
            linked=access.linked,
            temporary=tempfile.gettempdir(),
            font_cache=str(cache_folder("fonts") or ""),  # matplotlib takes seconds to list the fonts.
        )
        with theirs:
            self._server = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=clean_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._kept = False
        self._next = self._order(b"wipe")

    @property
    def confinement(self) -> str:
        return self._ready[0].name

    def start(self, workspace: Workspace, continuing: bool) -> "ConfinedProcess":
        if self._kept and not continuing:
            self._next.close()
            self._finished(keep_files=False)
        return self._start(workspace, *self._ready)

    def _start(self, workspace: Workspace, confinement: Confinement, supervisor: Supervisor) -> "ConfinedProcess":
        pid, descriptors = self._greeting(self._next)
        listener = confinement.listen(int(pid), descriptors)
        watch = Watch(int(pid), confinement.family, confinement.scratch, workspace.files)
        process = ConfinedProcess(self._next, watch.leader, _Oversight(watch, supervisor, listener), self._finished)
        supervisor.attend(watch, process.refusals.append)
        try:
            process.send(Enter(workspace.prepare(confinement.scratch, keep_files=self._kept)))
        except BaseException:
            process.close()
            raise
        return process

    @cached_property
    def _ready(self) -> tuple[Confinement, Supervisor]:
        offer = Offer(*json.loads(self._greeting(self._control)[0]))
        confinement = choose(offer)(offer, self._access, self._server.pid)
        supervisor = Supervisor(confinement.scratch, confinement.family, confinement.file_calls())
        if confinement.needs_trial:
            with closing(self._start(Workspace({}), confinement, supervisor)) as process:
                if failure := _trial(process):
                    raise CannotConfine(f"{confinement.name} does not work on this kernel ({failure})")
        return confinement, supervisor

    def close(self) -> None:
        self._next.close()
        self._control.close()
        self._server.wait()

    def _finished(self, keep_files: bool) -> None:
        # The order goes out now, so that the next process is ready by the time that it is wanted.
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
                message, descriptors, _flags, _address = socket.recv_fds(source, 2**14, 2)
                break
        if message.startswith(b"!"):
            raise CannotConfine(message[1:].decode())
        if not message:
            raise RuntimeError("the interpreter that runs students' code ended unexpectedly")
        return message.decode(), descriptors


def _trial(process: Process) -> str:
    """Why a process is not both refused and served, or nothing. No student must be the first to find that out."""
    try:
        process.send(RunCell(_TRIAL, []))
        reply = process.receive()
    except Stopped as stop:
        return stop.reason
    return reply.error if isinstance(reply, CellRan) else "crash"


@dataclass
class _Oversight:
    """What a submission's process shares with the forks that the judge makes of it."""

    watch: Watch
    supervisor: Supervisor
    listener: Listener
    waiting: Waiting = field(default_factory=Waiting)
    answering: float = 0  # seconds, which the student is charged, or cheap calls could keep the judge busy for long


class ConfinedProcess(Process):
    def __init__(
        self,
        channel: socket.socket,
        pid: int,
        oversight: _Oversight,
        finished: Callable[[bool], None] | None,
        refusals: deque[Refusal] | None = None,
    ) -> None:
        super().__init__(refusals)
        self._finished = finished  # None for a fork, and once the process is closed
        self._channel, self._pid, self._oversight, self._watch = channel, pid, oversight, oversight.watch
        channel.setblocking(False)
        self._poll = select.poll()
        self._poll.register(oversight.listener, select.POLLIN)
        self.allow(Limits())

    def allow(self, limits: Limits) -> None:
        self._cpu_end, self._idle_left = self._cpu_seconds() + limits.cpu_seconds, limits.wall_seconds
        self._limits, self._waited, self._checked = limits, 0.0, time.monotonic()

    def spent(self) -> float:
        cpu_left = self._cpu_end - self._cpu_seconds()
        return 1 - min(cpu_left / self._limits.cpu_seconds, self._idle_left / self._limits.wall_seconds)

    def limit_memory(self, megabytes: float, most: float) -> None:
        more, ceiling = int(megabytes * 2**20), int(most * 2**20)
        size = self._watch.limit_memory(self._pid, more)
        self.send(LimitMemory(size + more, size + ceiling))

    def send(self, request: Request) -> None:
        data = memoryview(framed(request))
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
        self._watch.kill_strays()

    @contextmanager
    def fork(self) -> Iterator[Process]:
        if not self._watch.is_alone():  # A fork would get the student's pools without their workers.
            yield self
            return
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self.allow(Limits())
                self._watch.expecting_fork = True
                self.send(Fork())
                try:
                    socket.send_fds(self._channel, [b"."], [theirs.fileno()])
                except OSError:
                    raise Stopped("crash") from None
            reply = self.receive()
            # The number comes from the student's side, and we are going to kill that process.
            if not isinstance(reply, Forked) or not (found := status(reply.pid)) or found.parent != self._pid:
                raise Stopped("crash")
            try:
                yield ConfinedProcess(ours, reply.pid, self._oversight, None, self.refusals)
            finally:
                with suppress(ProcessLookupError):
                    if (found := status(reply.pid)) and found.parent == self._pid:
                        os.kill(reply.pid, signal.SIGKILL)
                self._watch.kill_strays()

    def close(self, keep_files: bool = False) -> None:
        if finished := self._finished:
            self._finished = None
            with suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGKILL)
            self._oversight.listener.close()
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
        listener = self._oversight.listener
        self._poll.register(self._channel, event)
        while True:
            started = time.monotonic()
            if started - self._checked >= TICK:
                self._check_use()
                self._checked = started = time.monotonic()
            ready = dict(self._poll.poll(max(TICK - self._waited, 0) * 1000))
            self._waited += time.monotonic() - started
            if not ready:
                self._count_idleness()
            if (flags := ready.get(listener.fileno(), 0)) & select.POLLIN:
                before = time.thread_time()
                self._oversight.supervisor.answer(listener)
                self._oversight.answering += time.thread_time() - before
            elif flags:
                self._poll.unregister(listener)
            if self._channel.fileno() in ready:
                return

    def _cpu_seconds(self) -> float:
        return self._shown_seconds() - self._oversight.waiting.seconds

    def _shown_seconds(self) -> float:
        listener = self._oversight.listener
        calls = listener.cpu_seconds() + self._oversight.answering
        return self._watch.cpu_seconds(self._pid) + calls / listener.slowness

    def _check_use(self) -> None:
        self._oversight.listener.tick()
        shown, waiting = self._shown_seconds(), self._oversight.waiting
        if waiting.is_due(shown) or shown - waiting.seconds > self._cpu_end:
            waiting.measure(shown)
        if shown - waiting.seconds > self._cpu_end:
            raise Stopped("cpu")
        self._watch.check(self._pid)

    def _count_idleness(self) -> None:
        # Only time that the code chose to spend waiting counts, so that a busy machine changes no grade.
        busy = self._oversight.listener.is_busy  # It is asked twice, since the turn may pass while we look.
        if not (busy() or self._watch.is_working(self._pid) or busy() or self._poll.poll(0)):
            self._idle_left -= min(self._waited, 2 * TICK)
        self._waited = 0
        if self._idle_left <= 0:
            raise Stopped("wall")
