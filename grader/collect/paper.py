"""Turns the spreadsheet of a paper exam into submitted notebooks, which are then graded like any other."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.standalone.answers import LONGEST_ANSWER, Unreadable, parse
from gabarito.grader.assign.notebook import handout
from gabarito.grader.assign.paper.boxes import IDENTITY, Box, Exam, columns, exam_of
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.tables import Row, Spreadsheet, fold, read_table
from gabarito.grader.decode.submission import Files, read_files
from gabarito.templates import LANGUAGES
from gabarito.templates.phrases import say

WRITTEN_FILE = "paper.json"
MOST_PROBLEMS = 10
_DASHES = ("-", "–", "—")
_MARK = re.compile(r"\d*[.,]?\d+")
# What a spreadsheet makes of 1/4 in a cell that is not text: 2027-01-04, 04/01/2027, 4-Jan, jan/04.
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d.*|\d\d?([-/.])\d\d?\1\d{2,4}( .*)?|\d\d?[-/.] ?[a-z]{3}\.?|[a-z]{3}\.?[-/]\d+", re.IGNORECASE
)


class Written(msgspec.Struct):
    """How a notebook that we wrote is told from one that the student submitted."""

    source: str  # the spreadsheet
    digests: list[str]  # also the one before, in case a run stopped half way


@dataclass
class Transcript:
    exam: Exam
    typed: dict[str, dict[str, str]] = field(default_factory=dict)
    marks: dict[str, float | None] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)


def collect_paper(course: Course, assignment: Assignment, path: Path) -> list[str]:
    """Returns what to tell the instructor. A spreadsheet with any fault changes nothing."""
    exams = _exams(course, assignment)
    transcripts, empty = _read(path, exams, assignment.language)
    with exclusive(course.root):
        kept, withdrawn = _store(course, assignment, str(path.resolve()), transcripts, empty)
    elsewhere = {*withdrawn, *course.layout.students_in("submitted", assignment.name)}
    stored = {id: transcript for id, transcript in transcripts.items() if id not in kept}
    notes = [f"Collected {len(stored)} paper exam{'' if len(stored) == 1 else 's'} from {path.name}."]
    unmarked = [id for id, transcript in stored.items() if None in transcript.marks.values()]
    for heading, ids in (
        ("Nothing typed, so taken as absent", [id for id in empty if id not in elsewhere]),
        ("Row now empty, so the exam collected before was withdrawn", withdrawn),
        ("Points still to be typed for a task or an essay", unmarked),
    ):
        notes += [f"{heading}: {', '.join(ids)}."] if ids else []
    notes += [
        f"{id}: row not used, since {course.layout.folder('submitted', assignment.name, id)} holds another "
        "submission. To grade the paper instead, move that folder away and collect again."
        for id in kept
    ]
    return notes + [note for transcript in stored.values() for note in transcript.unreadable]


def _exams(course: Course, assignment: Assignment) -> dict[str, Exam]:
    sheets = Sheets(course, assignment)
    if not sheets.issued:
        raise InputError(f"{assignment.path}: nothing was handed out. Run `gabarito generate {assignment.name} --pdf`.")
    exams = {}
    for id in (id for id in sheets.issued if id in course.roster):
        questions = sheets.of(id)
        if lost := [question for question in questions if question.fault]:
            raise InputError(f"{assignment.path}: '{lost[0].id}' is not as {id} got it: {lost[0].fault}.")
        exams[id] = exam_of(course, assignment, id, questions, sheets.issued[id])
    return exams


def _read(path: Path, exams: dict[str, Exam], language: str) -> tuple[dict[str, Transcript], list[str]]:
    """The filled rows by student, and the students whose row is empty."""
    boxes = columns(list(exams.values()))
    names = {name: [say(f"paper.column_{name}", each) for each in LANGUAGES] for name in IDENTITY}
    names |= {box.label(language): [box.label(each) for each in LANGUAGES] for box in boxes}
    table = read_table(path, names, required=("id", "variant"))
    labels = [name for name in table.columns if name not in IDENTITY]
    by_loose_id = {_loose(id): exam for id, exam in exams.items()}
    transcripts: dict[str, Transcript] = {}
    empty, problems = [], []
    for row in table.rows:
        exam = exams.get(row["id"]) or by_loose_id.get(_loose(row["id"]))
        try:
            if not any(row[label] for label in labels):
                empty += [exam.student.id] if exam else []
            elif exam is None:
                raise table.error(row, f"'{row['id'][:40]}' is not a student on the roster who was given this exam.")
            elif exam.student.id in transcripts:
                raise table.error(row, f"a second filled row for {exam.student.id}. Keep one.")
            else:
                _check_code(table, row, exam, exams)
                transcripts[exam.student.id] = _transcribe(table, row, exam, labels, language)
        except InputError as problem:
            problems.append(str(problem))
    if problems := list(dict.fromkeys(problems)):
        more = [f"... and {len(problems) - MOST_PROBLEMS} more."] if len(problems) > MOST_PROBLEMS else []
        raise InputError("\n".join([*problems[:MOST_PROBLEMS], *more, "Nothing was collected."]))
    if not transcripts:
        raise InputError(f"{path}: no answer is typed in it. Was it saved?")
    return transcripts, [id for id in dict.fromkeys(empty) if id not in transcripts]


def _loose(id: str) -> str:
    """A spreadsheet drops leading zeros. The variant code confirms the match."""
    return fold(id).lstrip("0")


def _check_code(table: Spreadsheet, row: Row, exam: Exam, exams: dict[str, Exam]) -> None:
    code, id = fold(row["variant"]).upper(), exam.student.id
    if code == exam.code:
        return
    if owner := next((other for other, each in exams.items() if each.code == code), None):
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
    if stray := [label for label in labels if label not in own and row[label] not in ("", *_DASHES)]:
        raise table.error(row, f"the exam of {exam.student.id} has no box '{stray[0]}'. Did the answers slip a column?")
    transcript = Transcript(exam)
    for label, box in own.items():
        # A notebook's field holds one line, between quotes.
        text = " ".join(re.sub(r"[\"\x00-\x1f]", " ", row[label]).split())
        try:
            if not box.letter:
                transcript.marks[box.question.id] = _mark(text, box)
            elif text not in _DASHES:
                transcript.typed.setdefault(box.question.id, {})[box.field] = text
                if not _is_readable(text, box):
                    transcript.unreadable.append(
                        f"{exam.student.id}: '{text[:40]}' in {label} (row {row.number}) is not an answer of the "
                        "kind asked for, and will count as wrong."
                    )
        except ValueError as problem:
            raise table.error(row, f"column {label}: '{text[:40]}' {problem}") from None
    return transcript


def _mark(text: str, box: Box) -> float | None:
    if not text:
        return None
    if text in _DASHES:
        return 0.0
    # No fractions: 1/2 could be half a point, or one point out of two.
    points = box.question.slot.points
    if not _MARK.fullmatch(text) or (mark := float(text.replace(",", "."))) > points:
        raise ValueError(f"is not a number of points from 0 to {points:g}.")
    return mark


def _is_readable(text: str, box: Box) -> bool:
    """Raises for what is plainly the spreadsheet's doing, and not the student's."""
    if len(text) > LONGEST_ANSWER or "#" in text:
        raise ValueError("cannot be an answer. Type what the student wrote, or ? if it is illegible.")
    try:
        parse(text, box.question.forms()[box.field])
    except Unreadable:
        if _DATE.fullmatch(text):
            raise ValueError("is a date, probably once a fraction. Format the column as text and retype it.") from None
        return False
    return True


def _store(
    course: Course, assignment: Assignment, source: str, transcripts: dict[str, Transcript], empty: list[str]
) -> tuple[list[str], list[str]]:
    """Returns the students whose own submission was left in place, and those whose paper exam was withdrawn."""
    folder, name = course.collected_folder(assignment.name), f"{assignment.name}.ipynb"
    written, collected = _read_written(folder / WRITTEN_FILE), course.collected(assignment.name)
    notebooks: dict[Path, bytes | None] = {}
    kept, withdrawn = [], []
    for id in (*transcripts, *empty):
        submitted = course.layout.folder("submitted", assignment.name, id)
        files = read_files(submitted, course.layout.ignore) if submitted.exists() else Files()
        present = [_digest(content) for content in files.contents.values()]
        before = written.get(id, Written("", []))
        if files.too_large or files.skipped or any(digest not in before.digests for digest in present):
            kept += [id] if id in transcripts else []
            collected.paper_marks.pop(id, None)
        elif id in transcripts:
            notebooks[submitted / name] = notebook = _notebook(assignment, transcripts[id])
            written[id] = Written(source, [*present, _digest(notebook)])
            collected.paper_marks[id] = transcripts[id].marks
        # Two people may each fill some rows of their own copy, so only the same file takes a row back.
        elif before.source == source and present:
            notebooks[submitted / name] = None
            collected.paper_marks.pop(id, None)
            withdrawn.append(id)
    write_file(folder / WRITTEN_FILE, msgspec.json.encode(written))
    write_file(folder / COLLECTED_FILE, msgspec.json.format(msgspec.json.encode(collected)))
    for path, content in notebooks.items():
        if content is not None:
            write_file(path, content)
            continue
        path.unlink(missing_ok=True)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    return kept, withdrawn


def _notebook(assignment: Assignment, transcript: Transcript) -> bytes:
    exam, on_paper = transcript.exam, say("paper.answered_on_paper", assignment.language)
    essays = {question.id: on_paper for question in exam.questions if question.answered_in_text}
    return handout(assignment, exam.student, exam.questions, {**transcript.typed, **essays})


def _read_written(path: Path) -> dict[str, Written]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Written]) if path.exists() else {}
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Restore it, or delete it and the paper submissions.") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
