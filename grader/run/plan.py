"""Gathers, from a course on disk, all that a judge needs."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.record import read_record, student_seed
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.data_folders import data_folders
from gabarito.grader.course.issued import IssuedSheet, spare_number
from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.course.result import notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.decode.notebook import NotANotebook, SubmittedCell, read_notebook
from gabarito.grader.decode.source_notebook import SourceNotebook
from gabarito.grader.decode.submission import Files
from gabarito.grader.execute.access import package_folders
from gabarito.grader.execute.sandbox import imported_modules
from gabarito.grader.judge.job import Job, Plan
from gabarito.grader.keep.snapshot import AssignmentSnapshot

_NBGRADER_TIMEOUT = 30
_NO_TIMEOUT = 24 * 3600
_PLAIN_MEMORY_MB = 4096


def make_plan(snapshot: AssignmentSnapshot, confined: bool) -> Plan:
    assignment = snapshot.assignment
    if not assignment.is_generated and not snapshot.written:
        raise InputError(
            f"{assignment.path}: the gradebook has no assignment '{assignment.name}'. "
            f"Run `nbgrader generate_assignment {assignment.name}` first."
        )
    plan = plan_for(snapshot.course, assignment, snapshot.written, snapshot.shipped, snapshot.own_items, confined)
    on_paper = snapshot.collected.paper_marks.keys()
    plan.only_paper = bool(on_paper) and snapshot.submissions.keys() <= on_paper
    return plan


def plan_for(
    course: Course,
    assignment: Assignment,
    written: list[MasterNotebook],
    shipped: Files,
    own_items: dict[str, bytes],
    confined: bool,
) -> Plan:
    layout, sources = course.layout, source_notebooks(course, assignment)
    code = [content.decode(errors="replace") for name, content in shipped.contents.items() if name.endswith(".py")]
    for master in written:
        if not master.is_python:
            raise InputError(
                f"{layout.folder('source', assignment.name) / master.name}.ipynb: its kernel is "
                f"'{master.kernelspec.get('name')}', and Gabarito runs only Python. Use `nbgrader autograde`."
            )
        source = sources[master.name].cells if master.name in sources else []
        _describe(master, _released_cells(course, assignment, master), source)
        code += [*(cell.source for cell in source if cell.type == "code"), *(cell.source for cell in master.cells)]
    timeout = layout.setting("Execute", "timeout", layout.setting("ExecutePreprocessor", "timeout", _NBGRADER_TIMEOUT))
    seconds = timeout if timeout and timeout > 0 else _NO_TIMEOUT
    memory = _PLAIN_MEMORY_MB if course.plain else course.settings.limits.memory_mb
    ignoring = layout.setting("IgnorePattern", "enabled", False)
    working = Path(os.path.relpath(layout.folder("autograded", assignment.name, "{student}"), layout.root))
    plan = Plan(
        assignment=assignment.without_personal_data(),
        written=written,
        shipped=shipped.contents,
        students_keep=layout.setting("Autograde", "exclude_overwriting", {}).get(assignment.name, []),
        cell_limits=Limits(cpu_seconds=seconds, wall_seconds=seconds, memory_mb=memory),
        ignored_stderr=layout.setting("IgnorePattern", "pattern", "") if ignoring else "",
        modules=imported_modules("\n".join(code)),
        confined=confined,
        sources={master.name: sources[master.name] for master in written if master.name in sources},
        course_folder=str(layout.root),
        working_folder="/".join(part for part in working.parts[1:] if part != ".."),
        data_folders=data_folders(course),
        digest="",
    )
    tests = [(cell.name, cell.checksum, cell.skipped) for master in written for cell in master.cells]
    tasks = [(slot.uses, slot.limits) for slot in assignment.slots]
    inputs = (plan.course_folder, _rules(plan), own_items, shipped.digest(), plan.sources, sorted(tests), tasks)
    plan.digest = hashlib.sha256(code_digest() + repr(inputs).encode()).hexdigest()
    return plan


def source_notebooks(course: Course, assignment: Assignment) -> dict[str, SourceNotebook]:
    """The hand-written notebooks that can be read. The gradebook alone is enough for submissions that arrive whole."""
    sources = {}
    for path in sorted(course.layout.folder("source", assignment.name).glob("*.ipynb")):
        with suppress(OSError, NotANotebook):
            source = SourceNotebook(path.stem, path.read_bytes())
            if source.cells and not (assignment.is_generated and path.stem == assignment.name):
                sources[path.stem] = source
    return sources


def stale_tests(course: Course, assignment: Assignment, written: list[MasterNotebook]) -> Iterator[str]:
    """Says which graded cells in `source/` differ from the gradebook's, which are the ones that count."""
    released = {master.name: master for master in written}
    for name, source in source_notebooks(course, assignment).items():
        if changed := source.changed_tests(released.get(name) or MasterNotebook(name, {})):
            yield (
                f"{course.layout.folder('source', assignment.name) / name}.ipynb: these graded cells changed after it "
                f"was released, and the released ones were used: {', '.join(changed)}. To use the new ones, run "
                f"`nbgrader generate_assignment {assignment.name} --force` and grade again."
            )


