"""Stores paper exams as submitted notebooks, whether their answers were typed in or scanned."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gabarito.errors import InputError
from gabarito.grader.assign.notebook import answer_cells
from gabarito.grader.assign.paper.boxes import Exam
from gabarito.grader.collect.scans.pile import pile_folder
from gabarito.grader.collect.typed_cells import (
    DASHES,
    EMPTY,
    OUTDATED,
    UNREAD,
    Cells,
    cells_in_notebook,
    counting,
    describe_changes,
    is_text,
    key_of,
    merged,
)
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import (
    OURS_BEGIN,
    OURS_END,
    cell,
    edition_name,
    editions_mark,
    handout_mark,
    notebook_bytes,
)
from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.result import read_result
from gabarito.grader.course.scanned import SCAN_FILE, Scanned, picture_path, scanned_in
from gabarito.grader.decode.submission import Files, read_files
from gabarito.templates.phrases import say

WRITTEN_FILE = "paper.json"
SCANS = "the scans"  # a source, as each spreadsheet is


class Written(msgspec.Struct):
    """How the files that we wrote are told from those that the student submitted."""

    source: str  # the last spreadsheet with a row for the student, or `SCANS`
    digests: list[str]  # also the ones before, in case a run stopped half way
    cells: Cells | None = None  # version 0.1.0 did not keep them
    code: str = ""  # of the variant that the cells answer

    @property
    def sources(self) -> set[str]:
        return {self.source} if self.cells is None else {each for texts in self.cells.values() for each in texts}


@dataclass
class Transcript:
    exam: Exam
    cells: dict[str, str] = field(default_factory=dict)  # those that are not empty, by `key_of` their box
    unreadable: list[str] = field(default_factory=list)
    scan: Scanned | None = None

    def items_with(self, cell: str) -> list[str]:
        return [*dict.fromkeys(box.question.id for box in self.exam.boxes if self.cells.get(key_of(box)) == cell)]

    @property
    def waiting(self) -> set[str]:
        """The items that cannot be judged yet."""
        return {*self.items_with(UNREAD), *self.items_with(OUTDATED)}

    @property
    def typed(self) -> dict[str, dict[str, str]]:
        typed: dict[str, dict[str, str]] = {}
        waiting = self.waiting
        for box in self.exam.boxes:
            if (
                box.letter
                and box.question.id not in waiting
                and (text := self.cells.get(key_of(box), "")) not in DASHES
            ):
                typed.setdefault(box.question.id, {})[box.field] = text
        return typed

    @property
    def marks(self) -> dict[str, float | None]:
        boxes = (box for box in self.exam.boxes if not box.letter)
        return {box.question.id: points_in(self.cells.get(key_of(box), "")) for box in boxes}


@dataclass
class Outcome:
    stored: dict[str, Transcript] = field(default_factory=dict)  # with the cells from every source
    kept: list[str] = field(default_factory=list)  # students whose own submission was left in place
    withdrawn: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    def describe_kept(self, course: Course, assignment: Assignment, what: str) -> list[str]:
        return [
            f"{id}: {what} not used, since {course.layout.folder('submitted', assignment.name, id)} holds another "
            "submission. To grade the paper instead, move that folder away and collect again."
            for id in self.kept
        ]


def points_in(text: str) -> float | None:
    if not (text and is_text(text)):
        return None
    return 0.0 if text in DASHES else float(text.replace(",", "."))


def source_name(course: Course, sheet: Path) -> str:
    """A spreadsheet inside the course is still the same one after the course has moved."""
    sheet = sheet.resolve()
    return (sheet.relative_to(course.root) if sheet.is_relative_to(course.root) else sheet).as_posix()


def store(course: Course, assignment: Assignment, source: str, rows: Mapping[str, Transcript]) -> Outcome:
    """`rows` is what one source has for these students. The caller holds the course's lock."""
    folder, name = course.collected_folder(assignment.name), f"{assignment.name}.ipynb"
    written, collected = read_written(course, assignment), course.collected(assignment.name)
    changed: dict[Path, bytes | None] = {}
    outcome = Outcome()
    for id, row in rows.items():
        submitted = course.layout.folder("submitted", assignment.name, id)
        files = read_files(submitted, course.layout.ignore) if submitted.exists() else Files()
        present = [_digest(content) for content in files.contents.values()]
        before = written.get(id, Written("", [], {}))
        if files.too_large or files.skipped or any(digest not in before.digests for digest in present):
            outcome.kept += [id] if row.cells else []
            collected.paper_marks.pop(id, None)
            continue
        last_source = SCANS if before.source == SCANS else source_name(course, course.root / before.source)
        if before.cells is None:
            marks = collected.paper_marks.get(id, {})
            before.cells = cells_in_notebook(row.exam, files.contents.get(name), marks, last_source)
        # What was typed for another variant is not carried over, and is named among the changes.
        earlier = before.cells if before.code in ("", row.exam.code) else {}
        cells = merged(earlier, source, row.cells)
        # An empty row takes back only what came from that same source.
        if not row.cells and cells == earlier and (cells or last_source != source):
            continue
        written[id], made = Written(source, present, cells, row.exam.code), {}
        if cells:
            scan = (row.scan or scanned_in(files.contents)) if SCANS in written[id].sources else None
            outcome.stored[id] = transcript = Transcript(row.exam, counting(cells), scan=scan)
            outcome.changes += describe_changes(id, row.exam, before.cells, cells, assignment.language)
            made = _files(course, assignment, transcript)
            written[id].digests = [*dict.fromkeys([*present, *map(_digest, made.values())])]
            collected.paper_marks[id] = transcript.marks
            collected.withdrawn.pop(id, None)
        elif present:
            collected.paper_marks.pop(id, None)
            outcome.withdrawn.append(id)
            if result := read_result(course.layout.folder("autograded", assignment.name, id)):
                collected.withdrawn[id] = result.inputs
        names = (each for each in (SCAN_FILE, name) if made.get(each) != files.contents.get(each))
        changed |= {submitted / each: made.get(each) for each in names}
    if source != SCANS:
        collected.paper_points = {slot.id: slot.points for slot in assignment.slots}
    write_file(folder / WRITTEN_FILE, msgspec.json.encode(written))
    if collected != course.collected(assignment.name):
        write_file(folder / COLLECTED_FILE, msgspec.json.format(msgspec.json.encode(collected)))
    _write(changed)
    return outcome


