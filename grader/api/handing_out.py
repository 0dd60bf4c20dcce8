"""Writes an assignment in all the forms that students can get it in."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.one_link import shared_notebook_path, write_shared_notebook
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import PRINTING_FILE, Course
from gabarito.grader.course.encoding import doubtful
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.judge.model import describe_doubts
from gabarito.grader.publish.embargoes import Embargoes
from gabarito.grader.publish.export.totals import some
from gabarito.grader.run.models import check_models


@dataclass
class HandedOut:
    newcomers: list[str]  # students who had no handout before
    shared_notebook: Path | None = None
    post_again: bool = False  # the shared notebook existed, and has changed
    exams: list[Path] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # items that the model solution fails here because of the grader
    warnings: list[str] = field(default_factory=list)  # items that it fails by its own doing, and stray files


def hand_out(
    course: Course,
    assignment: Assignment,
    *,
    solutions: bool = False,
    one_link: bool = False,
    pdf: bool = False,
    spares: int = 3,
    redraw: Collection[str] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> HandedOut:
    """Does all that `gabarito generate` does: `generate`, the shared notebook, the paper exams and the model check.

    Args:
        course: The course.
        assignment: One of its assignments.
        solutions: Also write each handout rightly answered.
        one_link: Also write one notebook for the whole class. Once there is one, it is always kept up to date.
        pdf: Also write paper exams, their keys and an answer spreadsheet. With `solutions`, also the answer pages
            rightly filled in.
        spares: With `pdf`, how many exams to write for students who are not on the roster.
        redraw: Ids of items to replace although they were handed out. Nobody's other numbers change.
        progress: As in `generate`.

    Example:
        print(hand_out(course, assignment, one_link=True).shared_notebook)
    """
    printing = course.handout_folder(assignment.name) / PRINTING_FILE
    if pdf:  # Otherwise a running server would show the exam until its PDFs are ready, or for good if they fail.
        write_file(printing, b"")
    generated = generate(course, assignment, solutions=solutions, redraw=redraw, progress=progress)
    handed_out = HandedOut(generated.newcomers)
    shared = shared_notebook_path(course, assignment)
    with exclusive(course.root):
        posted = shared.read_bytes() if shared.exists() else None
        if one_link or posted:
            handed_out.shared_notebook = write_shared_notebook(course, assignment, generated.sheets)
            handed_out.post_again = posted is not None and shared.read_bytes() != posted
        if pdf:
            # It is imported here because it is slow to load, and most assignments are not printed.
            from gabarito.grader.assign.paper import write_exams

            handed_out.exams = write_exams(course, assignment, generated.sheets, spares=spares, trial=solutions)
    printing.unlink(missing_ok=True)
    models = check_models(course, assignment)
    handed_out.faults = [f"{name}: {cause}" for name, cause in models.faults.items()]
    handed_out.warnings = describe_doubts(models.doubts) + _describe_strangers(generated.strangers)
    handed_out.warnings += _describe_doubtful_names(course)
    questions = {question.use: question for sheet in generated.sheets.values() for question in sheet}
    handed_out.warnings += [
        f"'{use}' has the same key in {', '.join(others)}. While a student can hand one of them in, the others hide "
        "its score and their total. `reveal_reused = true` in an assignment shows them there all the same."
        for use, others in Embargoes(course, assignment).shared().items()
        if use in questions and questions[use].score_reveals_key
    ]
    handed_out.warnings += [
        f"'{use}' has no model solution to check and to show. Add `code` to its table."
        for use, question in questions.items()
        if question.runs_code and not question.model_cells()
    ]
    return handed_out


def _describe_doubtful_names(course: Course) -> list[str]:
    names = [] if course.plain else doubtful(course.roster_path, (each.name for each in course.roster.values()))
    if not names:
        return []
    return [
        f"{course.roster_path.name} was read as Windows-1252. If {some(names, 5)} looks wrong, save it as CSV UTF-8."
    ]


def _describe_strangers(paths: list[Path]) -> list[str]:
    if not paths:
        return []
    names = list(dict.fromkeys(path.name for path in paths))
    listed = some(names, 5)
    return [f"students also get {listed}, which source/ does not have. Delete any that must not go out, as {paths[0]}."]
