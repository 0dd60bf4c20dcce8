"""An ordinary nbgrader course with one simulated student, graded by stock nbgrader and by Gabarito."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

ASSIGNMENT, STUDENT = "ps", "s001"
_BIN = Path(sys.executable).parent
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class Exercise(NamedTuple):
    name: str
    answer: str
    test: str
    answer_tags: list[str] | None = None
    test_tags: list[str] | None = None


def write_course(folder: Path, notebooks: dict[str, list[Exercise]], config: str = "") -> Path:
    """The source notebooks are removed once released, so that no model solution turns a difference into a fault."""
    root = folder / "course"
    for name, exercises in notebooks.items():
        stubs = [each._replace(answer="raise NotImplementedError()") for each in exercises]
        _write(root / "source" / ASSIGNMENT / f"{name}.ipynb", stubs)
    (root / "nbgrader_config.py").write_text(f"c = get_config()\n{config}")
    _run(root, "nbgrader", "generate_assignment", ASSIGNMENT)
    for name, exercises in notebooks.items():
        _write(root / "submitted" / STUDENT / ASSIGNMENT / f"{name}.ipynb", exercises)
    shutil.rmtree(root / "source" / ASSIGNMENT)
    (root / "source" / ASSIGNMENT).mkdir()
    return root


def grade_with_nbgrader(course: Path) -> dict[str, float]:
    root = shutil.copytree(course, course.with_name("nbgrader"))
    _run(root, "nbgrader", "autograde", ASSIGNMENT)
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return dict(database.execute("SELECT c.name, g.auto_score FROM grade g JOIN base_cell c ON c.id = g.cell_id"))


def grade_with_gabarito(course: Path) -> dict[str, dict[str, Any]]:
    """Each test's item from result.json, with the first `error` of its answer or itself."""
    root = shutil.copytree(course, course.with_name("gabarito"))
    _run(root, "gabarito", "grade", ASSIGNMENT)
    folder = root / "autograded" / STUDENT / ASSIGNMENT
    items = {item["cell"]: item | {"error": ""} for item in json.loads((folder / "result.json").read_text())["items"]}
    for path in folder.glob("*.ipynb"):
        for cell in json.loads(path.read_text())["cells"]:
            item = items[cell["metadata"]["nbgrader"]["grade_id"].removesuffix("-answer")]
            for output in cell["outputs"]:
                if output["output_type"] == "error" or output.get("name") == "stderr":
                    item["error"] = item["error"] or " ".join(output.get("traceback") or [output["text"]])[-400:]
    return items


def _write(path: Path, exercises: list[Exercise]) -> None:
    cells = []
    for each in exercises:
        cells.append(_cell(f"{each.name}-answer", each.answer, each.answer_tags, solution=True))
        cells.append(_cell(each.name, each.test, each.test_tags, grade=True, locked=True, points=1))
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [cell | {"id": f"c{index}"} for index, cell in enumerate(cells)]
    path.write_text(
        json.dumps({"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5})
    )


def _cell(name: str, source: str, tags: list[str] | None, **flags: Any) -> dict[str, Any]:
    nbgrader = {
        "schema_version": 3,
        "grade_id": name,
        "grade": False,
        "solution": False,
        "locked": False,
        "task": False,
    }
    metadata = {"nbgrader": nbgrader | flags, "tags": tags or []}
    return {
        "cell_type": "code",
        "source": source.strip("\n"),
        "metadata": metadata,
        "outputs": [],
        "execution_count": None,
    }


def _run(folder: Path, program: str, *arguments: str) -> None:
    environment = os.environ | {
        "PATH": f"{_BIN}{os.pathsep}{os.environ['PATH']}",
        "IPYTHONDIR": str(folder / ".ipython"),
    }
    run = subprocess.run([_BIN / program, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{program} failed:\n{run.stderr[-3000:]}")
