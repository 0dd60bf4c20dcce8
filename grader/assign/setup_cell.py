"""The handout's first code cell, which brings its checks along so that nothing has to be installed."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from gabarito.exercises import standalone
from gabarito.exercises.visible import visible_check
from gabarito.grader.assign.questions import Question, TaskQuestion
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import OURS_BEGIN, OURS_END, Cell, cell, handout_mark
from gabarito.templates.phrases import phrases_of, say

CHECKS_PREFIX = "_gabarito_checks = "


def checks_of(questions: list[Question]) -> dict[str, Any]:
    """What the visible checks need: examples and the forms of fields, and no key."""
    return {
        question.id: visible_check(question.item) if isinstance(question, TaskQuestion) else {"forms": question.forms()}
        for question in questions
        if question.kind != "essay"
    }


def check_phrases(language: str) -> dict[str, str]:
    return {name: texts[language] for name, texts in phrases_of("check").items()}


def setup_cell(assignment: Assignment, student: str | None, questions: list[Question], extra: str = "") -> Cell:
    checks = {"language": assignment.language, "items": checks_of(questions)}
    lines = [
        f"# @title {say('handout.setup', assignment.language)}",
        handout_mark(assignment.name, student),
        "import numpy as np",
        OURS_BEGIN,
        f"{CHECKS_PREFIX}{msgspec.json.encode(checks).decode()!r}",
        _embedded_checks(assignment.language),
        *([extra] if extra else []),
        OURS_END,
    ]
    return cell("code", "gabarito-setup", "\n".join(lines), cellView="form", jupyter={"source_hidden": True})


def embedded(*modules: str) -> str:
    """Statements that run standalone modules in `_gabarito`, out of reach of the names that a student reuses."""
    sources = (Path(standalone.__file__).with_name(f"{module}.py").read_text("utf-8") for module in modules)
    lines = (line for source in sources for line in source.splitlines() if not line.startswith("from gabarito."))
    code = "\n".join(lines)
    return f"exec({code!r}, _gabarito)"


@cache
def _embedded_checks(language: str) -> str:
    return "\n".join(
        [
            "_gabarito = {}",
            embedded("answers", "values", "checks"),
            f'gabarito_check = _gabarito["NotebookChecks"](_gabarito_checks, {check_phrases(language)!r})',
        ]
    )
