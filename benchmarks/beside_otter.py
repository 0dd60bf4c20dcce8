"""Grades the ordinary assignment's submissions with Otter, without Docker and so without any confinement."""

import json
import os
import subprocess
import zipfile
from collections.abc import Sequence
from pathlib import Path

from timing import Cost, measured

from gabarito.grader.course.cores import cores

_TEST = """
from otter.test_files import test_case
OK_FORMAT, name = False, {name!r}
@test_case(points={points})
def test(env):
    exec({source!r}, env)
"""
_GRADE = """
import pathlib, sys
from otter.api import grade_submission
for notebook in map(pathlib.Path, sys.argv[1:]):
    notebook.with_suffix(".score").write_text(str(grade_submission(str(notebook), quiet=True).total))
"""


def _test_of(cell: dict) -> dict | None:
    return settings if (settings := cell["metadata"].get("nbgrader", {})).get("grade") else None


def otter_for_the_class(python: Path, course: Path, folder: Path, sample: int) -> tuple[Cost, dict[str, float]]:
    """A process for each core, timed on a sample and scaled so that start-up counts once. Also the sample's totals."""
    folder.mkdir()
    with zipfile.ZipFile(folder / "autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for cell in json.loads((course / "source/ps1/ps1.ipynb").read_text())["cells"]:
            if test := _test_of(cell):
                code = _TEST.format(name=test["grade_id"], points=test["points"], source="".join(cell["source"]))
                archive.writestr(f"tests/{test['grade_id']}.py", code)
    students = sorted(os.listdir(course / "submitted"))
    for student in students[:sample]:
        notebook = json.loads((course / "submitted" / student / "ps1/ps1.ipynb").read_text())
        notebook["cells"] = [cell for cell in notebook["cells"] if not _test_of(cell)]
        (folder / f"{student}.ipynb").write_text(json.dumps(notebook))

    def start(chosen: Sequence[str]) -> list[subprocess.Popen[bytes]]:
        environment = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
        files = [f"{student}.ipynb" for student in chosen]
        commands = ([python, "-c", _GRADE, *files[core :: cores()]] for core in range(cores()))
        return [subprocess.Popen(each, cwd=folder, env=environment, stderr=subprocess.DEVNULL) for each in commands]

    megabytes = measured(lambda: start(students[: cores()]), with_memory=True).megabytes
    first, whole = measured(lambda: start(students[: cores()])), measured(lambda: start(students[:sample]))
    scale = (len(students) - cores()) / (sample - cores())
    wall, cpu = (one + (more - one) * scale for one, more in zip(first[:2], whole[:2], strict=True))
    return Cost(wall, cpu, megabytes), {path.stem: float(path.read_text()) for path in folder.glob("*.score")}
