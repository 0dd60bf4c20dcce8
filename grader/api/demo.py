"""Runs the whole job on a simulated class."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.api.creating import create_course
from gabarito.grader.assign.generate import generate
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import SETTINGS_FILE, Course
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.publish.report import write_report
from gabarito.grader.run.grade import Run, grade_class
from gabarito.grader.simulation import simulate_class, write_simulated_roster

_MARK = ".gabarito-demo"
_STUDENTS = 30
_SHOWN_STUDENT = "s004"  # the first whose answers are ordinary


@dataclass
class Demo:
    course: Course
    assignment: Assignment
    run: Run
    handout: Path  # one student's
    feedback: Path  # the same student's
    report: Path


def run_demo(
    folder: Path | str,
    language: str = "en",
    *,
    tell: Callable[[str], None] = lambda text: None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Demo:
    """Makes a course, has simulated students answer an assignment, grades it, and writes the feedback and report.

    Args:
        folder: A new or empty folder. An earlier demo in it is moved aside.
        language: What students read: "en" or "pt-BR".
        tell: Called with a sentence about each step.
        progress: As in `grade_class`.

    Example:
        print(run_demo("demo", tell=print).report)
    """
    make_room(Path(folder), tell)
    course = demo_course(Path(folder), language)
    assignment = course.assignment("sample")
    tell(f"Generating a notebook for each of {_STUDENTS} simulated students.")
    generate(course, assignment, solutions=True)
    tell("Answering them: rightly, with known mistakes, not at all (s002) and with an endless loop (s003).")
    simulate_class(course, assignment, runaway=True)
    try:
        run = grade_class(course, assignment, progress=progress)
    except CannotConfine as reason:
        tell(f"Not confining the demo's own code: {reason}.")
        run = grade_class(course, assignment, confined=False, progress=progress)
    write_feedback(course, assignment)
    handout = course.handout_folder(assignment.name, _SHOWN_STUDENT) / f"{assignment.name}.ipynb"
    feedback = course.layout.folder("feedback", assignment.name, _SHOWN_STUDENT) / f"{assignment.name}.html"
    return Demo(course, assignment, run, handout, feedback, write_report(course, assignment))


def make_room(folder: Path, tell: Callable[[str], None]) -> None:
    if not folder.exists() or not any(folder.iterdir()):
        return
    if not (folder / _MARK).exists():
        raise InputError(f"{folder} is not empty. Name a new folder for the demo.")
    # Somebody may have gone on to use a demo as their course, so it is set aside and never deleted.
    backup = next(path for number in count(1) if not (path := Path(f"{folder.resolve()}.{number}")).exists())
    shutil.move(folder, backup)
    tell(f"Moved the last demo to {backup}")


def demo_course(folder: Path, language: str) -> Course:
    create_course(folder, language)
    (folder / _MARK).touch()
    write_simulated_roster(folder, _STUDENTS)
    for name, old, new in (
        (SETTINGS_FILE, "cpu_seconds = 5", "cpu_seconds = 2"),
        ("assignments/sample.toml", "release_keys = false", "release_keys = true"),
    ):
        (folder / name).write_text((folder / name).read_text("utf-8").replace(old, new), "utf-8")
    return Course(folder)
