"""The handout's first code cell, which brings its checks along so that nothing has to be installed."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from gabarito.exercises import standalone
from gabarito.exercises.standalone.values import portable
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import OURS_BEGIN, OURS_END, Cell, cell, edition_name, editions_mark, handout_mark
from gabarito.grader.course.libraries import importable_modules
from gabarito.grader.kinds.question import Question
from gabarito.templates import LANGUAGES
from gabarito.templates.locales import decimal_separator
from gabarito.templates.phrases import phrases_of, say

DATA_PREFIX = "_gabarito_data = "
COLLAPSED: dict[str, Any] = {"cellView": "form", "jupyter": {"source_hidden": True}}  # for Colab and for JupyterLab


def check_of(question: Question) -> dict[str, Any]:
    """What the visible check needs: examples or the forms of fields, and no key."""
    return {"title": question.title, **portable(question.visible_check())}


def embedded_json(data: Any) -> str:
    # An example's answer may hold NaN or infinity, which msgspec would write as null.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=msgspec.to_builtins)


def check_phrases(language: str) -> dict[str, str]:
    phrases = {name: texts[language] for name, texts in phrases_of("check").items()}
    # `column` is this language's place in the list of an option's names.
    return phrases | {"column": str(LANGUAGES.index(language)), "point": decimal_separator(language)}


def setup_cell(assignment: Assignment, student: str | None, questions: list[Question], **data: Any) -> Cell:
    """`data` is a student's `items`, or else the `vault` that holds everybody's."""
    course = assignment.course_settings
    settings = {"language": course.language, "libraries": course.libraries, "limits": course.limits}
    data = {"settings": settings, "importable": importable_modules(*course.libraries), **data}
    lines = [
        f"# @title {say('handout.setup', course.language)}",
        handout_mark(assignment.name, student),
        "import numpy as np",
        OURS_BEGIN,
        editions_mark([edition_name(question.id, question.edition) for question in questions]),
        f"{DATA_PREFIX}{embedded_json(data)!r}",
        _embedded_code(course.language, shared=student is None),
        OURS_END,
    ]
    return cell("code", "gabarito-setup", "\n".join(lines), **COLLAPSED)


@cache
def _embedded_code(language: str, shared: bool) -> str:
    modules = [
        "answers",
        "marks",
        "fields",
        "values",
        "predictions",
        "running",
        "checks",
        "imports",
        "notebook",
        *(["vault", "shared"] if shared else []),
    ]
    sources = (Path(standalone.__file__).with_name(f"{module}.py").read_text("utf-8") for module in modules)
    code = "\n".join(line for text in sources for line in text.splitlines() if not line.startswith("from gabarito."))
    checks = "SharedChecks" if shared else "NotebookChecks"
    # In a namespace of its own, out of reach of the names that a student reuses.
    lines = [
        f"exec({code!r}, _gabarito := {{}})",
        f'gabarito_check = _gabarito["{checks}"](_gabarito_data, {check_phrases(language)!r})',
    ]
    return "\n".join([*lines, *(["gabarito_show = gabarito_check.show"] if shared else [])])
