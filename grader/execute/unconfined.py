"""Processes with a time limit and no confinement, for any system. Each is a fresh interpreter, and cannot fork."""

import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import boot_command, clean_environment
from gabarito.grader.execute.inside.wire import framed_request
from gabarito.grader.execute.process import Process, Stopped, place_files

_START_UP = Limits(cpu_seconds=300)


class UnconfinedProcess(Process):
    def __init__(self, path: list[str], modules: tuple[str, ...], files: dict[str, bytes]) -> None:
        super().__init__()
        self._folder = tempfile.mkdtemp(prefix="gabarito-")
        place_files(Path(self._folder), files)
        self._child = subprocess.Popen(
            boot_command(path, modules, confined=False),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env=clean_environment() | dict.fromkeys(("HOME", "USERPROFILE", "TEMP", "IPYTHONDIR"), self._folder),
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

    def send(self, *request: Any) -> None:
        assert self._child.stdin
        try:
            self._child.stdin.write(framed_request(*request))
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
        shutil.rmtree(self._folder, ignore_errors=True)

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
