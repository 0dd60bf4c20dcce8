"""A hand-written notebook as its student may see it: their cells and outputs, without what the instructor hid."""

from contextlib import suppress
from dataclasses import dataclass, field

from markupsafe import Markup
from math_core import LatexError

from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.decode.notebook import NotANotebook, read_notebook
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.kinds.explanation import cut
from gabarito.grader.publish.feedback.cards import Card
from gabarito.grader.publish.feedback.outputs import ShownOutput, joined, shown_outputs
from gabarito.grader.publish.feedback.own_cells import prose_of, read_cells
from gabarito.templates.html import to_html
from gabarito.templates.typeset import typeset

_SHORTEST_SECRET = 8  # a shorter line, such as `else:`, gives nothing away and turns up everywhere
_REGIONS = (
    ("ClearHiddenTests", "test", "HIDDEN TESTS"),
    ("ClearMarkScheme", "mark_scheme", "MARK SCHEME"),
)


@dataclass
class ShownCell:
    type: str
    source: str
    prose: Markup | None = None  # a text cell, typeset
    outputs: list[ShownOutput] = field(default_factory=list)
    has_hidden: bool = False
    card: Card | None = None
    comment: Markup | None = None


class WrittenNotebook:
    def __init__(self, snapshot: AssignmentSnapshot, master: MasterNotebook, hides_keys: bool) -> None:
        self._snapshot, self._name = snapshot, master.name
        layout = snapshot.course.layout
        self._delimiters = [
            (
                layout.setting(section, f"begin_{name}_delimeter", f"BEGIN {words}"),
                layout.setting(section, f"end_{name}_delimeter", f"END {words}"),
            )
            for section, name, words in _REGIONS
            if hides_keys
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
        folder = self._snapshot.course.layout.folder("autograded", self._snapshot.assignment.name, student)
        for raw in read_cells(folder / f"{self._name}.ipynb"):
            name = raw.get("metadata", {}).get("nbgrader", {}).get("grade_id", "")
            source, hidden = self._split(joined(raw.get("source")))
            cell = ShownCell(raw.get("cell_type", "raw"), cut(source), card=waiting.pop(name, None))
            cell.has_hidden = bool(hidden) or name in self._hiding
            cell.comment = (
                cell.card.comment if cell.card else typeset(self._snapshot.comment(student, (self._name, name)))
            )
            if cell.type == "markdown":
                cell.prose = (not raw.get("attachments") and self._prose.get(source)) or prose_of(raw, source)
            if not cell.has_hidden:
                cell.outputs = shown_outputs(raw, self._secrets)
            shown.append(cell)
        return shown + [ShownCell("raw", "", card=card, comment=card.comment) for card in waiting.values()]

    def _typeset_prose(self, known: list[str], master: MasterNotebook) -> dict[str, Markup]:
        """The instructor's own text cells, by source. They are typeset once for the whole class."""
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
