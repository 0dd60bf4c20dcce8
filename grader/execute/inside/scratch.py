"""The folders that a student's code may write in, and how they are emptied for the next student."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


class Scratch:
    """A temporary copy of the course's shape, so that `../../../data` leads where it does under nbgrader.

    `mirror` repeats the course's absolute path and holds links to the real entries. Landlock judges a link by its
    target, so the links give no access by themselves.
    """

    def __init__(self, root: str, course: str) -> None:
        self.root = root
        self.mirror = os.path.join(root, "mirror")
        self.work = os.path.join(self.mirrored(course), "autograded")
        self.temporary = os.path.join(root, "tmp")
        self.home = os.path.join(root, "home")
        self.private = os.path.join(root, "private")  # only the judge writes here, on the student's behalf
        self.writable = (self.work, self.temporary, self.home)

    @classmethod
    def create(cls, parent: str, course: str, linked: Iterable[str]) -> "Scratch":
        scratch = cls(os.path.realpath(tempfile.mkdtemp(prefix="gabarito-", dir=parent)), course)
        for folder in (*scratch.writable, scratch.private):
            os.makedirs(folder)
        for target in linked:
            with suppress(OSError):  # The name may be taken, and Windows may allow no links.
                link = scratch.mirrored(target)
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(target, link)
        return scratch

    def mirrored(self, path: str) -> str:
        return os.path.join(self.mirror, *Path(path).parts[1:])

    def environment(self) -> dict[str, str]:
        homes = dict.fromkeys(("HOME", "USERPROFILE", "IPYTHONDIR", "MPLCONFIGDIR"), self.home)
        return homes | dict.fromkeys(("TMPDIR", "TEMP", "JOBLIB_TEMP_FOLDER"), self.temporary)

    def empty(self) -> None:
        for folder in (*self.writable, self.private):
            _wipe(folder)

    def remove(self) -> None:
        _wipe(self.root)
        os.rmdir(self.root)


def _wipe(folder: str) -> None:
    """Moves subfolders' contents up instead of descending, so that no depth of nesting is too much."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            for child in list(os.scandir(entry.path)):
                if child.is_dir(follow_symlinks=False):
                    os.chmod(child.path, 0o700)
                    os.rename(child.path, os.path.join(folder, os.urandom(12).hex()))
                else:
                    os.unlink(child.path)
            os.rmdir(entry.path)