def _write(files: Mapping[Path, bytes | None]) -> None:
    for path, content in files.items():
        if content is not None:
            write_file(path, content)
            continue
        path.unlink(missing_ok=True)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()


def _files(course: Course, assignment: Assignment, transcript: Transcript) -> dict[str, bytes]:
    files, pictures = {}, {}
    if transcript.scan:
        unread, blank, outdated = map(transcript.items_with, (UNREAD, EMPTY, OUTDATED))
        scan, folder = (
            replace(transcript.scan, unread=unread, blank=blank, outdated=outdated),
            pile_folder(course, assignment),
        )
        files[SCAN_FILE] = msgspec.json.encode(scan)
        for id in (*transcript.marks, *outdated):
            pictures[id] = [picture_path(folder, each) for each in scan.seen_in.get(id, [])]
    return files | {f"{assignment.name}.ipynb": _notebook(assignment, transcript, pictures)}


def _notebook(assignment: Assignment, transcript: Transcript, pictures: Mapping[str, list[Path]]) -> bytes:
    """The answers alone: the judge adds the statements. What a person marks has its scan pasted in."""
    exam, typed, caption = transcript.exam, transcript.typed, say("paper.answered_on_paper", assignment.language)
    editions = editions_mark([edition_name(each.id, each.edition) for each in exam.questions])
    marks = [handout_mark(assignment.name, exam.student.id), OURS_BEGIN, editions, OURS_END]
    cells = [cell("code", "gabarito-setup", "\n".join(marks))]
    for question in exam.questions:
        answer = caption if question.answered_in_text else typed.get(question.id)
        cells += answer_cells(question, question.answer_source(answer))
        if paths := pictures.get(question.id):
            cells += [] if question.answered_in_text else [cell("markdown", f"{question.id}-scan", caption)]
            cells[-1]["attachments"] = {
                each.name: {"image/jpeg": b64encode(each.read_bytes()).decode()} for each in paths
            }
            cells[-1]["source"] += "".join(f"\n\n![{caption}](attachment:{each.name})" for each in paths)
    return notebook_bytes(cells, gabarito={"assignment": assignment.name, "student": exam.student.id})


def read_written(course: Course, assignment: Assignment) -> dict[str, Written]:
    path = course.collected_folder(assignment.name) / WRITTEN_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Written]) if path.exists() else {}
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Restore it, or delete it and the paper submissions.") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
