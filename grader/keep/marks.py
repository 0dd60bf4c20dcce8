"""Students' rows in the gradebook: our automatic scores going in, and markers' work coming out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.keep.database import Database, Row, loaded_duration, loaded_time, new_id, stored_time

CellKey = tuple[str, str]  # notebook, cell
_SUBMISSIONS = "submitted_assignment s JOIN assignment a ON a.id = s.assignment_id AND a.name = :name"
_NOTEBOOKS = (
    f"{_SUBMISSIONS} JOIN submitted_notebook sn ON sn.assignment_id = s.id JOIN notebook n ON n.id = sn.notebook_id"
)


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


@dataclass(slots=True)
class Marks:
    """What the gradebook holds for one student and assignment."""

    id: str = ""  # empty until there is a row
    times: tuple[datetime | None, timedelta | None] = (None, None)  # of the submission, and its extension
    notebooks: dict[str, tuple[str, float | None]] = field(default_factory=dict)  # row id and late penalty
    grades: dict[CellKey, Grade] = field(default_factory=dict)
    comments: dict[CellKey, Comment] = field(default_factory=dict)


def read_marks(database: Database, assignment: str) -> dict[str, Marks]:
    marks = {}
    statement = f"SELECT s.student_id, s.id, s.timestamp, s.extension FROM {_SUBMISSIONS}"
    for student, id, timestamp, extension in database.rows(statement, name=assignment):
        marks[student] = Marks(id, (loaded_time(timestamp), loaded_duration(extension)))
    statement = f"SELECT s.student_id, n.name, sn.id, sn.late_submission_penalty FROM {_NOTEBOOKS}"
    owners = {}
    for student, notebook, id, penalty in database.rows(statement, name=assignment):
        marks[student].notebooks[notebook] = (id, penalty)
        owners[id] = (marks[student], notebook)
    # These tables have no index on the notebook, so they are reached from the assignment's cells.
    cells = "x.cell_id = c.id JOIN notebook n ON n.id = c.notebook_id JOIN assignment a ON a.id = n.assignment_id"
    grades = "x.id, x.auto_score, x.manual_score, x.extra_credit, x.needs_manual_grade FROM base_cell c JOIN grade x"
    statement = f"SELECT x.notebook_id, c.name, {grades} ON {cells} WHERE a.name = :name"
    for owner, cell, id, auto, manual, extra, needs in database.rows(statement, name=assignment):
        if owner in owners:
            owners[owner][0].grades[owners[owner][1], cell] = Grade(id, auto, manual, extra or 0, bool(needs))
    comments = "x.id, x.auto_comment, x.manual_comment FROM base_cell c JOIN comment x"
    statement = f"SELECT x.notebook_id, c.name, {comments} ON {cells} WHERE a.name = :name"
    for owner, cell, *comment in database.rows(statement, name=assignment):
        if owner in owners:
            owners[owner][0].comments[owners[owner][1], cell] = Comment(*comment)
    return marks


def auto_score(result: Result, item: ItemResult) -> float | None:
    """None, for formgrader to ask a person, wherever a number would pass for an earned zero."""
    return None if item.needs_marker or not (result.readable or item.override_reason) else item.score


def save_results(
    database: Database,
    assignment: str,
    results: Sequence[Result],
    stored: Mapping[str, Marks],
    extensions: Mapping[str, timedelta | None],
) -> None:
    """Writes what differs from `stored`, and never a manual mark or comment. Students must have their rows."""
    cells = database.rows(
        "SELECT a.id, n.id, n.name, c.id, c.name, c.type FROM assignment a JOIN notebook n ON n.assignment_id = a.id "
        "LEFT JOIN base_cell c ON c.notebook_id = n.id WHERE a.name = :name",
        name=assignment,
    )
    notebooks = {name: id for _, id, name, *_ in cells}
    graded = {(notebook, name): id for _, _, notebook, id, name, role in cells if role in ("GradeCell", "TaskCell")}
    commented = {
        (notebook, name): id for _, _, notebook, id, name, role in cells if role in ("SolutionCell", "TaskCell")
    }
    new: dict[str, list[Row]] = defaultdict(list)
    changed: dict[str, list[Row]] = defaultdict(list)

    def write(table: str, id: str | None, differs: bool, values: Row, **identity: object) -> str:
        if not id:
            new[table].append({"id": (id := new_id()), **identity, **values})
        elif differs:
            changed[table].append({"id": id, **values})
        return id

    for result in results:
        marks = stored.get(result.student) or Marks()
        extension = extensions.get(result.student, marks.times[1])
        times: Row = {"timestamp": stored_time(result.submitted_at), "extension": database.duration(extension)}
        differs = marks.times != (result.submitted_at, extension)
        owner = write(
            "submitted_assignment", marks.id, differs, times, assignment_id=cells[0][0], student_id=result.student
        )
        rows = {}
        for name, notebook_id in notebooks.items():
            id, before = marks.notebooks.get(name, (None, None))
            penalty = result.late_penalties.get(name)
            values: Row = {"late_submission_penalty": penalty}
            identity = {"assignment_id": owner, "notebook_id": notebook_id, "flagged": False}
            rows[name] = write("submitted_notebook", id, penalty != before, values, **identity)
        for item in result.items:
            grade, auto = marks.grades.get((item.notebook, item.cell)), auto_score(result, item)
            values = {"auto_score": auto, "needs_manual_grade": auto is None and (not grade or grade.manual is None)}
            differs = not grade or (grade.auto, grade.needs_marker) != tuple(values.values())
            identity = {"notebook_id": rows[item.notebook], "cell_id": graded[item.notebook, item.cell]}
            write("grade", grade.id if grade else None, differs, values, **identity)
        for key, cell_id in commented.items():
            comment, text = marks.comments.get(key), "No response." if key in result.unanswered else None
            identity = {"notebook_id": rows[key[0]], "cell_id": cell_id}
            write(
                "comment",
                comment.id if comment else None,
                not comment or comment.auto != text,
                {"auto_comment": text},
                **identity,
            )
    for table in ("submitted_assignment", "submitted_notebook", "grade", "comment"):
        database.insert(table, new[table])
        database.update(table, changed[table])
    # A marker may have scored a cell since `stored` was read.
    marked = "UPDATE grade SET needs_manual_grade = :no WHERE id = :id AND manual_score IS NOT NULL"
    database.run(marked, [{"id": row["id"], "no": False} for row in changed["grade"] if row["needs_manual_grade"]])


def clear_scores(database: Database, marks: Marks) -> None:
    """Takes a student's automatic scores and penalties back. Markers' work stays."""
    scored = [grade for grade in marks.grades.values() if grade.auto is not None]
    database.update("grade", [{"id": grade.id, "auto_score": None} for grade in scored])
    late = [id for id, penalty in marks.notebooks.values() if penalty is not None]
    database.update("submitted_notebook", [{"id": id, "late_submission_penalty": None} for id in late])
