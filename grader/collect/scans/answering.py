"""Puts a query to a person, and checks what they answer. The marking page and the readings sheet both use this."""

import io
from collections.abc import Iterator

from PIL import Image

from gabarito.grader.assign.paper.geometry import Page, Place, Rect
from gabarito.grader.assign.paper.printed import PrintedExam, issued_digest
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.scans.pile import CLEAR
from gabarito.grader.collect.scans.sorting import MISSING, NOTHING, UNKNOWN, Query, Sorted
from gabarito.grader.collect.typed_cells import DASHES, is_readable, one_line
from gabarito.grader.course.course import Course
from gabarito.grader.course.issued import spare_number
from gabarito.grader.course.scanned import picture_path
from gabarito.grader.kinds.question import Question
from gabarito.templates.phrases import say

SAME, ILLEGIBLE = ("*", "="), "?"  # A spreadsheet may take "=" for a formula.
_AROUND_A_BOX = 4.5  # millimetres


class NotAReading(ValueError):
    """`reason` names the phrase `scans.not_<reason>`."""

    def __init__(self, reason: str) -> None:
        super().__init__(say(f"scans.not_{reason}", "en"))
        self.reason = reason


def questions_as_printed(course: Course, sheets: Sheets, exam: PrintedExam) -> dict[str, Question]:
    """By item, without those that have been redrawn or removed since the exam was printed."""
    owner = course.present_id(exam.owner)
    same = {id for id, each in sheets.issued.get(owner, {}).items() if issued_digest(each) == exam.items.get(id)}
    return {each.id: each for each in sheets.of(owner) if each.id in same and not each.fault}


class Asking:
    def __init__(self, scans: Sorted, sheets: Sheets) -> None:
        self._scans, self._sheets, self._course = scans, sheets, scans.course
        self._last: tuple[str, dict[str, Question]] = ("", {})

    def question(self, query: Query) -> Question | None:
        """That of a box, unless it has been redrawn or removed since the exam was printed."""
        if not (query.exam and query.place):
            return None
        if (last := self._last)[0] != query.exam.id:
            last = self._last = query.exam.id, questions_as_printed(self._course, self._sheets, query.exam.printed)
        return last[1].get(query.place.item)

    def key(self, query: Query) -> str:
        """Only for handwriting. Beside a doubtful bubble, a key would sway the reader."""
        question, place = self.question(query), query.place
        return question.key().get(place.field, "") if question and place and not place.bubbles else ""

    def pictures(self, query: Query) -> Iterator[bytes]:
        """As JPEG: the box or the heading, or the whole picture where that could not be found in it."""
        for page in query.pages:
            path = picture_path(self._scans.folder, page.id)
            if not (page.is_flat and query.exam):
                yield path.read_bytes()
                continue
            printed = query.exam.layout[page.page - 1]
            rect = _shown(printed, query.place, query.why) if query.place else printed.heading
            with Image.open(path) as image:
                edges = (round(each * image.width / printed.size[0]) for each in rect.edges)
                left, top, right, bottom = (
                    min(max(0, at), most) for at, most in zip(edges, image.size * 2, strict=True)
                )
                image.crop((left, top, right, bottom)).save(output := io.BytesIO(), "JPEG", quality=85)
            yield output.getvalue()

    def reading(self, query: Query, typed: str) -> str:
        """What to store for what a person typed. Raises `NotAReading`."""
        if (text := one_line(typed)) in DASHES:
            return NOTHING
        if query.why == MISSING:
            raise NotAReading("missing")
        if query.why == UNKNOWN:
            return self._page(text)
        if not query.place:
            return self._owner(query, text)
        if query.place.bubbles and text != ILLEGIBLE:
            for name in ("caption", "answer"):
                if fitting := [
                    each for each in query.place.bubbles if getattr(each, name).casefold() == text.casefold()
                ]:
                    return next((each.answer for each in fitting if getattr(each, name) == text), fitting[0].answer)
            raise NotAReading("a_bubble")
        if text in SAME:
            text = self.key(query)
        question = self.question(query)
        try:
            # A reader's slip must not become the student's, so what cannot be an answer has to be called illegible.
            is_answer = is_readable(text, question.forms()[query.place.field] if question else {"any_text": True})
        except ValueError:
            is_answer = False
        if not text or not (is_answer or text.startswith(ILLEGIBLE)) or "#" in text or len(text) > 200:
            raise NotAReading("an_answer")
        return text

    def as_typed(self, query: Query, reading: str) -> str:
        """The reverse of `reading`."""
        if query.place or reading == NOTHING:
            return reading
        if query.why != UNKNOWN:
            return self._course.present_id(reading)
        exam, number = reading.split()
        return f"{self._scans.printed.exams[exam].code} {number}"

    def _owner(self, query: Query, text: str) -> str:
        if text not in self._course.roster:
            raise NotAReading("a_student")
        owner = self._course.first_id(text)
        if query.exam and query.exam.printed.owner != owner and not spare_number(query.exam.printed.owner):
            raise NotAReading("that_exam")
        return owner

    def _page(self, text: str) -> str:
        """From a student's id or a variant code, and a page number."""
        scans, (who, _, number) = self._scans, text.partition(" ")
        sat = [each.id for each in scans.of_student.get(who, [])]
        owner = self._course.first_id(who)
        fitting = sat or [
            id for id, each in scans.printed.exams.items() if owner == each.owner or who.upper() == each.code
        ]
        # Of several printings, it is the one that has other pages in the pile, or else the last.
        exam = max(reversed(fitting), key=scans.exams.__contains__, default="")
        numbers = [str(each) for each in range(1, len(scans.printed.pages(exam)) + 1)] if exam else []
        if (number := number or ("1" if len(numbers) == 1 else "")) not in numbers:
            raise NotAReading("a_page")
        return f"{exam} {number}"


def _shown(page: Page, place: Place, why: str) -> Rect:
    """A box with its label, and with its surroundings if it was not found exactly or the answer may be there."""
    if why in ("outside", *CLEAR):
        return page.around(place).grown(_AROUND_A_BOX)
    around = place.rect.grown(_AROUND_A_BOX * (4 if why == "unseen" else 1))
    return around._replace(x=around.x - 5, width=around.width + 5)
