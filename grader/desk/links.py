"""Personal links, and the sessions that they start.

A token comes from the course's secret and a salt, so it can be exported again, but not from the database alone.
"""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, get_args

from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Cell, write_csv
from gabarito.grader.desk.store import Store
from gabarito.grader.publish.export.totals import Exported

Role = Literal["student", "marker", "instructor"]
ROLES: tuple[Role, ...] = get_args(Role)
DEFAULT_URL = "http://127.0.0.1:8000"
SESSION_LENGTH = timedelta(hours=12)


class Holder(NamedTuple):
    role: Role
    person: str  # a student's first id, or a name among the staff


INSTRUCTOR = Holder("instructor", "instructor")


class Links:
    def __init__(self, store: Store, course: Course) -> None:
        self._store, self._course = store, course

    def of_student(self, id: str) -> Holder:
        return Holder("student", self._course.first_id(id))

    def token(self, holder: Holder) -> str:
        """The same one every time, until it is revoked."""
        return self.tokens([holder])[0]

    def tokens(self, holders: Iterable[Holder]) -> list[str]:
        with self._store.transaction():
            return [self._token(holder) for holder in holders]

    def address(self, token: str) -> str:
        # A browser never sends what follows the `#`, so no server or proxy can log it.
        return f"{self._store.setting('url') or DEFAULT_URL}/signin#{token}"

    def revoke(self, holder: Holder) -> None:
        """Ends the link and all its sessions. The next one that is asked for is new."""
        self._store.write("DELETE FROM link WHERE role = ? AND person = ?", *holder)

    def holder_of(self, token: str) -> Holder | None:
        rows = self._store.rows("SELECT role, person FROM link WHERE digest = ?", _digest(token))
        return Holder(*rows[0]) if rows else None

    def start_session(self, token: str) -> str:
        session, now = secrets.token_urlsafe(32), datetime.now(UTC)
        with self._store.transaction():
            self._store.write("DELETE FROM session WHERE expires < ?", now)
            self._store.write(
                "INSERT INTO session VALUES (?, ?, ?)", _digest(session), _digest(token), now + SESSION_LENGTH
            )
        return session

    def holder_in(self, session: str) -> Holder | None:
        rows = self._store.rows(
            "SELECT role, person FROM session s JOIN link l ON l.digest = s.link WHERE s.digest = ? AND expires > ?",
            _digest(session),
            datetime.now(UTC),
        )
        return Holder(*rows[0]) if rows else None

    def end_session(self, session: str) -> None:
        self._store.write("DELETE FROM session WHERE digest = ?", _digest(session))

    def cookie_key(self) -> bytes:
        with self._store.transaction():
            salt = self._store.setting("cookie_salt") or secrets.token_hex(32)
            self._store.set_setting("cookie_salt", salt)
        return self._derived(salt)

    def _token(self, holder: Holder) -> str:
        rows = self._store.rows("SELECT salt, digest FROM link WHERE role = ? AND person = ?", *holder)
        salt, stored = rows[0] if rows else (secrets.token_hex(32), None)
        # The letters in front keep a spreadsheet from reading it as a number.
        token = f"gb{self._derived(salt).hex()[:40]}"
        if stored != _digest(token):
            self._store.write("REPLACE INTO link VALUES (?, ?, ?, ?)", *holder, salt, _digest(token))
        return token

    def _derived(self, salt: str) -> bytes:
        return hmac.digest(self._course.secret, f"server {salt}".encode(), "sha256")


def links_csv(course: Course, store: Store | None = None) -> Exported:
    store = store or Store(course.root)
    links, students = Links(store, course), course.roster.values()
    tokens = links.tokens(links.of_student(each.id) for each in students)
    rows: list[list[Cell]] = [["id", "name", "email", "link", "token"]]
    rows += [[s.id, s.name, s.email, links.address(token), token] for s, token in zip(students, tokens, strict=True)]
    guessed = f"The links lead to {DEFAULT_URL}. For another address, run `gabarito serve --url` and export again."
    return Exported(write_csv(rows), [] if store.setting("url") else [guessed])


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
