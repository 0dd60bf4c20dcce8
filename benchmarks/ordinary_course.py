"""An ordinary hand-written nbgrader assignment on five functions, with simulated submissions that all differ."""

import json
import random
from pathlib import Path

from timing import seconds

from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.source_text import as_source
from gabarito.exercises.tasks import Task
from gabarito.grader.course.cells import cell, nbgrader_metadata, notebook_bytes
from gabarito.grader.course.files import write_file
from gabarito.grader.kinds.task import slips_of

FUNCTIONS = ["entropy", "gini", "mutual_information", "best_split", "adaboost_alpha"]
LIGHT = "import numpy as np\nfrom numpy.testing import assert_allclose"
HEAVY = f"{LIGHT}\nimport matplotlib.pyplot as plt\nfrom sklearn.tree import DecisionTreeClassifier"
VISIBLE, HIDDEN = 2, 4  # assertions for each function


def _assertions(task: Task) -> list[str]:
    cases = (case.arguments for case in task.cases(b"benchmark"))
    unique = [each for each in cases if len(getattr(task.expected(each), "options", [0])) == 1]
    return [
        f"assert_allclose({task.call_text(each)}, {as_source(task.right_answer(each))}, atol=1e-9)" for each in unique
    ]


def make_course(root: Path, imports: str) -> None:
    cells = [cell("markdown", "title", "# Impurity and splits"), cell("code", "imports", imports)]
    for name in FUNCTIONS:
        task = Catalogue().get(name)
        assert isinstance(task, Task)
        signature, _, body = task.entry.code.strip().partition("\n")
        stub = f"{signature}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
        helpers = (need for need in task.prerequisites() if need.id not in FUNCTIONS and need.id in body)
        cells += [cell("code", need.id, need.entry.code.strip()) for need in helpers]
        lines = _assertions(task)
        test = [*lines[:VISIBLE], "### BEGIN HIDDEN TESTS", *lines[-HIDDEN:], "### END HIDDEN TESTS"]
        cells += [
            cell("markdown", f"{name}-text", task.statement("en")),
            cell("code", name, stub, nbgrader=nbgrader_metadata(name, solution=True)),
            cell(
                "code",
                f"{name}-test",
                "\n".join(test),
                nbgrader=nbgrader_metadata(f"{name}_test", solution=False, points=2),
            ),
        ]
    write_file(root / "source/ps1/ps1.ipynb", notebook_bytes(cells))
    write_file(root / "nbgrader_config.py", "c = get_config()\n")
    seconds(root, "nbgrader generate_assignment ps1")


def hand_in(root: Path, size: int) -> None:
    released = (root / "release/ps1/ps1.ipynb").read_text()
    catalogue = Catalogue()
    for number in range(size):
        rng, notebook = random.Random(number), json.loads(released)
        for each in notebook["cells"]:
            if each["id"] in FUNCTIONS and rng.random() > 0.05:
                right = catalogue.get(each["id"]).entry.code
                source = rng.choice(slips_of(right) or [right]) if rng.random() < 0.2 else right
                each["source"] = f"attempt_{number} = {rng.random()}\n{source}"
        folder = root / f"submitted/s{number:04}/ps1"
        write_file(folder / "ps1.ipynb", json.dumps(notebook, indent=1))
        write_file(folder / "timestamp.txt", "2027-03-01 12:00:00.000000 UTC")
