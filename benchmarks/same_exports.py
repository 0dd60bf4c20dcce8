"""Checks that another checkout exports the same grades: python benchmarks/same_exports.py OTHER_CHECKOUT [STUDENTS]

For each ready assignment, the other checkout makes a course with a simulated class. Each checkout then grades, marks
and exports a copy of it, and the files are compared byte for byte. Last, this checkout exports the other's graded copy,
to show that stored results open whole. The Moodle worksheet has no column for comments, so only its grades count.
The names of mistakes in the JUnit file and the term's `calculation` column are no grades, and are left out.
"""

import argparse
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

HERE = Path(__file__).resolve().parent.parent
DUE = datetime(2027, 3, 15, 12)
HOURS_LATE = (2, 30, 0.1, 100)  # past each step, and within the grace period
POLICY = f"""due = {DUE.isoformat()}Z
groups = [["s004", "s005"]]
late.grace_minutes = 15
late.steps = [
  {{ after_hours = 0, percent = 12.5 }}, {{ after_hours = 24, percent = 33 }}, {{ after_hours = 72, percent = 100 }},
]
"""
EXPORTS = {
    "scores.csv": "{name} --to csv",
    "scaled.csv": "{name} --to csv --scale 7 --missing-as-zero --decimal-comma",
    "term.csv": "--to csv --scale 10",
    "junit.xml": "{name} --to junit",
    "moodle.csv": "{name} --to moodle --worksheet moodle.csv",
    "canvas.csv": "{name} --to canvas --worksheet canvas.csv --column Work",
}
SIMULATE = """
import sys
from gabarito.grader.course.course import Course
from gabarito.grader.simulation import simulate_class
course = Course(".")
assignment = course.assignment(sys.argv[1])
simulate_class(course, assignment)
print(*(slot.id for slot in assignment.slots))
"""


def python(checkout: Path, folder: Path, *arguments: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout / ".namespace"), "GABARITO_SECRET": "a secret for comparing"}
    run = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(f"{arguments} failed with {checkout}:\n{run.stderr}")
    return run.stdout


def gabarito(checkout: Path, folder: Path, command: str) -> None:
    python(checkout, folder, "-m", "gabarito.grader", *command.split())


def make_class(checkout: Path, root: Path, name: str, size: int) -> None:
    ids, rng = [f"s{number:03}" for number in range(1, size + 1)], random.Random(name)
    write_lists(root, ids)
    path = root / f"assignments/{name}.toml"
    extensions = "".join(f"extensions.{id} = {(DUE + timedelta(hours=26)).isoformat()}Z\n" for id in ids[4::5])
    path.write_text(POLICY + extensions + path.read_text("utf-8"), "utf-8")
    gabarito(checkout, root, f"generate {name}")
    items = python(checkout, root, "-c", SIMULATE, name).split()
    for number, id in enumerate(ids[1::2]):
        moment = DUE + timedelta(hours=HOURS_LATE[number % len(HOURS_LATE)])
        (root / f"submitted/{id}/{name}/timestamp.txt").write_text(f"{moment} UTC")
    for id in ids[10::6]:
        shutil.rmtree(root / "submitted" / id)
    (root / f"submitted/s009/{name}/{name}.ipynb").write_text("%PDF-1.7")
    overrides = [f'student = "{id}"\nitem = "{rng.choice(items)}"\nscore = 0.625' for id in ids[3::7]]
    overrides += [f'student = "{id}"\nscore = 6.125' for id in ids[10::9]]
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f'\n[[override]]\nreason = "Appeal"\n{override}\n' for override in overrides)


def write_lists(root: Path, ids: list[str]) -> None:
    """The roster, and an empty worksheet for each platform."""
    tables = {
        "roster.csv": ("id,name,email", "{id},Simulated {id},{id}@example.org"),
        "moodle.csv": (
            "Identifier,Full name,ID number,Grade,Maximum Grade",
            "Participant {n},Simulated {id},{id},,100",
        ),
        "canvas.csv": (
            "Student,ID,SIS User ID,Section,Work (1)\n    Points Possible,,,,7",
            "Simulated {id},{n},{id},A,",
        ),
    }
    for file, (header, row) in tables.items():
        (root / file).write_text("\n".join([header, *(row.format(id=id, n=n) for n, id in enumerate(ids, 1000)), ""]))


