"""A hand-written notebook as the instructor wrote it, with its solutions and hidden tests."""

import json
from dataclasses import dataclass
from functools import cached_property

from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.decode.notebook import SubmittedCell, read_notebook

# nbgrader rewrites a test that has one of these, so its text cannot be compared with the gradebook's.
_REWRITTEN = ("AUTOTEST", "BEGIN SOLUTION", "BEGIN MARK SCHEME")


@dataclass
class SourceNotebook:
    name: str
    content: bytes

    @cached_property
    def cells(self) -> list[SubmittedCell]:
        return read_notebook(self.content).cells

    def as_master(self) -> MasterNotebook:
        """The tracked cells, for a notebook that nbgrader has not released yet."""
        raw = json.loads(self.content, strict=False)
        cells = []
        for cell, given in zip(self.cells, (each for each in raw["cells"] if isinstance(each, dict)), strict=True):
            if cell.grade_id:
                flags = given["metadata"]["nbgrader"]
                solution, task = bool(flags.get("solution")), bool(flags.get("task"))
                points = flags.get("points") if flags.get("grade") or task else None
                source = "" if solution else cell.source
                cells.append(MasterCell(cell.grade_id, cell.type, source, not solution, solution, task, points))
        return MasterNotebook(self.name, raw.get("metadata", {}).get("kernelspec", {}), cells)

    def changed_tests(self, released: MasterNotebook) -> list[str]:
        """The graded cells that were added, removed, edited or given other points since `released` was made."""
        now, before = ({c.name: c for c in each.cells if c.points is not None} for each in (self.as_master(), released))

        def edited(cell: MasterCell, old: MasterCell) -> bool:
            comparable = cell.is_test and not any(sign in cell.source for sign in _REWRITTEN)
            return cell.points != old.points or (comparable and cell.source.split() != old.source.split())

        return [
            name for name in now | before if name not in now or name not in before or edited(now[name], before[name])
        ]
