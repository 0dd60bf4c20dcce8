"""`server/server.db`. What a write has committed is on the disk, and one that fails leaves nothing."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gabarito.errors import InputError
from gabarito.grader.course.course import SERVER_DATABASE, SERVER_FOLDER


class CannotStore(InputError):
    """The disk is full, or the database is damaged."""


class Store:
    """Any thread or process may use it. Each thread has a connection of its own."""

    def __init__(self, course_root: Path) -> None:
        self.folder = course_root / SERVER_FOLDER
        self.path = self.folder / SERVER_DATABASE
        self._local = threading.local()
        # SQLite makes a waiting writer sleep and try again, which is slow and unfair under load.
        self._writing = threading.RLock()
        if not self.path.exists():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            (self.folder / ".gitignore").write_text("*\n")
            os.close(os.open(self.path, os.O_CREAT, 0o600))
        with self._explained():
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.executescript(Path(__file__).with_name("schema.sql").read_text("utf-8"))

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, [_stored(value) for value in values]).fetchall()

    def write(self, statement: str, *values: Any) -> None:
        with self.transaction():
            self.rows(statement, *values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is read inside it stays true until its writes are committed. It may be nested."""
        connection = self._connection
        if connection.in_transaction:
            yield
            return
        with self._writing, self._explained():
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("COMMIT")
            finally:
                connection.rollback()

    def setting(self, name: str) -> str | None:
        return next((str(value) for (value,) in self.rows("SELECT value FROM setting WHERE name = ?", name)), None)

    def set_setting(self, name: str, value: str) -> None:
        if self.setting(name) != value:
            self.write("REPLACE INTO setting VALUES (?, ?)", name, value)

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            self._local.connection.execute("PRAGMA synchronous = FULL")
        connection: sqlite3.Connection = self._local.connection
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise CannotStore(f"{self.path}: {error}.") from None


def marks_for(values: list[str]) -> str:
    """The placeholders of an `IN` condition."""
    return f"({', '.join('?' * len(values))})"


def _stored(value: Any) -> Any:
    # Times in this form sort as text.
    return value.astimezone(UTC).isoformat(timespec="microseconds") if isinstance(value, datetime) else value
