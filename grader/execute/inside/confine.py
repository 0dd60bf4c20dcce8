"""Confines a process for good: Landlock for files, seccomp for everything else, no privileges, and resource limits.

Where the kernel has no Landlock, seccomp hands every call on files to the judge.
"""

import ctypes
import mmap
import os
import resource
import socket
import struct

from gabarito.grader.execute.inside.landlock import SCOPES_SIGNALS, checked, enter, file_rules, kernel_version, libc
from gabarito.grader.execute.inside.system_calls import CARRIER, Kernel, call_names, system_call_filter
from gabarito.grader.execute.inside.wire import LARGEST_FILE

_PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 22, 36, 38
_SET_MODE_FILTER, _NEW_LISTENER, _UNINTERRUPTED_ONCE_RECEIVED, _FILTERED = 1, 8, 32, 2
_CAPABILITIES_HEADER, _DAC_OVERRIDE = struct.pack("Ii", 0x20080522, 0), 1 << 1
_ALLOW_EVERYTHING = struct.pack("HBBI", 6, 0, 0, 0x7FFF0000)
# Runtimes such as Java's reserve far more addresses than they use.
_SPARE_ADDRESSES = 32 * 2**30


class Restrictions:
    """Prepared once in the warm interpreter, so that each fork enters them with a few system calls."""

    def __init__(self, readable: list[str], listable: list[str], writable: list[str], newest_landlock: int) -> None:
        checked(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl")
        self.call_names = call_names()
        self._seccomp = self.call_names.index("seccomp")
        self.landlock_version = version = min(kernel_version(), newest_landlock)
        # Orphans come to us, so that we can wait for the last of a student's processes to be gone.
        adopts = libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        self.traced = not (version and adopts and self._can_notify())
        self._ruleset = file_rules(version, readable, listable, writable, sockets=self.traced) if version else None
        kernel = Kernel(not self.traced, version > 0, version >= SCOPES_SIGNALS, not self.traced or _limits_data())
        self._filter = _Filter(system_call_filter(kernel))
        held = ctypes.create_string_buffer(24)
        checked(libc.capget(_CAPABILITIES_HEADER, held), "capget")
        # Root ignores file modes in a kernel, so it does here too. That does not widen which files it can reach.
        kept = struct.unpack_from("I", held)[0] & _DAC_OVERRIDE
        self._capset, self._capabilities = libc.capset, struct.pack("6I", kept, kept, 0, 0, 0, 0)

    def enter(self, judge: socket.socket) -> None:
        """Sends the judge what it needs to hear of the system calls that it has to decide."""
        # A core size of one byte also stops dumps that are piped to a program.
        for limit, value in (
            (resource.RLIMIT_CORE, 1),
            (resource.RLIMIT_FSIZE, LARGEST_FILE),
            (resource.RLIMIT_NOFILE, CARRIER + 1),
        ):
            _lower(limit, value, value)
        checked(self._capset(_CAPABILITIES_HEADER, self._capabilities), "capset")
        if self._ruleset is not None:
            enter(self._ruleset)
        descriptors = self._filter_for_a_tracer() if self.traced else [self._filter_with_a_listener(self._filter)]
        socket.send_fds(judge, [b"%d" % os.getpid()], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        if self.traced and not os.read(CARRIER, 1):  # The tracer says when it is there.
            os._exit(1)

    def _filter_with_a_listener(self, rules: "_Filter") -> int:
        for flags in (_NEW_LISTENER | _UNINTERRUPTED_ONCE_RECEIVED, _NEW_LISTENER):  # The first needs Linux 5.19.
            if (listener := libc.syscall(self._seccomp, _SET_MODE_FILTER, flags, rules.header)) >= 0:
                break
        return checked(listener, "seccomp")

    def _filter_for_a_tracer(self) -> list[int]:
        theirs, ours = (end.detach() for end in socket.socketpair())
        os.dup2(ours, CARRIER)
        checked(libc.prctl(_PR_SET_SECCOMP, _FILTERED, self._filter.header, 0, 0), "this kernel has no seccomp filters")
        return [theirs, ours]

    def _can_notify(self) -> bool:
        """A process has one listener at most, and some container runtimes have taken it. Only trying tells."""
        if not (child := os.fork()):
            try:
                self._filter_with_a_listener(_Filter(_ALLOW_EVERYTHING))
                os._exit(0)
            finally:
                os._exit(1)
        return os.waitpid(child, 0)[1] == 0


class _Filter:
    def __init__(self, program: bytes) -> None:
        self._instructions = ctypes.create_string_buffer(program, len(program))
        self.header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))


def _limits_data() -> bool:
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (1, limits[1]))
    try:
        mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        return True
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)
    return False


def limit_memory(size: int, ceiling: int) -> None:
    """Limits this process to `size` bytes. Its forks may be given up to `ceiling`."""
    _lower(resource.RLIMIT_DATA, size, ceiling)
    _lower(resource.RLIMIT_AS, ceiling + _SPARE_ADDRESSES, ceiling + _SPARE_ADDRESSES)


def _lower(limit: int, soft: int, hard: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    hard = hard if ceiling == resource.RLIM_INFINITY else min(hard, ceiling)
    resource.setrlimit(limit, (min(soft, hard), hard))
