"""What nbgrader must know of an assignment: the generated notebook's cells, and any hand-written notebooks."""

import glob
import subprocess
import sys

from gabarito.exercises.errors import InputError
from gabarito.grader.assign.library import Library
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import KERNEL, cell, grade_cell_name, notebook_bytes
from gabarito.grader.course.course import Course
from gabarito.grader.course.master import MasterCell, MasterNotebook

# nbgrader puts this text in place of the check, and passes any test cell that does not raise.
_REFUSAL = (
    'raise RuntimeError("Grade with `gabarito grade`, or with the nbgrader_config.py that `gabarito init` writes.")'
)


def generated_master(assignment: Assignment, library: Library) -> MasterNotebook:
    cells = []
    for slot in assignment.slots:
        if library.is_essay(slot):
            cells.append(MasterCell(slot.id, "markdown", "YOUR ANSWER HERE", False, solution=True, points=slot.points))
        else:
            cells.append(MasterCell(slot.id, "code", "# Each student has their own.", False, solution=True))
            cells.append(MasterCell(grade_cell_name(slot.id, essay=False), "code", _REFUSAL, True, points=slot.points))
    return MasterNotebook(assignment.name, KERNEL, cells)


def source_notebook(master: MasterNotebook) -> bytes:
    note = cell("markdown", "gabarito-note", "`gabarito generate` writes this file for nbgrader. Hand out `handouts/`.")
    cells = [cell(each.cell_type, each.name, each.source, nbgrader=each.metadata()) for each in master.cells]
    return notebook_bytes([note, *cells])


def release_written_notebooks(course: Course, assignment: Assignment) -> dict[str, bytes]:
    """Has nbgrader clear the solutions and hidden tests of the other notebooks in the assignment's source folder."""
    released = {}
    for path in sorted(course.layout.folder("source", assignment.name).glob("*.ipynb")):
        if path.stem == assignment.name:
            continue
        target = course.layout.folder("release", assignment.name) / path.name
        if not target.exists() or target.stat().st_mtime <= path.stat().st_mtime:
            command = ["generate_assignment", assignment.name, f"--notebook={glob.escape(path.stem)}", "--force"]
            run = subprocess.run(
                [sys.executable, "-m", "nbgrader", *command], cwd=course.root, capture_output=True, text=True
            )
            if run.returncode:
                raise InputError(f"{path}: nbgrader could not release it:\n" + "\n".join(run.stderr.splitlines()[-6:]))
        released[path.name] = target.read_bytes()
    return released
