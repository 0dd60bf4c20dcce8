"""What an earlier version handed out and graded still opens. `format_1/` holds its files, and is never regenerated."""

import shutil
from pathlib import Path

import pytest

from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.course import Course
from gabarito.grader.keep.standings import standings
from gabarito.grader.kinds.lost import LostQuestion
from gabarito.grader.run.grade import grade_class

STORED = Path(__file__).with_name("format_1")


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.setenv("GABARITO_SECRET", "a secret for tests")
    return Course(shutil.copytree(STORED, tmp_path / "course"))


def test_every_item_still_gives_what_was_recorded_and_the_result_is_current(course):
    questions = Sheets(course, course.assignment("everything")).of("s001")
    assert len(questions) == 82
    assert {each.id: each.cause for each in questions if isinstance(each, LostQuestion)} == {}
    assert [(each.status, each.total) for each in standings(course, course.assignment("graded"))] == [("graded", 2)]


@pytest.mark.parametrize(("name", "total"), [("late", 5), ("total_set", 9)])
def test_a_late_result_with_overrides_gives_the_same_total_and_keeps_its_judged_scores(course, name, total):
    assignment = course.assignment(name)
    (before,) = standings(course, assignment)
    assert (before.total, [(item.result.score, item.score) for item in before.items]) == (total, [(6, 6), (4, 1.5)])
    run = grade_class(course, assignment)
    (after,) = run.standings
    assert (after.total, after.result.score, run.changes) == (total, total, [])


@pytest.mark.parametrize(
    ("name", "total", "reason"), [("late", 5, "late penalty 2.5 → 0"), ("total_set", 9, "total override: removed")]
)
def test_taking_back_what_an_old_result_was_graded_under_is_reported(course, name, total, reason):
    path = course.assignment(name).path
    path.write_text(path.read_text().partition("[[override]]")[0].replace("2027-03-15", "2027-04-15"))
    assert standings(course, course.assignment(name))[0].total == 10
    (change,) = grade_class(course, course.assignment(name)).changes
    assert (change.before, change.after) == (total, 10)
    assert change.reasons == ["true_false 1.5 → 4 (override removed)", reason]
