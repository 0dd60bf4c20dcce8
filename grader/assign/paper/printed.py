"""`records/printed/<assignment>.json`: every exam that was ever printed, with the geometry of its answer pages."""

from functools import lru_cache
from typing import Literal

import msgspec

from gabarito.errors import InputError
from gabarito.grader.assign.paper.boxes import Exam
from gabarito.grader.assign.paper.geometry import Page
from gabarito.grader.assign.paper.page_codes import short_digest
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.issued import Issued, IssuedSheet


class PrintedExam(msgspec.Struct, array_like=True):
    owner: str  # a student's first id, or a spare's
    code: str  # the variant code, which people can read on every page
    layout: str
    items: dict[str, str]  # by item, a digest of what the record of handouts had for it


class Printed(msgspec.Struct):
    format: Literal[1] = 1
    layouts: dict[str, tuple[Page, ...]] = {}
    exams: dict[str, PrintedExam] = {}  # by the id in their pages' codes

    def add(self, course: Course, exam: Exam, pages: tuple[Page, ...], issued: IssuedSheet) -> str:
        """Returns the exam's id. Printing the same exam again gives the same id."""
        layout, owner = _layout_id(pages), course.first_id(exam.student.id)
        id = short_digest(course.secret, 10, owner, exam.code, layout)
        items = {question.id: issued_digest(issued[question.id]) for question in exam.questions}
        self.layouts[layout], self.exams[id] = pages, PrintedExam(owner, exam.code, layout, items)
        return id

    def pages(self, exam: str) -> tuple[Page, ...]:
        return self.layouts[self.exams[exam].layout]


def issued_digest(issued: Issued) -> str:
    return short_digest(msgspec.json.encode(issued), 8)


@lru_cache(maxsize=256)
def _layout_id(pages: tuple[Page, ...]) -> str:
    return short_digest(msgspec.json.encode(pages), 10)


def read_printed(course: Course, assignment: str) -> Printed:
    path = course.printed_path(assignment)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Printed) if path.exists() else Printed()
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Restore it from version control.") from None


def write_printed(course: Course, assignment: str, printed: Printed) -> None:
    # A line an entry, so that a diff shows what was printed.
    encode, tables = msgspec.json.encode, []
    for name, table in ((b"layouts", printed.layouts), (b"exams", printed.exams)):
        tables.append(b'"%b":{\n%b\n}' % (name, b",\n".join(encode(id) + b":" + encode(table[id]) for id in table)))
    write_file(course.printed_path(assignment), b'{"format":%d,%b}\n' % (printed.format, b",".join(tables)))
