"""Paper exams: a PDF for each student, one file to print, spares, the keys, and a spreadsheet for the answers."""

from importlib.util import find_spec
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.question import Question

_PDF_EXTRA = ("pypandoc", "pypdfium2", "typst", "zxingcpp")


def write_exams(
    course: Course, assignment: Assignment, sheets: dict[str, list[Question]], *, spares: int = 0, trial: bool = False
) -> list[Path]:
    """For questions that are already recorded. The caller holds the course's lock.

    Returns the file to print on both sides, the keys, the spreadsheet, the file to print on one side, and then any
    spares and the answer pages for a `trial`.
    """
    if not all(map(find_spec, _PDF_EXTRA)):
        raise InputError("paper exams need the PDF extra. In Gabarito's folder, run: pip install '.[pdf]'")
    from gabarito.grader.assign.paper.print_run import PrintRun

    if not sheets:
        raise InputError(f"{course.root}: the roster is empty, so there is no exam to print.")
    return PrintRun(course, assignment, sheets, spares).write(trial)
