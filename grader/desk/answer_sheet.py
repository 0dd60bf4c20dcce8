"""Answers typed in the page. They are laid over the notebook last handed in, so they are judged like any upload."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from gabarito.errors import InputError
from gabarito.exercises.standalone.checks import check_fields
from gabarito.grader.assign.notebook import handout
from gabarito.grader.assign.setup_cell import check_phrases
from gabarito.grader.course.cells import ANSWER_MARK, cell
from gabarito.grader.decode.answers import find_answers
from gabarito.grader.decode.notebook import NotANotebook, read_notebook
from gabarito.grader.decode.submission import TIMESTAMP_FILE, find_submissions
from gabarito.grader.desk.rules import Position, Refused
from gabarito.grader.desk.store import Store
from gabarito.grader.kinds.question import Answer, Question

LONGEST_FIELD, LONGEST_TEXT = 500, 50_000


def box_names(question: Question) -> list[str]:
    """The names of the page's boxes for a question. One that needs the notebook has none."""
    if question.runs_code or question.fault:
        return []
    return [question.id] if question.answered_in_text else [f"{question.id}.{each.name}" for each in question.fields()]


class AnswerSheet:
    def __init__(self, store: Store, position: Position) -> None:
        self._store, self._position = store, position
        offered = self._offered = position.offered
        self._files: dict[str, bytes] = {}
        self._main = f"{offered.name}.ipynb"
        self._since: datetime | None = None  # when those files were handed in
        # Whose questions they are. A group shares one sheet: its last notebook's, or else its first member's.
        self.owner = next((id for id in position.group if id in offered.sheets.issued), position.student)
        self._handed_in: dict[str, str] = {}
        self._read_last_attempt()
        self.questions = offered.questions(self.owner)
        self.owner_key = offered.course.first_id(self.owner)  # It stays the same when a student is renamed.
        self._key = (offered.name, self.owner_key)
        self._boxes = {name: question for question in self.questions for name in box_names(question)}
        self._read_saved()

    @property
    def is_usable(self) -> bool:
        """Hand-written notebooks beside the generated one can only be uploaded."""
        whole = len(self._offered.notebooks()) == 1 and not any(each.fault for each in self.questions)
        return whole and bool(self._boxes)

    @property
    def unsent(self) -> list[Question]:
        """The questions whose saved answers are not in what was handed in."""
        ids = {self._boxes[name].id for name, text in self.texts.items() if text != self._handed_in.get(name, "")}
        return [each for each in self.questions if each.id in ids]

    def save(self, typed: Mapping[str, str]) -> None:
        """Keeps the boxes that changed, and ignores names that are not boxes.

        `:shown:<box>` is the `fingerprint` of what the page began with. A box that still has it was not touched, so
        an old tab cannot undo what was saved or uploaded since.
        """
        tidy = {name: self._tidied(name, text) for name, text in typed.items() if name in self._boxes}
        with self._store.transaction():
            for name, text in tidy.items():
                if text != self.texts.get(name, "") and typed.get(f":shown:{name}") != self.fingerprint(text):
                    row = (*self._key, self._stored_name(name), text, self._position.now)
                    self._store.write("REPLACE INTO answer VALUES (?, ?, ?, ?, ?)", *row)
        self._read_saved()

    @staticmethod
    def fingerprint(text: str) -> str:
        return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]

    def reading(self, name: str) -> tuple[bool, str]:
        """Whether a box can be read, and as what. It says nothing of the key."""
        question, text, field = self._boxes[name], self.texts.get(name, ""), name.partition(".")[2]
        if not field or not text:
            return True, ""
        phrases = check_phrases(question.language)
        ((readable, line),) = check_fields({field: text}, {field: question.forms()[field]}, phrases)
        return readable, line.removeprefix(f"{field}: ")

    def notebook(self) -> bytes:
        """The student's handout, with the answers that they have given here."""
        if fault := next((each.fault for each in self.questions if each.fault), ""):
            raise InputError(f"{self._offered.assignment.path}: {fault}")
        answers = {each.id: self._answer(each) for each in self.questions if box_names(each)}
        student = self._offered.course.roster.get(self.owner) or self._offered.course.roster[self._position.student]
        return handout(self._offered.assignment, student, self.questions, answers)

    def files(self) -> dict[str, bytes]:
        """What to hand in."""
        if self._main not in self._files:
            return {self._main: self.notebook()}
        notebook = json.loads(self._files[self._main], strict=False)
        for question in self.unsent:
            _put_answer(notebook["cells"], question, question.answer_source(self._answer(question)))
        return self._files | {self._main: json.dumps(notebook, indent=1).encode()}

    def _answer(self, question: Question) -> Answer:
        texts = {name.partition(".")[2]: self.texts.get(name, "") for name in box_names(question)}
        return texts[""] if question.answered_in_text else texts

    def _tidied(self, name: str, text: str) -> str:
        is_prose = self._boxes[name].answered_in_text
        text = re.sub(r"\r\n?", "\n", text).strip() if is_prose else " ".join(text.split())
        if len(text) > (longest := LONGEST_TEXT if is_prose else LONGEST_FIELD):
            raise Refused("long_answer", characters=longest)
        return text

    def _stored_name(self, name: str) -> str:
        # An answer to a question that has since been redrawn is no answer to the new one.
        return f"{name}:{self._boxes[name].edition}"

    def _read_saved(self) -> None:
        """A later upload wins over a saved answer, except where it is blank."""
        self.texts = dict(self._handed_in)
        self.saved_since = False  # whether anything was changed in the page after the last attempt
        names = {self._stored_name(name): name for name in self._boxes}
        query = "SELECT name, text, saved_at FROM answer WHERE assignment = ? AND student = ?"
        for stored, text, saved_at in self._store.rows(query, *self._key):
            is_newer = not self._since or datetime.fromisoformat(saved_at) > self._since
            if (name := names.get(stored)) and (is_newer or not self._handed_in.get(name)):
                self.texts[name] = text
                self.saved_since |= is_newer

    def _read_last_attempt(self) -> None:
        offered, group = self._offered, self._position.group
        course = offered.course
        groups = dict.fromkeys(group, group)
        last = find_submissions(course, offered.assignment, groups, group).get(self._position.student)
        if not last or not offered.assignment.is_generated:
            return
        files, most = last.read([*course.layout.ignore, TIMESTAMP_FILE]).contents, -1
        ids = {name: id for id in group for name in (id, *course.former_ids.get(id, ()))}
        for name, content in files.items():
            try:
                notebook = read_notebook(content if name.endswith(".ipynb") else b"")
            except NotANotebook:
                continue
            owner = ids.get(notebook.student or "", last.sender)
            questions = offered.questions(owner)
            found = find_answers(notebook, [each.asked() for each in questions])
            effort = sum(each.effort(found) for each in questions)
            if notebook.assignment in (None, offered.name) and found.recognised and effort > most:
                self._files, self._main, self._since, self.owner, most = files, name, last.submitted_at, owner, effort
                self._handed_in = {
                    f"{id}.{field}": text for id, typed in found.typed.items() for field, text in typed.items()
                } | {each.id: found.text(each.id, "your_text") for each in questions if each.answered_in_text}
                boxes = {box for each in questions for box in box_names(each)}
                self._handed_in = {box: text for box, text in self._handed_in.items() if box in boxes}


def _put_answer(cells: list[Any], question: Question, source: str) -> None:
    """Rewrites the question's own cells. If there is none, it adds one at the end, where the last answer counts."""
    own = [each for each in cells if isinstance(each, dict) and _marks_in(each) == {question.id}]
    for each in own:
        each["source"] = source
    if not own:
        cells.append(cell("markdown" if question.answered_in_text else "code", f"{question.id}-page", source))


def _marks_in(raw: dict[str, Any]) -> set[str]:
    source = raw.get("source")
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    return {mark[1] for mark in ANSWER_MARK.finditer(text)} or {str(raw.get("id")).removesuffix("-answer")}
