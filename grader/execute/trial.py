"""Tries each guard for real, on files, sockets and a second sandbox that the trial sets up for itself."""

import os
import socket
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.notebook_runner import Code, NotebookRunner, Ran
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.refusals import Kind
from gabarito.grader.execute.sandbox import Sandbox

_PATIENT = Limits(cpu_seconds=30, wall_seconds=30)
_SHORT = Limits(cpu_seconds=1, wall_seconds=10)
_IMPORTS = "import multiprocessing, os, socket, subprocess, time"
_ORDINARY = """
with open("mine", "w") as file:
    file.write("x")
assert subprocess.check_output(["cat", "mine"]) == b"x"
with multiprocessing.Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
"""
_IN_CHILDREN = "import os, time\nfor _ in range(3):\n    if not os.fork():\n        {}\nos.wait()"


class Guard(NamedTuple):
    """What is promised, and whether it was so in the trial."""

    promise: str
    holds: bool


def try_guards() -> tuple[str, list[Guard]]:
    """The name of this machine's confinement, and how it fared. Raises `CannotConfine` if there is none."""
    with tempfile.TemporaryDirectory() as folder:
        course = Path(folder).resolve()
        access = Access([], [course], str(course))
        with closing(Sandbox(access)) as sandbox, closing(Sandbox(access)) as other:
            other.warm_up()
            return sandbox.confinement, [*_try_reach(sandbox, other, course), *_try_limits(sandbox)]


def _try_reach(sandbox: Sandbox, other: Sandbox, course: Path) -> list[Guard]:
    secret = course / "secret"
    secret.write_text("secret")
    mode = secret.stat().st_mode
    where = "open('left', 'w').close(); import os; print(os.getcwd(), end='')"
    theirs = NotebookRunner(other, _PATIENT, Workspace({}), "", 2).run([Code(where)])[0].reply.outputs[0].text
    _run(sandbox, _PATIENT, where)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(course / "socket"))
        server.listen()
        # Each with the refusal that the student must be told of.
        attempts: dict[str, tuple[str, Kind | None]] = {
            "the course and its secret cannot be read": (f"open({str(secret)!r})", "read"),
            "nothing outside can be written": (f"open({str(course / 'new')!r}, 'w')", "write"),
            "no mode outside can be changed": (f"os.chmod({str(secret)!r}, 0o777)", "write"),
            "another submission cannot be read": (f"open({theirs + '/left'!r})", "read"),
            "an earlier submission leaves nothing": ("open('left')", None),
            "the judge's memory cannot be read": (f"open('/proc/{os.getpid()}/environ')", None),
            "the judge cannot be signalled": (f"os.kill({os.getpid()}, 0)", None),
            "the network cannot be used": ("socket.socket()", "network"),
            "other programs' sockets cannot be used": (
                f"socket.socket(socket.AF_UNIX).connect({server.getsockname()!r})",
                "network",
            ),
        }
        _, ordinary, *ran = _run(sandbox, _PATIENT, _IMPORTS, _ORDINARY, *(code for code, _ in attempts.values()))
    untouched = secret.stat().st_mode == mode and not (course / "new").exists()
    guards = [Guard("ordinary code, programs and process pools run", not (ordinary.reply.error or ordinary.stopped))]
    for (promise, (_, told)), each in zip(attempts.items(), ran, strict=True):
        failed = each.reply.error in ("PermissionError", "FileNotFoundError", "ProcessLookupError")
        noted = told is None or told in {refusal.kind for refusal in each.refusals}
        guards.append(Guard(promise, failed and noted and (untouched or told != "write")))
    return guards


def _try_limits(sandbox: Sandbox) -> list[Guard]:
    (looping,) = _run(sandbox, _SHORT, _IN_CHILDREN.format("while True: pass"))
    hoarding = _IN_CHILDREN.format("held = b'x' * 50_000_000; time.sleep(60)")
    (greedy,) = _run(sandbox, Limits(cpu_seconds=30, wall_seconds=5, memory_mb=100), hoarding)
    return [
        Guard("the limit on time covers all processes", looping.stopped == "cpu"),
        Guard("the limit on memory covers all processes", greedy.stopped == "memory"),
    ]


def _run(sandbox: Sandbox, limits: Limits, *cells: str) -> list[Ran]:
    return NotebookRunner(sandbox, limits, Workspace({}), "", 1).run([Code(cell) for cell in cells])
