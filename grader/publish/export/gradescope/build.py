"""Makes the zip. Gabarito goes in as it is installed, since no package index has it."""

import io
import re
import stat
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.master import register
from gabarito.grader.assign.record import student_seed
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.execute.access import package_folders
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.publish.export.gradescope.bundle import BUNDLE_FILE, ITEMS_FOLDER, Bundle, email_key, encode_bundle
from gabarito.grader.publish.export.totals import some
from gabarito.grader.run.plan import make_plan

_SCRIPTS = ("setup.sh", "run_autograder")


def build_autograder(course: Course, assignment: Assignment, unconfined: bool = False) -> bytes:
    """With `unconfined`, the autograder also grades in a container that cannot confine students' code."""
    sheets = Sheets(course, assignment)
    if assignment.is_generated:
        sheets.store.check(assignment)
        _check_questions(course, assignment, sheets)
        register(course, assignment, sheets.store)
    snapshot = AssignmentSnapshot(course, assignment)
    bundle = _bundle(snapshot, sheets, unconfined)
    files = {name: Path(__file__).with_name(name).read_text("utf-8").encode() for name in _SCRIPTS}
    files |= {
        BUNDLE_FILE: encode_bundle(bundle),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
        "requirements.txt": _requirements(course).encode(),
    }
    # They go all or none, because an item may read the files beside it.
    if any(sheets.store.is_own(use) for slot in assignment.slots for use in slot.uses):
        files |= {f"{ITEMS_FOLDER}/{name}": content for name, content in snapshot.own_items.items()}
    return _zipped(files | _gabarito())


def _check_questions(course: Course, assignment: Assignment, sheets: Sheets) -> None:
    """Now, and not when that student hands in."""
    for id in course.roster:
        for question in sheets.of(id):
            if question.fault:
                raise InputError(f"{assignment.path}: '{question.id}' could not be graded for {id}: {question.fault}.")


def _bundle(snapshot: AssignmentSnapshot, sheets: Sheets, unconfined: bool) -> Bundle:
    course, assignment, layout = snapshot.course, snapshot.assignment, snapshot.course.layout
    if snapshot.rulebook.deadlines.uses_plugin:
        raise InputError(
            "nbgrader_config.py: the late penalty plug-in in AssignLatePenalties.plugin_class cannot go to Gradescope. "
            "Take that setting out while you build the zip, and apply the penalties afterwards."
        )
    plan = make_plan(snapshot, confined=True)
    if plan.data_folders:
        raise InputError(
            f"{course.root}: `readable_folders` cannot go to Gradescope. Put the data that this assignment needs in "
            f"{course.layout.folder('source', assignment.name)}, and take that setting out while you build the zip."
        )
    personal = course.roster if assignment.is_generated else {}
    return Bundle(
        plan=replace(plan, course_folder="/course"),
        assignment=assignment,
        students=_students_by_email(snapshot),
        variants={id: (student_seed(course, assignment.name, id), sheets.issued[id]) for id in personal},
        ignore=layout.ignore,
        allow_unconfined=unconfined,
        deadlines=snapshot.rulebook.deadlines,
    )


def _students_by_email(snapshot: AssignmentSnapshot) -> dict[str, str]:
    course, ids = snapshot.course, dict[str, str]()
    where = f"{course.root}: Gradescope tells students apart by email, and in the roster"
    lacking = [id for id, student in course.roster.items() if not student.email]
    if lacking and snapshot.assignment.is_generated:
        raise InputError(f"{where} there is none for {some(lacking)}.")
    for id, student in (course.roster or snapshot.known_students).items():
        if student.email and (first := ids.setdefault(email_key(student.email), id)) != id:
            raise InputError(f"{where} {first} and {id} both have {student.email}.")
    return ids


def _requirements(course: Course) -> str:
    """Pinned to this machine's versions, so that Gradescope gives the grades that `gabarito grade` gives here."""
    lines = [line for line in metadata.requires("gabarito") or [] if "extra ==" not in line]
    lines += course.settings.libraries
    for name in dict.fromkeys(re.split(r"[^\w.-]", line)[0] for line in lines):
        with suppress(metadata.PackageNotFoundError):
            lines.append(f"{name}=={metadata.version(name).partition('+')[0]}")
    return "".join(f"{line}\n" for line in sorted(set(lines)))


def _gabarito() -> dict[str, bytes]:
    return {
        f"gabarito/{path.relative_to(folder.parent).as_posix()}": path.read_bytes()
        for folder in package_folders()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__"
    }


def _zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or a zip made on Windows would lose the modes
            entry.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
