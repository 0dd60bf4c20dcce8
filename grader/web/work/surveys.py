"""Keeps each assignment's survey. A large class is counted in another process, and pages show the last count."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.grader.api.surveying import Survey, stopped_by, survey
from gabarito.grader.course.course import SERVER_FOLDER, SETTINGS_FILE, Course
from gabarito.grader.course.files import write_file
from gabarito.grader.desk.chores import start_process
from gabarito.grader.desk.view import Offered
from gabarito.grader.web.work.doing import give_way

LARGEST_SMALL_CLASS = 60
_TRUSTED_SECONDS = 120  # A stamp misses some changes, such as a file mended by hand in `submitted/`.


class Counted(msgspec.Struct):
    survey: Survey
    stamp: list[int]
    at: float


class Surveys:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._counting: list[str] = []
        self._wanted: dict[str, None] = {}

    def of(self, offered: Offered, *, recount: bool = True) -> tuple[Survey | None, bool]:
        """The latest survey, and whether a newer one is on its way. One is asked for only with `recount`."""
        course, name = offered.course, offered.name
        if len(course.roster) <= LARGEST_SMALL_CLASS:
            return survey(course, offered.assignment), False
        with self._lock:
            if self._process and self._process.poll() is not None:
                self._process, self._counting = None, []
            last = _read(course, name)
            is_fresh = last and last.stamp == _stamp(course, name) and time.time() - last.at < _TRUSTED_SECONDS
            if recount and not is_fresh:
                self._wanted[name] = None
            elif is_fresh:
                self._wanted.pop(name, None)
            if self._wanted and not self._process:
                self._counting, self._wanted = [*self._wanted], {}
                self._process = start_process(__name__, course.root, *self._counting)
            return last.survey if last else None, not is_fresh and name in (*self._counting, *self._wanted)


def _path(course: Course, name: str) -> Path:
    return course.root / SERVER_FOLDER / "surveys" / f"{name}.json"


def _read(course: Course, name: str) -> Counted | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_path(course, name).read_bytes(), type=Counted)
    return None


def _stamp(course: Course, name: str) -> list[int]:
    """When the files were last written that collecting, grading, marking and editing all touch."""
    root, book = course.root, course.layout.database_url.partition("sqlite:///")[2]
    paths = [root / SETTINGS_FILE, root / "assignments" / f"{name}.toml", course.roster_path, course.items_folder]
    paths += [course.record_path(name), course.collected_folder(name), course.layout.root / book]
    marks = os.scandir(folder) if (folder := root / "marks" / name).is_dir() else ()
    last_mark = max((each.stat().st_mtime_ns for each in marks), default=0)
    return [last_mark, *(path.stat().st_mtime_ns if path.exists() else 0 for path in paths)]


def count(root: Path, names: list[str]) -> None:
    course = Course(root)
    for name in names:
        stamp = _stamp(course, name)
        try:
            found = survey(course, course.assignment(name))
        except InputError as error:
            found = stopped_by(error)
        write_file(_path(course, name), msgspec.json.encode(Counted(found, stamp, time.time())))


if __name__ == "__main__":
    give_way()
    count(Path(sys.argv[1]), sys.argv[2:])
