"""The files of one of the instructor's forms. A large one comes in pieces, so no request has to be large."""

import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.desk.store import Store

MOST_GIGABYTES, MOST_FILES = 2, 1000
_ABANDONED_AFTER = 24 * 3600


class Incoming:
    """`batch` is a random name, which the browser gives to one sending of a form."""

    def __init__(self, store: Store, batch: str) -> None:
        if not re.fullmatch(r"[0-9a-f]{16,64}", batch):
            raise InputError("This upload has no name. Reload the page, and try again.")
        self.folder = store.folder / "incoming" / batch

    def add(self, field: str, name: str, offset: int, piece: bytes) -> None:
        """A piece that comes twice does no harm."""
        name = re.split(r"[/\\]", name)[-1]
        if not field.isidentifier() or not name.strip(". ") or not name.isprintable() or len(name.encode()) > 240:
            raise InputError(f"{name[:100]!r} cannot be a file's name. Rename the file, and try again.")
        if not self.folder.exists():
            self._forget_abandoned()
        path, sizes = self.folder / field / name, {each: each.stat().st_size for each in self.folder.glob("*/*")}
        if not 0 <= offset <= sizes.get(path, 0):
            raise InputError(f"{name}: a part of it did not arrive. Try again.")
        sizes[path] = offset + len(piece)
        if sum(sizes.values()) > MOST_GIGABYTES * 2**30 or len(sizes) > MOST_FILES:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise InputError(f"{name}: an upload may have {MOST_GIGABYTES} GB, in up to {MOST_FILES} files.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.truncate(offset)
            file.write(piece)

    def files(self, field: str) -> list[Path]:
        return sorted((self.folder / field).glob("*"))

    def _forget_abandoned(self) -> None:
        for each in self.folder.parent.glob("*"):
            with suppress(OSError):
                if time.time() - each.stat().st_mtime > _ABANDONED_AFTER:
                    shutil.rmtree(each)
