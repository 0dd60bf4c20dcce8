"""Confines a process for good: Landlock for files, seccomp for everything else, no privileges, and resource limits."""

import ctypes
import resource
import struct

from gabarito.grader.execute.inside.landlock import SCOPES_SIGNALS, checked, enter, file_rules, kernel_version, libc
from gabarito.grader.execute.inside.system_calls import system_call_filter
from gabarito.grader.execute.inside.wire import LARGEST_FILE

_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SET_MODE_FILTER, _NEW_LISTENER, _UNINTERRUPTED_ONCE_RECEIVED = 1, 8, 32
_CAPABILITIES_HEADER, _DAC_OVERRIDE = struct.pack("Ii", 0x20080522, 0), 1 << 1
# Runtimes such as Java's reserve far more addresses than they use.
_SPARE_ADDRESSES = 32 * 2**30


class Confinement:
    """Prepared once in the warm interpreter, so that each fork enters it with a few system calls."""

    def __init__(self, readable: list[str], listable: list[str], writable: list[str], newest_landlock: int) -> None:
        self.landlock_version = min(kernel_version(), newest_landlock)
        self._ruleset = file_rules(self.landlock_version, readable, listable, writable)
        program, self.call_names = system_call_filter(self.landlock_version >= SCOPES_SIGNALS)
        self._instructions = ctypes.create_string_buffer(program, len(program))
        self._filter = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))
        self._seccomp = self.call_names.index("seccomp")
        # Orphans come to us, so that we can wait for the last of a student's processes to be gone.
        checked(libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "prctl")
        checked(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl")
        held = ctypes.create_string_buffer(24)
        checked(libc.capget(_CAPABILITIES_HEADER, held), "capget")
        # Root ignores file modes in a kernel, so it does here too. Landlock still decides which files it can reach.
        kept = struct.unpack_from("I", held)[0] & _DAC_OVERRIDE
        self._capset, self._capabilities = libc.capset, struct.pack("6I", kept, kept, 0, 0, 0, 0)

    def enter(self) -> int:
        """Returns the descriptor on which the judge hears of the system calls that it has to decide."""
        # A core size of one byte also stops dumps that are piped to a program.
        for limit, value in (
            (resource.RLIMIT_CORE, 1),
            (resource.RLIMIT_FSIZE, LARGEST_FILE),
            (resource.RLIMIT_NOFILE, 1024),
        ):
            _lower(limit, value, value)
        checked(self._capset(_CAPABILITIES_HEADER, self._capabilities), "capset")
        enter(self._ruleset)
        for flags in (_NEW_LISTENER | _UNINTERRUPTED_ONCE_RECEIVED, _NEW_LISTENER):  # The first needs Linux 5.19.
            if (listener := libc.syscall(self._seccomp, _SET_MODE_FILTER, flags, self._filter)) >= 0:
                break
        return checked(listener, "seccomp")


def limit_memory(size: int, ceiling: int) -> None:
    """Limits this process to `size` bytes. Its forks may be given up to `ceiling`."""
    _lower(resource.RLIMIT_DATA, size, ceiling)
    _lower(resource.RLIMIT_AS, ceiling + _SPARE_ADDRESSES, ceiling + _SPARE_ADDRESSES)


def _lower(limit: int, soft: int, hard: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    hard = hard if ceiling == resource.RLIM_INFINITY else min(hard, ceiling)
    resource.setrlimit(limit, (min(soft, hard), hard))
