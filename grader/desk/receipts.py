"""Every attempt that was handed in to the server, with its files and what the judge found."""

import secrets
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from gabarito.grader.collect.placing import digest_of
from gabarito.grader.course.result import Result
from gabarito.grader.desk.store import Store, marks_for

_SELECT = (
    "SELECT id, assignment, student, received_at, digest, size, EXISTS (SELECT 1 FROM result WHERE receipt = id) "
    "AS judged FROM receipt"
)


class Receipt(NamedTuple):
    id: str
    assignment: str
    sender: str  # their first id
    received_at: datetime
    digest: str
    size: int
    judged: bool = False

    @property
    def timestamp(self) -> bytes:
        """The content of `timestamp.txt`."""
        return f"{self.received_at.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC".encode()


class Receipts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, assignment: str, sender: str, files: dict[str, bytes], received_at: datetime) -> Receipt:
        size = sum(map(len, files.values()))
        receipt = Receipt(secrets.token_hex(10), assignment, sender, received_at, digest_of(files), size)
        with self._store.transaction():
            self._store.write("INSERT INTO receipt VALUES (?, ?, ?, ?, ?, ?)", *receipt[:6])
            for name, content in files.items():
                self._store.write("INSERT INTO file VALUES (?, ?, ?)", receipt.id, name, content)
        return receipt

    def get(self, id: str) -> Receipt | None:
        return next(iter(self._where("id = ?", id)), None)

    def of(self, assignment: str, senders: list[str]) -> list[Receipt]:
        """Oldest first."""
        return self._where(f"assignment = ? AND student IN {marks_for(senders)}", assignment, *senders)

    def queued(self) -> list[Receipt]:
        return self._where("NOT judged")

    def latest(self) -> list[Receipt]:
        """Each sender's last at each assignment."""
        return list({(each.assignment, each.sender): each for each in self._where("TRUE")}.values())

    def forget_result(self, receipt: Receipt) -> None:
        self._store.write("DELETE FROM result WHERE receipt = ?", receipt.id)

    def senders(self, assignment: str) -> set[str]:
        return {
            id for (id,) in self._store.rows("SELECT DISTINCT student FROM receipt WHERE assignment = ?", assignment)
        }

    def names(self, receipt: Receipt) -> list[str]:
        return [name for (name,) in self._store.rows("SELECT name FROM file WHERE receipt = ? ORDER BY 1", receipt.id)]

    def files(self, receipt: Receipt) -> dict[str, bytes]:
        return dict(self._store.rows("SELECT name, content FROM file WHERE receipt = ? ORDER BY name", receipt.id))

    def result(self, receipt: Receipt) -> Result | None:
        rows = self._store.rows("SELECT content FROM result WHERE receipt = ?", receipt.id)
        return msgspec.json.decode(rows[0][0], type=Result) if rows else None

    def set_result(self, receipt: Receipt, result: Result) -> None:
        self._store.write("REPLACE INTO result VALUES (?, ?)", receipt.id, msgspec.json.encode(result))

    def _where(self, condition: str, *values: Any) -> list[Receipt]:
        rows = self._store.rows(f"{_SELECT} WHERE {condition} ORDER BY received_at", *values)
        return [
            Receipt(id, assignment, sender, datetime.fromisoformat(time), digest, size, bool(judged))
            for id, assignment, sender, time, digest, size, judged in rows
        ]
