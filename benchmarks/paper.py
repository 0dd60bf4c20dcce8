"""Times the paper exams of a simulated class against its notebooks: python benchmarks/paper.py [STUDENTS]"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gabarito.grader.course.create import create_course
from gabarito.grader.simulation import write_simulated_roster

ASSIGNMENT = """
title = "Decision trees"

[[item]]
use = "split_diagnostic"
points = 2

[[item]]
use = "true_false"
topic = "impurity"

[[item]]
use = "best_split"
points = 3
"""
REPEATS = 3


def seconds_to_generate(students: int, *options: str) -> float:
    """The whole command, on a fresh course."""
    with tempfile.TemporaryDirectory() as folder:
        root = create_course(Path(folder, "course")).root
        write_simulated_roster(root, students)
        (root / "assignments" / "exam.toml").write_text(ASSIGNMENT)
        command = [Path(sys.executable).with_name("gabarito"), "generate", "exam", *options]
        start = time.perf_counter()
        subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def main() -> None:
    students = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    runs = [(seconds_to_generate(students), seconds_to_generate(students, "--pdf")) for _ in range(REPEATS)]
    notebooks, both = map(statistics.median, zip(*runs, strict=True))
    print(f"{students} students, median of {REPEATS} runs")
    print(f"generate        {notebooks:5.2f} s")
    print(f"generate --pdf  {both:5.2f} s, {both / notebooks:.1f} times as long, notebooks included")
    print(f"peak memory     {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:5.0f} MB (on Linux)")


if __name__ == "__main__":
    main()
