"""Takes work in. Each rule is checked in the transaction that gives the receipt, so two requests cannot both pass."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect.placing import digest_of
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.embargo import embargo
from gabarito.grader.desk.answer_sheet import AnswerSheet
from gabarito.grader.desk.chores import Chores
from gabarito.grader.desk.links import Links
from gabarito.grader.desk.marking.room import Room
from gabarito.grader.desk.placing import is_displaced, place
from gabarito.grader.desk.receipts import Receipt, Receipts
from gabarito.grader.desk.rules import Position, Refused, position
from gabarito.grader.desk.store import Store, marks_for
from gabarito.grader.desk.uploads import checked_files
from gabarito.grader.desk.view import LiveCourse, Offered

MOST_A_MINUTE = 20  # attempts by one student or group at one assignment
MOST_KEPT_MEGABYTES = 300  # likewise, in all
# An answer that arrived just in time may still be waiting for a thread.
_SETTLING = timedelta(seconds=3)
log = logging.getLogger("gabarito.server")


class Desk:
    def __init__(self, root: Path) -> None:
        self.live = LiveCourse(root)
        self.store = Store(root)
        self.receipts = Receipts(self.store)
        self.chores = Chores(self.store)
        self.marking = Room(self.store)
        self.on_receipt: Callable[[Receipt], None] = lambda receipt: None
        self._placing = threading.Lock()

    @property
    def links(self) -> Links:
        return Links(self.store, self.live.view().course)

    def position(self, offered: Offered, student: str, now: datetime) -> Position:
        return position(self.store, offered, student, now)

    def upload(self, at: Position, uploads: Sequence[tuple[str, bytes]]) -> Receipt:
        at.check_open()
        return self._hand_in(at.offered, at.student, checked_files(at.offered, at.student, uploads), at.now)

    def has_saved_answers(self, at: Position) -> bool:
        members = [at.offered.course.first_id(id) for id in at.group]
        query = f"SELECT 1 FROM answer WHERE assignment = ? AND student IN {marks_for(members)}"
        return bool(self.store.rows(query, at.offered.name, *members))

    def save_answers(self, at: Position, owner: str, typed: Mapping[str, str]) -> AnswerSheet:
        """`owner` is the `owner_key` of the sheet that the page showed."""
        at.check_open()
        sheet = AnswerSheet(self.store, at)
        if sheet.owner_key != owner or not sheet.is_usable:
            raise Refused("page_changed")
        sheet.save(typed)
        if at.started:
            self.store.write("UPDATE sitting SET settled = 0 WHERE assignment = ? AND student = ?", *self._key(at))
        return sheet

    def hand_in_answers(self, at: Position, owner: str, typed: Mapping[str, str]) -> Receipt:
        return self._hand_in(at.offered, at.student, self.save_answers(at, owner, typed).files(), at.now)

    def start(self, at: Position) -> None:
        """Starts a timed quiz's clock. Starting again changes nothing."""
        if reason := at.closed:
            raise Refused(reason)
        if at.must_start:
            with self.store.transaction():
                for member in at.group:
                    row = (at.offered.name, at.offered.course.first_id(member), at.now)
                    self.store.write("INSERT OR IGNORE INTO sitting VALUES (?, ?, ?, 0)", *row)

    def settle_quizzes(self, now: datetime) -> None:
        """Hands in what was saved by those whose time has run out, dated at that moment."""
        view, failures = self.live.view(), []
        running = self.store.rows("SELECT assignment, student, started_at FROM sitting WHERE NOT settled")
        for name, first_id, started in running:
            offered, student = view.offered.get(name), view.present_id(first_id)
            if not offered or student not in view.roster or not _may_be_over(offered.assignment, started, now):
                continue
            try:
                at = self.position(offered, student, now)
                if (ends := at.ends) and now > ends + _SETTLING:
                    self._settle(at, ends)
            except Exception as error:  # One student's trouble must not keep the others' answers back.
                failures.append(f"{name}, {student}: {error}")
        if failures:
            raise InputError(failures[0])

    def note_shown(self, at: Position) -> None:
        """Call it before sending a key, or a score that gives one away."""
        if not at.shown:
            self.store.write("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", *self._key(at), at.now)

    def reopen(self, at: Position) -> None:
        """Forgets that a group saw its scores or keys, and that its time ran out. Its attempts stay."""
        with self.store.transaction():
            for member in at.group:
                key = (at.offered.name, at.offered.course.first_id(member))
                self.store.write("DELETE FROM shown WHERE assignment = ? AND student = ?", *key)
                self.store.write("DELETE FROM sitting WHERE assignment = ? AND student = ?", *key)

    def barred(self, offered: Offered, now: datetime) -> list[Position]:
        """Those whose deadline is ahead, and who cannot hand in only because of what they saw before it was moved."""
        view, groups = self.live.view(), offered.course.groups(offered.assignment)
        rows = self.store.rows("SELECT student FROM shown WHERE assignment = ?", offered.name)
        saw = {view.present_id(first_id) for (first_id,) in rows}
        theirs = {member: groups.get(id, [id]) for id in saw & view.roster.keys() for member in groups.get(id, [id])}
        with_time = (id for id, group in theirs.items() if embargo(offered.assignment, group, now=now).open_until)
        return [at for id in with_time if (at := self.position(offered, id, now)).closed == "keys_shown"]

    def reopen_barred(self, offered: Offered, now: datetime) -> None:
        """Unlike `reopen`, it restarts nobody's clock."""
        barred = self.barred(offered, now)
        with self.store.transaction():
            for at in barred:
                self.store.write("DELETE FROM shown WHERE assignment = ? AND student = ?", *self._key(at))

    def place(self, receipt: Receipt, offered: Offered, student: str) -> None:
        with self._placing:
            place(offered, student, receipt, self.receipts)

    def recover(self) -> None:
        """Queues again the judged receipts that `submitted/` has lost."""
        view = self.live.view()
        for receipt in self.receipts.latest():
            offered, student = view.offered.get(receipt.assignment), view.present_id(receipt.sender)
            if receipt.judged and offered and is_displaced(offered, student, receipt, self.receipts):
                self.receipts.forget_result(receipt)
                self.place(receipt, offered, student)
                self.on_receipt(receipt)

    def _settle(self, at: Position, ends: datetime) -> None:
        sheet, receipt = AnswerSheet(self.store, at), None
        is_due = sheet.is_usable and sheet.saved_since and sheet.unsent and at.attempts_left != 0
        files = sheet.files() if is_due else None
        with self.store.transaction():
            if files:
                receipt = self.receipts.add(*self._key(at), files, ends)
            self.store.write("UPDATE sitting SET settled = 1 WHERE assignment = ? AND student = ?", *self._key(at))
        if receipt:
            self._pass_on(receipt, at)

    def _hand_in(self, offered: Offered, student: str, files: dict[str, bytes], now: datetime) -> Receipt:
        with self.store.transaction():
            at = self.position(offered, student, now)
            at.check_open()
            if at.attempts and at.is_late and at.attempts[-1].digest == digest_of(files):
                return at.attempts[-1]  # A CI job that runs again must not make the same work late.
            if sum(now - each.received_at < timedelta(minutes=1) for each in at.attempts) >= MOST_A_MINUTE:
                raise Refused("too_often", times=MOST_A_MINUTE)
            if sum(each.size for each in at.attempts) + sum(map(len, files.values())) > MOST_KEPT_MEGABYTES * 2**20:
                raise Refused("too_much", megabytes=MOST_KEPT_MEGABYTES)
            receipt = self.receipts.add(*self._key(at), files, now)
        self._pass_on(receipt, at)
        return receipt

    def _pass_on(self, receipt: Receipt, at: Position) -> None:
        try:
            self.place(receipt, at.offered, at.student)
        except (OSError, InputError) as error:  # The receipt stands, and the queue tries again.
            log.warning("Receipt %s is not in submitted/ yet: %s", receipt.id, error)
        self.on_receipt(receipt)

    @staticmethod
    def _key(at: Position) -> tuple[str, str]:
        return at.offered.name, at.offered.course.first_id(at.student)


def _may_be_over(assignment: Assignment, started: str, now: datetime) -> bool:
    """A quick test, as it is made every second for everybody who is sitting a quiz."""
    limit = datetime.fromisoformat(started) + timedelta(minutes=assignment.time_limit_minutes or 0)
    return any(isinstance(each, datetime) and now > each for each in (limit, assignment.due, assignment.release_keys))
