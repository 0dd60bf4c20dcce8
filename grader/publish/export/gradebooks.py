"""Fills in the instructor's own Moodle worksheet or Canvas gradebook, ready to upload."""

import csv
import html
import io
import re
from collections.abc import Collection
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect.times import read_time
from gabarito.grader.collect.worksheet import Worksheet, name_column
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Cell, Row, fold, write_csv
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.export.recipients import recipients
from gabarito.grader.publish.export.release import release
from gabarito.grader.publish.export.spreadsheet import remarks
from gabarito.grader.publish.export.totals import Exported, scaled, some
from gabarito.templates.causes import cause, nearest
from gabarito.templates.phrases import say

OUR_COMMENT = "[Gabarito] "  # any other comment in a worksheet is the instructor's, and stays
_CANVAS_ID = re.compile(r"\s*\(\d+\)$")
_CANVAS_IDENTITY = ("name", "first name", "last name", "number", "login", "section")
_POINTS_ROW = ("pointspossible", "pontospossiveis")


def moodle_worksheet(
    course: Course,
    assignment: Assignment | None,
    worksheet: Path | None = None,
    *,
    missing_as_zero: bool = False,
    hidden_there: bool = False,
) -> Exported:
    """With no assignment, it gets the whole term's grades, as does `canvas_gradebook`."""
    to = recipients(course, assignment, "moodle", worksheet)
    table = to.sheet.table
    if not {"grade", "maximum"} <= table.columns.keys():
        raise InputError(
            f"{table.path}: it needs the columns 'Grade' and 'Maximum Grade' ('Nota' and 'Nota máxima'). "
            "In Moodle, set the assignment's grade type to points and download it again."
        )
    index = table.columns["grade"]
    released, warnings = release(course, assignment, to, index, missing_as_zero, hidden_there)
    rows: list[list[Cell]] = [[*table.header]]
    undated = []
    for row in table.rows:
        cells: list[Cell] = [*row.cells]
        rows.append(cells)
        if standing := released.get(row.number):
            maximum = to.sheet.points(row, row["maximum"])
            grade = scaled(standing.total or 0, standing.max_score, maximum)
            if grade > maximum:
                warnings.append(cause("capped", id=standing.student.id, maximum=maximum, grade=grade))
            cells[index] = min(grade, maximum)
            warnings += _replacement(standing, row.cells[index], min(grade, maximum))
            written = re.sub(r"<[^>]*>", "", row["comments"])
            if assignment and "comments" in table.columns and (not row["comments"] or written.startswith(OUR_COMMENT)):
                cells[table.columns["comments"]] = _comment(standing, assignment.language)
            if not _rewrite_date(row, cells):
                undated.append(standing.student.id)
    if undated:
        warnings.append(
            f"Moodle may skip {some(undated)}: the date of their grade cannot be read. "
            "Use the worksheet as it was downloaded."
        )
    imported = [table.columns["comments"]] if "comments" in table.columns else []
    # Commas and decimal dots are what Moodle reads in every language.
    return Exported(_for_upload(rows, imported), warnings)


def canvas_gradebook(
    course: Course,
    assignment: Assignment | None,
    worksheet: Path | None = None,
    *,
    column: str | None = None,
    missing_as_zero: bool = False,
    hidden_there: bool = False,
) -> Exported:
    to = recipients(course, assignment, "canvas", worksheet)
    table = to.sheet.table
    index = _canvas_column(to.sheet, assignment, column)
    label = name_column(table) or "name"
    points = next((row for row in table.rows if fold(row[label]) in _POINTS_ROW), None)
    if points is None:
        raise InputError(f"{table.path}: the row 'Points Possible' is missing. Export the gradebook again.")
    maximum = to.sheet.points(points, points.cells[index])
    if not maximum:
        raise table.error(
            points, f"'{table.header[index]}' is worth no points. Give it some in Canvas, and export again."
        )
    released, warnings = release(course, assignment, to, index, missing_as_zero, hidden_there)
    rows: list[list[Cell]] = [[*table.header]]
    for row in table.rows:
        cells: list[Cell] = [*row.cells]
        rows.append(cells)
        if row is points:
            cells[table.columns[label]] = f"    {row[label]}"  # as Canvas writes it
        elif (standing := released.get(row.number)) and row.cells[index].upper() == "EX":
            warnings.append(cause("excused_there", id=standing.student.id))
        elif standing:
            cells[index] = grade = scaled(standing.total or 0, standing.max_score, maximum)
            warnings += _replacement(standing, row.cells[index], grade)
    # Canvas reads numbers as it wrote them for this instructor.
    decimal = "," if "," in points.cells[index] else "."
    identity = [table.columns.get(name) for name in _CANVAS_IDENTITY]
    imported = [column for column in range(len(table.header)) if column not in identity]
    return Exported(_for_upload(rows, imported, ";" if table.delimiter == ";" else ",", decimal), warnings)


