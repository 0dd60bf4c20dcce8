"""The judge's handle on a student's process. Whatever that process does, a call here returns or raises `Stopped`."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.inside.wire import (
    LARGEST_REPLY,
    LENGTH,
    ImportRefused,
    OutOfMemory,
    Reply,
    Request,
    decode_reply,
)
from gabarito.grader.execute.refusals import Refusal

Reason = Literal["cpu", "wall", "memory", "disk", "crash"]
_REMEMBERED = 100  # refusals


class Stopped(Exception):
    """The process hit a limit, died, or sent something that is not a reply. Each reason is also a notice's id."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class CannotConfine(Exception):
    """This system cannot confine students' code. The message says why."""

    def explained(self) -> str:
        """The reason, and what to do about it."""
        return (
            f"Students' code cannot be confined here: {self}.\n"
            "Grade on Linux with libseccomp and either Landlock or ptrace, in WSL2, or in the image that Gabarito's "
            "Containerfile builds. In a container that forbids ptrace, add --cap-add SYS_PTRACE. "
            "If you trust every notebook with your files and the course's keys, pass --unconfined to `grade`."
        )


class Workspace(NamedTuple):
    """The folder that a student's code starts in."""

    files: dict[str, bytes]
    folder: str = "student/assignment"  # below `autograded/`, where nbgrader would run it

    def prepare(self, scratch: Scratch, *, keep_files: bool) -> str:
        """Returns the folder's path. With `keep_files`, it stays as the last process left it."""
        folder = Path(scratch.work, self.folder)
        if not keep_files:
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in self.files.items():
                # A student's file may stand where the instructor's folder does, or the other way round.
                with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                    if "/" in name:
                        (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
        return str(folder)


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


class Process(ABC):
    def __init__(self, refusals: deque[Refusal] | None = None) -> None:
        self._replies = Replies()
        self.refusals: deque[Refusal] = deque(maxlen=_REMEMBERED) if refusals is None else refusals

    @abstractmethod
    def allow(self, limits: Limits) -> None:
        """Starts a new allowance of time, for all that is sent and received until the next."""

    @abstractmethod
    def spent(self) -> float:
        """The share of the allowance that is used up."""

    @abstractmethod
    def limit_memory(self, megabytes: float, most: float) -> None:
        """Allows so much more than it has now. `most` is the ceiling for its forks."""

    @abstractmethod
    def send(self, request: Request) -> None: ...

    def receive(self) -> Reply:
        while True:
            while (reply := self._replies.pop()) is None:
                self._replies.feed(self._read())
            if not isinstance(reply, ImportRefused):
                return reply
            self.refusals.append(Refusal("import", reply.module[:100]))

    def take_refusals(self) -> list[Refusal]:
        """What was refused since the last time that this was asked."""
        taken = list(dict.fromkeys(self.refusals))
        self.refusals.clear()
        return taken

    @abstractmethod
    def interrupt(self) -> None:
        """Raises KeyboardInterrupt in the running cell and ends the processes that it started, where possible."""

    @contextmanager
    def fork(self) -> Iterator["Process"]:
        """A copy of the process, whose fate does not touch this one. Where none can be made, the process itself."""
        yield self

    @abstractmethod
    def close(self, keep_files: bool = False) -> None: ...

    @abstractmethod
    def _read(self) -> bytes: ...
