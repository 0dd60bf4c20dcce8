"""The autograded copy of a generated notebook: our statements, the student's cells, and no key."""

import re
from functools import cached_property
from typing import Any

from gabarito.exercises.notation import Notation
from gabarito.exercises.standalone.fields import read_fields
from gabarito.grader.assign.notebook import answer_cells, statement_cells, text_cells
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import (
    ANSWER_MARK,
    STUDENT_FIELD,
    Cell,
    cell,
    inert,
    nbgrader_metadata,
    notebook_bytes,
    stream_output,
)
from gabarito.grader.course.embargo import embargo
from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.decode.answers import Answers, Placed
from gabarito.grader.kinds.question import Question
from gabarito.templates.markup import literal, number, portable_markdown
from gabarito.templates.notebook_markdown import PLAIN_DOLLAR, notebook_markdown
from gabarito.templates.phrases import say

AS_TYPED = "gabarito_typed"  # the metadata that keeps a text cell's source, where we had to break up its HTML
_LONGEST_STATEMENT = 20_000
_NUMBERED_HEADING = re.compile(r"\A## \d+\. (.*) \(\d[\d.,]* \w+\)$", re.MULTILINE)


class Autograded:
    def __init__(self, assignment: Assignment, questions: list[Question], answers: Answers) -> None:
        self._assignment, self._questions, self._answers = assignment, questions, answers
        self._statements = {question.id: _statement(question, n) for n, question in enumerate(questions, 1)}
        self._given = {one["source"].strip(): each for each in questions for one in self._statements[each.id]}
        self.outputs: dict[str, list[dict[str, Any]]] = {}  # by question; judging fills it
        # The heading ends with the same instructions for everybody.
        instructions = say("handout.heading", assignment.language, title="", student="", due="")[-80:]
        self.added = [
            placed
            for placed in answers.cells
            if (text := placed.cell.source.strip())
            and not (placed.owner or placed.given or text.endswith(instructions) or self._is_statement(text))
            and read_fields(text[:500]).keys() != {STUDENT_FIELD}
        ]

    def _is_statement(self, text: str) -> bool:
        """Whether a cell holds nothing but a statement of ours, however it was laid out when it was handed out."""
        if text in self._given:
            return True
        words = self._notated_words(text) if len(text) <= _LONGEST_STATEMENT else ""
        for ours, question in self._given_words:
            if ours and words.startswith(ours):
                # A rubric that the handout showed may since have been moved to the solution.
                rest, rubric = words.removeprefix(ours).strip(), say("handout.rubric", question.language)
                if not rest or (rest.startswith(rubric) and _words(question.solution()).endswith(rest)):
                    return True
        return False

    @cached_property
    def _given_words(self) -> list[tuple[str, Question]]:
        return [(self._notated_words(source), question) for source, question in self._given.items()]

    def _notated_words(self, markdown: str) -> str:
        # The course may have set its notation after this was handed out.
        return _words(Notation(self._assignment.course_settings.notation).apply(markdown))

    def notebook(self, result: Result) -> bytes:
        notices = "".join(f"\n- {literal(notice.text)}" for notice in result.notices)
        heading = f"# {literal(self._assignment.title)}\n\n{literal(result.student)}\n{notices}"
        cells = [cell("markdown", "gabarito-heading", notebook_markdown(heading)), *self._own(self.added, None)]
        for question, item in zip(self._questions, result.items, strict=False):
            copies = [placed for placed in self._answers.cells if placed.owner == question.id]
            cells += (
                text_cells(self._assignment, question.id)
                + self._statements[question.id]
                + self._answer(question, item, copies)
                + self._own(self.added, question.id)
            )
        return notebook_bytes(cells + text_cells(self._assignment, ""))

    def _answer(self, question: Question, item: ItemResult, copies: list[Placed]) -> list[Cell]:
        texts = dict.fromkeys(ANSWER_MARK.sub("", placed.cell.source).strip("\n") for placed in copies)
        source = "\n\n".join(texts) or item.answer or question.answer_source(self._answers.typed.get(question.id))
        if question.answered_in_text:
            pictures = {name: picture for each in copies for name, picture in (each.cell.attachments or {}).items()}
            metadata = nbgrader_metadata(item.id, solution=True, points=item.max_score)
            return [_text_cell(f"{item.id}-answer", source, pictures, nbgrader=metadata)]
        answer, check = answer_cells(question, source)
        answer["outputs"] = self.outputs.get(question.id, [])
        if not embargo(self._assignment, lasting=True).hides_score_of(item):
            language = self._assignment.language
            score = f"{number(item.score, language, 2)} / {number(item.max_score, language, 2)}"
            headline = say(f"verdicts.{item.verdict}", language) + ("" if item.verdict == "manual" else f": {score}")
            lines = [headline, *(notice.text for notice in item.notices)]
            check["outputs"] = [stream_output("\n".join(lines) + "\n")]
        return [answer, check]

    def _own(self, added: list[Placed], section: str | None) -> list[Cell]:
        cells = []
        for index, placed in enumerate(added):
            if placed.section == section:
                own, id = placed.cell, f"added-{index}"
                cells.append(cell("markdown", f"{id}-note", say("handout.added_cell", self._assignment.language)))
                cells.append(
                    cell("code", id, own.source) if own.type == "code" else _text_cell(id, own.source, own.attachments)
                )
        return cells


def _text_cell(id: str, source: str, attachments: Any, **metadata: Any) -> Cell:
    if (harmless := inert(source)) != source:
        metadata[AS_TYPED] = source
    return cell("markdown", id, harmless, attachments=attachments, **metadata)


def _words(markdown: str) -> str:
    """Without the heading's number and points, which the instructor may have changed since the handout."""
    markdown = _NUMBERED_HEADING.sub(r"## \1", markdown)
    return " ".join(portable_markdown(markdown).replace(PLAIN_DOLLAR, "$").replace("\\$", "$").split())


def _statement(question: Question, number: int) -> list[Cell]:
    try:
        cells = statement_cells(question, number)
    except Exception as error:  # text that was edited since it was handed out is no reason to withhold a grade
        return [cell("markdown", f"{question.id}-0", literal(f"{question.id}: {error}"))]
    # formgrader would show a figure's source, which is only the picture again.
    return [each | {"source": ""} if each.get("outputs") else each for each in cells]
