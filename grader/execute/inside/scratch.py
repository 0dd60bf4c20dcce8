"""Empties a scratch folder, whatever a student left in it."""

import os


def wipe(folder: str) -> None:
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
