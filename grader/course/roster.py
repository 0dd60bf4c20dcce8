"""Who is enrolled: our own list, a registrar's, or a Moodle or Canvas export."""

import re
from dataclasses import dataclass
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.tables import Row, Spreadsheet, fold, read_table
from gabarito.templates.causes import cause
from gabarito.templates.recognised import RECOGNISED

ROSTER_COLUMNS = RECOGNISED["roster_columns"] | RECOGNISED["person_columns"]
_SAFE_ID = re.compile(r"[^\W_]([\w.@-]{0,62}\w)?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_REWRITTEN_NUMBER = re.compile(r"\d[.,]\d+E\+?\d+|\dE\+\d+|\d+[.,]0{1,2}", re.IGNORECASE)
_NOT_STUDENTS = set(map(fold, RECOGNISED["cells"]["not_a_student"]))
_TOTALS = set(map(fold, RECOGNISED["cells"]["total"]))


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""


def read_roster(path: Path) -> dict[str, Student]:
    table = read_table(path, ROSTER_COLUMNS)
    rows = student_rows(table)
    if not rows and table.columns:
        raise InputError(cause("no_students", path=path))
    source = id_column(table, rows)
    students: dict[str, Student] = {}
    first_rows: dict[str, int] = {}
    for row in rows:
        id = row[source].partition("@")[0] if source == "email" else row[source]
        if problem := id_problem(id):
            raise table.error(row, cause("in_column", problem=problem, column=table.header[table.columns[source]]))
        # Ids that differ only by case would share one folder on Windows and macOS.
        if (first := first_rows.setdefault(id.casefold(), row.number)) != row.number:
            raise table.error(row, cause("repeated_id", id=id, row=first, is_same=id in students))
        name = row["name"] or f"{row['first name']} {row['last name']}"
        students[id] = Student(
            id, " ".join(re.sub(r"[\x00-\x1f]", " ", name).split()), row["email"] if "@" in row["email"] else ""
        )
    return students


def id_problem(id: str) -> str | None:
    """Why `id` cannot be a folder's name, an nbgrader student and a word in a notebook."""
    if not id:
        return cause("empty_id")
    if _REWRITTEN_NUMBER.fullmatch(id):
        return cause("rewritten_id", id=id)
    if not _SAFE_ID.fullmatch(id) or _WINDOWS_DEVICE.fullmatch(id):
        return cause("unsafe_id", id=repr(id[:80]))
    return None


def student_rows(table: Spreadsheet) -> list[Row]:
    return [row for row in table.rows if _is_student(row)]


def _is_student(row: Row) -> bool:
    """Canvas adds rows about its assignments and a test student, and people add a total."""
    filled = [row[column] for column in row.columns if row[column]]
    names = {fold(row["name"]), fold(row["last name"] + row["first name"])}
    return bool(filled) and names.isdisjoint(_NOT_STUDENTS) and not _is_total(filled[0])


def _is_total(cell: str) -> bool:
    """The count may share the cell, as in "Total: 40". An id such as total40 has nothing before its digits."""
    return fold(re.sub(r"[\s:=]\d+$", "", cell)) in _TOTALS


def id_column(table: Spreadsheet, rows: list[Row]) -> str:
    filled = [column for column in ("SIS id", "id", "login", "email") if any(row[column] for row in rows)]
    if not filled:
        seen = ", ".join(f"'{name[:40]}'" for name in table.header[:12] if name)
        raise InputError(cause("no_ids", path=table.path, seen=seen))
    # An export may have no ids. A short list of ours with an unknown header must not pass for one.
    if filled[0] == "email" and "last name" not in table.columns and "id" not in table.columns:
        unknown = [name for index, name in enumerate(table.header) if name and index not in table.columns.values()]
        if unknown:
            raise InputError(cause("unknown_ids", path=table.path, column=unknown[0]))
    return filled[0]
