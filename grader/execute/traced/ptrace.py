"""The few requests of `ptrace` that we need, and the registers of a thread that is stopped in a system call."""

import ctypes
import errno
import os
import platform
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

CONTINUE, TO_NEXT_CALL, LISTEN = 7, 24, 0x4208
FORK, VFORK, CLONE, EXEC, SECCOMP, STOP = 1, 2, 3, 4, 7, 128  # events
_POKE, _WORD = 5, 8
_EVENT_MESSAGE, _GET_REGISTERS, _SET_REGISTERS, _SEIZE = 0x4201, 0x4204, 0x4205, 0x4206
_MARK_CALLS, _KILL_ON_EXIT = 1, 1 << 20
_GENERAL, _ARM_CALL_NUMBER = 1, 0x404  # sets of registers

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ptrace.restype = ctypes.c_long
_libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


class _Layout(NamedTuple):
    """Positions among the general registers."""

    size: int
    number: int
    arguments: tuple[int, ...]
    result: int
    stack: int
    counter: int
    instruction_size: int


_LAYOUTS = {
    "x86_64": _Layout(27, 15, (14, 13, 12, 7, 9, 8), 10, 19, 16, 2),
    "aarch64": _Layout(34, 8, (0, 1, 2, 3, 4, 5), 0, 31, 32, 4),
}
_MACHINE = platform.machine()


def request(kind: int, thread: int, address: int = 0, data: Any = 0) -> None:
    if _libc.ptrace(kind, thread, address, data) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def seize(process: int) -> None:
    """Traces the process and all that it will start. They are killed when the calling thread ends."""
    if _MACHINE not in _LAYOUTS:
        raise OSError(errno.ENOSYS, f"Gabarito cannot use it on {_MACHINE}")
    events = sum(1 << event for event in (FORK, VFORK, CLONE, EXEC, SECCOMP))
    request(_SEIZE, process, 0, events | _MARK_CALLS | _KILL_ON_EXIT)


def event_message(thread: int) -> int:
    message = ctypes.c_ulong()
    request(_EVENT_MESSAGE, thread, 0, ctypes.addressof(message))
    return message.value


def write(thread: int, address: int, data: bytes, read: Callable[[int, int], bytes]) -> None:
    """gVisor has no other way to write to a process. This one takes whole words, so the rest of them is read."""
    before, after = address % _WORD, -(address + len(data)) % _WORD
    data = read(address - before, before) + data + read(address + len(data), after)
    for index, (word,) in enumerate(struct.iter_unpack("Q", data)):
        request(_POKE, thread, address - before + index * _WORD, word)


class Registers:
    """As they were when this was made. Each method writes them back to the thread, with its own changes."""

    def __init__(self, thread: int) -> None:
        self._thread, self._layout = thread, _LAYOUTS[_MACHINE]
        self._values = (ctypes.c_uint64 * self._layout.size)()
        self._transfer(_GET_REGISTERS, _GENERAL, self._values)
        self.number = ctypes.c_int32(self._values[self._layout.number]).value
        self.arguments: list[int] = [self._values[position] for position in self._layout.arguments]
        self.result = ctypes.c_int64(self._values[self._layout.result]).value
        self.stack: int = self._values[self._layout.stack]

    @property
    def entering(self) -> bool:
        """At a stop that `TO_NEXT_CALL` led to: whether the call is yet to be made."""
        return bool(self.result == -errno.ENOSYS if _MACHINE == "x86_64" else self._values[7] == 0)

    def skip(self, result: int) -> None:
        """Has the call return `result` without being made."""
        self._write({self._layout.result: result}, -1)

    def replace(self, number: int, arguments: Sequence[int]) -> None:
        """Has another call made in place of this one."""
        self._write(dict(zip(self._layout.arguments, arguments, strict=False)), number)

    def repeat(self, number: int, arguments: Sequence[int]) -> None:
        """After the call has returned, steps back to its instruction to make another."""
        layout = self._layout
        changes = {layout.result if _MACHINE == "x86_64" else layout.number: number}
        changes[layout.counter] = self._values[layout.counter] - layout.instruction_size
        self._write(changes | dict(zip(layout.arguments, arguments, strict=False)), -1)

    def _write(self, changes: dict[int, int], number: int) -> None:
        values = type(self._values).from_buffer_copy(self._values)
        for position, value in changes.items():
            values[position] = value
        if _MACHINE == "x86_64":
            values[self._layout.number] = number
        else:
            self._transfer(_SET_REGISTERS, _ARM_CALL_NUMBER, ctypes.c_int32(number))
        self._transfer(_SET_REGISTERS, _GENERAL, values)

    def _transfer(self, kind: int, which: int, data: Any) -> None:
        vector = ctypes.create_string_buffer(struct.pack("PN", ctypes.addressof(data), ctypes.sizeof(data)))
        request(kind, self._thread, which, ctypes.addressof(vector))
