"""A page for each student and notebook, where `nbgrader release_feedback` looks for it."""

from pathlib import Path

from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.decode.submission import TIMESTAMP_FILE
from gabarito.grader.keep.books import Books
from gabarito.grader.keep.standings import Standing, standings_in
from gabarito.grader.publish.feedback.cards import cards_of, notices_for_student
from gabarito.grader.publish.feedback.summary import study_next, summarise
from gabarito.grader.publish.feedback.written import WrittenNotebook
from gabarito.templates.html import page

EXCHANGE_FILES = (TIMESTAMP_FILE, "submission_secret.txt")
_OUR_MARK = b'<meta name="generator" content="Gabarito">'


def write_feedback(course: Course, assignment: Assignment) -> list[Path]:
    """Writes the pages of everybody with a current result, and removes the pages of ours that are out of date."""
    with exclusive(course.root):
        books = Books(course, assignment)
        pages = _Pages(books)
        written = [path for paths in on_all_cores(pages.write, standings_in(books)) for path in paths]
        current = set(written)
        for student in course.layout.students_in("feedback", assignment.name):
            for path in course.layout.folder("feedback", assignment.name, student).glob("*.html"):
                if path not in current and path.is_file() and _OUR_MARK in path.read_bytes():
                    path.unlink()
    return written


class _Pages:
    def __init__(self, books: Books) -> None:
        self._books = books
        self._sheets = Sheets(books.course, books.assignment)
        self._written = {master.name: WrittenNotebook(self._books, master) for master in self._books.written}

    def write(self, standing: Standing) -> list[Path]:
        result, books = standing.result, self._books
        if result is None:
            return []
        assignment, layout, student = books.assignment, books.course.layout, standing.student
        folder, graded = (layout.folder(step, assignment.name, student.id) for step in ("feedback", "autograded"))
        cards = cards_of(books, standing, self._sheets.of(result.variant_of))
        if standing.override_reason is not None:  # the total is settled, so nothing is waiting for a marker
            cards = [card for card in cards if card.withheld or card.score is not None]
        summary = summarise(books, standing, cards)
        notebooks = list(dict.fromkeys([*(item.notebook for item in result.items), *self._written]))
        paths = []
        for name in notebooks:
            own = [card for card in cards if card.notebook == name]
            written = self._written.get(name)
            html = page(
                "feedback.html",
                assignment.language,
                assignment=assignment,
                student=student,
                notebook=name if len(notebooks) > 1 else "",
                summary=summary,
                notices=notices_for_student(result.notices),
                study=study_next(own),
                cards=own,
                cells=written.cells(student.id, own) if written else None,
            )
            paths.append(folder / f"{name}.html")
            write_file(paths[-1], html)
        for name in EXCHANGE_FILES:
            if (graded / name).is_file():
                write_file(folder / name, (graded / name).read_bytes())
            else:
                (folder / name).unlink(missing_ok=True)
        return paths
