"""`gabarito check`: a student's notebook against its visible checks, from a clean state and with no secret."""

import ast
import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.standalone.checks import Lines, check_example, check_fields
from gabarito.exercises.standalone.vault import unlock
from gabarito.exercises.tasks import Raised
from gabarito.grader.assign.setup_cell import DATA_PREFIX, check_phrases
from gabarito.grader.course.cells import STUDENT_FIELD, Asked
from gabarito.grader.course.result import notice
from gabarito.grader.course.settings import Limits, Settings
from gabarito.grader.decode.answers import code_cells, find_answers
from gabarito.grader.decode.notebook import NotANotebook, Notebook, read_notebook
from gabarito.grader.decode.submission import read_files
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.program import Program
from gabarito.grader.execute.refusals import refusal_notices
from gabarito.grader.execute.sandbox import CannotConfine, Sandbox


@dataclass
class Checked:
    items: dict[str, Lines]
    notices: list[str]
    language: str

    @property
    def passed(self) -> bool:
        return all(well for lines in self.items.values() for well, _ in lines)


def check_notebook(path: Path) -> Checked:
    try:
        notebook = read_notebook(path.read_bytes())
    except NotANotebook as reason:
        raise InputError(notice(str(reason), "en", file=str(path)).text) from None
    try:
        given = _embedded(notebook, path)
        asked = [
            Asked(id, check["title"], check.get("forms", {}), check.get("function"))
            for id, check in given["items"].items()
        ]
        settings = msgspec.convert(given["settings"], Settings)
    except (ValueError, LookupError, TypeError, SyntaxError, AttributeError, RecursionError):
        raise InputError(
            f"{path}: its first code cell, which holds Gabarito's checks, is missing or damaged."
        ) from None
    answers = find_answers(notebook, asked)
    phrases = check_phrases(settings.language)
    checked = Checked(
        {each.id: check_fields(answers.typed[each.id], each.forms, phrases) for each in asked if each.forms},
        [],
        settings.language,
    )
    checked.notices = [notice(id, settings.language, item=item).text for item, id in answers.chosen.items()]
    if tasks := {each.id: given["items"][each.id] for each in asked if each.function}:
        files = read_files(path.parent, [".*", "*.ipynb", "__pycache__"]).contents
        try:
            _check_tasks(tasks, code_cells(answers, asked), files, settings, checked, confined=True)
        except CannotConfine:
            _check_tasks(tasks, code_cells(answers, asked), files, settings, checked, confined=False)
    checked.items = {each.id: checked.items[each.id] for each in asked if each.id in checked.items}
    return checked


def _embedded(notebook: Notebook, path: Path) -> dict[str, Any]:
    lines = (line for cell in notebook.cells for line in cell.source.splitlines() if line.startswith(DATA_PREFIX))
    data: dict[str, Any] = json.loads(ast.literal_eval(next(lines, "").removeprefix(DATA_PREFIX)))
    if "vault" in data:
        if not (own := unlock(data["vault"], notebook.student or "")):
            raise InputError(
                f"{path}: {STUDENT_FIELD} is '{notebook.student or ''}', which is not on the assignment's list."
            )
        data["items"] = own["items"]
    return data


def _check_tasks(
    tasks: dict[str, Any],
    cells: list[str],
    files: dict[str, bytes],
    settings: Settings,
    checked: Checked,
    confined: bool,
) -> None:
    phrases, limits = check_phrases(settings.language), settings.limits
    names = [check["function"] for check in tasks.values()]
    with (
        closing(Sandbox(Access(settings.libraries), confined=confined)) as sandbox,
        closing(Program(sandbox, cells, Workspace(files), names, limits, limits.memory_mb)) as program,
    ):
        program.loaded()
        for id, check in tasks.items():
            checked.items[id] = _try_examples(program, check, settings, phrases)
        told = [*program.notices(settings.language), *refusal_notices(program.refusals(), settings.language)]
        checked.notices += [each.text for each in told]


def _try_examples(program: Program, check: dict[str, Any], settings: Settings, phrases: dict[str, str]) -> Lines:
    name = check["function"]
    if not (versions := program.versions(name)):
        error = program.error_of(name)
        failure = notice("not_defined", settings.language, item=name, error=error).text
        return [(False, failure if error else phrases["unwritten"].format(name=name))]
    # The examples are code from the notebook too, so they are evaluated over there and not here.
    limits = msgspec.convert(check.get("limits", settings.limits), Limits)
    cases = [(check, example) for example in check["examples"]]
    # As in grading, the function passes if any fair reading of it does.
    for version in versions:
        calls, lines = program.call(version, cases, limits, way="example"), []
        for example, outcome in zip(check["examples"], calls.outcomes, strict=False):
            lines.append(
                check_example(check, example, outcome.message if isinstance(outcome, Raised) else outcome, phrases)
            )
        if calls.stopped:
            lines.append((False, notice(calls.stopped, settings.language, limits=limits).text))
        if all(well for well, _ in lines):
            return lines
    return lines + [(False, each.text) for each in refusal_notices(calls.refusals, settings.language)]
