"""What an earlier version handed out and graded still opens. `format_1/` holds its files, and is never regenerated."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gabarito.grader import InputError, rename_student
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


@pytest.fixture
def marked(course):
    """A course whose marks are only in its gradebook. The mark of s003 counts for s002 too."""
    root = course.root / "marked"
    with closing(sqlite3.connect(root / "gradebook.db")) as gradebook:
        gradebook.executescript((root / "gradebook.sql").read_text())
    return Course(root)


def totals_and_comments(everybody):
    return [(each.total, each.items[1].comment) for each in everybody]


def test_marks_that_were_only_in_the_gradebook_are_adopted(marked):
    hw, expected = marked.assignment("hw"), [(9.5, "Say why."), (7, ""), (7, "")]
    assert totals_and_comments(standings(marked, hw)) == expected
    (marked.root / "gradebook.db").unlink()
    run = grade_class(marked, hw, jobs=1)
    assert (totals_and_comments(run.standings), run.changes) == (expected, [])


def test_adopted_marks_belong_to_the_answers_and_points_that_were_graded(marked):
    path, notebook = marked.assignment("hw").path, marked.root / "submitted/s002/hw/hw.ipynb"
    path.write_text(path.read_text().replace("points = 4", "points = 8"))
    notebook.write_text(notebook.read_text().replace("An essay", "Another essay"))
    run = grade_class(marked, marked.assignment("hw"), jobs=1)
    assert totals_and_comments(run.standings) == [(13, "Say why."), (None, ""), (None, "")]


def test_a_changed_id_is_noticed_through_the_gradebook_and_can_be_renamed(marked):
    marked.roster_path.write_text(marked.roster_path.read_text().replace("\ns001,", "\nnew,"))
    with pytest.raises(InputError, match="gabarito rename s001 new"):
        standings(marked, marked.assignment("hw"))
    renamed = rename_student(marked, "s001", "new")
    assert totals_and_comments(standings(renamed, renamed.assignment("hw")))[0] == (9.5, "Say why.")
    assert grade_class(renamed, renamed.assignment("hw"), jobs=1).standings[0].total == 9.5
