"""Writes automatic scores, times and penalties into the gradebook, and has the marks follow the new results."""

from collections import defaultdict
from collections.abc import Sequence

from gabarito.grader.course.result import StoredResult
from gabarito.grader.keep.database import Database, Row, new_id, stored_time
from gabarito.grader.keep.mark_sync import MarkSync
from gabarito.grader.keep.penalties import nbgrader_penalties
from gabarito.grader.keep.rows import StudentRows, grade_key
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.total import Breakdown


def save_results(
    database: Database, snapshot: AssignmentSnapshot, results: Sequence[tuple[StoredResult, Breakdown]]
) -> None:
    """Writes only what differs from `snapshot.rows`. The students must be in the gradebook already."""
    cells = database.rows(
        "SELECT a.id, n.id, n.name, c.id, c.name, c.type FROM assignment a JOIN notebook n ON n.assignment_id = a.id "
        "LEFT JOIN base_cell c ON c.notebook_id = n.id WHERE a.name = :name",
        name=snapshot.assignment.name,
    )
    notebooks = {name: id for _, id, name, *_ in cells}
    graded = {(notebook, name): id for _, _, notebook, id, name, role in cells if role in ("GradeCell", "TaskCell")}
    commented = {
        (notebook, name): id for _, _, notebook, id, name, role in cells if role in ("SolutionCell", "TaskCell")
    }
    new: dict[str, list[Row]] = defaultdict(list)
    changed: dict[str, list[Row]] = defaultdict(list)
    rewritten = set()

    def write(table: str, id: str | None, differs: bool, values: Row, **identity: object) -> str:
        if not id:
            new[table].append({"id": (id := new_id()), **identity, **values})
        elif differs:
            changed[table].append({"id": id, **values})
            rewritten.add(result.student)
        return id

    for result, total in results:
        stored = snapshot.rows.get(result.student) or StudentRows()
        extension = snapshot.rulebook.extension(result.student)
        times: Row = {"timestamp": stored_time(result.submitted_at), "extension": database.duration(extension)}
        differs = (stored.submitted_at, stored.extension) != (result.submitted_at, extension)
        owner = write(
            "submitted_assignment", stored.id, differs, times, assignment_id=cells[0][0], student_id=result.student
        )
        rows, penalties = {}, nbgrader_penalties(total, stored)
        for name, notebook_id in notebooks.items():
            id, before = stored.notebooks.get(name, (None, None))
            penalty = penalties.get(name)
            values: Row = {"late_submission_penalty": penalty}
            identity = {"assignment_id": owner, "notebook_id": notebook_id, "flagged": False}
            rows[name] = write("submitted_notebook", id, penalty != before, values, **identity)
        for item in total.items:
            key, auto = grade_key(item.result), item.automatic_score
            grade = stored.grades.get(key)
            values = {"auto_score": auto, "needs_manual_grade": auto is None and (not grade or grade.manual is None)}
            differs = not grade or (grade.auto, grade.needs_marker) != tuple(values.values())
            identity = {"notebook_id": rows[item.result.notebook], "cell_id": graded[key]}
            write("grade", grade.id if grade else None, differs, values, **identity)
        for key, cell_id in commented.items():
            comment, text = stored.comments.get(key), "No response." if key in result.unanswered else None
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
    # This reads the rows again, as a marker may have scored a cell in formgrader during the grading.
    touched = [result.student for result, _ in results if _marks_may_move(snapshot, result, rewritten)]
    if touched:
        MarkSync(database, snapshot, touched).show()


def _marks_may_move(snapshot: AssignmentSnapshot, result: StoredResult, rewritten: set[str]) -> bool:
    student = result.student
    marked = any(map(snapshot.mark_files.of, snapshot.group_of(student)))
    return marked or student in rewritten or snapshot.shown.get(student) != snapshot.to_be_shown(result)


def clear_scores(database: Database, stored: StudentRows) -> None:
    """Takes a student's automatic scores and penalties back. Markers' work stays."""
    scored = [grade for grade in stored.grades.values() if grade.auto is not None]
    database.update("grade", [{"id": grade.id, "auto_score": None} for grade in scored])
    late = [id for id, penalty in stored.notebooks.values() if penalty is not None]
    database.update("submitted_notebook", [{"id": id, "late_submission_penalty": None} for id in late])
