"""What we remember about platforms, as JSON records in `server/server.db`."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

import msgspec

from gabarito.grader.course.identity import Identity
from gabarito.grader.course.roster import Student
from gabarito.grader.desk.links import Role
from gabarito.grader.desk.store import Store
from gabarito.grader.lti.messages import Message

NEVER = datetime(1970, 1, 1, tzinfo=UTC)
Decision = Literal["", "new", "ignore", "leave"]


def key_of(*parts: str) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


class Record(msgspec.Struct, kw_only=True):
    key: str


class Invitation(Record):
    """An address for dynamic registration. Only its digest is kept."""

    expires: datetime


class Platform(Record):
    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str
    deployments: list[str] = []  # With none, a deployment is approved together with each course.
    token_audience: str = ""
    keys: list[dict[str, Any]] = []
    keys_read_at: datetime = NEVER


class Context(Record):
    """A course on a platform. It is a request until the instructor links it."""

    platform: str
    deployment: str
    id: str
    title: str = ""
    asked_by: str = ""
    members_url: str = ""
    columns_url: str = ""
    origins: list[str] = []  # of its services, as the instructor saw them when linking it
    linked: bool = False
    asked_at: datetime = NEVER  # when somebody last wanted it read again
    synced_at: datetime = NEVER  # when the last finished reading began, whether or not it worked
    problem: str = ""


class Launch(Record):
    """A verified message, under its nonce. It stays after it is used, so that a replay is recognised."""

    platform: str
    at: datetime
    message: Message | None


class Person(Record):
    """An account on a platform."""

    issuer: str
    user: str
    name: str = ""
    email: str = ""
    handles: list[str] = []  # id number and login
    listed: dict[str, Role | None] = {}  # by context; None once they have left it
    teaches: list[str] = []  # the contexts from which they last came as staff
    staff_name: str = ""
    student: str = ""  # their first id on the roster
    identity: Identity = ("", "")  # of that student, to notice when the id passes to somebody else
    waits_for: Literal["", "match", "leaving"] = ""
    candidates: list[str] = []
    problem: str = ""
    decision: Decision = ""  # the instructor's

    @property
    def studies_in(self) -> set[str]:
        # Moodle lists a non-editing teacher as a learner, and only their launch says otherwise.
        learning = {context for context, role in self.listed.items() if role == "student"}
        return set() if self.decision == "ignore" else learning - set(self.teaches)


class Departure(Record):
    """A row that we took off the roster, under the student's first id."""

    student: Student
    cells: dict[str, str]  # by header
    at: datetime


class Column(Record):
    """A line item: the column of the platform's gradebook that an assignment's grades go to."""

    context: str
    url: str
    assignment: str
    resource: str = ""  # the assignment that the platform's list last named
    problem: str = ""


class Score(msgspec.Struct, frozen=True):
    points: float
    out_of: float

    def is_below(self, other: "Score") -> bool:
        return self.points * other.out_of < other.points * self.out_of - 1e-9


class Grade(Record):
    """One cell of a column, under the column's key and the person's. The outbox is the cells that are `owed`."""

    column: str
    person: str
    wanted: Score | None = None
    why_not: str = ""  # names the phrase `lti.why_<why_not>`
    sent: Score | None = None
    sent_for: tuple[str, str] = ("", "")  # the assignment and the student's first id
    before: Score | None = None  # the last other score that was sent
    sent_at: datetime | None = None
    tries: int = 0  # since the last success
    not_before: datetime = NEVER
    problem: str = ""

    @property
    def owed(self) -> bool:
        # A request that failed may still have been carried out, so the cell is written again whatever it should hold.
        return self.wanted != self.sent or self.tries > 0

    def to_send_again(self) -> "Grade":
        """For when the platform may have lost what was sent."""
        return msgspec.structs.replace(self, tries=1, not_before=NEVER) if self.sent or self.owed else self

    @property
    def went_down(self) -> bool:
        return bool(self.before and (not self.sent or self.sent.is_below(self.before)))


R = TypeVar("R", bound=Record)


class Shelf(Generic[R]):
    """The records of one kind."""

    def __init__(self, store: Store, kind: str, type: type[R]) -> None:
        self._store, self._kind, self._decoder = store, kind, msgspec.json.Decoder(type)

    def get(self, key: str) -> R | None:
        return next(iter(self._select("key = ?", key)), None)

    def all(self, prefix: str = "") -> list[R]:
        return self._select("key >= ? AND key < ? ORDER BY rowid", prefix, f"{prefix}\U0010ffff")

    def put(self, record: R) -> None:
        statement = "INSERT INTO lti VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET content = excluded.content"
        self._store.write(statement, self._kind, record.key, msgspec.json.encode(record))

    def update(self, key: str, /, **changes: Any) -> None:
        """Leaves the other fields as they are now, since the pages and the courier both write."""
        with self._store.transaction():
            if (was := self.get(key)) and (now := msgspec.structs.replace(was, **changes)) != was:
                self.put(now)

    def delete(self, records: Iterable[R]) -> None:
        with self._store.transaction():
            for each in records:
                self._store.write("DELETE FROM lti WHERE kind = ? AND key = ?", self._kind, each.key)

    def _select(self, condition: str, *values: str) -> list[R]:
        rows = self._store.rows(f"SELECT content FROM lti WHERE kind = ? AND {condition}", self._kind, *values)
        return [self._decoder.decode(content) for (content,) in rows]


class Records:
    def __init__(self, store: Store) -> None:
        self.store, self.transaction = store, store.transaction
        self.invitations = Shelf(store, "invitation", Invitation)
        self.platforms = Shelf(store, "platform", Platform)
        self.contexts = Shelf(store, "context", Context)
        self.launches = Shelf(store, "launch", Launch)
        self.people = Shelf(store, "person", Person)
        self.departures = Shelf(store, "departure", Departure)
        self.columns = Shelf(store, "column", Column)
        self.grades = Shelf(store, "grade", Grade)

    def linked(self) -> dict[str, Context]:
        return {each.key: each for each in self.contexts.all() if each.linked}

    def ask_for_reading(self, contexts: Iterable[str], now: datetime) -> None:
        with self.transaction():
            for each in filter(None, map(self.contexts.get, contexts)):
                self.contexts.update(each.key, asked_at=max(each.asked_at, now))
