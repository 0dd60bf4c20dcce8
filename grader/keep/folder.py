"""A student's folder under `autograded/`."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from gabarito.grader.course.files import write_file
from gabarito.grader.course.result import RESULT_FILE, StoredResult


def write_notebooks(folder: Path, files: dict[str, bytes]) -> None:
    """Leaves the notebooks and the files beside them, and nothing from an earlier attempt but its result."""
    for directory, folders, names in os.walk(folder, topdown=False):
        for path in (Path(directory, name) for name in names):
            if path.relative_to(folder).as_posix() not in (*files, RESULT_FILE):
                path.unlink()
        for name in folders:
            with suppress(OSError):
                os.rmdir(Path(directory, name))
    for name, content in files.items():
        # A student must not be able to hand in a result, nor a folder that blocks ours.
        if name.partition("/")[0].casefold() != RESULT_FILE and not any(str(p) in files for p in Path(name).parents):
            write_file(folder / name, content)


def write_result(folder: Path, result: StoredResult) -> None:
    write_file(folder / RESULT_FILE, msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n")
