"""Writing that a crash cannot leave half done, and the lock that keeps two runs apart."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_SUFFIX = ".partial"
LOCK_FILE = ".gabarito.lock"


def write_file(path: Path, content: bytes | str) -> None:
    """Replaces `path` whole or not at all, creating its folder."""
    partial = path.with_name(f".{threading.get_native_id()}{PARTIAL_SUFFIX}")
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
def exclusive(folder: Path, *, quietly: bool = False) -> Iterator[None]:
    """Waits until no other process or thread is writing to the course.

    The operating system frees the lock when its holder dies, so the file that stays behind blocks nobody.
    """
    from filelock import FileLock, Timeout  # Imported late, because commands that only read take no lock.

    lock = FileLock(folder / LOCK_FILE)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if not quietly:
            print(f"Waiting for another run in {folder} to finish.", file=sys.stderr)
        held = lock.acquire(poll_interval=0.005)
    with held:
        yield