def _released_cells(course: Course, assignment: Assignment, master: MasterNotebook) -> list[SubmittedCell]:
    try:
        return read_notebook(
            (course.layout.folder("release", assignment.name) / f"{master.name}.ipynb").read_bytes()
        ).cells
    except (OSError, NotANotebook):
        return []


def _describe(master: MasterNotebook, released: list[SubmittedCell], source: list[SubmittedCell]) -> None:
    """Adds what the gradebook does not keep: the cells' order, ids, tags and released text."""
    cells = released or source
    order = {cell.grade_id: index for index, cell in enumerate(cells)}
    master.ordered = all(cell.name in order for cell in master.cells)
    master.prose = {cell.source.strip() for cell in cells if not cell.grade_id}
    if master.ordered:
        master.cells.sort(key=lambda cell: order[cell.name])
        for cell in master.cells:
            given = cells[order[cell.name]]
            cell.cell_id, cell.released, cell.skipped = given.id, given.source if released else None, given.skipped


def _rules(plan: Plan) -> tuple[object, ...]:
    """The settings, and the state of the data folders, that a score can depend on."""
    course, data = plan.assignment.course_settings, hashlib.sha256()
    for folder, _, names in (each for root in plan.data_folders for each in sorted(os.walk(root))):
        for path in (os.path.join(folder, name) for name in sorted(names)):
            with suppress(OSError):
                data.update(repr((path, (found := os.stat(path)).st_size, found.st_mtime_ns)).encode(errors="replace"))
    cells = (plan.cell_limits, plan.ignored_stderr, plan.students_keep)
    return course.libraries, course.limits, cells, plan.data_folders, data.hexdigest()


class Jobs:
    """Makes each student's job, and tells what the judging of it depends on."""

    def __init__(
        self, snapshot: AssignmentSnapshot, plan: Plan, issued: Mapping[str, IssuedSheet] | None = None
    ) -> None:
        """`issued` is the record's `students`, if the caller has read it already."""
        self._snapshot = snapshot
        course, assignment = snapshot.course, snapshot.assignment
        if issued is None:
            issued = read_record(course, assignment.name).students if assignment.is_generated else {}
        self._issued = issued
        self._spares = [*filter(spare_number, issued)]
        rules = (snapshot.own_items, _rules(plan), assignment.language, assignment.resubmission)
        self._version, self._engine = code_digest().hex()[:16], hashlib.sha256(repr(rules).encode())

    def engine_digest(self, student: str) -> str:
        digest = self._engine.copy()
        digest.update(repr([self._issued.get(member) for member in self._members(student)]).encode())
        return f"{self._version}:{digest.hexdigest()[:32]}"

    def make(self, student: str, files: Files) -> Job:
        snapshot, assignment = self._snapshot, self._snapshot.assignment
        members = self._members(student) if assignment.is_generated else []
        if student in snapshot.collected.paper_marks:  # The notebook of an exam names the spare that it was sat on.
            members = [*members, *self._spares]
        variants = {
            id: (student_seed(snapshot.course, assignment.name, id), self._issued.get(id, {})) for id in members
        }
        notices = [*snapshot.collected.notices.get(student, [])]
        notices += [notice("bad_timestamp", assignment.language)] if snapshot.submissions[student].bad_timestamp else []
        return Job(
            student,
            files,
            variants,
            notices,
            student in snapshot.collected.paper_marks,
            snapshot.submissions[student].sender,
        )

    def _members(self, student: str) -> list[str]:
        return self._snapshot.groups.get(student, [student])


@cache
def code_digest() -> bytes:
    """Changes with any of Gabarito's code or text, so that an upgrade regrades."""
    digest = hashlib.sha256()
    for folder, _, names in (each for package in package_folders() for each in sorted(os.walk(package))):
        for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(file.read())
    return digest.digest()
