"""Gathers, from a course on disk, all that a judge needs."""

import hashlib
from functools import cache
from pathlib import Path

from gabarito.exercises.errors import InputError
from gabarito.grader.assign.record import read_record, student_seed
from gabarito.grader.course.course import Course
from gabarito.grader.course.layout import Step
from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.course.result import notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.decode.notebook import NotANotebook, SubmittedCell, read_notebook
from gabarito.grader.decode.submission import Files
from gabarito.grader.execute.access import package_folders
from gabarito.grader.execute.sandbox import imported_modules
from gabarito.grader.judge.job import Job, Plan
from gabarito.grader.keep.books import Books

_NBGRADER_TIMEOUT = 30
_NO_TIMEOUT = 24 * 3600
_PLAIN_MEMORY_MB = 4096


def make_plan(books: Books, confined: bool) -> Plan:
    course, assignment, layout = books.course, books.assignment, books.course.layout
    if not assignment.slots and not books.written:
        raise InputError(
            f"{assignment.path}: the gradebook has no assignment '{assignment.name}'. "
            f"Run `nbgrader generate_assignment {assignment.name}` first."
        )
    code = [
        content.decode(errors="replace") for name, content in books.shipped.contents.items() if name.endswith(".py")
    ]
    for master in books.written:
        spec = master.kernelspec
        if not str(spec.get("language") or spec.get("name") or "python").lower().startswith("python"):
            raise InputError(
                f"{layout.folder('source', assignment.name) / master.name}.ipynb: its kernel is "
                f"'{spec.get('name')}', and Gabarito runs only Python. Use `nbgrader autograde`."
            )
        source = _cells(course, "source", assignment.name, master)
        _describe(master, _cells(course, "release", assignment.name, master), source)
        code += [*(cell.source for cell in source if cell.type == "code"), *(cell.source for cell in master.cells)]
    timeout = layout.setting("Execute", "timeout", layout.setting("ExecutePreprocessor", "timeout", _NBGRADER_TIMEOUT))
    seconds = timeout if timeout and timeout > 0 else _NO_TIMEOUT
    memory = _PLAIN_MEMORY_MB if course.plain else course.settings.limits.memory_mb
    ignoring = layout.setting("IgnorePattern", "enabled", False)
    return Plan(
        assignment=assignment.without_personal_data(),
        written=books.written,
        shipped=books.shipped.contents,
        students_keep=layout.setting("Autograde", "exclude_overwriting", {}).get(assignment.name, []),
        cell_limits=Limits(cpu_seconds=seconds, wall_seconds=seconds, memory_mb=memory),
        ignored_stderr=layout.setting("IgnorePattern", "pattern", "") if ignoring else "",
        modules=imported_modules("\n".join(code)),
        confined=confined,
    )


def _cells(course: Course, step: Step, assignment: str, master: MasterNotebook) -> list[SubmittedCell]:
    try:
        return read_notebook((course.layout.folder(step, assignment) / f"{master.name}.ipynb").read_bytes()).cells
    except (OSError, NotANotebook):  # the gradebook is enough for notebooks that arrive whole
        return []


def _describe(master: MasterNotebook, released: list[SubmittedCell], source: list[SubmittedCell]) -> None:
    """Adds what the gradebook does not keep, and damaged notebooks need: the cells' order, ids and released text."""
    cells = released or source
    order = {cell.grade_id: index for index, cell in enumerate(cells)}
    master.ordered = all(cell.name in order for cell in master.cells)
    master.prose = {cell.source.strip() for cell in cells if not cell.grade_id}
    if master.ordered:
        master.cells.sort(key=lambda cell: order[cell.name])
        for cell in master.cells:
            given = cells[order[cell.name]]
            cell.cell_id, cell.released = given.id, given.source if released else None


def hidden_paths(course: Course) -> list[Path]:
    layout = course.layout
    steps: tuple[Step, ...] = ("source", "submitted", "autograded", "feedback")
    database = layout.root / layout.database_url.partition("sqlite:///")[2]
    return [course.root, layout.root, database, *(layout.folder(step, ".") for step in steps)]


class Jobs:
    """Makes each student's job, and tells what the judging of it depends on."""

    def __init__(self, books: Books, plan: Plan) -> None:
        self._books = books
        course, assignment = books.course, books.assignment
        self._issued = read_record(course, assignment.name).students if assignment.slots else {}
        rules = (course.settings.libraries, course.settings.limits, assignment.language, assignment.resubmission)
        rules_of_cells = (plan.cell_limits, plan.ignored_stderr, plan.students_keep)
        self._engine = hashlib.sha256(code_digest() + repr((books.own_items, rules, rules_of_cells)).encode())

    def engine_digest(self, student: str) -> str:
        digest = self._engine.copy()
        digest.update(repr([self._issued.get(member) for member in self._members(student)]).encode())
        return digest.hexdigest()[:32]

    def make(self, student: str, files: Files) -> Job:
        books, assignment = self._books, self._books.assignment
        members = self._members(student) if assignment.slots else []
        variants = {id: (student_seed(books.course, assignment.name, id), self._issued.get(id, {})) for id in members}
        notices = [*books.collected.notices.get(student, [])]
        notices += [notice("bad_timestamp", assignment.language)] if books.submissions[student].bad_timestamp else []
        return Job(
            student,
            files,
            variants,
            notices,
            books.collected.paper_marks.get(student),
            books.submissions[student].sender,
        )

    def _members(self, student: str) -> list[str]:
        return self._books.groups.get(student, [student])


@cache
def code_digest() -> bytes:
    """Changes with any of Gabarito's code or text, so that an upgrade regrades."""
    digest = hashlib.sha256()
    for folder in package_folders():
        for path in sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".toml")):
            digest.update(path.read_bytes())
    return digest.digest()
