"""No total changes without a command saying whose and why."""

import json
import shutil

import pytest

from gabarito.grader import Course, export, grade_class, write_feedback
from gabarito.grader.api.accounts.feedback import feedback_account
from support.courses import answered, hand_in, make_course

HW = """due = 2020-03-15T12:00:00Z
late = { steps = [{ after_hours = 0, percent = 50 }] }
item = [{ use = "split_diagnostic", points = 4 }]
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("totals"), HW, students=2)
    for id, day in (("s001", 14), ("s002", 10)):
        (hand_in(course, id, answered(course, id)).parent / "timestamp.txt").write_text(f"2020-03-{day} 12:00:00 UTC")
    grade_class(course, course.assignment("hw"))
    return course.root


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded, tmp_path / "course"))


def test_exports_and_feedback_name_a_total_that_a_moved_deadline_changed_until_grade_has(course):
    (course.root / "assignments/hw.toml").write_text(HW.replace("03-15", "03-12"))
    hw, said = course.assignment("hw"), "hw: since it was last graded, s001 went from 4 to 2: late penalty 0 → 2."
    assert export(course, hw, "csv").warnings == [said]
    assert said in export(course, None, "csv").warnings
    assert said in feedback_account(course, hw, write_feedback(course, hw))[0].lines
    assert [change.student for change in grade_class(course, hw).changes] == ["s001"]
    assert export(course, hw, "csv").warnings == []


def test_a_score_that_an_upgrade_changed_is_not_put_down_to_the_key(course):
    path = course.layout.folder("autograded", "hw", "s001") / "result.json"
    stored = json.loads(path.read_text()) | {"engine": "0" * 32}
    stored["items"][0]["score"] = 3
    path.write_text(json.dumps(stored))
    (change,) = grade_class(course, course.assignment("hw")).changes
    assert change.reasons == ["split_diagnostic 3 → 4 (judged by another version of Gabarito)"]
