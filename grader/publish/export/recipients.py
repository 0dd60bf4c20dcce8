"""Which student each row of a platform's worksheet is."""

from dataclasses import dataclass
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect.decisions import Decisions
from gabarito.grader.collect.ledger import Ledger, read_ledger
from gabarito.grader.collect.matching import Matcher
from gabarito.grader.collect.people import Directory, Platform, enrolled
from gabarito.grader.collect.worksheet import Worksheet, kept_worksheet, read_worksheet
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.publish.export.totals import some

_NAMES = {"moodle": "Moodle grading worksheet", "canvas": "Canvas gradebook"}


@dataclass
class Recipients:
    sheet: Worksheet
    students: dict[int, str]  # by row number
    warnings: list[str]
    matcher: Matcher


def matcher_for(course: Course, assignment: Assignment | None, sheet: Worksheet | None = None) -> Matcher:
    ledger = read_ledger(course.collected_folder(assignment.name)) if assignment else Ledger()
    ledger.people |= {person.key: person for person in sheet.people.values()} if sheet else {}
    decisions = Decisions(course, assignment.name, ledger) if assignment else None
    return Matcher(Directory(enrolled(course).values(), course.former_ids), ledger, decisions)


def recipients(course: Course, assignment: Assignment | None, platform: Platform, path: Path | None) -> Recipients:
    """`path` is by default the worksheet that `collect` was given."""
    kept = assignment and kept_worksheet(course.collected_folder(assignment.name), platform)
    if not (path := path or (kept if kept and kept.exists() else None)):
        what = assignment.name if assignment else "the term's grade"
        raise InputError(f"Download the {_NAMES[platform]} for {what}, and give it with --worksheet.")
    sheet = read_worksheet(path)
    if sheet.platform != platform:
        raise InputError(f"{sheet.table.path}: a {_NAMES[sheet.platform]}, not a {_NAMES[platform]}.")
    matcher = matcher_for(course, assignment, sheet)
    students = {row: id for row, person in sheet.people.items() if (id := matcher.student_of(person))}
    if not students:
        raise InputError(f"{sheet.table.path}: nobody in it is on the roster, by id, email or name.")
    warnings = []
    if strangers := [f"row {row} ({person.name})" for row, person in sheet.people.items() if row not in students]:
        warnings.append(f"Left out, because no one student on the roster fits: {some(strangers)}.")
    if absent := sorted(matcher.directory.students.keys() - students.values()):
        warnings.append(f"The {_NAMES[platform]} has no row for {some(absent)}.")
    return Recipients(sheet, students, warnings, matcher)
