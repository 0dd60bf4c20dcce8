"""What an earlier version handed out and graded still opens. `format_1/` holds its files, and is never regenerated."""

import shutil
from pathlib import Path

from gabarito.grader.assign.questions import LostQuestion
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.course import Course
from gabarito.grader.keep.standings import standings

STORED = Path(__file__).with_name("format_1")


def test_every_item_still_gives_what_was_recorded_and_the_result_is_current(tmp_path, monkeypatch):
    monkeypatch.setenv("GABARITO_SECRET", "a secret for tests")
    course = Course(shutil.copytree(STORED, tmp_path / "course"))
    questions = Sheets(course, course.assignment("everything")).of("s001")
    assert len(questions) == 82
    assert {each.id: each.cause for each in questions if isinstance(each, LostQuestion)} == {}
    assert [(each.status, each.total) for each in standings(course, course.assignment("graded"))] == [("graded", 2)]
