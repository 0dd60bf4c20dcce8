"""Holds large allocations to the limit on a process's data, where the kernel only records that limit, as gVisor does.

This makes an oversized array fail at once, as it does elsewhere. It is no barrier: `Watch` bounds the memory in use.
"""

import errno
import mmap
import resource

from gabarito.grader.execute.inside.family import data_size
from gabarito.grader.execute.system_call import SystemCall


def allocate(call: SystemCall, _address: int, size: int, protection: int, flags: int, *_: int) -> None:
    if protection & mmap.PROT_WRITE and not flags & mmap.MAP_SHARED:
        _check_room(call, size)


def reallocate(call: SystemCall, _address: int, old_size: int, size: int, *_: int) -> None:
    if size > old_size:
        _check_room(call, size - old_size)


def _check_room(call: SystemCall, size: int) -> None:
    limit = resource.prlimit(call.thread, resource.RLIMIT_DATA)[0]
    if limit != resource.RLIM_INFINITY and data_size(call.thread) + size > limit:
        raise OSError(errno.ENOMEM, "memory")
