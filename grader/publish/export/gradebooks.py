"""Fills in the instructor's own Moodle worksheet or Canvas gradebook, ready to upload."""

import html
import re
from pathlib import Path

from gabarito.errors import InputError, nearest
from gabarito.grader.collect.worksheet import Worksheet
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo
from gabarito.grader.course.tables import Cell, fold, write_csv
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.export.recipients import Recipients, recipients
from gabarito.grader.publish.export.spreadsheet import remarks
from gabarito.grader.publish.export.term import Term, read_term
from gabarito.grader.publish.export.totals import Exported, scaled, totals, withheld
from gabarito.templates.phrases import say

OUR_COMMENT = "[Gabarito] "  # any other comment in a worksheet is the instructor's, and stays
_CANVAS_ID = re.compile(r"\s*\(\d+\)$")
_POINTS_ROW = ("pointspossible", "pontospossiveis")


def moodle_worksheet(
    course: Course, assignment: Assignment | None, worksheet: Path | None = None, *, missing_as_zero: bool = False
) -> Exported:
    """With no assignment, it gets the whole term's grades, as does `canvas_gradebook`."""
    to = recipients(course, assignment, "moodle", worksheet)
    table = to.sheet.table
    if not {"grade", "maximum"} <= table.columns.keys():
        raise InputError(
            f"{table.path}: it needs the columns 'Grade' and 'Maximum Grade' ('Nota' and 'Nota máxima'). "
            "In Moodle, set the assignment's grade type to points and download it again."
        )
    released, warnings = _released(course, assignment, to, missing_as_zero)
    rows: list[list[Cell]] = [[*table.header]]
    for row in table.rows:
        cells: list[Cell] = [*row.cells]
        rows.append(cells)
        if standing := released.get(row.number):
            maximum = to.sheet.points(row, row["maximum"])
            grade = scaled(standing.total or 0, standing.max_score, maximum)
            if grade > maximum:
                warnings.append(f"{standing.student.id} gets {maximum:g}, not {grade:g}: Moodle takes no more.")
            cells[table.columns["grade"]] = min(grade, maximum)
            written = re.sub(r"<[^>]*>", "", row["comments"])
            if assignment and "comments" in table.columns and (not row["comments"] or written.startswith(OUR_COMMENT)):
                cells[table.columns["comments"]] = _comment(standing, assignment.language)
    # Commas and decimal dots are what Moodle reads in every language.
    return Exported(write_csv(rows), warnings)


def canvas_gradebook(
    course: Course,
    assignment: Assignment | None,
    worksheet: Path | None = None,
    *,
    column: str | None = None,
    missing_as_zero: bool = False,
) -> Exported:
    to = recipients(course, assignment, "canvas", worksheet)
    table = to.sheet.table
    index = _canvas_column(to.sheet, assignment, column)
    points = next((row for row in table.rows if fold(row["name"]) in _POINTS_ROW), None)
    if points is None:
        raise InputError(f"{table.path}: the row 'Points Possible' is missing. Export the gradebook again.")
    maximum = to.sheet.points(points, points.cells[index])
    if not maximum:
        raise table.error(
            points, f"'{table.header[index]}' is worth no points. Give it some in Canvas, and export again."
        )
    released, warnings = _released(course, assignment, to, missing_as_zero)
    rows: list[list[Cell]] = [[*table.header]]
    for row in table.rows:
        cells: list[Cell] = [*row.cells]
        rows.append(cells)
        if row is points:
            cells[table.columns["name"]] = f"    {row['name']}"  # as Canvas writes it
        elif (standing := released.get(row.number)) and row.cells[index].upper() == "EX":
            warnings.append(f"{standing.student.id} is excused in Canvas, and stays so.")
        elif standing:
            cells[index] = scaled(standing.total or 0, standing.max_score, maximum)
    # Canvas reads numbers as it wrote them for this instructor.
    decimal = "," if "," in points.cells[index] else "."
    return Exported(write_csv(rows, ";" if table.delimiter == ";" else ",", decimal), warnings)


def _released(
    course: Course, assignment: Assignment | None, to: Recipients, missing_as_zero: bool
) -> tuple[dict[int, Standing], list[str]]:
    """The standing of each row that has a total, and the warnings about the others."""
    term = Term() if assignment else read_term(course, missing_as_zero)
    standings = {
        each.student.id: each for each in (totals(course, assignment, missing_as_zero) if assignment else term.totals)
    }
    listed = {row: standings[id] for row, id in to.students.items() if id in standings}
    warnings = [*to.warnings, *(withheld(assignment, list(listed.values())) if assignment else term.warnings)]
    if assignment and embargo(assignment).hides_telling_scores:
        warnings.append("Students can still resubmit, and a total tells them whether their typed answers are right.")
    return {row: each for row, each in listed.items() if each.total is not None}, warnings


def _comment(standing: Standing, language: str) -> str:
    lines = [say("collect.points", language, total=standing.breakdown.shown, maximum=half_up(standing.max_score))]
    if standing.status == "missing":
        lines = [say("collect.not_handed_in", language)]
    if standing.late_percent:
        lines.append(say("collect.late", language, percent=standing.late_percent))
    # Moodle shows a comment as HTML.
    text = html.escape("\n".join([*lines, *remarks(standing)]), quote=False)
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
