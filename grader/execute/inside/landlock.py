"""The Landlock rules that decide which files a student's code can reach.

They are built once in the warm interpreter, and each fork enters them with one system call. No Landlock binding lets
a rule set be reused that way, so this module uses `ctypes`.
"""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long

# The first versions that allow moving a file between folders, and that keep signals inside the sandbox.
MOVES_FILES, SCOPES_SIGNALS = 2, 6
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture that we run on
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_FILE, _MAKE_FIFO, _MAKE_LINK, _REFER, _TRUNCATE = (1 << bit for bit in (7, 8, 10, 12, 13, 14))
_MAKE_SOCKET = 1 << 9
_READING, _WRITING = _READ_FILE | _READ_DIR | _EXECUTE, _WRITE_FILE | _TRUNCATE
_OWNING = _READING | _WRITING | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MAKE_FIFO | _MAKE_LINK | _REFER


def checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")
    return result


def kernel_version() -> int:
    """0 before Linux 5.13, and where Landlock is switched off."""
    version: int = libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    return max(version, 0)


def file_rules(
    version: int, readable: Iterable[str], listable: Iterable[str], writable: Iterable[str], *, sockets: bool
) -> int:
    """Returns the descriptor of a rule set that allows these paths and no other.

    The judge makes the student's sockets. `sockets` is for WSL2, whose own listener takes `bind` before a tracer can.
    """
    owning = _OWNING | _MAKE_SOCKET * sockets
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    attributes = struct.pack("QQQ", handled, 0, 0b11 if version >= SCOPES_SIGNALS else 0)
    ruleset = checked(libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0), "Landlock")
    rules = {_READING: readable, _READ_DIR: listable, owning: writable, _READ_FILE | _WRITING: [os.devnull]}
    for rights, paths in rules.items():
        for path in paths:
            _allow(ruleset, path, rights & handled)
    return ruleset


def enter(ruleset: int) -> None:
    checked(libc.syscall(_RESTRICT_SELF, ruleset, 0), "Landlock")
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= ~_READ_DIR
    if rights:
        checked(libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0), "Landlock")
    os.close(descriptor)
