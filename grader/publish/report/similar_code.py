"""Code that a few students share, once names, comments and layout are set aside, and that the rest do not."""

import builtins
import io
import keyword
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from markupsafe import Markup
from rapidfuzz import fuzz, process

from gabarito.grader.course.cells import ANSWER_MARK
from gabarito.grader.decode.notebook import NotANotebook, read_notebook
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.publish.report.responses import Response, grouped

LONGEST_CODE = 10_000  # characters; only the beginning of a longer answer is compared
FEWEST_TOKENS = 50  # beyond the stub: shorter code comes out alike by itself
ALIKE = 92  # percent of the tokens in common, in order
RELATED = 80  # code this close to that of many students, or to the model solution, is just the usual way
SMALL_CIRCLE, CIRCLE_SHARE = 4, 0.02  # "many" is more than both this number and this share of the answers
_FIXED_NAMES = {*keyword.kwlist, *dir(builtins)}
_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


@dataclass
class Submitted:
    """What the class wrote for one task, essay or answer cell."""

    id: str
    title: Markup | str
    stub: str
    models: list[str]
    answers: dict[str, str] = field(default_factory=dict)  # by student
    is_prose: bool = False


@dataclass
class Likeness:
    id: str
    title: Markup | str
    code: dict[str, str]  # of each student in the circle
    similarity: int  # in percent, between the first student and the least alike of the others
    tokens: int
    outside: int | None  # the nearest code of anybody else


def answers_of(snapshot: AssignmentSnapshot, responses: list[Response]) -> list[Submitted]:
    tasks: dict[str, Submitted] = {}
    for response in responses:
        if (question := response.question) and (question.runs_code or question.answered_in_text):
            if question.use not in tasks and question.answered_in_text:
                model = str(question.right_answer([question]))
                tasks[question.use] = Submitted(
                    question.use, response.title, question.statement(), [model], is_prose=True
                )
            elif question.use not in tasks:
                # A student may keep the functions that a task builds on in the same cell.
                codes = question.model_cells() or [""]
                models = [codes[-1], "\n".join(codes)]
                tasks[question.use] = Submitted(question.use, response.title, question.answer_text(None), models)
            tasks[question.use].answers[response.student] = ANSWER_MARK.sub("", response.result.answer[:LONGEST_CODE])
    return [*tasks.values(), *_written_cells(snapshot, list(grouped(responses, lambda each: each.student)))]


def similar_code(everything: list[Submitted]) -> list[Likeness]:
    found = [likeness for submitted in everything if not submitted.is_prose for likeness in _circles(submitted)]
    return sorted(found, key=lambda each: (sorted(each.code), each.id))


def _written_cells(snapshot: AssignmentSnapshot, students: list[str]) -> Iterator[Submitted]:
    layout, assignment = snapshot.course.layout, snapshot.assignment.name
    for master in snapshot.written:

        def sources(folder: Path, name: str = master.name) -> dict[str, str]:
            with suppress(FileNotFoundError, NotANotebook):
                cells = read_notebook((folder / f"{name}.ipynb").read_bytes()).cells
                return {cell.grade_id: cell.source[:LONGEST_CODE] for cell in cells}
            return {}

        models = sources(layout.folder("source", assignment))
        written = {student: sources(layout.folder("autograded", assignment, student)) for student in students}
        for cell in master.cells:
            if cell.solution:
                id = f"{master.name}/{cell.name}"
                code = {student: own[cell.name] for student, own in written.items() if cell.name in own}
                yield Submitted(id, id, cell.source, [models.get(cell.name, "")], code, cell.cell_type != "code")


def _circles(submitted: Submitted) -> Iterator[Likeness]:
    shapes = _Shapes(submitted.stub)
    writers = grouped(submitted.answers, lambda student: shapes.of(submitted.answers[student]))
    forms = [form for form in writers if len(form) >= FEWEST_TOKENS]
    if not forms:
        return
    sizes = np.array([len(writers[form]) for form in forms])
    most = max(SMALL_CIRCLE, CIRCLE_SHARE * len(submitted.answers))
    similarity = process.cdist(forms, forms, scorer=fuzz.ratio, dtype=np.uint8, workers=-1)
    reported = np.zeros(len(forms), dtype=bool)
    for index, row in enumerate(similarity):
        circle = row >= ALIKE
        if sizes[circle].sum() < 2 or reported[circle].all() or sizes[row >= RELATED].sum() > most:
            continue
        if any(fuzz.ratio(forms[index], shapes.of(model)) >= RELATED for model in submitted.models):
            continue
        reported |= circle
        members = dict.fromkeys([index, *np.flatnonzero(circle).tolist()])
        code = {student: submitted.answers[student].strip("\n") for each in members for student in writers[forms[each]]}
        outside = None if circle.all() else int(row[~circle].max())
        yield Likeness(submitted.id, submitted.title, code, int(row[circle].min()), len(forms[index]), outside)


class _Shapes:
    """Writes code as one character a token, with every name of the student's choosing the same character."""

    def __init__(self, stub: str) -> None:
        self._given = {line.strip() for line in stub.splitlines()}
        self._letters: dict[str, str] = {}
        self._known: dict[str, str] = {}

    def of(self, code: str) -> str:
        if code not in self._known:
            self._known[code] = "".join(self._letter(token) for token in self._tokens(code))
        return self._known[code]

    def _letter(self, token: str) -> str:
        return self._letters.setdefault(token, chr(len(self._letters) % 0xD800))

    def _tokens(self, code: str) -> Iterator[str]:
        lines, previous = code.split("\n"), ""
        # Broken code counts as far as it can be read. It is never parsed or run.
        with suppress(tokenize.TokenError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            for token in tokenize.generate_tokens(io.StringIO(code).readline):
                if token.type in _LAYOUT or lines[token.start[0] - 1].strip() in self._given:
                    continue
                if token.type == tokenize.NAME and token.string not in _FIXED_NAMES and previous != ".":
                    yield "name"
                elif token.type != tokenize.STRING:  # docstrings and messages are as easy to change as comments
                    yield token.string
                previous = token.string