def mark(root: Path) -> None:
    """Writes what formgrader would: marks on most essays, and a few changed scores, extra credits and comments."""
    owner = (
        "JOIN base_cell c ON c.id = x.cell_id JOIN submitted_notebook n ON n.id = x.notebook_id "
        "JOIN submitted_assignment s ON s.id = n.assignment_id"
    )
    order, rng = "ORDER BY s.student_id, c.name", random.Random(0)
    with closing(sqlite3.connect(root / "gradebook.db")) as database, database:
        grades = (
            f"SELECT x.id, x.needs_manual_grade, g.max_score FROM grade x {owner} JOIN grade_cells g ON g.id = c.id"
        )
        for id, waiting, points in database.execute(f"{grades} {order}").fetchall():
            if rng.random() < (0.8 if waiting else 0.05):
                marking = "UPDATE grade SET manual_score = ?, extra_credit = ?, needs_manual_grade = 0 WHERE id = ?"
                database.execute(marking, (points * rng.randint(0, 8) / 8, rng.choice([None, None, 0.25]), id))
        for (id,) in database.execute(f"SELECT x.id FROM comment x {owner} {order}").fetchall():
            if rng.random() < 0.1:
                database.execute("UPDATE comment SET manual_comment = 'Say why.' WHERE id = ?", (id,))


def grade_a_copy(checkout: Path, course: Path, copy: Path, name: str) -> None:
    shutil.copytree(course, copy)
    gabarito(checkout, copy, f"grade {name}")
    mark(copy)
    gabarito(checkout, copy, f"grade {name}")


def exports(checkout: Path, root: Path, name: str) -> dict[str, bytes]:
    for file, options in EXPORTS.items():
        gabarito(checkout, root, f"export {options.format(name=name)} --output exports/{file}")
    files = {file: (root / "exports" / file).read_bytes() for file in EXPORTS}
    files["junit.xml"] = re.sub(rb'(message="[\d.-]+ of [\d.]+)[^"]*', rb"\1", files["junit.xml"])
    if b",calculation" in files["term.csv"]:
        files["term.csv"] = re.sub(rb",[^,\r\n]*\r\n", b"\r\n", files["term.csv"])
    return files


def differing_exports(other: Path, blank: Path, name: str, size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        course, theirs, ours = (Path(folder, each) for each in ("course", "theirs", "ours"))
        make_class(other, shutil.copytree(blank, course), name, size)
        grade_a_copy(other, course, theirs, name)
        grade_a_copy(HERE, course, ours, name)
        expected = exports(other, theirs, name)
        found = {"graded here": exports(HERE, ours, name), "stored there": exports(HERE, theirs, name)}
    return [f"{file} ({how})" for how, files in found.items() for file in files if files[file] != expected[file]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", metavar="OTHER_CHECKOUT", type=lambda text: Path(text).resolve())
    parser.add_argument("students", nargs="?", type=int, default=300)
    arguments = parser.parse_args()
    # Without this folder, Python would import the installed Gabarito, and compare it with itself.
    if not (arguments.other / ".namespace/gabarito/grader").is_dir():
        parser.error(f"{arguments.other} is not a checkout of Gabarito: it has no .namespace/gabarito/grader.")
    if arguments.students < 20:
        parser.error("a class needs 20 students to have every kind of case.")
    same = True
    with tempfile.TemporaryDirectory() as folder:
        gabarito(arguments.other, Path(folder), "init course")
        blank = Path(folder, "course")
        for name in sorted(path.stem for path in blank.glob("assignments/*.toml")):
            differing = differing_exports(arguments.other, blank, name, arguments.students)
            verdict = f"DIFFERENT: {', '.join(differing)}" if differing else f"{len(EXPORTS)} exports identical"
            print(f"{name:20} {arguments.students} students: {verdict}", flush=True)
            same &= not differing
    sys.exit(0 if same else 1)


if __name__ == "__main__":
    main()
