"""Whether a student can hand in at a given moment, and so what they may see."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.embargo import Embargo, embargo
from gabarito.grader.desk.receipts import Receipt, Receipts
from gabarito.grader.desk.store import Store, marks_for
from gabarito.grader.desk.view import Offered


class Refused(Exception):
    """Why nothing was taken. `reason` names the phrase `web.refused_<reason>`, which `values` fill."""

    def __init__(self, reason: str, **values: Any) -> None:
        super().__init__(reason)
        self.reason, self.values = reason, values


@dataclass
class Position:
    """Where a student stands on handing in one assignment. A group shares its attempts, its clock and what it saw."""

    offered: Offered
    student: str
    now: datetime
    group: list[str]
    attempts: list[Receipt]
    handed_in: bool  # here, or by any other way
    shown: bool  # They have seen keys, or scores that give keys away.
    started: datetime | None  # a timed quiz

    @property
    def assignment(self) -> Assignment:
        return self.offered.assignment

    @property
    def due(self) -> datetime | None:
        return self.assignment.due_for(self.group)

    @property
    def is_late(self) -> bool:
        return bool(self.due) and not embargo(self.assignment, self.group, now=self.now).open_until

    @property
    def attempts_left(self) -> int | None:
        return self.assignment.attempts and max(self.assignment.attempts - len(self.attempts), 0)

    @property
    def must_start(self) -> bool:
        """Whether it is a timed quiz whose questions they have yet to ask for."""
        return bool(self.assignment.time_limit_minutes) and not self.started

    @property
    def minutes(self) -> float | None:
        return self.assignment.minutes_for(self.group)

    @property
    def ends(self) -> datetime | None:
        """When the time runs out: at the limit, or sooner at the deadline or when the keys come out."""
        minutes, release = self.minutes, self.assignment.release_keys
        if not minutes:
            return None
        started = self.started or self.now
        cut = embargo(self.assignment, self.group, now=started).open_until
        if not cut and isinstance(release, datetime):
            cut = release
        limit = started + timedelta(minutes=minutes)
        return min(limit, cut.astimezone(UTC)) if cut else limit

    @property
    def closed(self) -> str:
        """Why they can hand in no more, as a reason for `Refused`. It is empty while they can."""
        assignment = self.assignment
        usual = embargo(assignment, self.group, now=self.now)
        has_a_date = bool(assignment.due) or isinstance(assignment.release_keys, datetime)
        if not usual.hides_keys and (has_a_date or self.handed_in):
            return "released"
        if assignment.due and self.handed_in and not usual.hides_telling_scores:
            return "past_deadline"
        if self.started and (ends := self.ends) and self.now > ends:
            return "time_up"
        if self.attempts_left == 0:
            return "no_attempts"
        if self.student in self.offered.course.collected(assignment.name).paper_marks:
            return "on_paper"
        return "keys_shown" if self.shown else ""

    @property
    def hidden(self) -> Embargo:
        return self.offered.embargoes.on(self.student, self.group, now=self.now, can_hand_in=not self.closed)

    def check_open(self) -> None:
        if reason := self.closed or ("not_started" if self.must_start else ""):
            raise Refused(reason)


def position(store: Store, offered: Offered, student: str, now: datetime) -> Position:
    course, group = offered.course, offered.group_of(student)
    members = [course.first_id(id) for id in group]
    theirs = f"WHERE assignment = ? AND student IN {marks_for(members)}"
    ((shown, started),) = store.rows(
        f"SELECT EXISTS (SELECT 1 FROM shown {theirs}), (SELECT min(started_at) FROM sitting {theirs})",
        *[offered.name, *members] * 2,
    )
    attempts = Receipts(store).of(offered.name, members)
    handed_in = bool(attempts) or any(course.layout.folder("submitted", offered.name, id).exists() for id in group)
    return Position(
        offered, student, now, group, attempts, handed_in, bool(shown), started and datetime.fromisoformat(started)
    )
