"""Ordinary nbgrader courses, made and graded by nbgrader itself."""

import json
import sqlite3
from contextlib import closing

from support.courses import run_program
from support.notebooks import code, markdown

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def _tagged(make, source, id, **flags):
    defaults = {"schema_version": 3, "grade_id": id, "grade": False, "solution": False, "locked": False, "task": False}
    return make(source, nbgrader=defaults | flags)


def solution(id, source):
    return _tagged(code, source, id, solution=True)


def graded(id, source, points=1):
    return _tagged(code, source, id, grade=True, locked=True, points=points)


def locked(id, source):
    return _tagged(code, source, id, locked=True)


def essay(id, points=2):
    return _tagged(
        markdown, "=== BEGIN SOLUTION ===\nmodel\n=== END SOLUTION ===", id, grade=True, solution=True, points=points
    )


def task(id, points=3):
    return _tagged(markdown, "Make a plot.", id, task=True, locked=True, points=points)


def write_notebook(path, cells, kernel=KERNEL):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [cell | {"id": f"c{index}"} for index, cell in enumerate(cells)]
    path.write_text(
        json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5})
    )


def nbgrader(root, *arguments, check=True):
    run = run_program(root, "nbgrader", *arguments)
    assert run.returncode == 0 or not check, run.stderr
    return run


def released_with(path, answers):
    """A released notebook's cells, with these solution cells filled in."""
    cells = json.loads(path.read_text())["cells"]
    for cell in cells:
        cell["source"] = answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), "".join(cell["source"]))
    return cells


def query(database, statement, *parameters):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def gradebook(database):
    """All that grading decides, without row ids."""
    notebooks = (
        "submitted_notebook sn JOIN submitted_assignment s ON s.id = sn.assignment_id "
        "JOIN notebook n ON n.id = sn.notebook_id"
    )
    cells = "x ON x.notebook_id = sn.id JOIN base_cell c ON c.id = x.cell_id"
    grades = query(
        database,
        f"SELECT s.student_id, n.name, c.name, x.auto_score, x.needs_manual_grade FROM {notebooks} JOIN grade {cells}",
    )
    comments = query(
        database, f"SELECT s.student_id, n.name, c.name, x.auto_comment FROM {notebooks} JOIN comment {cells}"
    )
    times = query(database, f"SELECT s.student_id, n.name, s.timestamp, sn.late_submission_penalty FROM {notebooks}")
    return (
        {row[:3]: row[3:] for row in grades}
        | {(*row[:3], "comment"): row[3] for row in comments}
        | {row[:2]: row[2:] for row in times}
    )


def mark(database, student, cell, score, comment=None):
    """What formgrader writes when a marker types a score and a comment."""
    row = (
        "cell_id IN (SELECT id FROM base_cell WHERE name = ?) AND notebook_id IN (SELECT sn.id "
        "FROM submitted_notebook sn JOIN submitted_assignment s ON s.id = sn.assignment_id WHERE s.student_id = ?)"
    )
    query(database, f"UPDATE grade SET manual_score = ?, needs_manual_grade = 0 WHERE {row}", score, cell, student)
    query(database, f"UPDATE comment SET manual_comment = ? WHERE {row}", comment, cell.removesuffix("_check"), student)
