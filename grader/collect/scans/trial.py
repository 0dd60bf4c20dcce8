"""Tries a printer and a scanner, by comparing what was read on trial sheets with what was printed on them."""

from collections.abc import Iterator

from gabarito.grader.assign.paper.geometry import Place
from gabarito.grader.assign.paper.printed import Printed, read_printed
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.scans.answering import questions_as_printed
from gabarito.grader.collect.scans.pile import Found, ScannedPage
from gabarito.grader.collect.scans.summary import MOST_NAMED, listed
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.question import Question
from gabarito.templates.causes import cause


def describe_trial(course: Course, assignment: Assignment, pages: list[ScannedPage]) -> list[str]:
    """`pages` are trial sheets, and pictures in which no code was found."""
    printed, sheets = read_printed(course, assignment.name), Sheets(course, assignment)
    known, misread = [page for page in pages if page.exam], []
    for page in known:
        questions = questions_as_printed(course, sheets, printed.exams[page.exam])
        if labels := [*_misread(page, printed, questions)]:
            misread.append((page.source, labels))
    boxes = sum(len(page.boxes) for page in known)
    right = boxes - sum(len(labels) for _, labels in misread)
    problems = listed("trial_no_code", (page.source for page in pages if not page.exam))
    problems += [cause("scanning.trial_misread", page=source, boxes=labels) for source, labels in misread[:MOST_NAMED]]
    problems += [cause("scanning.trial_two_tone")] * any(page.is_two_tone for page in known)
    return [
        cause("scanning.trial_failed" if problems else "scanning.trial_passed"),
        cause("scanning.trial_read", pages=len(known), right=right, boxes=boxes),
        *problems,
    ]


def _misread(page: ScannedPage, printed: Printed, questions: dict[str, Question]) -> Iterator[str]:
    for place in printed.pages(page.exam)[page.page - 1].places:
        if not _is_as_printed(page.boxes[place.key], place, questions.get(place.item)):
            yield place.label


def _is_as_printed(found: Found, place: Place, question: Question | None) -> bool:
    if not place.bubbles:
        return found.state == "written"
    # Any one bubble will do for a guess, which has no key, and for an item that has been redrawn since.
    key = question.key().get(place.field) if question else None
    return found.state == "marked" and (found.answer == key or all(each.answer != key for each in place.bubbles))
