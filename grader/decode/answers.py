"""Finds each question's answer in a handout, however its cells were moved, split, copied or stripped.

A cell belongs to a question by the mark in its text, else by its metadata. Among several answers to one field the
last that is not blank counts. Cells of the student's own only fill fields that the marked cells leave blank.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from gabarito.exercises.standalone.fields import Forms, Reading, is_readable, read_answer, read_fields
from gabarito.exercises.standalone.marks import (
    ANSWER_MARK,
    MARK_WORDS,
    Expected,
    answer_mark,
    definition_of,
    mend_marks,
    split_at_marks,
)
from gabarito.grader.course.cells import HANDOUT_MARK, OURS_BEGIN, OURS_END, Asked, has_text_mark, is_untouched_text
from gabarito.grader.decode.notebook import Notebook, SubmittedCell
from gabarito.templates.phrases import phrases_of

_CALL_OF_OURS = re.compile(
    r'^gabarito_(?:check|show)\("([\w-]+)"(?:, \d+)?\)(?: if "gabarito_check" in globals\(\) else .*)?[ \t]*$',
    re.MULTILINE,
)
_HEADING = re.compile(r"## (\d{1,4})\. ")


@dataclass
class Placed:
    cell: SubmittedCell  # without the code that we put there
    owner: str | None  # the question whose answer cell this is
    section: str | None  # the question that it stands under
    given: bool = False  # one of our statement, figure, setup or check cells, as far as can be told


@dataclass
class Answers:
    cells: list[Placed]
    recognised: bool  # whether anything in the notebook belongs to these questions
    typed: dict[str, dict[str, str]] = field(default_factory=dict)
    chosen: dict[str, str] = field(default_factory=dict)  # by question, the id of a notice on a choice that we made
    # Typed questions whose cell holds text that may be an answer and that only a person can read. They need a marker
    # unless they earn full marks anyway.
    unread: set[str] = field(default_factory=set)

    def own(self, id: str) -> list[SubmittedCell]:
        return [placed.cell for placed in self.cells if placed.owner == id]

    def text(self, id: str, placeholder: str) -> str:
        """What the student wrote in a question's cells."""
        return "\n\n".join(dict.fromkeys(filter(None, (student_text(c.source, placeholder) for c in self.own(id)))))


def find_answers(notebook: Notebook, questions: list[Asked]) -> Answers:
    cells = _place(notebook.cells, questions)
    defines = any(
        definition_of(each.function).search(placed.cell.source)
        for each in questions
        if each.function
        for placed in cells
    )
    answers = Answers(cells, recognised=defines or any(placed.section for placed in cells))
    _read_typed(answers, {question.id: question.forms for question in questions if question.forms})
    answers.recognised |= any(answers.typed.values())
    return answers


def _read_typed(answers: Answers, forms: dict[str, Forms]) -> None:
    stray: dict[str, list[str]] = {id: [] for id in forms}
    for id in forms:
        typed = answers.typed[id] = {}
        for cell in answers.own(id):
            reading = read_answer(cell.source, forms[id])
            replaced = [typed[name] for name, text in reading.typed.items() if typed.get(name, text) != text]
            if replaced:
                answers.chosen[id] = "several_answers"
            typed |= reading.typed
            stray[id] += reading.stray + replaced
    if any(len(answers.typed[id]) < len(forms[id]) for id in forms):
        _fill_from_other_cells(answers, forms)
    answers.unread |= {id for id in forms if Reading(answers.typed[id], stray[id]).needs_marker(forms[id])}


def student_text(source: str, placeholder: str) -> str:
    """An answer cell without its mark and without that phrase of the handout, in any language."""
    text = ANSWER_MARK.sub("", source)
    for phrase in phrases_of("handout")[placeholder].values():
        text = text.replace(phrase, "")
    return text.strip()


def _fill_from_other_cells(answers: Answers, forms: dict[str, Forms]) -> None:
    askers = defaultdict(list)
    for asker, names in forms.items():
        for name in names:
            askers[name].append(asker)
    for placed in reversed(answers.cells):
        # A cell that answers a question no longer asked is not the student's own either.
        if placed.given or (not placed.owner and MARK_WORDS in placed.cell.source):
            continue
        # An example in the instructions is no answer, even if the student has written beside it.
        if has_text_mark(placed.cell.source):
            continue
        for name, text in read_fields(placed.cell.source).items():
            candidates = askers.get(name, [])
            id = placed.section if placed.section in candidates else candidates[0] if len(candidates) == 1 else None
            if id is None or not text or name in answers.typed[id]:
                continue
            if not is_readable(text, forms[id][name]) and "@param" not in placed.cell.source:
                continue  # This is scratch work that happens to use the name.
            answers.typed[id][name] = text
            answers.chosen.setdefault(id, "answer_elsewhere")


