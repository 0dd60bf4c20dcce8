"""The gradebook's picture of an assignment: its students, notebooks and cells."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.course.roster import Student
from gabarito.grader.keep.database import Database, among, loaded_time, stored_time


def save_students(database: Database, students: Iterable[Student]) -> None:
    known = {id: tuple(rest) for id, *rest in database.rows("SELECT id, first_name, last_name, email FROM student")}
    new, changed = [], []
    for student in students:
        first, _, last = student.name.partition(" ")
        row = {"first_name": first or None, "last_name": last or None, "email": student.email or None}
        if student.id not in known:
            new.append({"id": student.id, **row})
        elif any(row.values()) and tuple(row.values()) != known[student.id]:
            changed.append({"id": student.id, **row})
    database.insert("student", new)
    database.update("student", changed)


def read_students(database: Database, only: Collection[str] | None = None) -> dict[str, Student]:
    chosen, ids = among("id", only)
    rows = database.rows(f"SELECT id, first_name, last_name, email FROM student WHERE {chosen} ORDER BY id", **ids)
    return {id: Student(id, f"{first or ''} {last or ''}".strip(), email or "") for id, first, last, email in rows}


def has_submitted(database: Database, student: str) -> bool:
    return bool(database.rows("SELECT id FROM submitted_assignment WHERE student_id = :id LIMIT 1", id=student))


def rename_in_gradebook(database: Database, old: str, new: str) -> None:
    ids, columns = [{"old": old, "new": new}], "first_name, last_name, email, lms_user_id"
    if not read_students(database, [new]):
        database.run(f"INSERT INTO student (id, {columns}) SELECT :new, {columns} FROM student WHERE id = :old", ids)
    database.run("UPDATE submitted_assignment SET student_id = :new WHERE student_id = :old", ids)
    database.run("DELETE FROM student WHERE id = :old", ids)


def read_due(database: Database, assignment: str) -> datetime | None:
    rows = database.rows("SELECT duedate FROM assignment WHERE name = :name", name=assignment)
    return loaded_time(rows[0][0]) if rows else None


def read_graded_points(database: Database, assignment: str) -> dict[str, float]:
    """The points of the generated notebook's cells that somebody has been graded on."""
    rows = database.rows(
        "SELECT b.name, c.max_score FROM assignment a JOIN notebook n ON n.assignment_id = a.id AND n.name = a.name "
        "JOIN base_cell b ON b.notebook_id = n.id JOIN grade_cells c ON c.id = b.id "
        "WHERE a.name = :name AND b.id IN (SELECT cell_id FROM grade)",
        name=assignment,
    )
    return dict(rows)


def save_structure(database: Database, course_id: str, assignment: Assignment, masters: list[MasterNotebook]) -> None:
    """Makes the assignment's notebooks match `masters`, keeping the marks on the cells that stay."""
    database.put("course", {"id": course_id}, {})
    details = {"duedate": stored_time(assignment.due), "course_id": course_id}
    assignment_id = database.put("assignment", {"name": assignment.name}, details)
    kept = {_save_notebook(database, assignment, assignment_id, master) for master in masters}
    for id, name in database.rows("SELECT id, name FROM notebook WHERE assignment_id = :id", id=assignment_id):
        if id not in kept:
            _save_notebook(database, assignment, assignment_id, MasterNotebook(name, {}))
            database.run("DELETE FROM submitted_notebook WHERE notebook_id = :id", [{"id": id}])
            database.run("DELETE FROM notebook WHERE id = :id", [{"id": id}])


def _save_notebook(database: Database, assignment: Assignment, assignment_id: str, master: MasterNotebook) -> str:
    key = {"name": master.name, "assignment_id": assignment_id}
    notebook_id = database.put("notebook", key, {"kernelspec": json.dumps(master.kernelspec)})
    kept = set()
    for cell in master.cells:
        key = {"name": cell.name, "notebook_id": notebook_id}
        source = {"cell_type": cell.cell_type, "locked": cell.locked, "source": cell.source, "checksum": cell.checksum}
        kept.add(database.put("source_cell", key, source))
        if cell.solution:
            id = database.put("base_cell", key | {"type": "SolutionCell"}, {})
            kept.add(database.put("solution_cells", {"id": id}, {}))
        if cell.points is not None:
            role, holder = ("TaskCell", "task_cells") if cell.task else ("GradeCell", "grade_cells")
            id = database.put("base_cell", key | {"type": role}, {})
            kept.add(database.put(holder, {"id": id}, {"max_score": cell.points, "cell_type": cell.cell_type}))
    for table in ("base_cell", "source_cell"):
        for id, name in database.rows(f"SELECT id, name FROM {table} WHERE notebook_id = :id", id=notebook_id):
            if id not in kept:
                _remove_cell(database, assignment, table, id, name)
    return notebook_id


def _remove_cell(database: Database, assignment: Assignment, table: str, id: str, name: str) -> None:
    marked = database.rows(
        "SELECT id FROM grade WHERE cell_id = :id AND (manual_score IS NOT NULL OR extra_credit <> 0) "
        "UNION SELECT id FROM comment WHERE cell_id = :id AND manual_comment <> ''",
        id=id,
    )
    if marked:
        raise InputError(
            f"{assignment.path}: the item '{name.removesuffix('_check')}' is gone, but it has manual marks or "
            "comments, which would be lost. Put it back, with `annul = true` if it should not count against anyone."
        )
    for dependant in ("grade", "comment"):
        database.run(f"DELETE FROM {dependant} WHERE cell_id = :id", [{"id": id}])
    for holder in ("grade_cells", "task_cells", "solution_cells", table):
        database.run(f"DELETE FROM {holder} WHERE id = :id", [{"id": id}])


def read_structure(database: Database, assignment: str) -> list[MasterNotebook]:
    notebooks = []
    for id, name, kernelspec in database.rows(
        "SELECT n.id, n.name, n.kernelspec FROM notebook n JOIN assignment a ON a.id = n.assignment_id "
        "WHERE a.name = :name ORDER BY n.name",
        name=assignment,
    ):
        sources = database.rows(
            "SELECT name, cell_type, source, locked FROM source_cell WHERE notebook_id = :id", id=id
        )
        cells = {row[0]: MasterCell(row[0], row[1], row[2] or "", bool(row[3])) for row in sources}
        for cell_name, role, points in database.rows(
            "SELECT b.name, b.type, COALESCE(g.max_score, t.max_score) FROM base_cell b "
            "LEFT JOIN grade_cells g ON g.id = b.id LEFT JOIN task_cells t ON t.id = b.id WHERE b.notebook_id = :id",
            id=id,
        ):
            cell = cells[cell_name]
            cell.solution |= role == "SolutionCell"
            cell.task |= role == "TaskCell"
            cell.points = cell.points if points is None else points
        notebooks.append(MasterNotebook(name, json.loads(kernelspec or "{}") or {}, list(cells.values())))
    return notebooks
