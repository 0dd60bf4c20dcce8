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
from gabarito.grader.course.course import ROSTER_FILES, SERVER_FOLDER, SETTINGS_FILE, Course
from gabarito.grader.course.files import write_file
from gabarito.grader.desk.chores import start_process
from gabarito.grader.desk.store import Store
from gabarito.grader.desk.view import Offered
from gabarito.grader.web.work.doing import give_way

LARGEST_SMALL_CLASS = 60
_TRUSTED_SECONDS = 120  # A stamp misses some changes, such as a file mended by hand in `submitted/`.


class Counted(msgspec.Struct):
    survey: Survey
    own_stamp: list[int]
    gradebook_stamp: int  # Grading any assignment changes it.
    at: float


class Surveys:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._counting: list[str] = []
        self._wanted: dict[str, None] = {}

    def of(self, offered: Offered, *, closely: bool, recount: bool) -> tuple[Survey | None, bool]:
        """The latest survey, and whether a newer one is on its way. One is asked for only with `recount`.

        The list of all assignments does not look `closely`, or each hand-in would have the whole term counted again.
        """
        course, name = offered.course, offered.name
        last, (own, gradebook) = _read(course, name), _stamps(course, self._store, name)
        is_fresh = bool(last and last.own_stamp == own)
        is_exact = bool(last and is_fresh and last.gradebook_stamp == gradebook)
        if len(course.roster) <= LARGEST_SMALL_CLASS:
            return last.survey if last and is_exact and not closely else count(course, self._store, name), False
        if last and closely:
            is_fresh = is_exact and time.time() - last.at < _TRUSTED_SECONDS
        with self._lock:
            if self._process and self._process.poll() is not None:
                self._process, self._counting = None, []
            if is_fresh:
                self._wanted.pop(name, None)
            elif recount:
                self._wanted[name] = None
            if self._wanted and not self._process:
                self._counting, self._wanted = [*self._wanted], {}
                self._process = start_process(__name__, course.root, *self._counting)
            return last.survey if last else None, not is_fresh and name in (*self._counting, *self._wanted)


def count(course: Course, store: Store, name: str) -> Survey:
    stamps = _stamps(course, store, name)  # They are read first, so that a change during the count is noticed.
    try:
        found = survey(course, course.assignment(name))
    except InputError as error:
        found = stopped_by(error)
    write_file(_path(course, name), msgspec.json.encode(Counted(found, *stamps, time.time())))
    return found


def _path(course: Course, name: str) -> Path:
    return course.root / SERVER_FOLDER / "surveys" / f"{name}.json"


def _read(course: Course, name: str) -> Counted | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_path(course, name).read_bytes(), type=Counted)
    return None


def _stamps(course: Course, store: Store, name: str) -> tuple[list[int], int]:
    """When the files were last written that editing, collecting, marking and grading touch."""
    root, book = course.root, course.layout.database_url.partition("sqlite:///")[2]
    paths = [root / each for each in (SETTINGS_FILE, *ROSTER_FILES, f"assignments/{name}.toml")]
    paths += [course.items_folder, course.record_path(name), course.collected_folder(name)]
    marks = os.scandir(folder) if (folder := root / "marks" / name).is_dir() else ()
    last_mark = max((each.stat().st_mtime_ns for each in marks), default=0)
    ((judged,),) = store.rows("SELECT count(*) FROM receipt JOIN result ON receipt = id WHERE assignment = ?", name)
    return [judged, last_mark, *map(_written_at, paths)], _written_at(course.layout.root / book)


def _written_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def main(root: str, *names: str) -> None:
    course = Course(root)
    for name in names:
        count(course, Store(course.root), name)


if __name__ == "__main__":
    give_way()
    main(*sys.argv[1:])
