"""A generated assignment with a simulated class. It uses only what release 0.1.0 has too.

Usage: generated_course.py FOLDER SIZE FUNCTION...
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from gabarito.grader.assign.generate import generate
from gabarito.grader.course.course import Course
from gabarito.grader.course.create import create_course
from gabarito.grader.simulation import simulate_class, write_simulated_roster


def make_class(root: Path, size: int, functions: Sequence[str]) -> None:
    write_simulated_roster(create_course(root).root, size)
    text = "".join(f'[[item]]\nuse = "{use}"\n' for use in ("split_diagnostic", *functions))
    (root / "assignments/ps1.toml").write_text(text + '[[item]]\nuse = "true_false"\ntopic = "impurity"')
    course = Course(root)
    generate(course, course.assignment("ps1"))
    simulate_class(course, course.assignment("ps1"))


if __name__ == "__main__":
    make_class(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
