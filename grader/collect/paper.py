"""Turns the spreadsheet of a paper exam into submitted notebooks, which are then graded like any other."""

import re
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.paper.boxes import IDENTITY, Box, Exam, columns, exam_of
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.paper_store import Transcript, points_in, read_written, source_name, store
from gabarito.grader.collect.scans.applying import apply_scans
from gabarito.grader.collect.typed_cells import DASHES, is_readable, key_of, one_line
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.identity import FormerIds
from gabarito.grader.course.issued import spare_number
from gabarito.grader.course.tables import Row, Spreadsheet, fold, read_table
from gabarito.templates import LANGUAGES
from gabarito.templates.causes import cause
from gabarito.templates.phrases import say

MOST_PROBLEMS = 10
_MARK = re.compile(r"\d*[.,]?\d+")


def collect_paper(course: Course, assignment: Assignment, path: Path) -> list[str]:
    """Returns what to tell the instructor. A spreadsheet with any fault changes nothing."""
    exams = _exams(course, assignment)
    transcripts, empty = _read(path, exams, course.former_ids, assignment.language)
    source = source_name(course, path)
    with exclusive(course.root):
        # A blank sheet may withdraw its only exam. In place of several, it is more likely a copy that was not saved.
        if not transcripts and not _empties_only_exam(course, assignment, source, empty):
            raise InputError(f"{path}: no answer is typed in it. Was it saved?")
        apply_scans(course, assignment, ends_trial=True)
        rows = transcripts | {id: Transcript(exams[id]) for id in empty}
        outcome = store(course, assignment, source, rows)
    elsewhere = {*outcome.withdrawn, *course.layout.students_in("submitted", assignment.name)}
    stored = {id: transcript for id, transcript in outcome.stored.items() if id in transcripts}
    notes = [cause("scanning.typed", count=len(stored), file=path.name)]
    unmarked = [id for id, transcript in stored.items() if None in transcript.marks.values()]
    for phrase, ids in (
        ("typed_absent", [id for id in empty if id not in elsewhere]),
        ("typed_withdrawn", outcome.withdrawn),
        ("typed_unmarked", unmarked),
    ):
        notes += [cause(f"scanning.{phrase}", names=ids)] if ids else []
    return [
        *notes,
        *outcome.describe_kept(course, assignment, "row"),
        *outcome.changes,
        *(note for id in stored for note in transcripts[id].unreadable),
    ]


def _empties_only_exam(course: Course, assignment: Assignment, source: str, empty: list[str]) -> bool:
    given = [id for id, written in read_written(course, assignment).items() if source in written.sources]
    return len(given) == 1 and given[0] in empty


def _exams(course: Course, assignment: Assignment) -> dict[str, Exam]:
    sheets = Sheets(course, assignment)
    if not sheets.issued:
        raise InputError(f"{assignment.path}: nothing was handed out. Run `gabarito generate {assignment.name} --pdf`.")
    exams = {}
    for id in (id for id in sheets.issued if id in course.roster or spare_number(id)):
        questions = sheets.of(id)
        if lost := [question for question in questions if question.fault]:
            raise InputError(f"{assignment.path}: '{lost[0].id}' is not as {id} got it: {lost[0].fault}.")
        exams[id] = exam_of(course, assignment, id, questions, sheets.issued[id])
    return exams


def _read(
    path: Path, exams: dict[str, Exam], former_ids: FormerIds, language: str
) -> tuple[dict[str, Transcript], list[str]]:
    """The filled rows by student, and the students whose row is empty."""
    boxes = columns(list(exams.values()))
    names = {name: [say(f"paper.column_{name}", each) for each in LANGUAGES] for name in IDENTITY}
    names |= {box.label(language): [box.label(each) for each in LANGUAGES] for box in boxes}
    table = read_table(path, names, required=("id", "variant"))
    labels = [name for name in table.columns if name not in IDENTITY]
    # A spreadsheet from before a student was renamed has their former id.
    by_loose_id = {_loose(old): exam for id, exam in exams.items() for old in former_ids.get(id, ())}
    by_loose_id |= {_loose(id): exam for id, exam in exams.items()}
    transcripts: dict[str, Transcript] = {}
    empty, problems = [], []
    for row in table.rows:
        exam = exams.get(row["id"]) or by_loose_id.get(_loose(row["id"]))
        try:
            if not any(row[label] for label in labels):
                empty += [exam.student.id] if exam else []
            elif exam is None or spare_number(exam.student.id):
                raise table.error(row, f"'{row['id'][:40]}' is not a student on the roster who was given this exam.")
            elif exam.student.id in transcripts:
                raise table.error(row, f"a second filled row for {exam.student.id}. Keep one.")
            else:
                transcripts[exam.student.id] = _transcribe(table, row, _sat(table, row, exam, exams), labels, language)
        except InputError as problem:
            problems.append(str(problem))
    if problems := list(dict.fromkeys(problems)):
        more = [f"... and {len(problems) - MOST_PROBLEMS} more."] if len(problems) > MOST_PROBLEMS else []
        raise InputError("\n".join([*problems[:MOST_PROBLEMS], *more, "Nothing was collected."]))
    return transcripts, [id for id in dict.fromkeys(empty) if id not in transcripts]


def _loose(id: str) -> str:
    """A spreadsheet drops leading zeros. The variant code confirms the match."""
    return fold(id).lstrip("0")


def _sat(table: Spreadsheet, row: Row, exam: Exam, exams: dict[str, Exam]) -> Exam:
    """The exam with the row's variant code: the student's own, or a spare."""
    code, id = fold(row["variant"]).upper(), exam.student.id
    if code == exam.code:
        return exam
    if owner := next((other for other, each in exams.items() if each.code == code), None):
        if spare_number(owner):
            return exams[owner]
        raise table.error(row, f"the variant {code} is the exam of {owner}, not of {id}.")
    if not code:
        raise table.error(row, f"the variant code of {id} is missing. Copy it from the top of the exam.")
    raise table.error(
        row,
        f"the variant '{code[:20]}' is not that of {id}, which is {exam.code}. If it is not mistyped, items were "
        "added, removed, reordered or redrawn after printing: restore the assignment and its record.",
    )


def _transcribe(table: Spreadsheet, row: Row, exam: Exam, labels: list[str], language: str) -> Transcript:
    own = {box.label(language): box for box in exam.boxes}
    if lacking := [label for label in own if label not in labels]:
        raise InputError(f"{table.path}: the column '{lacking[0]}' is missing.")
    if stray := [label for label in labels if label not in own and row[label] not in ("", *DASHES)]:
        raise table.error(row, f"the exam of {exam.student.id} has no box '{stray[0]}'. Did the answers slip a column?")
    transcript = Transcript(exam)
    for label, box in own.items():
        text = one_line(row[label])
        if text:
            transcript.cells[key_of(box)] = text
        try:
            if not box.letter:
                _check_mark(text, box)
            elif text not in DASHES and not is_readable(text, box.question.forms()[box.field]):
                transcript.unreadable.append(
                    cause(
                        "scanning.typed_unreadable", student=exam.student.id, text=text[:40], box=label, row=row.number
                    )
                )
        except ValueError as problem:
            raise table.error(row, f"column {label}: '{text[:40]}' {problem}") from None
    return transcript


def _check_mark(text: str, box: Box) -> None:
    # No fractions: 1/2 could be half a point, or one point out of two.
    points = box.question.slot.points
    if text not in ("", *DASHES) and (not _MARK.fullmatch(text) or (points_in(text) or 0) > points):
        raise ValueError(f"is not a number of points from 0 to {points:g}.")
