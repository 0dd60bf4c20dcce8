"""Notebook cells as plain dicts, and the marks by which ours are known again after any editor has saved them."""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec

from gabarito.exercises.standalone.marks import ANSWER_MARK as ANSWER_MARK
from gabarito.exercises.standalone.marks import answer_mark as answer_mark

Cell = dict[str, Any]
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}

# Marks stand in the source as well as in the metadata, which some editors drop.
HANDOUT_MARK = re.compile(r"^# gabarito: handout (\S+)(?: for (\S+))?", re.MULTILINE)
EDITIONS_MARK = re.compile(r"^# gabarito: items (.*)", re.MULTILINE)
OURS_BEGIN, OURS_END = "# gabarito: begin", "# gabarito: end"
_TEXT_MARK = re.compile(r"\s*<!-- gabarito: text (\w+) -->")
STUDENT_FIELD = "student_id"  # where a student types their id in the notebook that everybody shares


class Asked(NamedTuple):
    """The names to look for in a notebook: a question's own, and those of its fields or its function."""

    id: str
    title: str
    forms: dict[str, Any]
    function: str | None


def handout_mark(assignment: str, student: str | None) -> str:
    return f"# gabarito: handout {assignment}" + (f" for {student}" if student else "")


def edition_name(id: str, edition: int) -> str:
    """Tells a redrawn item from what it replaced."""
    return f"{id}:{edition}" if edition else id


def editions_mark(names: list[str]) -> str:
    return f"# gabarito: items {' '.join(names)}"


def marked_text(markdown: str) -> str:
    """An instructor's text, with a mark by which it is known even after they have changed the assignment."""
    return f"<!-- gabarito: text {_text_digest(markdown)} -->\n\n{markdown}"


def has_text_mark(source: str) -> bool:
    return bool(_TEXT_MARK.match(source))


def is_untouched_text(source: str) -> bool:
    return bool((mark := _TEXT_MARK.match(source)) and mark[1] == _text_digest(source[mark.end() :]))


def _text_digest(markdown: str) -> str:
    return hashlib.sha256("".join(markdown.split()).encode(errors="replace")).hexdigest()[:8]


def grade_cell_name(id: str, answered_in_text: bool) -> str:
    """An answer in text is marked on its own cell, and any other on the check that follows it."""
    return id if answered_in_text else f"{id}_check"


def field_line(name: str, typed: str, options: list[str]) -> str:
    """An assignment that Colab shows as a form field, or as a dropdown if there are `options`."""

    def quoted(text: str) -> str:
        return msgspec.json.encode(text).decode()

    control = f"[{', '.join(map(quoted, ['', *options]))}]" if options else '{type:"string"}'
    return f"{name} = {quoted(typed)}  # @param {control}"


def cell(
    cell_type: str, id: str, source: str, outputs: list[Any] | None = None, attachments: Any = None, **metadata: Any
) -> Cell:
    # Colab keeps ids in the metadata, Jupyter in the cell.
    made = {"cell_type": cell_type, "id": id, "metadata": {"id": id, **metadata}, "source": source}
    if cell_type == "code":
        return made | {"execution_count": None, "outputs": outputs or []}
    return made | {"attachments": attachments} if attachments else made


def inert(markdown: str) -> str:
    """A student's Markdown with its HTML broken up, as formgrader would let it into a page that can change grades."""
    return re.sub(r"<(?=[a-zA-Z/!?])", "< ", markdown)


def nbgrader_metadata(grade_id: str, *, solution: bool, points: float | None = None) -> dict[str, Any]:
    flags = {"grade": points is not None, "solution": solution, "locked": not solution, "task": False}
    return {"schema_version": 3, "grade_id": grade_id, **flags} | ({} if points is None else {"points": points})


def stream_output(text: str, name: str = "stdout") -> dict[str, Any]:
    return {"output_type": "stream", "name": name, "text": text}


def notebook_bytes(cells: list[Cell], **metadata: Any) -> bytes:
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, **metadata}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return msgspec.json.format(msgspec.json.encode(notebook), indent=1) + b"\n"
