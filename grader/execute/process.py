"""The judge's handle on a student's process. Whatever that process does, a call here returns or raises `Stopped`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.inside.wire import LARGEST_REPLY, LENGTH, OutOfMemory, Reply, decode_reply

Reason = Literal["cpu", "wall", "memory", "disk", "crash"]


class Stopped(Exception):
    """The process hit a limit, died, or sent something that is not a reply. Each reason is also a notice's id."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class CannotConfine(Exception):
    """This system cannot confine students' code. The message says why."""


def place_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        # A student's file may stand where the instructor's folder does, or the other way round.
        with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
            if "/" in name:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


class Replies:
    """Cuts a stream of untrusted bytes into replies."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        if not data:
            raise Stopped("crash")
        self._buffer += data

    def pop(self) -> Reply | None:
        if len(self._buffer) < LENGTH.size:
            return None
        (length,) = LENGTH.unpack_from(self._buffer)
        if length > LARGEST_REPLY:
            raise Stopped("memory")
        end = LENGTH.size + length
        if len(self._buffer) < end:
            return None
        payload = self._buffer[LENGTH.size : end]
        del self._buffer[:end]
        try:
            reply: Reply = decode_reply(payload)
        except (msgspec.DecodeError, RecursionError, ValueError, TypeError, OverflowError, MemoryError):
            raise Stopped("crash") from None
        if isinstance(reply, OutOfMemory):
            raise Stopped("memory")
        return reply


class Process:
    def __init__(self) -> None:
        self._replies = Replies()

    def allow(self, limits: Limits) -> None:
        """Starts a new allowance of time, for all that is sent and received until the next."""
        raise NotImplementedError

    def spent(self) -> float:
        """The share of the allowance that is used up."""
        raise NotImplementedError

    def limit_memory(self, megabytes: float, most: float) -> None:
        """Allows so much more than it has now. `most` is the ceiling for its forks."""

    def send(self, *request: Any) -> None:
        raise NotImplementedError

    def receive(self) -> Reply:
        while (reply := self._replies.pop()) is None:
            self._replies.feed(self._read())
        return reply

    def interrupt(self) -> None:
        """Raises KeyboardInterrupt in the running cell, where that is possible."""

    def kill_strays(self) -> None:
        """Ends the processes that the student's code started."""

    @contextmanager
    def fork(self) -> Iterator["Process"]:
        """A copy of the process, whose fate does not touch this one. Where there is no forking, the process itself."""
        yield self

    def close(self, keep_files: bool = False) -> None:
        raise NotImplementedError

    def _read(self) -> bytes:
        raise NotImplementedError
