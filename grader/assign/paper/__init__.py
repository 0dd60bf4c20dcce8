"""Paper exams: a PDF for each student, one file to print, the keys, and a spreadsheet for the answers."""

from importlib.util import find_spec
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.paper.boxes import exam_of
from gabarito.grader.assign.record import read_record
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.kinds.question import Question

_PDF_EXTRA = ("pypandoc", "pypdfium2", "typst")


def write_exams(course: Course, assignment: Assignment, sheets: dict[str, list[Question]]) -> list[Path]:
    """For questions that are already recorded. Returns the file to print, the keys and the spreadsheet."""
    if not all(map(find_spec, _PDF_EXTRA)):
        raise InputError("paper exams need the PDF extra. In Gabarito's folder, run: pip install '.[pdf]'")
    from gabarito.grader.assign.paper.printing import print_exams
    from gabarito.grader.assign.paper.spreadsheet import write_spreadsheet

    name = assignment.name
    if not sheets:
        raise InputError(f"{course.root}: the roster is empty, so there is no exam to print.")
    issued = read_record(course, name).students
    exams = [exam_of(course, assignment, id, questions, issued[id]) for id, questions in sheets.items()]
    try:
        printed = print_exams(assignment, exams)
    except InputError as error:
        raise InputError(f"{assignment.path}: {error}") from None
    for id, pdf in zip(sheets, printed.exams, strict=True):
        write_file(course.handout_folder(name, id) / f"{name}.pdf", pdf)
    to_print, keys = (
        course.handout_folder(name) / f"{name}-print.pdf",
        course.solution_folder(name) / f"{name}-keys.pdf",
    )
    write_file(to_print, printed.together)
    write_file(keys, printed.keys)
    return [to_print, keys, write_spreadsheet(course.collected_folder(name), assignment, exams)]
