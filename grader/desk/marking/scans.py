"""What waits to be read in an assignment's scans, as piles of the marking page."""

import threading
from base64 import b64encode
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from markupsafe import Markup

from gabarito.errors import InputError
from gabarito.grader.collect.scans.answering import Asking, NotAReading
from gabarito.grader.collect.scans.applying import apply_scans
from gabarito.grader.collect.scans.pile import pile_folder
from gabarito.grader.collect.scans.sorting import MISSING, Query, Sorted
from gabarito.grader.course.files import exclusive
from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.marking.pile import Form, NotSaved, Only, Pile, Progress, Stale, Unit
from gabarito.grader.desk.view import Offered
from gabarito.grader.run.grade import grade_class
from gabarito.templates.html import page
from gabarito.templates.phrases import date_and_time, say

_SORTS = ("pages", "bubbles", "handwriting")


class BoxReading(NamedTuple):
    label: str
    text: str | None  # None while it waits
    pile: str
    handle: str


class ScanBoard:
    """One assignment's queries, kept in memory between requests."""

    def __init__(self, offered: Offered) -> None:
        self.offered, self.lock = offered, threading.RLock()
        self.piles = {f"scans/{sort}": ScanPile(self, sort) for sort in _SORTS}
        self.refresh()

    def refresh(self) -> None:
        with self.lock:
            self._stamp = self._pile_stamp()
            self.scans = scans = Sorted(self.offered.course, self.offered.assignment)
            self.asking = Asking(scans, self.offered.sheets)
            # The same box follows for the whole class, which is quicker to read and hides whose each one is.
            queries = sorted(scans.queries(), key=lambda each: (_order(each), each.id))
            self.queries = {sort: {each.id: each for each in queries if _sort(each) == sort} for sort in _SORTS}
            self.places = {each.id: place for place, each in enumerate(queries)}
            self.waiting = {each.id for each in queries if scans.waits(each)}
            self._clear: dict[str, Query] | None = None

    def current(self, sort: str, handle: str) -> Query | None:
        """With its readings as they are on the disk now. The caller holds `lock`."""
        if self._stamp != self._pile_stamp():
            self.refresh()
        if query := self.queries[sort].get(handle):
            self.scans.readings.forget(query.subject.exam)
            self._note(query)
        return query or self._clear_box(sort, handle)

    def boxes_of(self, student: str) -> list[BoxReading]:
        with self.lock:
            boxes = (box for exam in self.scans.of_student.get(student, []) for box in exam.boxes())
            return [
                BoxReading(_order(box)[1], self.scans.text(box), f"scans/{_sort(box)}", box.id)
                for box in sorted(boxes, key=_order)
            ]

    def record(self, query: Query, text: str | None, by: str) -> str:
        """Adds a reading in place of the latest ones, and returns its id. The caller holds `lock`."""
        readings = self.scans.readings
        reading = readings.add(query.subject, text, by, [each.id for each in readings.latest(query.subject)])
        self._note(query)
        if query.is_clear:  # A correction makes a query of a clear box, and undoing it does the reverse.
            self.refresh()
        return reading.id

    def grade(self, query: Query) -> None:
        """Judges the students whose submissions the latest reading of this query may have changed."""
        course, assignment = self.offered.course, self.offered.assignment
        with self.lock:
            before = self.scans
            if query.exam and query.place:
                item = [each for each in query.exam.queries if each.place and each.place.item == query.place.item]
                if any(each.id in self.waiting for each in item if each is not query):
                    return  # The item is held until its last box is read.
                students = {before.student_of(query.exam)}
            else:
                self.refresh()
                students = {*before.of_student, *self.scans.of_student}
        if not query.place:
            with exclusive(course.root, quietly=True):
                apply_scans(course, assignment)
        if enrolled := students & course.roster.keys():
            # The reading is safe. If the course has a fault, the next `grade` says so, and takes the reading in.
            with suppress(InputError):
                grade_class(course, assignment, students=enrolled, jobs=1)

    def _clear_box(self, sort: str, handle: str) -> Query | None:
        """These are many and seldom opened, so they are listed only when one is."""
        if self._clear is None:
            boxes = (box for exam in self.scans.exams.values() for box in exam.boxes())
            self._clear = {box.id: box for box in boxes if box.is_clear}
        if (query := self._clear.get(handle)) and _sort(query) == sort:
            self.scans.readings.forget(query.subject.exam)
            return query
        return None

    def _note(self, query: Query) -> None:
        (self.waiting.add if self.scans.waits(query) else self.waiting.discard)(query.id)

    def _pile_stamp(self) -> int:
        return pile_folder(self.offered.course, self.offered.assignment).stat().st_mtime_ns


