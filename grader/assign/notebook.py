"""Lays a student's questions out as a notebook that needs nothing but NumPy."""

import hashlib
from collections.abc import Mapping

from gabarito.exercises.standalone.shared import figure_html
from gabarito.exercises.standalone.vault import SPECIAL_FENCE
from gabarito.grader.assign.setup_cell import COLLAPSED, check_of, setup_cell
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import (
    OURS_BEGIN,
    OURS_END,
    Cell,
    cell,
    grade_cell_name,
    marked_text,
    nbgrader_metadata,
    notebook_bytes,
)
from gabarito.grader.course.roster import Student
from gabarito.grader.kinds.question import Answer, Question
from gabarito.templates.markup import literal, portable_markdown
from gabarito.templates.notebook_markdown import notebook_markdown
from gabarito.templates.phrases import date_and_time, say


def handout(
    assignment: Assignment, student: Student, questions: list[Question], answers: Mapping[str, Answer] | None = None
) -> bytes:
    checks = {question.id: check_of(question) for question in questions}
    cells = [*opening_cells(assignment, student), setup_cell(assignment, student.id, questions, items=checks)]
    for number, question in enumerate(questions, 1):
        cells += text_cells(assignment, question.id) + statement_cells(question, number)
        cells += answer_cells(question, question.answer_source((answers or {}).get(question.id)))
    cells += text_cells(assignment, "")
    return notebook_bytes(cells, gabarito={"assignment": assignment.name, "student": student.id})


def right_answers(questions: list[Question]) -> dict[str, Answer]:
    return {question.id: question.right_answer(questions) for question in questions}


def opening_cells(assignment: Assignment, student: Student | None) -> list[Cell]:
    """The heading, and the instructor's own instructions."""
    language = assignment.language
    due = assignment.due_for([student.id] if student else [])
    text = say(
        "handout.heading",
        language,
        title=literal(assignment.title),
        student=student and literal(f"{student.name} ({student.id})" if student.name else student.id),
        due=due and date_and_time(due, language),
    )
    return [
        cell("markdown", "gabarito-heading", notebook_markdown(text)),
        *_passage_cells("gabarito-instructions", assignment.instructions),
    ]


def text_cells(assignment: Assignment, slot_id: str) -> list[Cell]:
    """The unnumbered text that comes before a question or, with an empty id, after the last one."""
    return _passage_cells(f"{slot_id or 'gabarito'}-text", assignment.texts.get(slot_id, ""))


def _passage_cells(id: str, markdown: str) -> list[Cell]:
    return [cell("markdown", id, marked_text(notebook_markdown(markdown)))] if markdown else []


def question_markdown(question: Question, number: int) -> str:
    """The whole question: heading, statement and what each field asks."""
    points = question.worth
    fields, previous = [], ""
    for field in question.fields():
        hint = (
            say("handout.likewise", question.language) if field.hint == previous and not field.options else field.hint
        )
        fields.append(f"- `{field.name}`: {field.question}" + (f" *({hint})*" if field.hint else ""))
        previous = field.hint
    pieces = [f"## {number}. {question.title} ({points})", question.statement(), "\n".join(fields)]
    return "\n\n".join(map(portable_markdown, pieces))


def statement_cells(question: Question, number: int) -> list[Cell]:
    pieces = SPECIAL_FENCE.split(notebook_markdown(question_markdown(question, number)))
    cells = []
    for index, (kind, content) in enumerate(zip(["markdown", *pieces[1::3]], [None, *pieces[2::3]], strict=True)):
        id = f"{question.id}-{index}"
        if content is not None:
            cells.append(
                _figure_cell(f"{id}f", content, question.language) if kind == "svg" else cell("code", f"{id}c", content)
            )
        if text := pieces[3 * index].strip():
            cells.append(cell("markdown", id, text))
    return cells


def answer_cells(question: Question, source: str, guard: str = "") -> list[Cell]:
    """The answer cell and, unless a person marks it, the check that carries its points, with `guard` after it."""
    id, points = question.id, question.slot.points
    if question.answered_in_text:
        metadata = nbgrader_metadata(id, solution=True, points=points) | {"checksum": _blank_checksum(question)}
        return [cell("markdown", f"{id}-answer", source, nbgrader=metadata)]
    graded = nbgrader_metadata(grade_cell_name(id, answered_in_text=False), solution=False, points=points)
    return [
        cell("code", f"{id}-answer", source, nbgrader=nbgrader_metadata(id, solution=True)),
        cell("code", f"{id}-check", f'gabarito_check("{id}"){guard}', nbgrader=graded),
    ]


def _blank_checksum(question: Question) -> str:
    """nbgrader's checksum of the untouched text cell, by which its Validate button tells that nothing was written."""
    graded, solution, locked = True, True, False
    described = (
        f"{question.answer_source()}markdown{graded}{solution}{locked}{question.id}{float(question.slot.points)}"
    )
    return hashlib.md5(described.encode(), usedforsecurity=False).hexdigest()


def _figure_cell(id: str, svg: str, language: str) -> Cell:
    image = figure_html(svg)
    source = (
        f"# @title {say('handout.figure', language)}\n{OURS_BEGIN}\n"
        f'__import__("IPython.display").display.HTML({image!r})\n{OURS_END}'
    )
    output = {"output_type": "display_data", "data": {"text/html": image}, "metadata": {}}
    return cell("code", id, source, [output], **COLLAPSED)
