"""Merges, cell by cell, what several typists' spreadsheets hold for one paper exam."""

from collections.abc import Iterator, Mapping

from gabarito.grader.assign.paper.boxes import Box, Exam
from gabarito.grader.assign.paper.geometry import box_key
from gabarito.grader.decode.answers import find_answers
from gabarito.grader.decode.notebook import read_notebook

# By box, and then by spreadsheet. A box's spreadsheets are in the order in which their text arrived.
Cells = dict[str, dict[str, str]]


def key_of(box: Box) -> str:
    return box_key(box.question.id, box.field)


def merged(earlier: Cells, source: str, row: Mapping[str, str]) -> Cells:
    """A spreadsheet changes only its own cells. Collecting it again unchanged does not undo another's correction."""
    cells = {key: dict(texts) for key, texts in earlier.items()}
    for key in dict.fromkeys([*cells, *row]):
        texts = cells.setdefault(key, {})
        if texts.get(source) != row.get(key):
            texts.pop(source, None)
            if key in row:
                texts[source] = row[key]
    return {key: texts for key, texts in cells.items() if texts}


def counting(cells: Cells) -> dict[str, str]:
    """Each box's newest text."""
    return {key: [*texts.values()][-1] for key, texts in cells.items()}


def describe_changes(exam: Exam, earlier: Cells, cells: Cells, language: str) -> Iterator[str]:
    """Names each box that spreadsheets disagree on, and each whose text was replaced or emptied."""
    old, new = counting(earlier), counting(cells)
    for box in exam.boxes:
        key, where = key_of(box), f"{exam.student.id}: {box.label(language)}"
        texts = cells.get(key, {})
        if len(set(map(_plain, texts.values()))) > 1:
            listed = " and ".join(f"'{text}' in {source}" for source, text in texts.items())
            yield f"{where} is {listed}. The newest, '{new[key]}', counts."
        elif key in old and _plain(old[key]) != _plain(new.get(key, "")):
            yield f"{where} was '{old[key]}', and is now '{new.get(key, '')}'."


def cells_in_notebook(exam: Exam, notebook: bytes | None, marks: Mapping[str, float | None], source: str) -> Cells:
    """The cells behind an exam that version 0.1.0 collected, which kept only the notebook and the marks."""
    row = {id: f"{mark:g}" for id, mark in marks.items() if mark is not None}
    if notebook:
        typed = find_answers(read_notebook(notebook), [question.asked() for question in exam.questions]).typed
        for box in exam.boxes:
            if box.letter and (text := typed.get(box.question.id, {}).get(box.field)):
                row[key_of(box)] = text
    return merged({}, source, row)


def _plain(text: str) -> str:
    return text.replace(",", ".").casefold()