class ScanPile(Pile):
    def __init__(self, board: ScanBoard, sort: str) -> None:
        self._board, self._sort, self._language = board, sort, board.offered.assignment.language
        self.key, self.title = f"scans/{sort}", say(f"scans.pile_{sort}", self._language)

    def progress(self) -> Progress:
        return Progress(len(self.handles("waiting")), len(self.handles("all")))

    def handles(self, only: Only) -> Sequence[str]:
        waiting = self._board.waiting
        return [id for id in self._board.queries[self._sort] if only == "all" or (only == "waiting" and id in waiting)]

    def place_of(self, handle: str) -> int:
        return self._board.places.get(handle, -1)

    def unit(self, handle: str, only: Only | None, who: Holder, taken: Collection[str]) -> Unit | None:
        board, zone = self._board, self._board.offered.course.settings.zone
        with board.lock:
            if not (query := board.current(self._sort, handle)) or (only == "waiting" and handle not in board.waiting):
                return None
            asking, latest = board.asking, board.scans.readings.latest(query.subject)
            question, field = asking.question(query), query.place and query.place.field
            is_named = query.exam and query.why == MISSING and who.role == "instructor"
            values = {
                "query": query,
                "pictures": [b64encode(each).decode() for each in asking.pictures(query)],
                "key": asking.key(query),
                "asked": question and next((each for each in question.fields() if each.name == field), None),
                "student": board.scans.student_of(query.exam) if query.exam and is_named else "",
                "seen": " ".join(each.id for each in latest),
                "earlier": [
                    (
                        asking.as_typed(query, each.text),
                        each.by,
                        date_and_time(each.at.astimezone(zone), self._language),
                    )
                    for each in latest
                    if each.text
                ],
            }
        work, controls = (
            Markup(page(f"web/marking/scan_{part}.html", self._language, **values)) for part in ("work", "controls")
        )
        return Unit([handle], work, Markup(), controls)

    def save(self, form: Form, who: Holder) -> str:
        board = self._board
        with board.lock:
            if not (query := board.current(self._sort, form.get("handle", ""))):
                raise Stale("stale_answer")
            readings, typed = board.scans.readings, form.get("choice") or form.get("reading", "")
            before = readings.text(query.subject)
            try:
                text = board.asking.reading(query, typed) if typed.strip() or not before else before
            except NotAReading as error:
                raise NotSaved("reading", why=say(f"scans.not_{error.reason}", self._language)) from None
            if text == before:
                return ""
            if unseen := [
                each for each in readings.latest(query.subject) if each.id not in form.get("seen", "").split()
            ]:
                raise Stale("stale_mark", marker=unseen[0].by)
            token = f"{query.id} {board.record(query, text, who.person)}"
        board.grade(query)
        return token

    def undo(self, token: str, who: Holder) -> None:
        board = self._board
        handle, _, id = token.partition(" ")
        with board.lock:
            query, readings = board.current(self._sort, handle), board.scans.readings
            latest = readings.latest(query.subject) if query else []
            if not query or [(each.id, each.by) for each in latest] != [(id, who.person)]:
                raise Stale("stale_undo")
            texts = {each.text for each in readings.every(query.subject) if each.id in latest[0].replaces}
            board.record(query, texts.pop() if len(texts) == 1 else None, who.person)
        board.grade(query)


def _sort(query: Query) -> str:
    return "pages" if not query.place else "bubbles" if query.place.bubbles else "handwriting"


def _order(query: Query) -> tuple[int, str]:
    label = query.place.label if query.place else query.why
    return len(label), label
