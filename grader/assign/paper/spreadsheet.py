"""The spreadsheet into which the answers on paper are typed: a row a student, a column a box."""

import io
from itertools import count
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from gabarito.grader.assign.paper.boxes import IDENTITY, Exam, columns
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.files import write_file
from gabarito.templates.phrases import say

_TEXT = "@"  # the number format under which "1/4" does not become a date
_NO_BOX = PatternFill("solid", fgColor="BBBBBB")


def write_spreadsheet(folder: Path, assignment: Assignment, exams: list[Exam]) -> Path:
    """A file that anybody has typed in is never written to. If it no longer fits the exams, the new one is numbered."""
    language = assignment.language
    header = [say(f"paper.column_{name}", language) for name in IDENTITY]
    header += [box.label(language) for box in columns(exams)]
    for attempt in count(1):
        path = folder / ("answers.xlsx" if attempt == 1 else f"answers-{attempt}.xlsx")
        rows = _rows(path) if path.exists() else []
        if rows is None:
            continue
        if not any(value is not None for row in rows[1:] for value in row[len(IDENTITY) :]):
            write_file(path, _workbook(assignment, exams, header))
            break
        if set(header) <= set(rows[0]) and {exam.code for exam in exams} <= {cell for row in rows for cell in row}:
            break
    return path


def _rows(path: Path) -> list[tuple[Any, ...]] | None:
    """The cells of the answers' tab, or None if the file is no longer laid out as ours."""
    try:
        answers, _help = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True).worksheets
        answers.reset_dimensions()
        return list(answers.iter_rows(values_only=True))
    except Exception:  # whatever it has become, it may hold somebody's work
        return None


def _workbook(assignment: Assignment, exams: list[Exam], header: list[str]) -> bytes:
    language = assignment.language
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = say("paper.answers_tab", language)
    for column, title in enumerate(header, 1):
        put_text(sheet, 1, column, title).font = Font(bold=True)
        dimensions = sheet.column_dimensions[get_column_letter(column)]
        dimensions.width = 32 if column == IDENTITY.index("name") + 1 else 12
        dimensions.number_format = _TEXT
    for row, exam in enumerate(exams, 2):
        for column, text in enumerate((exam.student.id, exam.student.name, exam.code), 1):
            put_text(sheet, row, column, text)
        own = {box.label(language) for box in exam.boxes}
        for column, label in enumerate(header[len(IDENTITY) :], len(IDENTITY) + 1):
            cell = sheet.cell(row, column)
            cell.number_format = _TEXT
            if label not in own:
                cell.fill = _NO_BOX
    sheet.freeze_panes = sheet.cell(2, len(IDENTITY) + 1)
    advice = book.create_sheet(say("paper.help_tab", language))
    advice.column_dimensions["A"].width = 130
    for row, line in enumerate(say("paper.help", language, assignment=assignment.name).splitlines(), 1):
        put_text(advice, row, 1, line)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def put_text(sheet: Any, row: int, column: int, text: str) -> Any:
    cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub(" ", text))
    # Without these, a name that starts with "=" would be a formula, now or when its cell is edited.
    cell.data_type = "s"
    cell.number_format = _TEXT
    return cell
