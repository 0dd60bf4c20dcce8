"""What waits for the instructor about one answer: a marker's flag, or a student's appeal."""

import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from gabarito.grader.desk.store import Store, marks_for

Kind = Literal["flag", "appeal"]
LONGEST_NOTE = 600  # characters


class Note(NamedTuple):
    id: str
    assignment: str
    student: str  # their first id
    item: str
    kind: Kind
    by: str  # the marker who flagged it
    text: str
    at: datetime
    reply: str
    closed_at: datetime | None


class Notes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, assignment: str, student: str, item: str, kind: Kind, by: str, text: str) -> str:
        id = secrets.token_hex(8)
        row = (id, assignment, student, item, kind, by, text, datetime.now(UTC))
        self._store.write("INSERT INTO note VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', NULL)", *row)
        return id

    def close(self, id: str, reply: str) -> None:
        self._store.write("UPDATE note SET reply = ?, closed_at = ? WHERE id = ?", reply, datetime.now(UTC), id)

    def reopen(self, id: str) -> None:
        self._store.write("UPDATE note SET reply = '', closed_at = NULL WHERE id = ?", id)

    def remove(self, id: str) -> None:
        self._store.write("DELETE FROM note WHERE id = ?", id)

    def open(self, assignment: str) -> list[Note]:
        return self._read("assignment = ? AND closed_at IS NULL", assignment)

    def about(self, assignment: str, students: Collection[str]) -> list[Note]:
        return self._read(f"assignment = ? AND student IN {marks_for([*students])}", assignment, *students)

    def every(self) -> list[Note]:
        return self._read("1")

    def _read(self, condition: str, *values: str) -> list[Note]:
        """Oldest first."""
        rows = self._store.rows(f"SELECT * FROM note WHERE {condition} ORDER BY at", *values)
        return [
            Note._make([*about, datetime.fromisoformat(at), reply, closed and datetime.fromisoformat(closed)])
            for *about, at, reply, closed in rows
        ]
