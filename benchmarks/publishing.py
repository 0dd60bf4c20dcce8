"""Times `validate`, `practice` and the Moodle quiz, in a course with the ready assignments.

python benchmarks/publishing.py [STUDENTS]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gabarito.grader.course.create import create_course
from gabarito.grader.simulation import write_simulated_roster


def main(size: int) -> None:
    commands = ["generate trees", "practice site", "export trees --to moodle-quiz"]
    if size <= 300:  # These hardly depend on the class.
        commands += ["export trees --to moodle-quiz --variants 500", "validate"]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "course")
        create_course(root, "pt-BR")
        write_simulated_roster(root, size)
        for command in commands:
            before = os.times()
            program = [sys.executable, "-m", "gabarito.grader", *command.split()]
            subprocess.run(program, cwd=root, check=True, capture_output=True)
            _, _, user, system, wall = (now - then for now, then in zip(os.times(), before, strict=True))
            print(f"{wall:6.1f} s, {user + system:6.1f} s of CPU  {command}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
