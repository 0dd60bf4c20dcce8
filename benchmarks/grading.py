"""`gabarito grade` beside `nbgrader autograde`: whole processes, confinement on, nothing cached.

python benchmarks/grading.py [ordinary] [heavy] [generated] [scale]
"""

import json
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import ordinary_course
from generated_course import make_class
from timing import peak_megabytes, seconds

from gabarito.grader.course.cores import cores

CLASS, SAMPLE, REPEATS = 300, 30, 3


def fresh(template: Path) -> Path:
    return shutil.copytree(template, Path(tempfile.mkdtemp(dir=template.parent), "course"))


def median(template: Path, command: str, repeats: int = REPEATS) -> float:
    return statistics.median(seconds(fresh(template), command) for _ in range(repeats))


def plain_class(empty: Path, size: int) -> Path:
    ordinary_course.hand_in(root := fresh(empty), size)
    return root


def scores(root: Path) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return database.execute(
            "SELECT s.student_id, c.name, g.auto_score FROM grade g JOIN base_cell c ON c.id = g.cell_id "
            "JOIN submitted_notebook n ON n.id = g.notebook_id "
            "JOIN submitted_assignment s ON s.id = n.assignment_id ORDER BY 1, 2"
        ).fetchall()


def nbgrader_for_the_class(empty: Path, options: str, processes: int) -> tuple[float, Path]:
    """Timed on a sample, and scaled so that its start-up counts once."""

    def run(size: int) -> tuple[float, Path]:
        root = plain_class(empty, size)
        digits = ("".join(str(digit) for digit in range(first, 10, processes)) for first in range(processes))
        return seconds(root, *(f"nbgrader autograde ps1 {options} --student=*[{own}]" for own in digits)), root

    (first, _), (sample, root) = run(processes), run(SAMPLE)
    return first + (sample - first) / (SAMPLE - processes) * (CLASS - processes), root


def students_own_seconds(root: Path) -> float:
    """CPU time to compile and run every autograded cell in this one warm process."""
    notebooks = [json.loads(path.read_text()) for path in root.glob("autograded/*/ps1/ps1.ipynb")]
    for _ in range(2):  # the first pass imports
        began = time.process_time()
        for notebook in notebooks:
            names: dict[str, object] = {}
            for cell in notebook["cells"]:
                with suppress(Exception):
                    exec(cell["source"] if cell["cell_type"] == "code" else "", names)
    return time.process_time() - began


def compare(empty: Path, label: str) -> float:
    stock, theirs = nbgrader_for_the_class(empty, "", 1)
    template = plain_class(empty, CLASS)
    ours = median(template, "gabarito grade ps1")
    memory = peak_megabytes(graded := fresh(template), "gabarito grade ps1")
    if scores(graded)[: len(scores(theirs))] != scores(theirs):
        raise SystemExit("the two disagree on a score")
    print(f"{label}: {ours:.2f} s and {memory:.0f} MB; stock nbgrader {stock:.0f} s: {stock / ours:.0f} times")
    if label == "ordinary":
        best, _ = nbgrader_for_the_class(empty, "--Execute.shutdown_kernel=immediate", cores())
        print(f"  nbgrader at its best {best:.0f} s: {best / ours:.0f} times")
        print(f"  the notebooks' own code is {students_own_seconds(graded) / (ours * cores()):.0%} of the cores' time")
        again = seconds(graded, "gabarito grade ps1")
        print(f"  regrading the unchanged class: {again:.2f} s, {again / ours:.2f} of it")
        one = plain_class(empty, 1)
        for mine, other in (("grade ps1", "autograde ps1"), ("--help", "--help")):
            a, b = median(one, f"gabarito {mine}"), median(one, f"nbgrader {other}")
            print(f"  one submission, `{mine}`: {a:.2f} s against {b:.2f} s, {a / b:.2f} of it")
    return stock


def generated(folder: Path, stock: float | None) -> None:
    make_class(root := folder / "generated", CLASS, ordinary_course.FUNCTIONS)
    ours, memory = median(root, "gabarito grade ps1"), peak_megabytes(fresh(root), "gabarito grade ps1")
    print(
        f"generated: {ours:.2f} s and {memory:.0f} MB" + (f": {stock / ours:.0f} times stock nbgrader" if stock else "")
    )


def main(parts: list[str]) -> None:
    print(f"{CLASS} submissions on {cores()} cores. nbgrader is timed on {SAMPLE} of them, and scaled.")
    with tempfile.TemporaryDirectory() as name:
        folder, stock = Path(name), None
        ordinary_course.make_course(folder / "light", ordinary_course.LIGHT)
        if "ordinary" in parts:
            stock = compare(folder / "light", "ordinary")
        if "generated" in parts:
            generated(folder, stock)
        if "heavy" in parts:
            ordinary_course.make_course(folder / "heavy", ordinary_course.HEAVY)
            compare(folder / "heavy", "with scikit-learn and matplotlib")
        if "scale" in parts:
            small, large = (plain_class(folder / "light", size) for size in (CLASS, 10 * CLASS))
            a, b = median(small, "gabarito grade ps1"), median(large, "gabarito grade ps1", 1)
            memory = peak_megabytes(fresh(large), "gabarito grade ps1")
            print(f"{10 * CLASS} submissions: {b:.1f} s and {memory:.0f} MB, {b / a:.1f} times the time of {CLASS}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["ordinary", "generated", "heavy", "scale"])
