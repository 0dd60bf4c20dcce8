"""Turns sorted scans and people's readings into the submissions that a typed spreadsheet would give."""

from collections.abc import Collection
from dataclasses import replace

import msgspec

from gabarito.grader.assign.paper.boxes import exam_of
from gabarito.grader.assign.paper.geometry import Place
from gabarito.grader.assign.paper.printed import issued_digest
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.paper_store import SCANS, Transcript, store
from gabarito.grader.collect.scans.pile import frame_picture, has_pile
from gabarito.grader.collect.scans.sorting import NOTHING, Query, ScannedExam, Sorted
from gabarito.grader.collect.scans.summary import listed
from gabarito.grader.collect.typed_cells import EMPTY, OUTDATED, UNREAD, WRITTEN, key_of
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.scanned import Scanned, ShownPage, Tag
from gabarito.templates.causes import cause

_AT_A_TIME = 100  # students, whose notebooks and pictures are in memory together


def apply_scans(
    course: Course, assignment: Assignment, students: Collection[str] = (), *, ends_trial: bool = False
) -> list[str]:
    """Brings these students' submissions, or everybody's, up to date. Returns what to tell the instructor.

    The caller holds the course's lock.
    """
    if not has_pile(course, assignment):
        return []
    return Applying(Sorted(course, assignment, ends_trial=ends_trial)).apply(students)


class Applying:
    def __init__(self, scans: Sorted) -> None:
        self._scans, self._course, self._assignment = scans, scans.course, scans.assignment
        self._sheets = Sheets(scans.course, scans.assignment)
        self._faults: dict[str, str] = {}

    def apply(self, students: Collection[str] = ()) -> list[str]:
        scans, course, assignment = self._scans, self._course, self._assignment
        before = [id for id, each in scans.written.items() if SCANS in each.sources]
        ids = [id for id in dict.fromkeys([*scans.of_student, *before]) if not students or id in students]
        notes = [cause("scanning.not_enrolled", student=id) for id in ids if id not in course.roster]
        ids = [id for id in ids if id in course.roster]
        self._note_unplaced()
        withdrawn = []
        for start in range(0, len(ids), _AT_A_TIME):
            rows = {id: row for id in ids[start : start + _AT_A_TIME] if (row := self._row(id))}
            outcome = store(course, assignment, SCANS, rows)
            notes += [*outcome.describe_kept(course, assignment, "scan"), *outcome.changes * (not scans.trial_pages)]
            withdrawn += outcome.withdrawn
        self._note_unplaced()
        notes += listed("withdrawn", withdrawn)
        return notes + [f"{id}: the scan is kept but cannot be graded yet: {why}." for id, why in self._faults.items()]

    def _note_unplaced(self) -> None:
        """A student whose scan is not stored yet must not pass for absent either, as when a run is cut short."""
        stored = self._course.layout.students_in("submitted", self._assignment.name)
        count = self._scans.unplaced + len((self._scans.of_student.keys() & self._course.roster.keys()) - set(stored))
        collected = self._course.collected(self._assignment.name)
        if collected.unplaced_scans != count:
            collected.unplaced_scans = count
            folder = self._course.collected_folder(self._assignment.name)
            write_file(folder / COLLECTED_FILE, msgspec.json.encode(collected))

    def _row(self, student: str) -> Transcript | None:
        if not (own := self._scans.of_student.get(student)):  # Their exam is being taken back.
            exam = exam_of(self._course, self._assignment, student, [], {})
            return Transcript(replace(exam, code=self._scans.written[student].code))
        scanned, owner = own[0], self._course.present_id(own[0].printed.owner)
        questions = self._sheets.of(owner)
        if lost := [each for each in questions if each.fault]:
            self._faults[student] = f"'{lost[0].id}' is not as it was handed out, since {lost[0].fault}"
            return None
        # It keeps the code that is on the paper, whatever has happened to the assignment since.
        exam = exam_of(self._course, self._assignment, owner, questions, self._sheets.issued[owner])
        exam = replace(exam, code=scanned.printed.code)
        issued, places = self._sheets.issued[owner], {place.key: (number, place) for number, place in scanned.places()}
        cells, scan = {}, Scanned(is_trial=self._scans.is_trial)
        for box in exam.boxes:
            id, key = box.question.id, key_of(box)
            if scanned.printed.items.get(id) != issued_digest(issued[id]) or key not in places:
                cells[key] = OUTDATED
            else:
                cells[key] = UNREAD if own[1:] else self._cell(scanned, *places[key])
        for number, place in places.values():
            pictures = [
                each.id if place.field else frame_picture(each, place.label) for each in scanned.versions(number, place)
            ]
            scan.seen_in[place.item] = sorted({*scan.seen_in.get(place.item, []), *pictures})
        transcript = Transcript(exam, cells, scan=scan)
        scan.pages = [] if own[1:] else _shown(scanned, transcript)
        return transcript

    def _cell(self, exam: ScannedExam, number: int, place: Place) -> str:
        found = exam.found(number, place)
        if isinstance(found, Query):
            text = self._scans.readings.text(found.subject) or UNREAD
        else:
            text = {"blank": NOTHING, "marked": found.answer, "written": WRITTEN}[found.state]
        return EMPTY if text == NOTHING and not place.field else text


def _shown(exam: ScannedExam, transcript: Transcript) -> list[ShownPage]:
    """Each scan that counts for something, with what was read on it."""
    typed, waiting, shown = transcript.typed, transcript.waiting, dict[str, ShownPage]()
    for number, place in exam.places():
        for scan in exam.versions(number, place):
            size = exam.layout[number - 1].size if scan.is_flat else None
            page = shown.setdefault(scan.id, ShownPage(scan.id, number, size))
            if place.field and place.item not in waiting and place.key in transcript.cells:
                page.tags.append(Tag(place.label, place.rect, typed.get(place.item, {}).get(place.field, "")))
    return [*shown.values()]
