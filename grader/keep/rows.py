"""Reads students' rows in the gradebook: automatic scores, markers' work, times and penalties."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from gabarito.grader.course.result import ItemResult
from gabarito.grader.keep.database import Database, among, loaded_duration, loaded_time
from gabarito.grader.keep.mark_files import Field, Value

CellKey = tuple[str, str]  # notebook, cell
# CROSS JOIN makes SQLite visit the tables in the order written. In this order nbgrader's indexes lead straight to one
# student's rows, however large the class is.
_NOTEBOOKS = "assignment a CROSS JOIN notebook n"
_SUBMITTED = "submitted_assignment s CROSS JOIN submitted_notebook sn"
_SUBMISSION_LINKS = "a.name = :name AND s.assignment_id = a.id"
_NOTEBOOK_LINKS = (
    f"{_SUBMISSION_LINKS} AND n.assignment_id = a.id AND sn.assignment_id = s.id AND sn.notebook_id = n.id"
)
_CELL_LINKS = f"{_NOTEBOOK_LINKS} AND c.notebook_id = n.id AND x.cell_id = c.id AND x.notebook_id = sn.id"


@dataclass(slots=True)
class Grade:
    id: str
    auto: float | None
    manual: float | None
    extra_credit: float
    needs_marker: bool


@dataclass(slots=True)
class Comment:
    id: str
    auto: str | None
    manual: str | None


class ManualField(NamedTuple):
    """One box of formgrader's page."""

    row: str
    cell: CellKey
    field: Field
    value: Value

    @property
    def key(self) -> str:
        return f"{self.row} {self.field}"


@dataclass(slots=True)
class StudentRows:
    """What the gradebook holds for one student and assignment."""

    id: str = ""  # empty until there is a row
    submitted_at: datetime | None = None
    extension: timedelta | None = None
    notebooks: dict[str, tuple[str, float | None]] = field(default_factory=dict)  # row id and late penalty
    grades: dict[CellKey, Grade] = field(default_factory=dict)
    comments: dict[CellKey, Comment] = field(default_factory=dict)

    def manual_fields(self) -> Iterator[ManualField]:
        for cell, grade in self.grades.items():
            yield ManualField(grade.id, cell, "score", grade.manual)
            yield ManualField(grade.id, cell, "extra_credit", grade.extra_credit or None)
        for cell, comment in self.comments.items():
            yield ManualField(comment.id, cell, "comment", comment.manual or None)

    def manual_values(self) -> dict[str, Value]:
        """The boxes that are filled in, by their keys."""
        marked = any(grade.manual is not None or grade.extra_credit for grade in self.grades.values())
        if not marked and not any(comment.manual for comment in self.comments.values()):
            return {}  # This is asked about the whole class, and most of it is often unmarked.
        return {each.key: each.value for each in self.manual_fields() if each.value is not None}


def grade_key(item: ItemResult) -> CellKey:
    return item.notebook, item.cell


def comment_key(item: ItemResult) -> CellKey:
    """Comments sit on the answer cell, which in a generated notebook is not the cell with the points."""
    return item.notebook, item.name


def read_rows(database: Database, assignment: str, only: Collection[str] | None = None) -> dict[str, StudentRows]:
    """By student: everybody who has rows, or `only` these."""
    chosen, ids = among("s.student_id", only)

    def select(columns: str, tables: str, links: str) -> list[Any]:
        statement = f"SELECT s.student_id, {columns} FROM {tables} WHERE {links} AND {chosen}"
        return database.rows(statement, name=assignment, **ids)

    def select_by_cell(columns: str, table: str) -> list[Any]:
        tables = f"{_NOTEBOOKS} CROSS JOIN base_cell c CROSS JOIN {_SUBMITTED} CROSS JOIN {table} x"
        return select(f"n.name, c.name, x.id, {columns}", tables, _CELL_LINKS)

    rows = {
        student: StudentRows(id, loaded_time(timestamp), loaded_duration(extension))
        for student, id, timestamp, extension in select(
            "s.id, s.timestamp, s.extension", "assignment a CROSS JOIN submitted_assignment s", _SUBMISSION_LINKS
        )
    }
    for student, notebook, id, penalty in select(
        "n.name, sn.id, sn.late_submission_penalty", f"{_NOTEBOOKS} CROSS JOIN {_SUBMITTED}", _NOTEBOOK_LINKS
    ):
        rows[student].notebooks[notebook] = (id, penalty)
    for student, notebook, cell, id, auto, manual, extra, needs in select_by_cell(
        "x.auto_score, x.manual_score, x.extra_credit, x.needs_manual_grade", "grade"
    ):
        rows[student].grades[notebook, cell] = Grade(id, auto, manual, extra or 0, bool(needs))
    for student, notebook, cell, *comment in select_by_cell("x.auto_comment, x.manual_comment", "comment"):
        rows[student].comments[notebook, cell] = Comment(*comment)
    return rows
