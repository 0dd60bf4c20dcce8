"""Hears of system calls through seccomp's notifications, which is the fastest way."""

import fcntl
import os
import struct
from collections.abc import Sequence
from contextlib import suppress

from gabarito.grader.execute.system_call import SystemCall, call_name

_RECEIVE, _RESPOND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_CONTINUE = _AT_THAT_NUMBER = 1


class Notifications:
    slowness = 1

    def __init__(self, descriptor: int, names: Sequence[str]) -> None:
        self._descriptor, self._names = descriptor, names

    def fileno(self) -> int:
        return self._descriptor

    def receive(self) -> SystemCall:
        return _NotifiedCall(self._descriptor, self._names)

    def is_busy(self) -> bool:
        return False

    def cpu_seconds(self) -> float:
        return 0

    def tick(self) -> None:
        """The kernel needs no help."""

    def close(self) -> None:
        os.close(self._descriptor)


class _NotifiedCall(SystemCall):
    def __init__(self, listener: int, names: Sequence[str]) -> None:
        request = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, request)
        self._listener = listener
        self._id, thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request)
        super().__init__(thread, call_name(number, names), arguments)

    def write(self, address: int, data: bytes) -> None:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_WRONLY)
        try:
            os.pwrite(memory, data, address & (2**63 - 1))
        finally:
            os.close(memory)

    def give(self, descriptor: int, *, close_on_exec: bool, replacing: int | None = None) -> int:
        flags = 0 if replacing is None else _AT_THAT_NUMBER
        request = struct.pack("QIIII", self._id, flags, descriptor, replacing or 0, os.O_CLOEXEC * close_on_exec)
        try:
            return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(request)))
        finally:
            os.close(descriptor)

    def proceed(self) -> None:
        self._respond(0, _CONTINUE)

    def finish(self, result: int) -> None:
        self._respond(result, 0)

    def _respond(self, result: int, flags: int) -> None:
        with suppress(OSError):  # The caller may have been killed meanwhile.
            fcntl.ioctl(self._listener, _RESPOND, struct.pack("QqiI", self._id, max(result, 0), min(result, 0), flags))
