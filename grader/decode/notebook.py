"""Reads a notebook in whatever state it arrives. Only its cells' text is kept: outputs are never believed."""

import json
from dataclasses import dataclass
from typing import Any

from gabarito.exercises.standalone.fields import read_fields
from gabarito.grader.course.cells import EDITIONS_MARK, HANDOUT_MARK, STUDENT_FIELD

MOST_CELLS = 5000
MOST_CONTAINERS = 3_000_000  # lists and objects: each takes thirty times its text in memory


class NotANotebook(Exception):
    """Its argument is the id of the notice that says why."""


@dataclass
class SubmittedCell:
    type: str
    source: str
    id: str = ""
    grade_id: str = ""
    attachments: Any = None
    skipped: bool = False  # tagged so that nbgrader does not run it


@dataclass
class Notebook:
    cells: list[SubmittedCell]
    assignment: str | None  # what it claims to be, and for whom
    student: str | None
    editions: set[str] | None  # of the items that it was handed out with


def read_notebook(content: bytes) -> Notebook:
    if not content.strip():
        raise NotANotebook("empty_file")
    if content.lstrip().startswith(b"%PDF"):
        raise NotANotebook("pdf_file")
    if len(content) > MOST_CONTAINERS and content.count(b"[") + content.count(b"{") > MOST_CONTAINERS:
        raise NotANotebook("too_complex")
    try:
        data = json.loads(content, strict=False)
    except RecursionError:
        raise NotANotebook("too_complex") from None
    except ValueError:
        raise NotANotebook("cut_off" if b'"cell' in content[:100_000] else "not_a_notebook") from None
    raw_cells = _at(data, "cells")
    if not isinstance(raw_cells, list):
        raise NotANotebook("not_a_notebook")
    if len(raw_cells) > MOST_CELLS:
        raise NotANotebook("too_complex")
    cells = [_cell(raw) for raw in raw_cells if isinstance(raw, dict)]
    mark = next((found for cell in cells if (found := HANDOUT_MARK.search(cell.source))), None)
    assignment = (mark and mark[1]) or _text(_at(data, "metadata", "gabarito", "assignment"))
    student = (mark and mark[2]) or _text(_at(data, "metadata", "gabarito", "student"))
    if not student:
        typed = (read_fields(cell.source).get(STUDENT_FIELD) for cell in cells if STUDENT_FIELD in cell.source)
        student = next(filter(None, typed), "")
    listed = next((found for cell in cells if (found := EDITIONS_MARK.search(cell.source))), None)
    return Notebook(cells, assignment[:200] or None, student[:200] or None, set(listed[1].split()) if listed else None)


def _cell(raw: dict[str, Any]) -> SubmittedCell:
    source = raw.get("source")
    text = "".join(line for line in source if isinstance(line, str)) if isinstance(source, list) else source
    return SubmittedCell(
        type=raw["cell_type"] if raw.get("cell_type") in ("markdown", "raw") else "code",
        source=_text(text).replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff"),
        id=_text(raw.get("id")) or _text(_at(raw, "metadata", "id")),
        grade_id=_text(_at(raw, "metadata", "nbgrader", "grade_id")),
        attachments=_attachments(raw.get("attachments")),
        skipped=isinstance(tags := _at(raw, "metadata", "tags"), list) and "skip-execution" in tags,
    )


def _attachments(raw: Any) -> dict[str, dict[str, str]] | None:
    """Pictures pasted into an essay, which the marker has to see."""
    if not isinstance(raw, dict):
        return None
    kinds = ("image/png", "image/jpeg", "image/gif")
    pictures = {_text(name): {k: _text(_at(raw, name, k)) for k in kinds if _at(raw, name, k)} for name in raw}
    return {name: picture for name, picture in pictures.items() if picture} or None


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(value: Any) -> str:
    # JSON can spell half of a surrogate pair, which nothing downstream could encode.
    return (value if value.isascii() else value.encode(errors="replace").decode()) if isinstance(value, str) else ""
