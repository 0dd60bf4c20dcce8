"""The record of what was handed out. It is safe to commit: without the secret it shows no number and no key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.seeds import derive
from gabarito.grader.course.course import SECRET_FILE, SECRET_VARIABLE, Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.identity import Identity
from gabarito.grader.course.issued import IssuedSheet


class Record(msgspec.Struct):
    secret_check: str
    format: Literal[1] = 1
    editions: dict[str, int] = {}  # of the items that were redrawn
    students: dict[str, IssuedSheet] = {}
    people: dict[str, Identity] = {}  # who had each id, by which a changed id is noticed


def student_seed(course: Course, assignment: str, student: str) -> bytes:
    return derive(course.secret, assignment, course.first_id(student))


def new_record(course: Course) -> Record:
    return Record(derive(course.secret, "check").hex()[:16], people=dict(course.identities))


def read_record(course: Course, assignment: str) -> Record:
    """The record, empty if nothing was handed out. Raises if it was made with another secret.

    Its `people` are brought up to date with the roster, ready for `write_record`.
    """
    path, fresh = course.record_path(assignment), new_record(course)
    if not path.exists():
        return fresh
    record = decode_record(path)
    if record.secret_check != fresh.secret_check:
        raise InputError(
            f"{path}: the handouts were made with another secret than the one in {SECRET_VARIABLE} or {SECRET_FILE}. "
            "Restore that secret: with this one, students would be graded on numbers that they never saw."
        )
    record.people |= fresh.people
    return record


def decode_record(path: Path) -> Record:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Record)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Restore it from version control.") from None


def write_record(path: Path, record: Record) -> None:
    # A line a student, so that a diff shows who was added.
    encode = msgspec.json.encode
    head = encode({"format": record.format, "secret_check": record.secret_check, "editions": record.editions})[:-1]
    people = {id: record.people[id] for id in record.students if id in record.people}
    tables: dict[bytes, Mapping[str, object]] = {b"people": people, b"students": record.students}
    for name, table in tables.items():
        lines = b",\n".join(encode(id) + b":" + encode(value) for id, value in table.items())
        head += b',"' + name + b'":{\n' + lines + b"\n}"
    write_file(path, head + b"}\n")
