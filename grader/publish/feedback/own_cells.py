"""The student's own text, pictures and added cells, read from the autograded copy of their notebook."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from gabarito.grader.decode.answers import student_text
from gabarito.grader.judge.generated_notebook import AS_TYPED
from gabarito.grader.kinds.explanation import cut
from gabarito.grader.publish.feedback.outputs import ShownOutput, joined, outputs_by_question
from gabarito.templates.typeset import typeset

MOST_ADDED = 50  # under one question
_ADDED = re.compile(r"added-\d+")

RawCell = dict[str, Any]


@dataclass
class AddedCell:
    code: str = ""
    prose: Markup | None = None


@dataclass
class OwnCells:
    """All are by question. Cells that were added above the first question are under the empty name."""

    prose: dict[str, Markup] = field(default_factory=dict)
    outputs: dict[str, list[ShownOutput]] = field(default_factory=dict)
    added: dict[str, list[AddedCell]] = field(default_factory=lambda: defaultdict(list))


def own_cells(path: Path) -> OwnCells:
    """From a generated notebook, in which a question's added cells follow its answer."""
    cells = read_cells(path)
    own, question = OwnCells(outputs=outputs_by_question(cells)), ""
    for cell in cells:
        id, is_text = cell.get("id", ""), cell.get("cell_type") == "markdown"
        source = joined(cell.get("metadata", {}).get(AS_TYPED) or cell.get("source"))
        if id.endswith("-answer"):
            question = id.removesuffix("-answer")
            if is_text:
                own.prose[question] = prose_of(cell, student_text(source, "your_text"))
        elif _ADDED.fullmatch(id) and len(own.added[question]) < MOST_ADDED:
            own.added[question].append(AddedCell(prose=prose_of(cell, source)) if is_text else AddedCell(cut(source)))
    return own


def prose_of(cell: RawCell, text: str) -> Markup:
    """A text cell's `text`, with the pictures that were pasted into the cell."""
    attachments = cell.get("attachments") or {}
    return typeset(text, {name: {kind: joined(each[kind]) for kind in each} for name, each in attachments.items()})


def read_cells(path: Path) -> list[RawCell]:
    try:
        return list(json.loads(path.read_bytes())["cells"])
    except (FileNotFoundError, ValueError, KeyError):
        return []