def _replacement(standing: Standing, old: str, new: float) -> list[str]:
    """Names a grade on the platform that the upload would change."""
    same = re.fullmatch(r"\d+([.,]\d+)?", old) and half_up(float(old.replace(",", "."))) == new
    if not old or same:
        return []
    here = {"total": half_up(standing.total or 0), "most": half_up(standing.max_score), "late": standing.late_percent}
    return [cause("replaces_grade", id=standing.student.id, new=new, old=old, **here)]


def _rewrite_date(row: Row, cells: list[Cell]) -> bool:
    """Moodle writes a grade's date in the user's language, and skips the row unless it reads back as English or ISO."""
    if row["graded"].strip("-–—"):
        try:
            cells[row.columns["graded"]] = f"{read_time(row['graded']):%Y-%m-%d %H:%M}"
        except ValueError:
            return False
    return True


def _for_upload(rows: list[list[Cell]], imported: Collection[int], delimiter: str = ",", decimal: str = ".") -> bytes:
    """Guards text against being run as a formula, except in the `imported` columns, which the platform would store."""
    guarded = write_csv(rows, delimiter, decimal).decode("utf-8-sig")
    output = io.StringIO()
    for row, cells in zip(rows, csv.reader(io.StringIO(guarded, newline=""), delimiter=delimiter), strict=True):
        for column in imported:
            if isinstance(text := row[column], str):
                cells[column] = text
        csv.writer(output, delimiter=delimiter).writerow(cells)
    return output.getvalue().encode("utf-8-sig")


def _comment(standing: Standing, language: str) -> str:
    lines = [say("collect.points", language, total=standing.breakdown.shown, maximum=half_up(standing.max_score))]
    if standing.status == "missing":
        lines = [say("collect.not_handed_in", language)]
    if standing.late_percent:
        lines.append(say("collect.late", language, percent=standing.late_percent))
    # Students know a generated question by its number, and a hand-written cell by its name.
    labels = [
        say("collect.question", language, number=number) if item.result.use else item.result.name
        for number, item in enumerate(standing.items, 1)
    ]
    # Moodle shows a comment as HTML.
    text = html.escape("\n".join([*lines, *remarks(standing, labels)]), quote=False)
    # As entities, these signs look the same in Moodle, and cannot start a formula in a spreadsheet.
    text = re.sub(r"(?<=[;,\t])[=+@-]+", lambda signs: "".join(f"&#{ord(sign)};" for sign in signs[0]), text)
    return OUR_COMMENT + "<br>".join(text.splitlines())


def _canvas_column(sheet: Worksheet, assignment: Assignment | None, column: str | None) -> int:
    asked = [column] if column else [assignment.title, assignment.name] if assignment else []
    if not asked:
        raise InputError(f"{sheet.table.path}: say which column gets the term's grade, with --column.")
    header = sheet.table.header
    titles = {
        index: _CANVAS_ID.sub("", name)
        for index, name in enumerate(header)
        if index not in sheet.table.columns.values()
    }
    wanted = {fold(name) for name in asked}
    found = [index for index, title in titles.items() if wanted & {fold(title), fold(header[index])}]
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"both '{header[found[0]]}' and '{header[found[1]]}' could be this assignment."
    else:
        names = [header[index] for index in titles]
        problem = (
            f"no column is named '{asked[0]}'. {nearest(asked[0], list(filter(_CANVAS_ID.search, names)) or names)}"
        )
    raise InputError(f"{sheet.table.path}: {problem} Choose one with --column.")
