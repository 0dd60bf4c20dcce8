"""Small real courses for tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.course import SECRET_FILE, Course
from gabarito.grader.course.create import create_course
from gabarito.grader.course.result import read_result
from gabarito.grader.simulation import write_simulated_roster

BIN = Path(sys.executable).parent
EXERCISE_AND_BLOCK = """
[[item]]
use = "split_diagnostic"
points = 2
[[item]]
use = "true_false"
topic = "impurity"
"""


def make_course(tmp_path, assignment_toml, students=3, language="en", files=None):
    """A course with the assignment "hw" generated. Its secret is fixed, so that tests repeat."""
    root = Path(tmp_path) / "course"
    create_course(root, language)
    (root / SECRET_FILE).write_text("a secret for tests\n")
    write_simulated_roster(root, students)
    for name, text in {"assignments/hw.toml": assignment_toml, **(files or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    course = Course(root)
    generate(course, course.assignment("hw"))
    return course


def questions_of(course, student):
    return Sheets(course, course.assignment("hw")).of(student)


def answered(course, student, answers=None):
    """The student's notebook as JSON data: right everywhere, except where `answers` says otherwise."""
    questions = questions_of(course, student)
    filled = right_answers(questions) | (answers or {})
    return json.loads(handout(course.assignment("hw"), course.roster[student], questions, filled))


def hand_in(course, student, content, name="hw.ipynb", assignment="hw"):
    path = course.layout.folder("submitted", assignment, student) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    data = json.dumps(content) if isinstance(content, dict) else content
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def submit(course, student, answers):
    """Hands in these answers, by item id, and leaves the other items blank."""
    notebook = handout(course.assignment("hw"), course.roster[student], questions_of(course, student), answers)
    return hand_in(course, student, notebook)


def result_of(course, student, assignment="hw"):
    return read_result(course.layout.folder("autograded", assignment, student))


def run_program(course_or_dir, program, *args, env=None):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **(env or {})}
    folder = course_or_dir.root if isinstance(course_or_dir, Course) else course_or_dir
    command = [BIN / program, *map(str, args)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def run_cli(course_or_dir, *args, env=None):
    return run_program(course_or_dir, "gabarito", *args, env=env)
