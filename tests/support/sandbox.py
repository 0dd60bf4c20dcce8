"""Cells run in the real sandbox, with no course around them."""

from contextlib import closing
from unittest.mock import patch

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute import confined
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.notebook_runner import Code, NotebookRunner
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.sandbox import Sandbox

PATIENT = Limits(cpu_seconds=30, wall_seconds=30)


def run_cells(cells, limits=None, files=None, access=None, landlock=confined.NEWEST_LANDLOCK):
    """`landlock` is the newest version of it that the sandbox may use."""
    cells = [Code(cell) if isinstance(cell, str) else cell for cell in cells]
    with patch.object(confined, "NEWEST_LANDLOCK", landlock), closing(Sandbox(access or Access(["numpy"]))) as sandbox:
        return NotebookRunner(sandbox, limits or Limits(), Workspace(files or {}), "", 1).run(cells)


def trouble(ran):
    """Why a cell failed, or nothing."""
    return ran.stopped or "".join(each.text for each in ran.reply.outputs if each.kind in ("error", "stderr"))
