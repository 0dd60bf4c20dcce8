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
from gabarito.templates.causes import cause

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
        raise InputError(cause("all_strangers", path=sheet.table.path))
    warnings = []
    if strangers := [
        cause("row_of", row=row, name=person.name) for row, person in sheet.people.items() if row not in students
    ]:
        warnings.append(cause("strangers", rows=some(strangers)))
    if absent := sorted(matcher.directory.students.keys() - students.values()):
        warnings.append(cause("no_row", sheet=_NAMES[platform], ids=some(absent)))
    return Recipients(sheet, students, warnings, matcher)
