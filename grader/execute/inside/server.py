"""The warm interpreter. It forks one confined process at a time, and never sees what that process is given."""

import gc
import json
import os
import signal
import socket
from contextlib import suppress
from typing import Any, NoReturn

from gabarito.grader.execute.inside.confine import Restrictions, limit_memory
from gabarito.grader.execute.inside.family import Family
from gabarito.grader.execute.inside.rehearsal import rehearse
from gabarito.grader.execute.inside.runner import Channel, Runner
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.inside.shell import create_shell


def main(settings: dict[str, Any]) -> NoReturn:
    control = socket.socket(fileno=settings["control"])
    scratch = Scratch.create(settings["temporary"], settings["course"], settings["linked"])
    child = 0
    try:
        os.chdir(scratch.work)
        os.environ.update(scratch.environment(), MPLCONFIGDIR=settings["font_cache"] or scratch.home)
        try:
            rules = Restrictions(settings["readable"], settings["path"], [*scratch.writable], settings["landlock"])
        except (OSError, RuntimeError) as error:
            control.send(f"!{error}".encode())
            raise SystemExit(1) from None
        shell = create_shell(settings["modules"])
        rehearse(shell)
        runner = Runner(shell, limit_memory)
        os.environ.update(scratch.environment())
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")  # If the machine runs out of memory, the judge must not be the one that is killed.
        gc.freeze()  # The collector would otherwise touch, and so copy, every page in every fork.
        os.umask(umask := os.umask(0))
        control.send(json.dumps([scratch.root, rules.landlock_version, rules.traced, rules.call_names, umask]).encode())
        while True:
            request, descriptors, _, _ = socket.recv_fds(control, 16, 1)
            if not descriptors:
                break
            _end(child)
            if request == b"wipe":
                scratch.empty()
            if not (child := os.fork()):
                control.close()
                _become_student(runner, rules, descriptors[0])
            os.close(descriptors[0])
    except ConnectionError:
        pass  # The judge was killed.
    finally:
        _end(child)
        scratch.remove()
    os._exit(0)


def _end(child: int) -> None:
    """Kills the child and all that it started. Nothing new can start, because the judge no longer approves it."""
    if not child:
        return
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                Family(os.getpid()).kill()


def _become_student(runner: Runner, rules: Restrictions, descriptor: int) -> NoReturn:
    try:
        os.setsid()
        judge = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        os.dup2(0, 2)  # the null device, like 0 and 1
        try:
            rules.enter(judge)
        except OSError as error:
            judge.send(f"!{error}".encode())
            raise
        runner.serve(Channel(descriptor, descriptor))
    finally:
        os._exit(1)
