"""The warm interpreter. It forks one confined process at a time, and never sees what that process is given."""

import gc
import os
import signal
import socket
import tempfile
from contextlib import suppress
from typing import Any, NoReturn

from gabarito.grader.execute.inside.confine import Confinement, limit_memory
from gabarito.grader.execute.inside.runner import Channel, serve
from gabarito.grader.execute.inside.scratch import wipe
from gabarito.grader.execute.inside.shell import Shell, create_shell


def main(settings: dict[str, Any]) -> NoReturn:
    control = socket.socket(fileno=settings["control"])
    scratch = tempfile.mkdtemp(prefix="gabarito-", dir=settings["temporary"])
    child = 0
    try:
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch, IPYTHONDIR=scratch, MPLCONFIGDIR=settings["cache"] or scratch)
        try:
            confinement = Confinement(settings["readable"], settings["listable"], scratch)
        except (OSError, RuntimeError) as error:
            control.send(f"!{error}".encode())
            raise SystemExit(1) from None
        shell = create_shell(settings["modules"])
        os.environ["MPLCONFIGDIR"] = scratch
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")  # if the machine runs out of memory, the judge must not be the one killed
        gc.freeze()  # the collector would otherwise touch, and so copy, every page in every fork
        control.send(scratch.encode())
        while True:
            request, descriptors, _, _ = socket.recv_fds(control, 16, 1)
            if not descriptors:
                break
            _end(child)
            if request == b"wipe":
                wipe(scratch)
            if not (child := os.fork()):
                control.close()
                _become_student(shell, confinement, descriptors[0])
            os.close(descriptors[0])
    except ConnectionError:
        pass  # the judge was killed
    finally:
        _end(child)
        wipe(scratch)
        os.rmdir(scratch)
    os._exit(0)


def _end(child: int) -> None:
    """Kills the child and all that it started. They cannot leave its process group."""
    if child:
        for kill in (os.kill, os.killpg):
            with suppress(ProcessLookupError):
                kill(child, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                os.wait()


def _become_student(shell: Shell, confinement: Confinement, descriptor: int) -> NoReturn:
    try:
        os.setsid()
        judge = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        os.dup2(0, 2)  # the null device, like 0 and 1
        try:
            listener = confinement.enter()
        except OSError as error:
            judge.send(f"!{error}".encode())
            raise
        socket.send_fds(judge, [b"%d" % os.getpid()], [listener])
        os.close(listener)
        serve(shell, Channel(descriptor, descriptor), limit_memory)
    finally:
        os._exit(1)
