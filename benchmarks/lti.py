"""A class of 300 on the tests' platform: python benchmarks/lti.py"""

import sys
import tempfile
import time
from pathlib import Path

from gabarito.grader import Course, create_course, generate, grade_class
from gabarito.grader.simulation import write_simulated_roster

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.courses import answered, hand_in
from support.lti import Campus
from support.lti_platform import PAGE, member, running_platform
from support.server import ITEMS, Site

STUDENTS = 300


def timed(what, step):
    began, cpu = time.perf_counter(), time.thread_time()
    step()
    print(f"{what}: {time.perf_counter() - began:.2f} s, with {time.thread_time() - cpu:.2f} s of our CPU")


with tempfile.TemporaryDirectory() as folder, running_platform() as platform:
    root = create_course(Path(folder)).root
    write_simulated_roster(root, 1)
    (root / "assignments/hw.toml").write_text(f"release_keys = true\nreveal_reused = true\n{ITEMS}")
    generate(course := Course(root), course.assignment("hw"))
    platform.members["ml"][1:] = [member(f"s{number:03}") for number in range(1, STUDENTS + 1)]
    platform.add_column()
    campus = Campus(Site(course), platform)
    campus.register(campus.invite())
    timed(f"reading {STUDENTS // PAGE} pages, and enrolling everybody with a handout", campus.link)
    course = campus.course
    for id in course.roster:
        hand_in(course, id, answered(course, id, {"essay_error_rate": ""}))
    grade_class(course, course.assignment("hw"))

    def send():
        while campus.courier.send_grades():
            pass

    timed(f"sending {STUDENTS} grades", send)
    assert list(platform.gradebook.values()) == [3] * STUDENTS
    timed("finding that none has changed", send)
    assert len(platform.scores) == STUDENTS
