"""Sorts the scanned pages into students' exams, and works out what only a person can tell."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from gabarito.errors import InputError
from gabarito.grader.assign.paper.geometry import Page, Place
from gabarito.grader.assign.paper.printed import PrintedExam, read_printed
from gabarito.grader.collect.paper_store import SCANS, read_written
from gabarito.grader.collect.scans.pile import CLEAR, Found, ScannedPage, pile_folder, read_pile
from gabarito.grader.collect.scans.readings import Readings, Subject
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.issued import spare_number

NOTHING = "-"  # as a reading: a blank box, a page that was never handed in, or something that is nobody's
UNKNOWN, MISSING, SPARE, SECOND_EXAM, DIFFERS = "unknown", "missing", "spare", "second_exam", "differs"
_UNSEEN = Found("unseen")


@dataclass
class Query:
    """Something for a person to read."""

    subject: Subject
    why: str  # one of the constants above, or the state of a box
    pages: list[ScannedPage]  # to be shown
    exam: "ScannedExam | None" = None
    place: Place | None = None
    page_number: int = 0  # of a missing page

    @property
    def source(self) -> str:
        return self.pages[0].source if self.pages else ""

    @property
    def is_clear(self) -> bool:
        return self.why in CLEAR

    def counts_as_found(self, readings: Readings) -> bool:
        """Whether it is a clear box that nobody has corrected."""
        return self.is_clear and not readings.has_any(self.subject)

    @property
    def answer(self) -> str:
        """What the program read, if the box is clear."""
        return (self.pages[0].boxes[self.subject.about].answer or NOTHING) if self.is_clear else ""

    @cached_property
    def id(self) -> str:
        return "q" + hashlib.sha256(repr(tuple(self.subject)).encode()).hexdigest()[:15]


@dataclass
class ScannedExam:
    id: str
    printed: PrintedExam
    layout: tuple[Page, ...]
    is_trial: bool
    readings: Readings
    scans: dict[int, list[ScannedPage]] = field(default_factory=dict)  # by page number

    def places(self) -> Iterator[tuple[int, Place]]:
        return ((number, place) for number, page in enumerate(self.layout, 1) for place in page.places)

    def versions(self, number: int, place: Place) -> list[ScannedPage]:
        """The scans that show something different in a box. A clear scan makes a spoilt one needless."""
        scans = [each for each in self.scans.get(number, []) if place.key not in each.repeats]
        # A page that a person placed has no boxes at all, and is always shown.
        return [each for each in scans if each.boxes.get(place.key) != _UNSEEN] or scans

    def found(self, number: int, place: Place) -> Found | Query:
        """What counts without a person, or else the query. A box that a person has corrected is a query too."""
        query = self.query(number, place)
        if not query.pages:
            return query
        if query.counts_as_found(self.readings):
            return query.pages[0].boxes[place.key]
        return query if place.field else Found("written")  # A frame goes to a marker in any case.

    def query(self, number: int, place: Place) -> Query:
        """How a box would be put to a person."""
        versions = self.versions(number, place)
        if not versions:
            # No picture tells a missing trial page from the same page of the real exam, so the subject's name must.
            about = f"trial page {number}" if self.is_trial else f"page {number}"
            return Query(Subject(self.id, about, ()), MISSING, [], self, page_number=number)
        found, *others = (each.boxes.get(place.key, _UNSEEN) for each in versions)
        differs = others and not (found.is_clear and all(each == found for each in others))
        subject = Subject(self.id, place.key, tuple(sorted(each.id for each in versions)))
        return Query(subject, DIFFERS if differs else found.state, versions, self, place)

    def boxes(self) -> list[Query]:
        """Every short answer that was scanned, whoever reads it."""
        return [query for each in self.places() if (query := self.query(*each)).place and query.place.field]

    @cached_property
    def queries(self) -> list[Query]:
        found = (self.found(*each) for each in self.places())
        return [*{each.subject: each for each in found if isinstance(each, Query)}.values()]

    @cached_property
    def is_blank(self) -> bool:
        pages = [page for scans in self.scans.values() for page in scans]
        seen = {found for page in pages for found in page.boxes.values()}
        return seen <= {Found("blank"), Found("two_tone")} and all(page.boxes for page in pages)

    def owner_query(self, why: str) -> Query:
        first = next(iter(self.scans.values()))[0]
        return Query(Subject(self.id, "owner", (first.id,)), why, [self.scans[min(self.scans)][0]], self)


class Sorted:
    """An assignment's scans, as they stand with the readings given so far."""

    def __init__(self, course: Course, assignment: Assignment, *, ends_trial: bool = False) -> None:
        self.course, self.assignment, self.folder = course, assignment, pile_folder(course, assignment)
        self.printed, self.readings = read_printed(course, assignment.name), Readings(course, assignment.name)
        self.written, pages = read_written(course, assignment), read_pile(self.folder).pages
        self.trial_pages = sum(page.is_trial for page in pages)
        # Trial sheets count only while there is no real work, scanned or typed, and none can come through the server.
        self.is_trial = bool(self.trial_pages) and not (
            ends_trial
            or assignment.is_served
            or any(page.exam and not page.is_trial for page in pages)
            or any(each.sources - {SCANS} for each in self.written.values())
        )
        self.exams: dict[str, ScannedExam] = {}
        self.placing: list[Query] = []  # about whose a page or an exam is
        for page in pages:
            if self.is_trial or not page.is_trial:
                self._take(page)
        self.of_student = self._owners()
        self.unplaced = sum(map(self.waits, self.placing))
        if self.unplaced:  # The owner of an untouched exam may have sat a spare.
            self.of_student = {id: own for id, own in self.of_student.items() if not own[0].is_blank}

    def queries(self) -> list[Query]:
        """Also those that have been answered."""
        return [*self.placing, *(query for own in self.of_student.values() for exam in own for query in exam.queries)]

    def waits(self, query: Query) -> bool:
        is_contested = query.subject.about == "owner" and any(
            own[1:] and query.exam in own for own in self.of_student.values()
        )
        return is_contested or self.readings.text(query.subject) is None

    def text(self, box: Query) -> str | None:
        """What a box says, to a person or else to the program. None while it waits."""
        return box.answer if box.counts_as_found(self.readings) else self.readings.text(box.subject)

    def student_of(self, exam: ScannedExam) -> str:
        """Empty if it is nobody's, so far."""
        said = self.readings.text(exam.owner_query(SPARE).subject) or exam.printed.owner
        return "" if said == NOTHING or spare_number(said) else self.course.present_id(said)

    def _take(self, page: ScannedPage) -> None:
        id, number = page.exam, page.page
        if not id:
            self.placing.append(query := Query(Subject("", "page", (page.id,)), UNKNOWN, [page]))
            id, _, place = (self.readings.text(query.subject) or NOTHING).partition(" ")
            if id == NOTHING:
                return
            number = int(place)
        if id not in self.printed.exams:
            path = self.course.printed_path(self.assignment.name)
            raise InputError(f"{path}: it lacks the exam of {page.source}. Restore it from version control.")
        exam = ScannedExam(id, self.printed.exams[id], self.printed.pages(id), self.is_trial, self.readings)
        self.exams.setdefault(id, exam).scans.setdefault(number, []).append(page)

    def _owners(self) -> dict[str, list[ScannedExam]]:
        """A student has one exam, unless a person has yet to say which of several counts."""
        owned = defaultdict(list)
        for exam in self.exams.values():
            owned[self.student_of(exam)].append(exam)
        owned.pop("", None)
        of_student = {id: [each for each in own if not each.is_blank] or own[:1] for id, own in owned.items()}
        contested = {exam.id for own in of_student.values() if own[1:] for exam in own}
        for exam in self.exams.values():
            is_spare = spare_number(exam.printed.owner) and not exam.is_blank
            query = exam.owner_query(SECOND_EXAM if exam.id in contested or not is_spare else SPARE)
            if is_spare or exam.id in contested or self.readings.text(query.subject):
                self.placing.append(query)
        return of_student
