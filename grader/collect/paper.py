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
from gabarito.grader.collect.typed_cells import Cells, cells_in_notebook, counting, describe_changes, key_of, merged
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.identity import FormerIds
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

    source: str  # the last spreadsheet with a row for the student
    digests: list[str]  # also the one before, in case a run stopped half way
    cells: Cells | None = None  # version 0.1.0 did not keep them
    code: str = ""  # of the variant that the cells answer


@dataclass
class Transcript:
    exam: Exam
    cells: dict[str, str] = field(default_factory=dict)  # those that are not empty, by `key_of` their box
    unreadable: list[str] = field(default_factory=list)

    @property
    def typed(self) -> dict[str, dict[str, str]]:
        typed: dict[str, dict[str, str]] = {}
        for box in self.exam.boxes:
            if box.letter and (text := self.cells.get(key_of(box), "")) not in _DASHES:
                typed.setdefault(box.question.id, {})[box.field] = text
        return typed

    @property
    def marks(self) -> dict[str, float | None]:
        boxes = (box for box in self.exam.boxes if not box.letter)
        return {box.question.id: _mark(self.cells.get(key_of(box), "")) for box in boxes}


@dataclass
class _Outcome:
    stored: dict[str, Transcript] = field(default_factory=dict)  # with the cells from every spreadsheet
    kept: list[str] = field(default_factory=list)  # students whose own submission was left in place
    withdrawn: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


def collect_paper(course: Course, assignment: Assignment, path: Path) -> list[str]:
    """Returns what to tell the instructor. A spreadsheet with any fault changes nothing."""
    exams = _exams(course, assignment)
    transcripts, empty = _read(path, exams, course.former_ids, assignment.language)
    with exclusive(course.root):
        outcome = _store(course, assignment, path, transcripts | {id: Transcript(exams[id]) for id in empty})
    elsewhere = {*outcome.withdrawn, *course.layout.students_in("submitted", assignment.name)}
    stored = {id: transcript for id, transcript in outcome.stored.items() if id in transcripts}
    notes = [f"Collected {len(stored)} paper exam{'' if len(stored) == 1 else 's'} from {path.name}."]
    unmarked = [id for id, transcript in stored.items() if None in transcript.marks.values()]
    for heading, ids in (
        ("Nothing typed, so taken as absent", [id for id in empty if id not in elsewhere]),
        ("Row now empty, so the exam collected before was withdrawn", outcome.withdrawn),
        ("Points still to be typed for a task or an essay", unmarked),
    ):
        notes += [f"{heading}: {', '.join(ids)}."] if ids else []
    notes += [
        f"{id}: row not used, since {course.layout.folder('submitted', assignment.name, id)} holds another "
        "submission. To grade the paper instead, move that folder away and collect again."
        for id in outcome.kept
    ]
    return [*notes, *outcome.changes, *(note for id in stored for note in transcripts[id].unreadable)]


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
        if text:
            transcript.cells[key_of(box)] = text
        try:
            if not box.letter:
                _check_mark(text, box)
            elif text not in _DASHES and not _is_readable(text, box):
                transcript.unreadable.append(
                    f"{exam.student.id}: '{text[:40]}' in {label} (row {row.number}) is not an answer of the "
                    "kind asked for. It counts as wrong, unless `grade` leaves it to a marker."
                )
        except ValueError as problem:
            raise table.error(row, f"column {label}: '{text[:40]}' {problem}") from None
    return transcript


def _mark(text: str) -> float | None:
    if not text:
        return None
    return 0.0 if text in _DASHES else float(text.replace(",", "."))


def _check_mark(text: str, box: Box) -> None:
    # No fractions: 1/2 could be half a point, or one point out of two.
    points = box.question.slot.points
    if text not in ("", *_DASHES) and (not _MARK.fullmatch(text) or (_mark(text) or 0) > points):
        raise ValueError(f"is not a number of points from 0 to {points:g}.")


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


def _store(course: Course, assignment: Assignment, sheet: Path, rows: dict[str, Transcript]) -> _Outcome:
    folder, name = course.collected_folder(assignment.name), f"{assignment.name}.ipynb"
    written, collected = _read_written(folder / WRITTEN_FILE), course.collected(assignment.name)
    notebooks: dict[Path, bytes | None] = {}
    outcome, source = _Outcome(), _source(course, sheet)
    for id, row in rows.items():
        submitted = course.layout.folder("submitted", assignment.name, id)
        files = read_files(submitted, course.layout.ignore) if submitted.exists() else Files()
        present = [_digest(content) for content in files.contents.values()]
        before = written.get(id, Written("", [], {}))
        if files.too_large or files.skipped or any(digest not in before.digests for digest in present):
            outcome.kept += [id] if row.cells else []
            collected.paper_marks.pop(id, None)
            continue
        last_source = _source(course, course.root / before.source)
        if before.cells is None:
            marks = collected.paper_marks.get(id, {})
            before.cells = cells_in_notebook(row.exam, files.contents.get(name), marks, last_source)
        # What was typed for another variant is not carried over, and is named among the changes.
        earlier = before.cells if before.code in ("", row.exam.code) else {}
        cells = merged(earlier, source, row.cells)
        # An empty row takes back only what was typed in that same spreadsheet.
        if not row.cells and cells == earlier and (cells or last_source != source):
            continue
        written[id] = Written(source, present, cells, row.exam.code)
        if cells:
            outcome.stored[id] = transcript = Transcript(row.exam, counting(cells))
            outcome.changes += describe_changes(row.exam, before.cells, cells, assignment.language)
            notebooks[submitted / name] = notebook = _notebook(assignment, transcript)
            written[id].digests = [*present, _digest(notebook)]
            collected.paper_marks[id] = transcript.marks
        elif present:
            notebooks[submitted / name] = None
            collected.paper_marks.pop(id, None)
            outcome.withdrawn.append(id)
    collected.paper_points = {slot.id: slot.points for slot in assignment.slots}
    write_file(folder / WRITTEN_FILE, msgspec.json.encode(written))
    write_file(folder / COLLECTED_FILE, msgspec.json.format(msgspec.json.encode(collected)))
    for path, content in notebooks.items():
        if content is not None:
            write_file(path, content)
            continue
        path.unlink(missing_ok=True)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    return outcome


def _source(course: Course, sheet: Path) -> str:
    """A spreadsheet inside the course is still the same one after the course has moved."""
    sheet = sheet.resolve()
    return (sheet.relative_to(course.root) if sheet.is_relative_to(course.root) else sheet).as_posix()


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
