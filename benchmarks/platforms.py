"""Times `collect` and `export` for a simulated class beside stock `nbgrader export`, as whole processes.

python benchmarks/platforms.py [STUDENTS]
"""

import csv
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from gabarito.grader.assign.generate import generate
from gabarito.grader.course.course import Course
from gabarito.grader.course.create import create_course
from gabarito.grader.course.tables import write_csv
from gabarito.grader.simulation import write_simulated_roster

REPEATS = 3
ASSIGNMENT = "".join(f'[[item]]\nuse = "{task}"\n' for task in ("entropy", "gini", "best_split", "adaboost_alpha"))


def seconds(root: Path, command: str) -> float:
    program, *arguments = command.split()
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name(program), *arguments], cwd=root, check=True, capture_output=True)
    return time.perf_counter() - start


def write_download(course: Course) -> None:
    rows = [["Identifier", "Full name", "ID number", "Grade", "Maximum Grade", "Last modified (submission)"]]
    with zipfile.ZipFile(course.root / "moodle.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, student in enumerate(course.roster.values(), 1000):
            solved = course.solution_folder("bench", student.id) / "bench.ipynb"
            archive.write(solved, f"{student.name}_{number}_assignsubmission_file/Copy of bench.ipynb")
            rows.append([f"Participant {number}", student.name, student.id, "", "10.00", "14 March 2027, 9:51 PM"])
    (course.root / "moodle.csv").write_bytes(write_csv(rows))


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = create_course(Path(folder, "course")).root
        write_simulated_roster(root, size)
        (root / "assignments/bench.toml").write_text(ASSIGNMENT)
        course = Course(root)
        generate(course, course.assignment("bench"), solutions=True)
        write_download(course)
        collect = "gabarito collect bench moodle.zip --worksheet moodle.csv"
        times: dict[str, list[float]] = {"gabarito collect, the first time": []}
        for _ in range(REPEATS):
            for made in ("collected", "submitted"):
                shutil.rmtree(root / made, ignore_errors=True)
            times["gabarito collect, the first time"].append(seconds(root, collect))
        seconds(root, "gabarito grade bench")
        for command in (
            collect,
            "gabarito export bench --to csv",
            "gabarito export bench --to moodle",
            "nbgrader export",
        ):
            times[command] = [seconds(root, command) for _ in range(REPEATS)]
        with (root / "exports/bench-moodle.csv").open(encoding="utf-8-sig") as file:
            full = sum(row["Grade"] == "10" for row in csv.DictReader(file))
        if full != size:
            sys.exit(f"Only {full} of {size} right submissions came back with full marks.")
    stock = statistics.median(times["nbgrader export"])
    print(f"{size} students; the median of {REPEATS} runs, and its ratio to nbgrader export")
    for name, each in times.items():
        print(f"{statistics.median(each):6.2f} s {statistics.median(each) / stock:5.2f}  {name}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
