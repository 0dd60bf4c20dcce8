"""Merges, cell by cell, what several typists' spreadsheets and the scans hold for one paper exam."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gabarito.exercises.standalone.answers import LONGEST_ANSWER, Unreadable, parse
from gabarito.grader.assign.paper.boxes import Box, Exam
from gabarito.grader.assign.paper.geometry import box_key
from gabarito.grader.decode.answers import find_answers
from gabarito.grader.decode.notebook import read_notebook
from gabarito.templates.causes import cause

# By box, and then by spreadsheet. A box's spreadsheets are in the order in which their text arrived.
Cells = dict[str, dict[str, str]]
DASHES = ("-", "–", "—")  # a blank
# What the scans put in a cell in place of a text. No answer has a "#", and any text counts before all but the last.
UNREAD, WRITTEN, EMPTY, OUTDATED = "#unread", "#written", "#empty", "#outdated"
# What a spreadsheet makes of 1/4 in a cell that is not text: 2027-01-04, 04/01/2027, 4-Jan, jan/04.
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d.*|\d\d?([-/.])\d\d?\1\d{2,4}( .*)?|\d\d?[-/.] ?[a-z]{3}\.?|[a-z]{3}\.?[-/]\d+", re.IGNORECASE
)


def one_line(text: str) -> str:
    """A notebook's field holds one line, between quotes."""
    return " ".join(re.sub(r"[\"\x00-\x1f]", " ", text).split())


def is_text(cell: str) -> bool:
    return cell not in (UNREAD, WRITTEN, EMPTY, OUTDATED)


def is_readable(text: str, form: dict[str, Any]) -> bool:
    """Raises `ValueError` for what is plainly the spreadsheet's doing, and not the student's."""
    if len(text) > LONGEST_ANSWER or "#" in text:
        raise ValueError("cannot be an answer. Type what the student wrote, or ? if it is illegible.")
    try:
        parse(text, form)
    except Unreadable:
        if _DATE.fullmatch(text):
            raise ValueError("is a date, probably once a fraction. Format the column as text and retype it.") from None
        return False
    return True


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
    return {
        key: sorted(texts.values(), key=lambda text: (text == OUTDATED, is_text(text)))[-1]
        for key, texts in cells.items()
    }


def describe_changes(student: str, exam: Exam, earlier: Cells, cells: Cells, language: str) -> Iterator[str]:
    """Names each box that spreadsheets disagree on, and each whose text was replaced or emptied."""
    old, new = counting(earlier), counting(cells)
    for box in exam.boxes:
        key, where = key_of(box), f"{student}: {box.label(language)}"
        texts = {source: text for source, text in cells.get(key, {}).items() if is_text(text)}
        if len(set(map(_plain, texts.values()))) > 1:
            listed = " and ".join(f"'{text}' in {source}" for source, text in texts.items())
            yield f"{where} is {listed}. The newest, '{new[key]}', counts."
        elif key in old and is_text(old[key]) and _plain(old[key]) != _plain(now := new.get(key, "")):
            yield cause(
                "scanning.changed" if is_text(now) else "scanning.waits_again", box=where, old=old[key], new=now
            )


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
