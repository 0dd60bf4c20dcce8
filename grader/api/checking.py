"""Runs a notebook's visible checks, as a student would before handing it in."""

from dataclasses import dataclass
from pathlib import Path

from gabarito.exercises.standalone.checks import report
from gabarito.grader.assign.setup_cell import check_phrases
from gabarito.grader.run import check


@dataclass
class CheckReport:
    """Its texts are in the notebook's language."""

    passed: bool
    items: dict[str, str]  # what the checks say, by item id
    remarks: list[str]  # notices about the whole notebook, and then the conclusion


def check_notebook(path: Path | str) -> CheckReport:
    """Runs the visible checks from a clean state. It needs no course and no secret.

    It is meant for your own notebook: on a machine that cannot confine code, the notebook runs with all your rights.

    Args:
        path: A handout, answered or not.

    Example:
        print(check_notebook("handouts/hw/s001/hw.ipynb").passed)
    """
    checked = check.check_notebook(Path(path))
    conclusion = check_phrases(checked.language)["passed" if checked.passed else "failed"]
    items = {id: report(lines) for id, lines in checked.items.items()}
    return CheckReport(checked.passed, items, [*checked.notices, conclusion])
