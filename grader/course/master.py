"""The instructor's version of a notebook's cells, as nbgrader's gradebook holds them."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from gabarito.grader.course.cells import nbgrader_metadata


@dataclass
class MasterCell:
    name: str
    cell_type: str
    source: str  # with hidden tests, and with solutions cleared
    locked: bool
    solution: bool = False
    task: bool = False
    points: float | None = None
    released: str | None = None  # the text that students were given, where it is known
    cell_id: str | None = None
    skipped: bool = False  # whether the instructor tagged it as not to be run

    @property
    def is_test(self) -> bool:
        return self.points is not None and not self.solution and not self.task

    @property
    def checksum(self) -> str:
        """nbgrader's checksum, by which it knows an untouched or a tampered cell."""
        grade = self.points is not None and not self.task
        fields = [self.source, self.cell_type, grade, self.solution, self.locked, self.name]
        text = "".join(map(str, [*fields, *([float(self.points or 0)] if grade else [])]))
        return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()

    def metadata(self) -> dict[str, Any]:
        flags = {"locked": self.locked, "task": self.task, "grade": self.points is not None and not self.task}
        described = {"cell_type": self.cell_type, "checksum": self.checksum}
        return nbgrader_metadata(self.name, solution=self.solution, points=self.points) | flags | described


@dataclass
class MasterNotebook:
    name: str
    kernelspec: dict[str, Any]
    cells: list[MasterCell] = field(default_factory=list)
    ordered: bool = False  # whether `cells` are known to be in the notebook's order, which the gradebook does not keep
    prose: set[str] = field(default_factory=set)  # the text of the cells that nbgrader does not track

    @property
    def is_python(self) -> bool:
        spec = self.kernelspec
        return str(spec.get("language") or spec.get("name") or "python").lower().startswith("python")
