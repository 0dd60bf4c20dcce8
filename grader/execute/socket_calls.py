"""Lets a student's processes reach each other over Unix sockets, as `multiprocessing.Manager` does, and nobody else.

The judge binds or connects a new socket and puts it in place of the caller's, so the address that it checked is the
address that is used.
"""

import errno
import os
import socket
import sys
from collections.abc import Callable

from gabarito.grader.execute.file_calls import FileCalls
from gabarito.grader.execute.inside.family import read_proc
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.paths import as_seen_by, pinned
from gabarito.grader.execute.refusals import Refused
from gabarito.grader.execute.system_call import SystemCall, as_int

_LONGEST_ADDRESS = 110


class SocketCalls:
    def __init__(self, scratch: Scratch, files: FileCalls) -> None:
        self._scratch, self._files = scratch, files
        self.handlers: dict[str, Callable[..., int]] = {
            "bind": self._bind,
            "connect": self._connect,
            "socket": _refuse,
            "socketpair": _refuse,
        }

    def _bind(self, call: SystemCall, descriptor: int, address: int, length: int, *_: int) -> int:
        # Binding takes a path, which the student could redirect, so the socket is made elsewhere and then linked.
        private = f"{self._scratch.private}/{os.urandom(4).hex()}"
        path = _path(call, address, length)
        with self._files.own_folder_of(path) as (folder, name), socket.socket(socket.AF_UNIX) as made:
            made.bind(private)
            try:
                os.link(private, name, dst_dir_fd=folder)
            except FileExistsError:
                raise OSError(errno.EADDRINUSE, name) from None
            return _replace(call, as_int(descriptor), made)

    def _connect(self, call: SystemCall, descriptor: int, address: int, length: int, *_: int) -> int:
        with pinned(_path(call, address, length)) as (target, real), socket.socket(socket.AF_UNIX) as made:
            if not real.startswith(f"{self._scratch.root}/"):
                raise Refused("network")
            made.setblocking(False)  # A listener that never accepts must not hold the judge up.
            made.connect(f"/proc/self/fd/{target}")
            return _replace(call, as_int(descriptor), made)


def _refuse(call: SystemCall, family: int, *_: int) -> int:
    if as_int(family) == socket.AF_NETLINK:  # The C library asks about interfaces this way, and can do without.
        raise OSError(errno.EAFNOSUPPORT, "netlink")
    raise Refused("network")


def _path(call: SystemCall, address: int, length: int) -> str:
    given = call.read(address, min(length, _LONGEST_ADDRESS))
    path = given[2:].partition(b"\0")[0]
    if int.from_bytes(given[:2], sys.byteorder) != socket.AF_UNIX or not path:  # Abstract names belong to the machine.
        raise Refused("network")
    if path.endswith(b"/nscd/socket"):  # The C library tries this cache before it reads /etc/passwd.
        raise FileNotFoundError(errno.ENOENT, "nscd")
    return as_seen_by(call, os.fsdecode(path))


def _replace(call: SystemCall, descriptor: int, made: socket.socket) -> int:
    fields = read_proc(f"{call.thread}/fdinfo/{descriptor}").split()
    if b"flags:" not in fields:
        raise OSError(errno.EBADF, "descriptor")
    flags = int(fields[fields.index(b"flags:") + 1], 8)
    made.setblocking(not flags & os.O_NONBLOCK)
    call.give(made.detach(), close_on_exec=bool(flags & os.O_CLOEXEC), replacing=descriptor)
    return 0
