"""A hand-written notebook as its student may see it: their cells and outputs, without what the instructor hid."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from math_core import LatexError

from gabarito.grader.course.embargo import embargo
from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.decode.notebook import NotANotebook, read_notebook
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.kinds.explanation import cut
from gabarito.grader.publish.feedback.cards import Card
from gabarito.templates.html import to_html

MOST_OUTPUTS = 50  # of a cell
LARGEST_PICTURE = 4 * 2**20  # in base64
_SHORTEST_SECRET = 8  # a shorter line, such as `else:`, gives nothing away and turns up everywhere
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")
_REGIONS = (
    ("ClearHiddenTests", "test", "HIDDEN TESTS"),
    ("ClearMarkScheme", "mark_scheme", "MARK SCHEME"),
)


@dataclass
class ShownOutput:
    text: str = ""
    png: str = ""
    error: bool = False


@dataclass
class ShownCell:
    type: str
    source: str
    prose: Markup | None = None  # the instructor's own Markdown, typeset
    outputs: list[ShownOutput] = field(default_factory=list)
    has_hidden: bool = False
    card: Card | None = None
    comment: str = ""


class WrittenNotebook:
    def __init__(self, snapshot: AssignmentSnapshot, master: MasterNotebook) -> None:
        self._snapshot, self._name = snapshot, master.name
        layout = snapshot.course.layout
        self._delimiters = [
            (
                layout.setting(section, f"begin_{name}_delimeter", f"BEGIN {words}"),
                layout.setting(section, f"end_{name}_delimeter", f"END {words}"),
            )
            for section, name, words in _REGIONS
            if embargo(snapshot.assignment).hides_keys
        ]
        split = {cell.name: self._split(cell.source) for cell in master.cells}
        self._hiding = {name for name, (_, hidden) in split.items() if hidden}
        visible = "\n".join(shown for shown, _ in split.values())
        lines = {line.strip() for _, hidden in split.values() for line in hidden}
        self._secrets = [line for line in lines if len(line) >= _SHORTEST_SECRET and line not in visible]
        self._prose = self._typeset_prose([shown for shown, _ in split.values()], master)

    def cells(self, student: str, cards: list[Card]) -> list[ShownCell]:
        """The autograded notebook. Marks whose cells it lacks come at the end."""
        waiting = {card.cell: card for card in cards}
        shown = []
        for raw in self._read(student):
            name = raw.get("metadata", {}).get("nbgrader", {}).get("grade_id", "")
            source, hidden = self._split(_joined(raw.get("source")))
            cell = ShownCell(raw.get("cell_type", "raw"), cut(source), card=waiting.pop(name, None))
            cell.has_hidden = bool(hidden) or name in self._hiding
            cell.comment = cell.card.comment if cell.card else self._snapshot.comment(student, (self._name, name))
            if cell.type == "markdown":
                cell.prose = self._prose.get(source)
            if not cell.has_hidden:
                cell.outputs = [self._output(output) for output in raw.get("outputs", [])[:MOST_OUTPUTS]]
            shown.append(cell)
        return shown + [ShownCell("raw", "", card=card, comment=card.comment) for card in waiting.values()]

    def _read(self, student: str) -> list[dict[str, Any]]:
        folder = self._snapshot.course.layout.folder("autograded", self._snapshot.assignment.name, student)
        try:
            return list(json.loads((folder / f"{self._name}.ipynb").read_bytes())["cells"])
        except (FileNotFoundError, ValueError, KeyError):
            return []

    def _typeset_prose(self, known: list[str], master: MasterNotebook) -> dict[str, Markup]:
        """By source. Only text that the instructor wrote is typeset: a student's is shown as it was typed."""
        sources = [text for text, cell in zip(known, master.cells, strict=True) if cell.cell_type == "markdown"]
        for step in ("source", "release"):
            path = self._snapshot.course.layout.folder(step, self._snapshot.assignment.name) / f"{self._name}.ipynb"
            with suppress(FileNotFoundError, NotANotebook):
                cells = read_notebook(path.read_bytes()).cells
                sources += [self._split(cell.source)[0] for cell in cells if cell.type == "markdown"]
        prose = {}
        for source in sources:
            with suppress(LatexError):  # it was written for MathJax, which knows more
                prose[source] = to_html(source)
        return prose

    def _split(self, source: str) -> tuple[str, list[str]]:
        """The text outside hidden regions, and the lines inside. A region that never ends runs to the cell's end."""
        shown, hidden, end = [], [], None
        for line in source.split("\n"):
            end = end or next((end for begin, end in self._delimiters if begin in line), None)
            if end is None:
                shown.append(line)
                continue
            hidden.append(line)
            end = None if end in line else end
        return "\n".join(shown).strip("\n"), hidden

    def _output(self, output: dict[str, Any]) -> ShownOutput:
        data = output.get("data", {})
        png = "".join(_joined(data.get("image/png")).split())
        if len(png) <= LARGEST_PICTURE and _BASE64.fullmatch(png):
            return ShownOutput(png=png)
        error = output.get("output_type") == "error"
        if error:
            text = _joined(output.get("traceback"), "\n") or f"{output.get('ename')}: {output.get('evalue')}"
        else:
            text = _joined(output.get("text") or data.get("text/plain"))
        # A later cell's traceback can quote a function that a hidden test defined.
        lines = _COLOURS.sub("", text).rstrip().split("\n")
        kept = ("[…]" if any(secret in line for secret in self._secrets) else line for line in lines)
        return ShownOutput(_encodable(cut("\n".join(kept))), error=error)


def _joined(text: Any, separator: str = "") -> str:
    """Notebooks store text whole or as a list of lines."""
    return _encodable(separator.join(map(str, text)) if isinstance(text, list) else str(text or ""))


def _encodable(text: str) -> str:
    # JSON can spell half of a surrogate pair.
    return text.encode(errors="replace").decode()
