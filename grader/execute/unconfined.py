"""Processes with a time limit and no confinement, for any system. Each is a fresh interpreter, and cannot fork."""

import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import Access, clean_environment
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.inside.wire import Enter, Request, framed
from gabarito.grader.execute.process import Process, Stopped, Workspace

_START_UP = Limits(cpu_seconds=300)


class FreshInterpreters:
    confinement = "none"

    def __init__(self, access: Access, modules: tuple[str, ...]) -> None:
        self._access, self._modules = access, modules
        self._scratch = Scratch.create(tempfile.gettempdir(), access.course, access.linked)
        self._last: UnconfinedProcess | None = None

    def start(self, workspace: Workspace, continuing: bool) -> "UnconfinedProcess":
        keep_files = bool(continuing and self._last and self._last.kept_files)
        if not keep_files:
            self._scratch.empty()
        folder = workspace.prepare(self._scratch, keep_files=keep_files)
        self._last = UnconfinedProcess(self._access.boot_command(self._modules, confined=False), self._scratch)
        self._last.send(Enter(folder))
        return self._last

    def close(self) -> None:
        with suppress(OSError):  # Windows refuses while a program that the student started holds a file.
            self._scratch.remove()


class UnconfinedProcess(Process):
    def __init__(self, command: list[str], scratch: Scratch) -> None:
        super().__init__()
        self.kept_files = False
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch.work,
            env=clean_environment() | scratch.environment(),
            start_new_session=True,
        )
        # Windows cannot poll a pipe.
        self._chunks: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()
        self.allow(_START_UP)
        try:
            self.receive()
        except Stopped:
            self.close()
            raise RuntimeError("the interpreter that runs students' code did not start") from None

    def allow(self, limits: Limits) -> None:
        # With no portable clock for another process's CPU time, the two limits make one.
        self._seconds = limits.cpu_seconds + limits.wall_seconds
        self._deadline = time.monotonic() + self._seconds

    def spent(self) -> float:
        return 1 - (self._deadline - time.monotonic()) / self._seconds

    def limit_memory(self, megabytes: float, most: float) -> None:
        """There is no portable way to."""

    def send(self, request: Request) -> None:
        assert self._child.stdin
        try:
            self._child.stdin.write(framed(request))
            self._child.stdin.flush()
        except (OSError, ValueError):
            raise Stopped("crash") from None

    def interrupt(self) -> None:
        if sys.platform != "win32":
            self._child.send_signal(signal.SIGINT)

    def close(self, keep_files: bool = False) -> None:
        if sys.platform != "win32" and self._child.returncode is None:
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            assert self._child.stdin
            self._child.stdin.close()
        self.kept_files = keep_files

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def _read(self) -> bytes:
        try:
            return self._chunks.get(timeout=self._deadline - time.monotonic())
        except (queue.Empty, ValueError):
            raise Stopped("cpu") from None
