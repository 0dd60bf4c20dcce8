"""What nbgrader must know of an assignment: the generated notebook's cells, and any hand-written notebooks."""

import glob
import subprocess
import sys
import tempfile
from copy import copy, deepcopy
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import KERNEL, cell, grade_cell_name, notebook_bytes
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.structure import read_graded_points, read_structure, save_structure
from gabarito.grader.kinds.store import ItemStore
from gabarito.templates.causes import cause

_NOTE = "`gabarito generate` writes this file for nbgrader. Hand out `handouts/`."
# nbgrader puts this text in place of the check, and passes any test cell that does not raise.
_REFUSAL = (
    'raise RuntimeError("Grade with `gabarito grade`, or with the nbgrader_config.py that `gabarito init` writes.")'
)


def register(
    course: Course, assignment: Assignment, store: ItemStore, *, keep_graded_points: bool = False
) -> dict[str, bytes]:
    """Brings the gradebook and `source/` up to date. Returns the hand-written notebooks as students get them.

    Formgrader prints the points that a notebook was graded with, but takes "Full credit" from the gradebook. To keep
    the two equal, `keep_graded_points` leaves the points of graded items for the next grading to change.
    """
    layout = course.layout
    source, release = (layout.folder("source", assignment.name), layout.folder("release", assignment.name))
    own = source / f"{assignment.name}.ipynb"
    if own.exists() and _NOTE.encode() not in own.read_bytes():
        raise InputError(f"{own}: the generated notebook takes this name. Rename yours, and it is handed out as well.")
    with transaction(layout) as database:
        known = {master.name: master for master in read_structure(database, assignment.name)}
    masters, fresh = [_generated_master(assignment, store)], {}
    written = [path for path in sorted(source.glob("*.ipynb")) if path != own]
    for path in written:
        target = release / path.name
        if path.stem not in known or not target.exists() or target.stat().st_mtime <= path.stat().st_mtime:
            known[path.stem], fresh[target] = _release(course, assignment, path)
        masters.append(known[path.stem])
    with transaction(layout, write=True) as database:
        kept = read_graded_points(database, assignment.name) if keep_graded_points else {}
        save_structure(database, layout.course_id, assignment, [_with_points(masters[0], kept), *masters[1:]])
    for target, content in {own: _source_notebook(masters[0]), **fresh}.items():
        if target != own or not own.exists() or own.read_bytes() != content:
            write_file(target, content)
    return {path.name: (release / path.name).read_bytes() for path in written}


def _generated_master(assignment: Assignment, store: ItemStore) -> MasterNotebook:
    cells = []
    for slot in assignment.slots:
        if store.kind_of(slot.uses[0]).answered_in_text:
            cells.append(MasterCell(slot.id, "markdown", "YOUR ANSWER HERE", False, solution=True, points=slot.points))
        else:
            cells.append(MasterCell(slot.id, "code", "# Each student has their own.", False, solution=True))
            cells.append(
                MasterCell(grade_cell_name(slot.id, answered_in_text=False), "code", _REFUSAL, True, points=slot.points)
            )
    return MasterNotebook(assignment.name, KERNEL, cells)


def _with_points(master: MasterNotebook, points: dict[str, float]) -> MasterNotebook:
    master = deepcopy(master)
    for each in master.cells:
        if each.points is not None:
            each.points = points.get(each.name, each.points)
    return master


def _source_notebook(master: MasterNotebook) -> bytes:
    note = cell("markdown", "gabarito-note", _NOTE)
    cells = [cell(each.cell_type, each.name, each.source, nbgrader=each.metadata()) for each in master.cells]
    return notebook_bytes([note, *cells])


def _release(course: Course, assignment: Assignment, path: Path) -> tuple[MasterNotebook, bytes]:
    """Has nbgrader clear solutions and hidden tests, into a gradebook of its own: ours may hold marks that stop it."""
    with tempfile.TemporaryDirectory() as folder:
        layout = copy(course.layout)
        layout.database_url = f"sqlite:///{folder}/gradebook.db"
        with transaction(layout):
            pass  # creates it
        options = [
            f"--notebook={glob.escape(path.stem)}",
            f"--db={layout.database_url}",
            f"--CourseDirectory.release_directory={folder}/out",
        ]
        generate_with_nbgrader(course, assignment, path, *options)
        with transaction(layout) as database:
            (master,) = read_structure(database, assignment.name)
        return master, next(Path(folder).rglob("*.ipynb")).read_bytes()


def generate_with_nbgrader(course: Course, assignment: Assignment, source: Path, *options: str) -> None:
    """Runs `nbgrader generate_assignment`. A failure is blamed on `source`."""
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", assignment.name, *options]
    run = subprocess.run(command, cwd=course.root, capture_output=True, text=True)
    if run.returncode:
        errors = [line for line in run.stderr.splitlines() if "Error" in line and not line.startswith("[")]
        raise InputError(cause("faults.not_released", path=source, error=(errors or [run.stderr])[-1].strip()))
