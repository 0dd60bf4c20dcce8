"""Grades implementations that other people published, and shows which mistakes are named in them.

Run: python benchmarks/published_solutions.py FOLDER [--students N]

Each file in FOLDER is named `<task>__<n>.py`, defines that task's function, and starts with the comments `# source:`,
`# label: right` or `# label: wrong`, and `# cause:`. The files are not ours, so none is kept in this repository.
Whether a name is true is for the reader to judge, against the cause printed below it. Exits with 1 if a right file
loses a point, or if too few wrong ones get a name.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.tasks import Task
from gabarito.grader.course.result import ItemResult
from gabarito.grader.run.grade import grade_class

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.courses import make_course, result_of, submit

NAMING_TARGET = 0.8


@dataclass
class Solution:
    name: str
    task: str
    code: str
    is_right: bool
    cause: str
    results: list[ItemResult] = field(default_factory=list)  # one for each student who handed it in

    @property
    def loses_points(self) -> bool:
        return any(result.score < result.max_score for result in self.results)

    @property
    def is_named(self) -> bool:
        return all(result.mistakes for result in self.results)

    def __str__(self) -> str:
        scores = " ".join(f"{result.score:.2f}" for result in self.results)
        told = Counter(" + ".join(result.mistakes) or f"({result.verdict})" for result in self.results)
        names = ", ".join(name if len(told) == 1 else f"{name} ×{count}" for name, count in told.items())
        line = f"{self.name:34} {'right' if self.is_right else 'wrong'}  {scores}  {names}"
        return line if self.is_right and not self.loses_points else f"{line}\n    cause: {self.cause}"


def read_solutions(folder: Path) -> Iterator[Solution]:
    tasks = {item.id for item in Catalogue().items() if isinstance(item, Task)}
    for path in sorted(folder.glob("*__*.py")):
        code, task = path.read_text("utf-8"), path.stem.rpartition("__")[0]
        header = dict(reversed(re.findall(r"^# (label|cause):[ \t]*(.*?)[ \t]*$", code, re.MULTILINE)))
        if task not in tasks:
            sys.exit(f"{path}: there is no task '{task}'.")
        if header.get("label") not in ("right", "wrong"):
            sys.exit(f"{path}: add the comment '# label: right' or '# label: wrong'.")
        yield Solution(path.stem, task, code, header["label"] == "right", header.get("cause", ""))


def grade(task: str, solutions: list[Solution], students: int) -> None:
    """Hands each solution in for that many students of one course, and keeps the results in it."""
    settings = f'title = "Published code"\n[[item]]\nuse = "{task}"\npoints = 1\n'
    with tempfile.TemporaryDirectory() as folder:
        course = make_course(folder, settings, students=students * len(solutions))
        handed_in = dict(zip(course.roster, solutions * students, strict=True))
        for student, solution in handed_in.items():
            submit(course, student, {task: solution.code})
        grade_class(course, course.assignment("hw"), jobs=1)
        for student, solution in handed_in.items():
            solution.results += result_of(course, student).items


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--students", type=int, default=3, help="how many hand in each file, each with other cases")
    options = parser.parse_args()
    solutions = list(read_solutions(options.folder))
    if not solutions or options.students < 1:
        parser.error(f"nothing to grade: {options.folder} needs files named <task>__<n>.py, and at least one student")
    for task, same_task in groupby(solutions, key=lambda solution: solution.task):
        grade(task, group := list(same_task), options.students)
        print(*group, sep="\n", flush=True)
    right, wrong = ([each for each in solutions if each.is_right == label] for label in (True, False))
    losing, named = sum(each.loses_points for each in right), sum(each.is_named for each in wrong)
    print(
        f"\n{len(solutions)} files, {options.students} students each.\n"
        f"Right: {losing} of {len(right)} lose a point.\n"
        f"Wrong: {named} of {len(wrong)} get a name for every student, and "
        f"{sum(not each.loses_points for each in wrong)} never lose a point."
    )
    return 0 if not losing and named >= NAMING_TARGET * len(wrong) else 1


if __name__ == "__main__":
    sys.exit(main())
