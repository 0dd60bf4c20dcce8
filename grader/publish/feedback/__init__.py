"""A page for each student and notebook, where `nbgrader release_feedback` looks for it."""

from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path

from math_core import LatexError

from gabarito.errors import InputError
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import on_all_cores, with_progress
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import Embargo, embargo
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.decode.submission import TIMESTAMP_FILE
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, real_standings
from gabarito.grader.publish.embargoes import Embargoes
from gabarito.grader.publish.feedback.cards import cards_of, general_notices
from gabarito.grader.publish.feedback.own_cells import OwnCells, own_cells
from gabarito.grader.publish.feedback.scans import scanned_pages, show_as_on_paper
from gabarito.grader.publish.feedback.summary import study_next, summarise
from gabarito.grader.publish.feedback.written import WrittenNotebook
from gabarito.templates.html import page
from gabarito.templates.phrases import date_and_time

EXCHANGE_FILES = (TIMESTAMP_FILE, "submission_secret.txt")
_OUR_MARK = b'<meta name="generator" content="Gabarito">'


def write_feedback(
    course: Course,
    assignment: Assignment,
    *,
    students: Collection[str] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Path]:
    """Writes the pages of everybody with a current result, and returns their paths. It removes our outdated pages.

    Args:
        course: The course.
        assignment: One of its assignments.
        students: Only the students with these ids. By default, everybody.
        progress: Called with how many students have been done, and how many there are.

    Example:
        for path in write_feedback(course, assignment):
            print(path)
    """
    with exclusive(course.root):
        snapshot = AssignmentSnapshot(course, assignment, students)
        pages = FeedbackPages(snapshot)
        made = with_progress(on_all_cores(pages.write, real_standings(snapshot)), len(snapshot.students), progress)
        written = [path for paths in made for path in paths]
        current = set(written)
        for student in snapshot.students if students else course.layout.students_in("feedback", assignment.name):
            for path in course.layout.folder("feedback", assignment.name, student).glob("*.html"):
                if path not in current and _is_ours(path):
                    path.unlink()
    return written


def refresh_feedback(course: Course, assignment: Assignment) -> None:
    """Rewrites our pages. Since they were written, a mark may have changed, or an extension may hold keys back."""
    folders = {
        id: course.layout.folder("feedback", assignment.name, id)
        for id in AssignmentSnapshot(course, assignment).students
    }
    if students := [id for id, folder in folders.items() if any(map(_is_ours, folder.glob("*.html")))]:
        write_feedback(course, assignment, students=students)


def _is_ours(path: Path) -> bool:
    return path.is_file() and _OUR_MARK in path.read_bytes()


def without_feedback(course: Course, assignment: Assignment, pages: Collection[Path]) -> list[str]:
    """The ids of students who have handed in and got no page, because their work has yet to be graded.

    Args:
        course: The course.
        assignment: One of its assignments.
        pages: What `write_feedback` returned.

    Example:
        print(without_feedback(course, assignment, write_feedback(course, assignment)))
    """
    layout, folders = course.layout, {page.parent for page in pages}
    handed_in = (id for id in layout.students_in("submitted", assignment.name) if id not in layout.excluded_students)
    return [id for id in handed_in if layout.folder("feedback", assignment.name, id) not in folders]


def held_back(course: Course, assignment: Assignment) -> dict[str, datetime]:
    """Until when each student can still hand in. Before that, their page has no key and no score that gives one away.

    Args:
        course: The course.
        assignment: One of its assignments.

    Example:
        print(held_back(course, assignment))
    """
    groups = course.groups(assignment)
    students = dict.fromkeys([*course.roster, *course.layout.students_in("submitted", assignment.name)])
    return {id: until for id in students if (until := embargo(assignment, groups.get(id, [id])).open_until)}


class FeedbackPages:
    def __init__(self, snapshot: AssignmentSnapshot, sheets: Sheets | None = None) -> None:
        self._snapshot = snapshot
        self._embargoes = Embargoes(snapshot.course, snapshot.assignment)
        self._sheets = sheets or Sheets(snapshot.course, snapshot.assignment)
        self._written = {
            hides_keys: {master.name: WrittenNotebook(snapshot, master, hides_keys) for master in snapshot.written}
            for hides_keys in (True, False)
        }

    def write(self, standing: Standing) -> list[Path]:
        if standing.result is None:
            return []
        snapshot, id = self._snapshot, standing.student.id
        assignment, layout = snapshot.assignment, snapshot.course.layout
        folder, graded = (layout.folder(step, assignment.name, id) for step in ("feedback", "autograded"))
        pages = self.render(standing, self._embargoes.on(id))
        paths = [folder / f"{name}.html" for name in pages]
        for path, html in zip(paths, pages.values(), strict=True):
            write_file(path, html)
        for name in EXCHANGE_FILES:
            if (graded / name).is_file():
                write_file(folder / name, (graded / name).read_bytes())
            else:
                (folder / name).unlink(missing_ok=True)
        return paths

    def render(
        self, standing: Standing, hidden: Embargo, template: str = "feedback.html", **values: object
    ) -> dict[str, str]:
        """The page of each notebook. Another `template` extends ours, and gets `values` too."""
        result, snapshot, student = standing.result, self._snapshot, standing.student
        assert result is not None
        assignment, graded = snapshot.assignment, snapshot.autograded_folder(student.id)
        questions, by_hand = self._sheets.of(result.variant_of), self._written[hidden.hides_keys]
        students_own = own_cells(graded / f"{assignment.name}.ipynb") if questions else OwnCells()
        cards = cards_of(assignment, hidden, standing, questions, students_own)
        if student.id in snapshot.collected.paper_marks:
            show_as_on_paper(cards, questions)
        for helper in (helper for card in cards for helper in card.explanation.helpers):
            if self._embargoes.is_graded_elsewhere(helper.use):
                helper.solution = ""
        if standing.override_reason is not None:  # the total is settled, so nothing is waiting for a marker
            cards = [card for card in cards if card.withheld or card.score is not None]
        summary = summarise(snapshot, standing, cards)
        notebooks = list(dict.fromkeys([*(item.notebook for item in result.items), *by_hand]))
        pages = {}
        for name in notebooks:
            own = [card for card in cards if card.notebook == name]
            written = by_hand.get(name)
            try:
                pages[name] = page(
                    template,
                    assignment.language,
                    assignment=assignment,
                    embargo=hidden,
                    open_until=hidden.open_until and date_and_time(hidden.open_until, assignment.language),
                    student=student,
                    notebook=name if len(notebooks) > 1 else "",
                    summary=summary,
                    notices=general_notices(result, questions),
                    added_above=students_own.added[""],
                    study=study_next(own),
                    cards=own,
                    scans=scanned_pages(snapshot, student.id),
                    cells=written.cells(student.id, own) if written else None,
                    **values,
                )
            except LatexError as error:
                raise InputError(
                    f"{assignment.path}: an item has a broken formula ({error}). Run `gabarito validate`."
                ) from None
        return pages
