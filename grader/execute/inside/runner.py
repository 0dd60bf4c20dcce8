"""A student's process: answers the judge's requests until it is killed."""

import gc
import os
import pickle
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from gabarito.exercises.standalone.checks import run_example
from gabarito.grader.execute.inside.calls import asking_the_judge, call_on_cases
from gabarito.grader.execute.inside.cells import Cells
from gabarito.grader.execute.inside.shell import Shell, create_shell, seed_randomness
from gabarito.grader.execute.inside.statements import Statements
from gabarito.grader.execute.inside.wire import LENGTH, Ask, Forked, Reply, framed_reply

# Bound now, as a student may replace them in their modules.
_read, _write, _fork, _exit, _getpid, _loads = (
    os.read,
    os.write,
    getattr(os, "fork", None),
    os._exit,
    os.getpid,
    pickle.loads,
)


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self._outgoing = outgoing

    def send(self, reply: Reply) -> None:
        data = memoryview(framed_reply(reply))
        while data:
            data = data[_write(self._outgoing, data) :]

    def receive(self) -> Any:
        return _loads(self._exactly(LENGTH.unpack(self._exactly(LENGTH.size))[0]))

    def ask(self, question: Ask) -> bytes:
        self.send(question)
        return bytes(self.receive()[0])

    def _exactly(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            data += _read(self.incoming, size - len(data)) or _exit(0)
        return data


def serve(shell: Shell, channel: Channel, limit_memory: Callable[[int, float, float], None]) -> NoReturn:
    gc.enable()
    seed_randomness()
    sys.path.insert(0, os.getcwd())
    sys.setrecursionlimit(3000)  # as in a kernel
    cells, pid = Cells(shell), _getpid()
    statements: Statements | None = None
    while _getpid() == pid:
        action, *arguments = channel.receive()
        if action == "limit":
            limit_memory(*arguments)
        elif action == "run":
            reply = cells.run(*arguments)
            if _getpid() == pid:
                channel.send(reply)
        elif action == "prepare":
            statements = Statements(shell, arguments[0], arguments[1], channel.send)
        elif action == "load" and statements:
            channel.send(statements.load(*arguments))
        elif action == "fork":
            channel, pid = _forked(channel), _getpid()
        elif action == "call" and statements:
            task, cases, shortcuts, helped, visible = arguments
            # A later cell may have reused a task's name for something else.
            shell.user_ns.update(statements.functions)
            for name, parameters in helped.items():
                shell.user_ns[name] = asking_the_judge(name, statements.functions.get(name), parameters, channel.ask)
            function = partial(run_example, statements.functions[task]) if visible else statements.functions[task]
            call_on_cases(function, [_loads(case) for case in cases], shortcuts, channel.send)
    _exit(0)


def _forked(channel: Channel) -> Channel:
    """Returns in both processes, each with its own channel. The judge sends the child's right after the request."""
    assert _fork
    carrier = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, channel.incoming)
    carrier.setblocking(True)
    (descriptor,) = socket.recv_fds(carrier, 1, 1)[1]
    carrier.detach()
    if child := _fork():
        os.close(descriptor)
        channel.send(Forked(child))
        return channel
    os.close(channel.incoming)
    return Channel(descriptor, descriptor)


def main(settings: dict[str, Any]) -> None:
    """Unconfined: this process is the student's, and talks over its standard streams."""
    channel = Channel(os.dup(0), os.dup(1))
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    shell = create_shell(settings["modules"])
    channel.send(Forked(os.getpid()))
    serve(shell, channel, lambda *_: None)
