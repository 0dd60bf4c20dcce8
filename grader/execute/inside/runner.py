"""A student's process, which answers the judge's requests until it is killed."""

import gc
import os
import pickle
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from gabarito.grader.execute.inside.calls import call_on_cases
from gabarito.grader.execute.inside.cells import Cells
from gabarito.grader.execute.inside.interpreter import allow_only, seed_randomness
from gabarito.grader.execute.inside.purity import names_used_if_pure
from gabarito.grader.execute.inside.shell import Shell, create_shell
from gabarito.grader.execute.inside.stand_ins import StandIns
from gabarito.grader.execute.inside.statements import Statements
from gabarito.grader.execute.inside.ways import attempt
from gabarito.grader.execute.inside.wire import (
    LENGTH,
    Ask,
    CallTask,
    Enter,
    ExpectTasks,
    Fork,
    Forked,
    ImportRefused,
    Inspect,
    Inspected,
    LimitMemory,
    LoadCell,
    Prerequisite,
    Reply,
    RunCell,
    decode_request,
    framed,
)

# These are bound now, because a student may replace them in their modules.
_read, _write, _exit, _getpid, _loads = os.read, os.write, os._exit, os.getpid, pickle.loads
_fork = getattr(os, "fork", None)


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self._outgoing = outgoing
        self._owner = _getpid()

    @property
    def inherited(self) -> bool:
        """Whether this process is a fork that the student's code made, which must not reply to the judge."""
        return _getpid() != self._owner

    def send(self, reply: Reply) -> None:
        if self.inherited:
            _exit(0)
        self._write(reply)

    def ask(self, question: Ask) -> bytes:
        """Any thread or fork may, one at a time."""
        self._write(question)
        return bytes(self.receive().pickled)

    def receive(self) -> Any:
        return decode_request(self._exactly(LENGTH.unpack(self._exactly(LENGTH.size))[0]))

    def _write(self, reply: Reply) -> None:
        data = memoryview(framed(reply))
        while data:
            data = data[_write(self._outgoing, data) :]

    def _exactly(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            data += _read(self.incoming, size - len(data)) or _exit(0)
        return data


class Runner:
    _statements: Statements
    _channel: Channel
    _stand_ins: StandIns | None = None

    def __init__(self, shell: Shell, limit_memory: Callable[[int, int], None]) -> None:
        self._shell, self._cells, self._limit_memory = shell, Cells(shell), limit_memory

    def serve(self, channel: Channel) -> NoReturn:
        self._channel = channel
        gc.enable()
        seed_randomness()
        sys.setrecursionlimit(3000)  # as in a kernel
        while True:
            match request := self._channel.receive():
                case Enter(folder):
                    self._shell.enter(folder)
                case LimitMemory(size, ceiling):
                    self._limit_memory(size, ceiling)
                case RunCell():
                    self._send(self._cells.run(request))
                case ExpectTasks(tasks, importable, helped):
                    allow_only(importable, self._shell.user_ns, self._refuse_import)
                    self._statements = Statements(self._shell, tasks, self._send, self._step_in)
                    self._step_in(helped)
                case LoadCell():
                    self._send(self._statements.load(request))
                case Inspect():
                    self._send(self._inspect(request))
                case Fork():
                    self._fork()
                case CallTask():
                    self._call(request)

    def _send(self, reply: Reply) -> None:
        self._channel.send(reply)

    def _refuse_import(self, module: str) -> None:
        if not self._channel.inherited:
            self._send(ImportRefused(module))

    def _step_in(self, helped: Sequence[Prerequisite] = ()) -> None:
        if helped and not self._stand_ins:
            self._stand_ins = StandIns(self._shell.user_ns, [*helped], self._channel.ask)
        if self._stand_ins:
            self._stand_ins.step_in()

    def _inspect(self, request: Inspect) -> Inspected:
        if threading.active_count() > 1:  # What a thread does in the meantime cannot be told.
            return Inspected(None)
        return Inspected(names_used_if_pure(self._statements.restore(request.task, request.cell), self._shell.user_ns))

    def _call(self, request: CallTask) -> None:
        function = self._statements.restore(request.task, request.cell)
        self._step_in(request.helped)
        called = partial(attempt, request, function)
        call_on_cases(called, [_loads(case) for case in request.cases], request.shortcuts, self._send)

    def _fork(self) -> None:
        """Returns in both processes, each with a channel of its own."""
        assert _fork
        carrier = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, self._channel.incoming)
        carrier.setblocking(True)
        (descriptor,) = socket.recv_fds(carrier, 1, 1)[1]
        carrier.detach()
        if child := _fork():
            os.close(descriptor)
            self._send(Forked(child))
        else:
            os.close(self._channel.incoming)
            self._channel = Channel(descriptor, descriptor)


def main(settings: dict[str, Any]) -> None:
    """Without confinement, this process is the student's, and it talks over its standard streams."""
    channel = Channel(os.dup(0), os.dup(1))
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    shell = create_shell(settings["modules"])
    channel.send(Forked(os.getpid()))
    Runner(shell, lambda *_: None).serve(channel)
