"""The instructor's long work, such as grading a class. Each chore has a process, as a command in a terminal would.

The process notes its progress and outcome in the database, and finishes even if the server stops.
"""

import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from gabarito.grader.desk.rules import Refused
from gabarito.grader.desk.store import Store

MOST_AT_ONCE = 4
_KEPT, _KEPT_WITH_FILES = 500, 30
_SELECT = "SELECT id, assignment, title, started_at, status, seen, step, done, total FROM chore"
# asking: it waits for the instructor to confirm; stopped: its process died
Status = Literal["running", "done", "failed", "stopped", "asking", "confirmed", "declined"]


class Chore(NamedTuple):
    id: int
    assignment: str  # empty for the whole course
    title: str  # names the phrase `staff.chore_<title>`
    started_at: datetime
    status: Status
    seen: bool  # whether the instructor has had its outcome on the screen
    step: str  # names the phrase `staff.step_<step>`
    done: int
    total: int


def start_process(module: str, root: Path, *arguments: str) -> "subprocess.Popen[bytes]":
    """Runs a module in the course's folder. It has a session of its own, so Ctrl-C stops only the server."""
    command = [sys.executable, "-P", "-m", module, str(root), *arguments]
    return subprocess.Popen(
        command, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True
    )


class Chores:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._starting = threading.RLock()

    def folder(self, id: int) -> Path:
        """For the files that it was given and those that it makes."""
        return self._store.folder / "chores" / str(id)

    def lock(self, id: int) -> FileLock:
        """Its process holds this, which tells a restarted server that it is still running."""
        return FileLock(self.folder(id) / "running.lock")

    def start(
        self, assignment: str, title: str, request: bytes, launch: Callable[[int], "subprocess.Popen[bytes]"]
    ) -> int:
        """`launch` starts the process for an id. Asking again for what is being done gives that chore."""
        with self._starting:
            running = [each for each in self._where("status = 'running'") if each.status == "running"]
            for each in running:
                if each.assignment == assignment and self.request(each.id) == request:
                    return each.id
            if len(running) >= MOST_AT_ONCE:
                raise Refused("busy", most=MOST_AT_ONCE)
            with self._store.transaction():
                ((id,),) = self._store.rows(
                    "INSERT INTO chore (assignment, title, started_at, status, request) VALUES (?, ?, ?, 'running', ?) "
                    "RETURNING id",
                    *(assignment, title, datetime.now(UTC), request),
                )
                self._store.write("DELETE FROM chore WHERE id <= ?", id - _KEPT)
            for old in (id, id - _KEPT_WITH_FILES):  # A database that was restored may give an id again.
                shutil.rmtree(self.folder(old), ignore_errors=True)
            self.folder(id).mkdir(parents=True)
            self._processes[id] = launch(id)
            return int(id)

    def get(self, id: int) -> Chore | None:
        return next(iter(self._where("id = ?", id)), None)

    def of(self, assignment: str, most: int) -> list[Chore]:
        """The latest first."""
        return self._where("assignment = ? ORDER BY id DESC LIMIT ?", assignment, most)

    def needing_attention(self) -> list[Chore]:
        """Those that are running, wait for a word, or ended while the instructor was on another page."""
        return self._where("status IN ('running', 'asking') OR NOT seen ORDER BY id DESC")

    def assignment_of(self, id: int) -> str:
        return str(self._store.rows("SELECT assignment FROM chore WHERE id = ?", id)[0][0])

    def request(self, id: int) -> bytes:
        return bytes(self._store.rows("SELECT request FROM chore WHERE id = ?", id)[0][0])

    def outcome(self, id: int) -> bytes:
        return bytes(self._store.rows("SELECT outcome FROM chore WHERE id = ?", id)[0][0] or b"{}")

    def note(self, id: int, **columns: Any) -> None:
        settings = ", ".join(f"{name} = ?" for name in columns)
        self._store.write(f"UPDATE chore SET {settings} WHERE id = ?", *columns.values(), id)

    def move_on(self, id: int, was: Status, now: Status) -> bool:
        """Returns whether the chore still had the status `was`."""
        with self._store.transaction():
            return bool(
                self._store.rows("UPDATE chore SET status = ? WHERE id = ? AND status = ? RETURNING 1", now, id, was)
            )

    def _where(self, condition: str, *values: Any) -> list[Chore]:
        with self._starting:
            self._processes = {id: each for id, each in self._processes.items() if each.poll() is None}
            for (id,) in self._store.rows("SELECT id FROM chore WHERE status = 'running'"):
                if id not in self._processes and not self._is_locked(id):
                    self.move_on(id, "running", "stopped")
        rows = self._store.rows(f"{_SELECT} WHERE {condition}", *values)
        return [Chore(*row)._replace(started_at=datetime.fromisoformat(row[3])) for row in rows]

    def _is_locked(self, id: int) -> bool:
        with suppress(Timeout), self.lock(id).acquire(blocking=False):
            return False
        return True
