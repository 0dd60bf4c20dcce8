"""A connection to nbgrader's database. Plain SQL, since importing nbgrader costs more than grading a class."""

import sqlite3
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from gabarito.errors import InputError
from gabarito.grader.course.layout import Layout

Row = dict[str, Any]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Database:
    """Statements take `:name` parameters."""

    def __init__(self, connection: Any, prepare: Any = str) -> None:
        self._connection = connection
        self._prepare = prepare

    def rows(self, statement: str, /, **parameters: Any) -> list[Any]:
        return list(self._connection.execute(self._prepare(statement), parameters))

    @property
    def is_sqlite(self) -> bool:
        return isinstance(self._connection, sqlite3.Connection)

    def has_table(self, name: str) -> bool:
        if self.is_sqlite:
            return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = :name", name=name))
        return bool(self._connection.dialect.has_table(self._connection, name))

    def execute(self, statement: str) -> None:
        self._connection.execute(self._prepare(statement))

    def run(self, statement: str, rows: Sequence[Row]) -> None:
        if rows:
            execute = getattr(self._connection, "executemany", self._connection.execute)
            execute(self._prepare(statement), rows)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if rows:
            columns = list(rows[0])
            self.run(f"INSERT INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})", rows)

    def update(self, table: str, rows: Sequence[Row]) -> None:
        """Sets the given columns of the rows with those ids."""
        if rows:
            settings = ", ".join(f"{column} = :{column}" for column in rows[0] if column != "id")
            self.run(f"UPDATE {table} SET {settings} WHERE id = :id", rows)

    def put(self, table: str, key: Row, values: Row) -> str:
        """Updates the row that `key` identifies, or inserts it. Returns its id."""
        condition = " AND ".join(f"{column} = :{column}" for column in key)
        if found := self.rows(f"SELECT id FROM {table} WHERE {condition}", **key):
            self.update(table, [{"id": found[0][0], **values}] if values else [])
            return str(found[0][0])
        row = {"id": new_id(), **key, **values}
        self.insert(table, [row])
        return str(row["id"])

    def duration(self, length: timedelta | None) -> timedelta | str | None:
        """A duration as nbgrader stores it: outside PostgreSQL, as a time since the epoch."""
        dialect = getattr(self._connection, "dialect", None)
        return length if length is None or (dialect and dialect.name == "postgresql") else stored_time(_EPOCH + length)


@contextmanager
def transaction(layout: Layout, *, write: bool = False) -> Iterator[Database]:
    """All or nothing. Keep it short, as formgrader waits for it."""
    scheme, _, location = layout.database_url.partition(":///")
    if scheme != "sqlite":
        with _server_transaction(layout.database_url) as database:
            yield database
        return
    path = layout.root / location
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as connection:
            if _is_empty(connection):
                _create_tables(connection)
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Database(connection)
            connection.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. The gradebook was left as it was.") from None


@contextmanager
def _server_transaction(url: str) -> Iterator[Database]:
    import sqlalchemy

    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
            yield Database(connection, sqlalchemy.text)
    except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
        raise InputError(
            f"nbgrader_config.py: the database at db_url failed: {getattr(error, 'orig', error)}"
        ) from None


def _is_empty(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT name FROM sqlite_master LIMIT 1").fetchall()


def _create_tables(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    # Another thread or process may have created them while we waited for the lock.
    if _is_empty(connection):
        # `executescript` would commit first, and so give the lock up.
        for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";"):
            connection.execute(statement)
    connection.execute("COMMIT")


def among(column: str, values: Collection[str] | None) -> tuple[str, Row]:
    """An SQL condition that `column` is one of `values`, with its parameters. None allows every value."""
    if values is None:
        return "1 = 1", {}
    parameters = {f"value_{index}": value for index, value in enumerate(values)}
    return f"{column} IN (:{', :'.join(parameters)})", parameters


def new_id() -> str:
    return uuid.uuid4().hex


def stored_time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds") if moment else None


def loaded_time(value: str | datetime | None) -> datetime | None:
    return datetime.fromisoformat(str(value)).replace(tzinfo=UTC) if value else None


def loaded_duration(value: str | datetime | timedelta | None) -> timedelta | None:
    if isinstance(value, timedelta):
        return value
    return moment - _EPOCH if (moment := loaded_time(value)) else None
