"""Changing a student's id."""

import json
import shutil

import pytest

from gabarito import grader
from gabarito.grader import Course, InputError, collect_submissions, generate, grade_class, rename_student, standings
from support.courses import answered, make_course, questions_of, run_cli
from support.plain_course import mark, query

ESSAY = "essay_error_rate"
ASSIGNMENT = f"""# The comment stays.
due = 2027-03-15
groups = [["s002", "s003"]]
excused = ["s001"]
extensions.s001 = 2027-03-20
[[item]]
use = "split_diagnostic"
points = 6
[[item]]
use = "{ESSAY}"
points = 4
[[override]]
student = "s001"
item = "split_diagnostic"
score = 5
reason = "s001"
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """s003 handed in the notebook of s002."""
    course = make_course(tmp_path_factory.mktemp("renaming"), ASSIGNMENT, 3)
    for sender, owner in (("s001", "s001"), ("s003", "s002")):
        (course.root / "inbox" / sender).mkdir(parents=True)
        (course.root / "inbox" / sender / "hw.ipynb").write_text(json.dumps(answered(course, owner)))
    collect_submissions(course, course.assignment("hw"), course.root / "inbox")
    grade_class(course, course.assignment("hw"), jobs=1)
    for student in ("s001", "s002"):
        mark(course.root / "gradebook.db", student, ESSAY, 3)
    grader.set_comment(course, course.assignment("hw"), "s001", ESSAY, "Good.")
    return course.root


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded, tmp_path / "course"))


def edit_roster(course, *changes):
    path = course.root / "roster.csv"
    text = path.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)
    return Course(course.root)


def totals(course):
    return {each.student.id: each.total for each in standings(course, course.assignment("hw"))}


def test_renamed_students_keep_their_numbers_work_marks_and_settings(course):
    keys = questions_of(course, "s001")[0].key()
    assert "s001 is now a.1" in run_cli(course, "rename", "s001", "a.1").stdout
    course = rename_student(edit_roster(course, ("\ns002,", "\nb2,")), "s002", "b2")
    hw, expected = course.assignment("hw"), {"a.1": 8, "b2": 9, "s003": 9}
    assert totals(course) == expected
    assert (hw.excused, [*hw.extensions], hw.overrides[0].reason) == (["a.1"], ["a.1"], "s001")
    assert hw.path.read_text().startswith("# The comment stays.")
    assert (generate(course, hw).newcomers, questions_of(course, "a.1")[0].key()) == ([], keys)
    report = collect_submissions(course, hw, course.root / "inbox")
    assert (report.changed, report.unmatched) == ([], {})
    run = grade_class(course, hw, jobs=1, force=True)
    assert (totals(course), run.changes) == (expected, [])
    assert [(each.result.variant_of, each.result.notices) for each in run.standings] == [
        ("a.1", []),
        ("b2", []),
        ("b2", []),
    ]
    assert run.standings[0].items[1].comment == "Good."
    assert query(course.root / "gradebook.db", "SELECT id FROM student ORDER BY id") == [(id,) for id in expected]
    assert not (course.root / "submitted/s001").exists()


def test_ids_can_be_swapped_through_a_third_and_changed_back(course):
    for old, new in (("s001", "x"), ("s002", "s001"), ("x", "s002")):
        course = rename_student(course, old, new)
    grade_class(course, course.assignment("hw"), jobs=1, force=True)
    assert totals(course) == {"s002": 8, "s001": 9, "s003": 9}
    course = rename_student(rename_student(course, "s003", "y"), "y", "s003")
    assert totals(course)["s003"] == 9


def test_decisions_and_uploads_follow_the_student_also_in_a_clone(course, tmp_path):
    (course.root / "inbox/s001").rename(course.root / "inbox/unknown")
    (course.root / "inbox/unknown/hw.ipynb").write_text('{"cells": [{"cell_type": "code", "source": "x = 1"}]}')
    course = rename_student(course, "s001", "a1")
    collect_submissions(course, course.assignment("hw"), course.root / "inbox", assign={"unknown": "s001"})
    for old, new in (("a1", "b1"), ("s003", "x"), ("s002", "s003"), ("x", "s002")):
        course = rename_student(course, old, new)
    clone = shutil.copytree(course.root, tmp_path / "ci", ignore=shutil.ignore_patterns("collected", "submitted"))
    for each in (course, Course(clone)):
        assert not collect_submissions(each, each.assignment("hw"), each.root / "inbox").unmatched
        assert each.layout.students_in("submitted", "hw") == ["b1", "s002"]
        assert "x = 1" in (each.root / "submitted/b1/hw/hw.ipynb").read_text()


def test_a_rename_that_was_cut_short_is_refused_by_others_and_finished_by_the_next(course, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("gabarito.grader.api.renaming.rename_in_gradebook", lambda *_: 1 / 0)
        rename_student(course, "s001", "a1")
    with pytest.raises(InputError, match="gabarito rename s001 a1"):
        totals(Course(course.root))
    assert totals(rename_student(course, "s001", "a1"))["a1"] == 8


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([("\ns001,Simulated s001", "\nnew,Another Name")], "email that 's001' had.*`gabarito rename s001 new`"),
        ([("\ns001,", "\nnew,"), ("s001@", "new@")], "name that 's001' had.*`gabarito rename s001 new`"),
        ([("\ns001,", "\nx,"), ("\ns002,", "\ns001,"), ("\nx,", "\ns002,")], "'s002' has the email that 's001' had"),
    ],
)
def test_a_roster_with_a_changed_id_is_refused_without_the_gradebook(course, changes, words):
    (course.root / "gradebook.db").unlink()
    with pytest.raises(InputError, match=words):
        totals(edit_roster(course, *changes))


def test_leavers_newcomers_and_corrected_names_are_accepted(course):
    changes = ("s003,Simulated s003,s003@", "s009,Simulated s009,s009@"), ("Simulated s001", "Corrected Name")
    assert [*edit_roster(course, *changes).roster] == ["s001", "s002", "s009"]


def test_a_roster_that_goes_back_to_a_former_id_is_refused(course):
    rename_student(course, "s001", "a1")
    with pytest.raises(InputError, match="'s001' was renamed to 'a1'"):
        totals(edit_roster(course, ("\na1,", "\ns001,")))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("s01", "x", "Did you mean 's001'"),
        ("s001", "s002", "a third id"),
        ("s001", "S002", "a third id"),
        ("s001", "../x", "cannot name a folder"),
        ("s001", "s001", "already"),
    ],
)
def test_a_rename_that_cannot_be_right_changes_nothing(course, old, new, words):
    with pytest.raises(InputError, match=words):
        rename_student(course, old, new)
    assert totals(Course(course.root)) == {"s001": 8, "s002": 9, "s003": 9}
