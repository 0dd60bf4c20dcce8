"""Tells whether a mark was given for the answer that a student has now."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import msgspec

from gabarito.grader.course.cells import ANSWER_MARK
from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.course.result import ItemResult, StoredResult
from gabarito.grader.course.scanned import read_scanned
from gabarito.grader.decode.notebook import NotANotebook, SubmittedCell, read_notebook
from gabarito.grader.decode.submission import TIMESTAMP_FILE, Files, read_files
from gabarito.grader.keep.mark_files import Entry

_ADDED = "added-"  # how the autograded copy of a generated notebook starts the ids of the student's own cells
_PASTED = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")
ON_PAPER = "on paper"  # stands for the digest of a handwritten answer, which cannot change
_ON_TRIAL = "trial "  # starts the digest of an answer on a trial sheet, which a student may well give too


def submission_digest(files: Files) -> str:
    """The time is left out, because the same files handed in again are the same work."""
    return Files({name: data for name, data in files.contents.items() if name != TIMESTAMP_FILE}).digest()[:16]


@dataclass
class Answers:
    """One student's answers, as a marker sees them in `autograded/`. Notebooks are opened only when needed."""

    submission: str  # digest of the files; empty if it is not known
    folder: Path | None = None  # None when the answers are no longer on disk
    result: StoredResult | None = None  # None when nbgrader did the grading
    written: Sequence[MasterNotebook] = ()
    on_paper: bool = False
    _notebooks: dict[str, list[SubmittedCell]] = field(default_factory=dict)

    def fit(self, entry: Entry) -> bool:
        # With the same files, a mark also survives a later version that reads answers in another way.
        if entry.submission and entry.submission == self.submission:
            return True
        if entry.answer == ON_PAPER:  # It was given for the paper itself, so no scan of that changes it.
            return self.digest(entry.item).startswith(ON_PAPER)
        return bool(entry.answer) and entry.answer == self.digest(entry.item)

    def is_related_to(self, entry: Entry) -> bool:
        """What markers did in a rehearsal is no part of the history of a student's own work."""
        return self._is_trial or not entry.answer.startswith(_ON_TRIAL) or self.fit(entry)

    @property
    def _is_trial(self) -> bool:
        return bool(self.result and self.result.is_trial)

    def digest(self, item: str) -> str:
        digest = self._content_digest(item)
        return _ON_TRIAL + digest if digest and self._is_trial else digest

    def _content_digest(self, item: str) -> str:
        if self.folder is None:
            return ""
        judged = self._judged(item)
        if self.on_paper and not (judged and judged.parts):
            pictures = read_scanned(self.folder).seen_in.get(item)
            return ON_PAPER if pictures is None else f"{ON_PAPER}, scanned as {' '.join(pictures)}"
        if judged and judged.parts:
            content: list[object] = [part.typed for part in judged.parts]
        else:
            cells = self.cells(item)
            content = [(cell.source.strip(), cell.attachments or None) for cell in cells]
            content += [judged.answer if judged else "", *_pictures_beside(cells, self.folder)]
        if judged and judged.task and judged.task.shown:  # The same cell may show something else now.
            content.append(judged.task.shown)
        if self.is_somewhere_unknown(item):
            content.append(self.submission)
        return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:16]

    def cells(self, item: str) -> list[SubmittedCell]:
        """Those that hold the answer."""
        notebook, _, name = item.rpartition("/")
        return self._written_cells(notebook, name) if notebook else self._generated_cells(item)

    def text(self, item: str) -> str:
        """The answer as plain text, without its pictures."""
        judged, cells = self._judged(item), self.cells(item)
        if judged and judged.parts:
            texts = [f"{part.name} = {part.typed}" for part in judged.parts]
        elif judged and judged.id == judged.name:
            # An essay that is not in its own cell may be in any that the student added.
            cells = self.notebook(judged.notebook) if self.is_somewhere_unknown(item) else cells
            texts = [judged.answer, *(cell.source for cell in cells if _is_added(cell))]
        else:
            texts = [cell.source for cell in cells]
        return _PASTED.sub("…", ANSWER_MARK.sub("", "\n\n".join(texts))).strip()

    def has_pictures(self, item: str) -> bool:
        """Whether there is more to see than `text` gives."""
        judged, cells = self._judged(item), self.cells(item)
        is_shown = bool(judged and judged.task and judged.task.shown)
        return is_shown or any(cell.attachments or "![" in cell.source or "<img" in cell.source for cell in cells)

    def master_cell(self, judged: ItemResult) -> MasterCell | None:
        """The instructor's version of a hand-written notebook's cell."""
        cells = (cell for each in self.written if each.name == judged.notebook for cell in each.cells)
        return next((cell for cell in cells if cell.name == judged.cell), None)

    def _judged(self, item: str) -> ItemResult | None:
        return next((each for each in self.result.items if each.id == item), None) if self.result else None

    def is_somewhere_unknown(self, item: str) -> bool:
        """Whether the marker had to look for the answer, as in a PDF. Then any change to the files may be to it."""
        if not self.result or not (judged := self._judged(item)) or self.on_paper:
            return False
        # A written answer that was read whole has text and no notice. Hand-written notebooks keep no text here.
        unread = judged.verdict == "manual" and judged.id == judged.name and (judged.notices or not judged.answer)
        return not self.result.readable or bool(unread)

    def _generated_cells(self, item: str) -> list[SubmittedCell]:
        """The answer cell, and the cells that the student added under it."""
        cells = self.notebook(self.result.assignment) if self.result else []
        own = [cell for cell in _section(cells, item) if cell.grade_id]
        added = [cell for cell in _section(cells, item, f"{item}_check") if _is_added(cell)]
        return own + added

    def _written_cells(self, notebook: str, name: str) -> list[SubmittedCell]:
        cells = self.notebook(notebook)
        masters: dict[str, MasterCell] = {
            cell.name: cell for each in self.written if each.name == notebook for cell in each.cells
        }
        solutions = [cell.name for cell in masters.values() if cell.solution]
        if name in masters and masters[name].is_test:
            above = takewhile(lambda cell: cell.grade_id != name, cells)
            name = next((cell.grade_id for cell in reversed([*above]) if cell.grade_id in solutions), name)
        if name in solutions:
            return list(_section(cells, name))
        # A task may be answered anywhere in the notebook.
        return [cell for cell in cells if not cell.grade_id or cell.grade_id in solutions]

    def notebook(self, notebook: str) -> list[SubmittedCell]:
        if notebook not in self._notebooks and self.folder:
            with suppress(OSError, NotANotebook):
                self._notebooks[notebook] = read_notebook((self.folder / f"{notebook}.ipynb").read_bytes()).cells
        return self._notebooks.get(notebook, [])


def _is_added(cell: SubmittedCell) -> bool:
    return cell.id.startswith(_ADDED) and not cell.id.endswith("-note")


def _section(cells: list[SubmittedCell], *names: str) -> Iterator[SubmittedCell]:
    """The cells with these names, each with the cells after it up to the next one that nbgrader tracks."""
    inside = False
    for cell in cells:
        inside = cell.grade_id in names if cell.grade_id else inside
        if inside:
            yield cell


def _pictures_beside(cells: Collection[SubmittedCell], folder: Path) -> list[str]:
    """Digests of the files that these cells show."""
    text = "\n".join(cell.source for cell in cells if "](" in cell.source or "<img" in cell.source)
    files = read_files(folder, ["*.ipynb", "*.json"]).contents if text else {}
    return [hashlib.sha256(data).hexdigest() for name, data in files.items() if name in text]
