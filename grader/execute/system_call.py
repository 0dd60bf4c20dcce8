"""A system call that a confined process has made and that waits for the judge, through seccomp's notifications."""

import fcntl
import os
import struct
from collections.abc import Sequence
from contextlib import suppress

_RECEIVE, _RESPOND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_CONTINUE = _AT_THAT_NUMBER = 1
_LONGEST_PATH = 4096


class SystemCall:
    """The caller can change its memory at any time, so a decision that rests on that memory must not be `proceed`
    unless Landlock checks the call again. Otherwise the judge does the work itself, on its own copy."""

    def __init__(self, listener: int, names: Sequence[str]) -> None:
        request = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, request)
        self._listener = listener
        self._id, self.thread, _, number, _, _, *self.arguments = struct.unpack("QIIiIQ6Q", request)
        self.name: str = names[number] if 0 <= number < len(names) else str(number)

    def read(self, address: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, address & (2**63 - 1))
        finally:
            os.close(memory)

    def write(self, address: int, data: bytes) -> None:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_WRONLY)
        try:
            os.pwrite(memory, data, address & (2**63 - 1))
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        return os.fsdecode(self.read(address, _LONGEST_PATH).partition(b"\0")[0]) if address else ""

    def give(self, descriptor: int, *, close_on_exec: bool, replacing: int | None = None) -> int:
        """Moves one of the judge's descriptors to the caller, and returns its number there."""
        flags = 0 if replacing is None else _AT_THAT_NUMBER
        request = struct.pack("QIIII", self._id, flags, descriptor, replacing or 0, os.O_CLOEXEC * close_on_exec)
        try:
            return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(request)))
        finally:
            os.close(descriptor)

    def proceed(self) -> None:
        self._respond(0, 0, _CONTINUE)

    def finish(self, result: int) -> None:
        self._respond(result, 0, 0)

    def fail(self, error: int) -> None:
        self._respond(0, -error, 0)

    def _respond(self, result: int, error: int, flags: int) -> None:
        with suppress(OSError):  # The caller may have been killed meanwhile.
            fcntl.ioctl(self._listener, _RESPOND, struct.pack("QqiI", self._id, result, error, flags))


def as_int(argument: int) -> int:
    """An argument of the C type `int`, whose register may hold anything in its upper half."""
    return (argument + 2**31) % 2**32 - 2**31