def _place(submitted: list[SubmittedCell], questions: list[Asked]) -> list[Placed]:
    ids = {each.id: [each.function] if each.function else list(each.forms) for each in questions}
    cells = [piece for cell in submitted for piece in _pieces(cell, ids)]
    marks = (MARK_WORDS in cell.source and ANSWER_MARK.search(cell.source) for cell in cells)
    marked = [found[1] if found and found[1] in ids else None for found in marks]
    labelled = [next((id for id in (c.grade_id, _stem(c.id, "answer")) if id in ids), None) for c in cells]
    mark_counts = Counter(marked)
    placed, section = [], None
    for cell, mark, label in zip(cells, marked, labelled, strict=True):
        # A mark that was pasted along with another question's text gives way to the cell's own metadata.
        pasted = mark and label and mark_counts[mark] > 1 and not mark_counts[label]
        owner = label if pasted else mark or label
        heading = _HEADING.match(cell.source)
        number = int(heading[1]) - 1 if heading else -1
        titled = 0 <= number < len(questions) and questions[number].title in cell.source
        called = "gabarito_" in cell.source and _CALL_OF_OURS.search(cell.source)
        section = owner or (questions[number].id if titled else called[1] if called and called[1] in ids else section)
        source = _without_our_code(cell.source)
        lines = (line for line in source.splitlines() if line.strip() and not line.startswith("# @title"))
        only_ours = source != cell.source and all(line == "import numpy as np" for line in lines)
        given = only_ours or is_untouched_text(cell.source)
        placed.append(Placed(replace(cell, source=source), owner, section, given=given and not owner))
    return placed


def _stem(cell_id: str, role: str) -> str | None:
    stem, _, suffix = cell_id.rpartition("-")
    return stem if suffix == role else None


def _pieces(cell: SubmittedCell, expected: Expected) -> list[SubmittedCell]:
    """The cell with its marks mended, in one piece for each question that it answers."""
    if MARK_WORDS not in cell.source:
        return [cell]
    name = cell.grade_id or _stem(cell.id, "answer") or ""
    source = mend_marks(cell.source, expected, name)
    marks = list(ANSWER_MARK.finditer(source))
    if name in expected and marks and all(mark[1] != name for mark in marks) and source[: marks[0].start()].strip():
        # The cell lost its own mark, and what stands above another question's mark is still its answer.
        source = f"{answer_mark(name, cell.type)}\n{source}"
    first, *others = split_at_marks(source)
    if not others:
        return [replace(cell, source=first)]
    return [SubmittedCell(cell.type, piece, attachments=cell.attachments) for piece in (first, *others)]


def _without_our_code(source: str) -> str:
    if "gabarito" not in source:
        return source
    before, _, rest = source.partition(OURS_BEGIN)
    _, ended, after = rest.partition(OURS_END)
    return _CALL_OF_OURS.sub("", HANDOUT_MARK.sub("", before + after if ended else source))


def code_cells(answers: Answers, questions: list[Asked]) -> list[str]:
    """What is run: the student's code cells, and a task's cell even if it was turned into text."""
    definitions = {each.id: definition_of(each.function) for each in questions if each.function}
    cells = [placed for placed in answers.cells if not placed.given]
    code = "\n".join(placed.cell.source for placed in cells if placed.cell.type == "code")
    lost = [definition for definition in definitions.values() if not definition.search(code)]
    sources = [
        placed.cell.source
        for placed in cells
        if placed.cell.type == "code"
        or placed.owner in definitions
        or any(each.match(placed.cell.source.lstrip()) for each in lost)
    ]
    return _rejoined(sources)


def _rejoined(sources: list[str]) -> list[str]:
    """Puts back together a function that was split across cells: indented cells, up to the last that returns."""
    joined: list[list[str]] = []
    pending: list[str] = []
    for source in sources:
        lines = [line for line in source.splitlines() if line.strip() and not line.lstrip().startswith("#")]
        margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 1
        outermost = [line.split()[0] for line in lines if len(line) - len(line.lstrip()) <= margin]
        # An indented cell of whole functions is one that IPython would run as it is.
        if not joined or not margin or ("def" in outermost and "return" not in outermost):
            joined += [[each] for each in (*pending, source)]
            pending = []
        elif any(line.lstrip().startswith(("return", "yield")) for line in lines):
            joined[-1] += [*pending, source]
            pending = []
        else:
            pending.append(source)
    return ["\n".join(pieces) for pieces in joined] + pending
