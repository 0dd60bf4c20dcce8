"""Times every command, and the Python API, on a Portuguese course: python benchmarks/term.py [STUDENTS]"""

import shutil
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import ordinary_course
from timing import seconds

from gabarito.grader.assign.generate import generate
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import write_csv
from gabarito.grader.keep.standings import standings
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.run.grade import grade_class
from gabarito.grader.simulation import simulate_class, write_simulated_roster

NAME = "trees"


def write_moodle_download(course: Course, name: str) -> None:
    """Moves the simulated submissions into `moodle.zip`, and writes `moodle.csv`."""
    rows = [["Identifier", "Full name", "ID number", "Grade", "Maximum Grade", "Last modified (submission)"]]
    with zipfile.ZipFile(course.root / "moodle.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, student in enumerate(course.roster.values(), 1000):
            folder = course.layout.folder("submitted", name, student.id)
            archive.write(folder / f"{name}.ipynb", f"{student.name}_{number}_assignsubmission_file/Copy.ipynb")
            rows.append([f"Participant {number}", student.name, student.id, "", "10.00", "14 March 2027, 9:51 PM"])
            shutil.rmtree(folder)
    (course.root / "moodle.csv").write_bytes(write_csv(rows))


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "course")

        def show(command: str, where: Path = root, note: str = "") -> None:
            print(f"{seconds(where, command):7.2f} s  {command}{note}", flush=True)

        print(f"{size} students")
        show("gabarito init course --language pt-BR", Path(folder))
        write_simulated_roster(root, size)
        for command in (
            "list",
            "preview customer_split",
            "validate",
            f"generate {NAME}",
            f"generate {NAME} --one-link",
        ):
            if command != "validate" or size <= 300:  # it does not depend on the class
                show(f"gabarito {command}")
        print(
            f"           the shared notebook has {(root / f'release/{NAME}/{NAME}.ipynb').stat().st_size / 1e6:.2f} MB"
        )
        (root / f"release/{NAME}/{NAME}.ipynb").unlink()
        show(f"gabarito generate {NAME} --pdf")
        course = Course(root)
        assignment = course.assignment(NAME)
        simulate_class(course, assignment)
        show(f"gabarito check submitted/s001/{NAME}/{NAME}.ipynb")
        write_moodle_download(course, NAME)
        show(f"gabarito collect {NAME} moodle.zip --worksheet moodle.csv")
        show(f"gabarito grade {NAME}")
        show(f"gabarito grade {NAME}", note=", unchanged")
        for command in (f"feedback {NAME}", f"report {NAME}", "export --to csv", "practice site"):
            show(f"gabarito {command}")
        for target in ("csv", "moodle", "moodle-feedback", "gradescope"):
            show(f"gabarito export {NAME} --to {target}")
        for function in (generate, grade_class, standings, write_feedback):
            began = time.perf_counter()
            function(course, assignment)
            print(f"{time.perf_counter() - began:7.2f} s  {function.__name__}(), again")
        if size > 300:
            return
        show("nbgrader export")
        ordinary_course.make_course(plain := Path(folder, "plain"), ordinary_course.LIGHT)
        show("nbgrader generate_assignment ps1 --force", plain, ", one notebook")
        show("nbgrader validate release/ps1/ps1.ipynb", plain)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
