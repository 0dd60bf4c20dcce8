"""One page for the instructor: what to teach again, and whom to look at. It never changes a grade."""

from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.issued import spare_number
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, standings_in
from gabarito.grader.publish.report.attention import Concern, concerns
from gabarito.grader.publish.report.borrowed_answers import Borrowing, borrowed_answers
from gabarito.grader.publish.report.corrections import Correction, corrections
from gabarito.grader.publish.report.mistakes import Mistake, commonest_mistakes
from gabarito.grader.publish.report.responses import responses_of
from gabarito.grader.publish.report.scores import (
    Distribution,
    ItemFigures,
    Reliability,
    distribution,
    item_figures,
    reliability,
)
from gabarito.grader.publish.report.similar_code import Likeness, answers_of, similar_code
from gabarito.grader.publish.report.similar_text import SameText, similar_text
from gabarito.grader.publish.report.statements import StatementFigures, statement_figures
from gabarito.grader.publish.report.variants import HarderVariant, harder_variants
from gabarito.templates.html import page


@dataclass
class ClassFigures:
    standings: list[Standing]
    distribution: Distribution | None
    reliability: Reliability | None
    items: list[ItemFigures]
    mistakes: list[Mistake]
    statements: list[StatementFigures]
    corrections: list[Correction]
    harder: list[HarderVariant]
    concerns: dict[str, list[Concern]]
    borrowings: list[Borrowing]
    likenesses: list[Likeness]
    same_texts: list[SameText]
    for_markers: dict[str, str]  # by title, the model answer and rubric of each question that people mark


def write_report(course: Course, assignment: Assignment, output: Path | str | None = None) -> Path:
    """Writes the class report, and returns its path. It holds keys and names, so it is for the teaching staff only.

    Args:
        course: The course.
        assignment: One of its assignments.
        output: Where to write the page. By default, `reports/ASSIGNMENT.html` in the course.

    Example:
        print(write_report(course, assignment))
    """
    figures = analyse(course, assignment)
    names = {standing.student.id: standing.student.name for standing in figures.standings}
    path = Path(output or course.root / "reports" / f"{assignment.name}.html")
    write_file(path, page("report.html", assignment.language, assignment=assignment, names=names, **vars(figures)))
    return path


def analyse(course: Course, assignment: Assignment) -> ClassFigures:
    with exclusive(course.root):
        snapshot = AssignmentSnapshot(course, assignment)
        everybody = standings_in(snapshot)
    sheets = Sheets(course, assignment)
    owners = {*filterfalse(spare_number, sheets.issued), *(each.result.variant_of for each in everybody if each.result)}
    questions = {student: sheets.of(student) for student in sorted(owners)}
    responses = responses_of(everybody, questions, snapshot.groups)
    statements, answers = statement_figures(responses), answers_of(snapshot, responses)
    by_hand = {each.question.use: each.question for each in responses if each.question and each.question.marked_by_hand}
    return ClassFigures(
        standings=everybody,
        distribution=distribution(everybody),
        reliability=reliability(responses),
        items=item_figures(responses),
        mistakes=commonest_mistakes(responses),
        statements=statements,
        corrections=corrections(assignment, statements),
        harder=harder_variants(responses),
        concerns=concerns(everybody, assignment),
        borrowings=borrowed_answers(responses, questions, snapshot.groups),
        likenesses=similar_code(answers),
        same_texts=similar_text(answers),
        for_markers={each.title: text for each in by_hand.values() if (text := each.solution_for_marker())},
    )
