"""A system call that a confined process has made, and that waits for the judge."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

EXECUTED = "executed"  # Not a system call: a tracer asks whether a program that was just loaded may run.
_LONGEST_PATH = 4096


class SystemCall(ABC):
    """The caller can change its memory at any time, so a decision that rests on that memory must not be `proceed`
    unless Landlock checks the call again. Otherwise the judge does the work itself, on its own copy."""

    def __init__(self, thread: int, name: str, arguments: Sequence[int]) -> None:
        self.thread, self.name, self.arguments = thread, name, arguments

    def read(self, address: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, address & (2**63 - 1))
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        return os.fsdecode(self.read(address, _LONGEST_PATH).partition(b"\0")[0]) if address else ""

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def give(self, descriptor: int, *, close_on_exec: bool, replacing: int | None = None) -> int:
        """Moves one of the judge's descriptors to the caller. To `finish` with the result tells it the number."""

    @abstractmethod
    def proceed(self) -> None: ...

    @abstractmethod
    def finish(self, result: int) -> None: ...

    def fail(self, error: int) -> None:
        self.finish(-error)

    def postpone(self) -> None:  # noqa: B027
        """Leaves the caller waiting, while other calls are answered."""


class Listener(Protocol):
    """Where the judge hears of one submission's system calls."""

    # Roughly how many times more a call costs than with notifications. The student is not charged for the difference.
    slowness: int

    def fileno(self) -> int:
        """A descriptor that is readable while a call waits."""

    def receive(self) -> SystemCall: ...

    def is_busy(self) -> bool:
        """Whether a call is on its way to the judge or back, so that its caller is not waiting by choice."""

    def cpu_seconds(self) -> float:
        """What carrying the calls has cost so far."""

    def tick(self) -> None:
        """Is called many times a second while the judge waits."""

    def close(self) -> None: ...


class Postponed(Exception):
    """The call cannot be answered yet. Whoever raised this answers it later."""


def call_name(number: int, names: Sequence[str]) -> str:
    return names[number] if 0 <= number < len(names) else str(number)


def as_int(argument: int) -> int:
    """An argument of the C type `int`, whose register may hold anything in its upper half."""
    return (argument + 2**31) % 2**32 - 2**31
