"""Writing that a crash cannot leave half done, and the lock that keeps two runs apart."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def write_file(path: Path, content: bytes | str) -> None:
    """Replaces `path` whole or not at all, creating its folder."""
    partial = path.with_name(f".{os.getpid()}{PARTIAL_SUFFIX}")
    data = content.encode() if isinstance(content, str) else content
    try:
        try:
            partial.write_bytes(data)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Waits until no other run is writing to the course. The lock is on the folder, so a crash leaves nothing."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # Some network file systems cannot lock a folder; writes are still atomic there.
        with suppress(OSError):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"Waiting for another run in {folder} to finish.", file=sys.stderr)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
