"""Opening a named pipe waits for its other end. The judge must never wait, so it keeps the caller waiting instead."""

import errno
import os
from collections import defaultdict

from gabarito.grader.execute.inside.landlock import libc
from gabarito.grader.execute.system_call import Postponed, SystemCall

_MOST_WAITING = 100  # A reader that waits holds one of the judge's descriptors, even after it is killed.


def open_without_waiting(pinned: int, flags: int, mode: int = 0) -> int:
    opening = flags & ~(os.O_CREAT | os.O_NOFOLLOW) | os.O_NONBLOCK | os.O_NOCTTY
    opened = os.open(f"/proc/self/fd/{pinned}", opening, mode)
    os.set_blocking(opened, not flags & os.O_NONBLOCK)
    return opened


class NamedPipes:
    def __init__(self) -> None:
        # Both are by inode. A reader has its end already, but a pipe opens for writing only once it has a reader.
        self._readers: dict[int, list[SystemCall]] = defaultdict(list)
        self._writers: dict[int, list[tuple[SystemCall, int]]] = defaultdict(list)

    def open(self, call: SystemCall, pinned: int, flags: int) -> int:
        inode, access = os.fstat(pinned).st_ino, flags & os.O_ACCMODE
        if sum(map(len, self._readers.values())) >= _MOST_WAITING and access == os.O_RDONLY:
            raise OSError(errno.ENFILE, "pipes")
        try:
            end = _give_end(call, pinned, flags)
        except OSError as error:
            if error.errno != errno.ENXIO or flags & os.O_NONBLOCK:
                raise
            self._writers[inode].append((call, flags))
            raise Postponed from None
        writers = self._writers.pop(inode, [])
        for writer, theirs in writers:
            _give_end(writer, pinned, theirs)
            writer.finish(0)
        if access != os.O_RDONLY:
            for reader in self._readers.pop(inode, []):
                reader.finish(0)
        elif not (writers or flags & os.O_NONBLOCK) and _is_at_its_end(end):
            self._readers[inode].append(call)
            raise Postponed
        return 0


def _give_end(call: SystemCall, pinned: int, flags: int) -> int:
    end = open_without_waiting(pinned, flags)
    call.give(end, close_on_exec=bool(flags & os.O_CLOEXEC))
    return end


def _is_at_its_end(reader: int) -> bool:
    """Whether the pipe is empty and has no writer. `tee` tells without taking anything out."""
    spare = os.pipe()
    try:
        return bool(libc.tee(reader, spare[1], 1, os.SPLICE_F_NONBLOCK) == 0)
    finally:
        os.close(spare[0])
        os.close(spare[1])
