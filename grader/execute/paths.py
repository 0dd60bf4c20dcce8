"""Finds the file that a confined process has named, from the judge's side."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from gabarito.grader.execute.system_call import SystemCall, as_int

HERE = -100  # AT_FDCWD
_MOST_MISSING_PARTS = 8
_SELF = re.compile(r"^/proc/(?:self|thread-self)(?=/|$)|^/dev(?=/fd/)")


def locate(call: SystemCall, folder: int, address: int) -> str:
    """The path by which the judge reaches what the caller named. With no name, that is the descriptor's own file."""
    return as_seen_by(call, call.text(address), as_int(folder))


def as_seen_by(call: SystemCall, path: str, folder: int = HERE) -> str:
    if path.startswith("/"):
        return _SELF.sub(f"/proc/{call.thread}", path)
    if not path and folder == HERE:
        raise FileNotFoundError(errno.ENOENT, "no name")
    start = f"/proc/{call.thread}/cwd" if folder == HERE else f"/proc/{call.thread}/fd/{folder}"
    return f"{start}/{path}" if path else start


def locate_if_possible(call: SystemCall, folder: int, address: int) -> str:
    """For calls that Landlock checks anyway. They go ahead even where the system keeps us from reading the path."""
    try:
        return locate(call, folder, address)
    except OSError:
        return ""


@contextmanager
def pinned(path: str, follow: bool = True) -> Iterator[tuple[int, str]]:
    """A descriptor that cannot be read or written, and the real path of its file."""
    descriptor = os.open(path, os.O_PATH | (0 if follow else os.O_NOFOLLOW))
    try:
        yield descriptor, os.readlink(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)


def real_path(path: str) -> str:
    """Where a path leads, even if its last few parts do not exist. Empty if that cannot be told cheaply."""
    missing: list[str] = []
    while len(missing) < _MOST_MISSING_PARTS:
        try:
            with pinned(path) as (_, real):
                return os.path.normpath(os.path.join(real, *missing))
        except FileNotFoundError:
            path, name = os.path.split(path.rstrip("/"))
            missing.insert(0, name)
        except OSError:
            break
    return ""


def within(path: str, roots: set[str]) -> bool:
    while path and path not in roots:
        path = path.rpartition("/")[0]
    return bool(path)
