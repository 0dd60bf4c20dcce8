"""Scores typed answers: exercises and true/false blocks."""

from collections.abc import Mapping
from typing import Literal

from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.grader.assign.questions import BlockQuestion, ExerciseQuestion, Question
from gabarito.grader.course.cells import grade_cell_name
from gabarito.grader.course.result import ItemResult, PartResult, Verdict
from gabarito.question_bank import score_block


def item_result(question: Question, notebook: str, share: float, verdict: Verdict | None = None) -> ItemResult:
    return ItemResult(
        id=question.id,
        score=round(share * question.slot.points, 9) + 0.0,
        max_score=question.slot.points,
        verdict=verdict or ("correct" if share >= 1 else "partial" if share > 0 else "wrong"),
        kind=question.kind,
        use=question.use,
        notebook=notebook,
        cell=grade_cell_name(question.id, essay=question.kind == "essay"),
    )


def judge_exercise(question: ExerciseQuestion, notebook: str, typed: Mapping[str, str]) -> ItemResult:
    marks = question.variant.mark(typed)
    blank = all(mark.verdict == "blank" for mark in marks)
    result = item_result(question, notebook, question.variant.share(marks), "blank" if blank else None)
    for mark in marks:
        result.parts.append(part := PartResult(mark.name, mark.typed, mark.verdict))
        part.name_mistakes(mark.mistakes)
    result.name_mistakes(next((mark.mistakes for mark in marks if mark.mistakes), []))
    return result


def judge_block(question: BlockQuestion, notebook: str, typed: Mapping[str, str]) -> ItemResult:
    answers: list[bool | Literal["unreadable"] | None] = []
    parts = []
    for letter, form in question.forms().items():
        text = typed.get(letter, "")
        try:
            answers.append(parse(text, form))
            parts.append(PartResult(letter, text, "blank" if answers[-1] is None else "answered"))
        except Unreadable:
            answers.append("unreadable")
            parts.append(PartResult(letter, text[:200], "unreadable"))
    share = score_block(question.truths, answers, question.policy)
    blank = share < 0 or (share == 0 and all(answer is None for answer in answers))
    result = item_result(question, notebook, share, "blank" if blank else None)
    result.parts = parts
    return result
