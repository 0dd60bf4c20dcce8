"""One student's standing, and setting marks, as a server would use them."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from gabarito.grader import Course, InputError, grade_class, set_comment, set_mark, standing, standings
from gabarito.grader.course.layout import Layout
from support.courses import answered, hand_in, make_course, result_of, run_cli
from support.plain_course import gradebook, mark, query

ESSAY = "essay_error_rate"
ASSIGNMENT = f"""
groups = [["s003", "s004"]]
[[item]]
use = "split_diagnostic"
points = 6
[[item]]
use = "{ESSAY}"
points = 4
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("marking"), ASSIGNMENT, 5)
    for student in ("s001", "s002", "s003"):
        hand_in(course, student, answered(course, student))
    grade_class(course, course.assignment("hw"), jobs=1)
    return course.root


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded, tmp_path / "course"))


def edited(course, text):
    (course.root / "assignments/hw.toml").write_text(text)
    return course.assignment("hw")


def override(student, score, item=None):
    return f'[[override]]\nstudent = "{student}"\nscore = {score}\nreason = "appeal"\n' + (
        f'item = "{item}"\n' if item else ""
    )


def test_one_standing_is_the_same_as_in_the_whole_class(course):
    mark(course.root / "gradebook.db", "s004", ESSAY, 3, "Shared.")
    shutil.rmtree(course.root / "submitted/s002")
    hw = edited(course, ASSIGNMENT + override("s005", 2))
    everybody = standings(course, hw)
    assert [each.total for each in everybody] == [None, None, 9, 9, 2]
    assert [standing(course, hw, id) for id in course.roster] == everybody


@pytest.mark.parametrize("id", ["s01", "", ".", "../submitted/s001", "s001/", "\0", "s" * 5000])
def test_an_unknown_student_is_refused(course, id):
    with pytest.raises(InputError, match="there is no student"):
        standing(course, course.assignment("hw"), id)


def test_one_standing_notices_a_mistyped_override(course):
    with pytest.raises(InputError, match=r"no student 's01'\. Did you mean 's001'"):
        standing(course, edited(course, ASSIGNMENT + override("s01", 2)), "s001")


def test_the_work_for_one_student_does_not_grow_with_the_class(course, monkeypatch):
    hw, steps = course.assignment("hw"), []

    def counting_connect(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    def database_steps():
        steps.clear()
        with monkeypatch.context() as patched:
            patched.setattr(sqlite3, "connect", counting_connect)
            patched.setattr(Layout, "students_in", lambda *_: pytest.fail("the class's folders were listed"))
            assert set_mark(course, hw, "s001", ESSAY, 1).total == standing(course, hw, "s001").total == 7
        return len(steps)

    database_steps()
    small = database_steps()
    copies = "WITH RECURSIVE k(n) AS (SELECT 1 UNION SELECT n + 1 FROM k WHERE n < 200) INSERT INTO"
    for table, columns in {
        "student": "id || n, NULL, NULL, NULL, NULL",
        "submitted_assignment": "id || n, assignment_id, student_id || n, NULL, NULL",
        "submitted_notebook": "id || n, assignment_id || n, notebook_id, 0, NULL",
        "grade": "id || n, notebook_id || n, cell_id, 1, NULL, NULL, 0",
        "comment": "id || n, notebook_id || n, cell_id, NULL, NULL",
    }.items():
        query(course.root / "gradebook.db", f"{copies} {table} SELECT {columns} FROM {table}, k")
    assert 0 < database_steps() < 1.1 * small


def test_formgrader_sees_a_mark_and_a_comment_and_their_clearing(course):
    from nbgrader.api import Gradebook

    def in_formgrader():
        with Gradebook(f"sqlite:///{course.root}/gradebook.db") as book:
            grade = book.find_grade(ESSAY, "hw", "hw", "s001")
            comment = book.find_comment(ESSAY, "hw", "hw", "s001")
            return grade.manual_score, grade.needs_manual_grade, comment.manual_comment

    hw = course.assignment("hw")
    assert set_mark(course, hw, "s001", ESSAY, 0).total == 6
    assert set_comment(course, hw, "s001", ESSAY, "It's <b>short</b>.").items[1].comment == "It's <b>short</b>."
    assert in_formgrader() == (0, False, "It's <b>short</b>.")
    set_comment(course, hw, "s001", ESSAY, "")
    assert set_mark(course, hw, "s001", ESSAY, None).status == "to_mark"
    assert in_formgrader() == (None, True, None)


def test_a_mark_replaces_what_any_member_of_the_group_had(course):
    hw = course.assignment("hw")
    for score, total in ((2, 8), (None, None)):
        mark(course.root / "gradebook.db", "s004", ESSAY, 4, "Old.")
        set_mark(course, hw, "s003", ESSAY, score)
        set_comment(course, hw, "s003", ESSAY, "New.")
        assert [(each.total, each.items[1].comment) for each in standings(course, hw)[2:4]] == [(total, "New.")] * 2


def test_two_marks_for_one_groups_answer_hold_its_grade(course):
    hw = course.assignment("hw")
    for student, score in (("s003", 2), ("s004", 1)):
        mark(course.root / "gradebook.db", student, ESSAY, score)
    assert [(each.total, "disagree" in each.items[1].held) for each in standings(course, hw)[2:4]] == [(None, True)] * 2
    mark(course.root / "gradebook.db", "s004", ESSAY, 2)
    assert [each.total for each in standings(course, hw)[2:4]] == [8, 8]


def test_nbgraders_total_stays_overridden_after_a_mark(course):
    hw = edited(course, ASSIGNMENT + override("s001", 7))
    grade_class(course, hw)
    assert set_mark(course, hw, "s001", ESSAY, 3).total == 7
    assert gradebook(course.root / "gradebook.db")["s001", "hw"] == (None, 6 + 3 - 7)


@pytest.mark.parametrize(
    ("student", "item", "score", "words"),
    [
        *(("s001", ESSAY, bad, "from 0 to 4") for bad in (4.01, -1, float("nan"), "0,5", True)),
        ("s001", "essay_error", 1, f"Did you mean '{ESSAY}'"),
        ("s001", "split_diagnostic", 1, "overridden"),
        ("s002", ESSAY, 1, "run `gabarito grade hw`"),
        ("s005", ESSAY, 1, "handed in nothing"),
    ],
)
def test_a_mark_that_cannot_count_is_refused(course, student, item, score, words):
    hand_in(course, "s002", answered(course, "s002", {ESSAY: "Second thoughts."}))
    hw = edited(course, ASSIGNMENT + override("s001", 2, "split_diagnostic"))
    with pytest.raises(InputError, match=words):
        set_mark(course, hw, student, item, score)
    assert query(course.root / "gradebook.db", "SELECT id FROM grade WHERE manual_score IS NOT NULL") == []


def test_threads_mark_read_and_regrade_at_once(course):
    hw = edited(course, ASSIGNMENT + override("s002", 5))

    def marker(student, item):
        for score in (1, 2, 3):
            set_mark(course, hw, student, item, score)
            scores = {each.result.id: each.score for each in standing(course, hw, student).items}
            assert scores[item] == score

    def reader():
        for _ in range(5):
            everybody = standings(course, hw)
            assert everybody[2].so_far == everybody[3].so_far

    jobs = [partial(marker, id, item) for id in ("s001", "s002", "s003") for item in ("split_diagnostic", ESSAY)]
    jobs += [reader, reader, partial(grade_class, course, hw, jobs=1, force=True)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: job(), jobs))
    assert [each.total for each in standings(course, hw)] == [6, 5, 6, 6, None]


def test_threads_that_find_no_gradebook_make_one(course):
    (course.root / "gradebook.db").unlink()
    hw = course.assignment("hw")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: standing(course, hw, "s001").so_far, range(8))) == [6] * 8
    assert set_mark(course, hw, "s001", ESSAY, 1).total == 7


def test_the_table_and_the_changed_lines_count_the_marks(course):
    set_mark(course, course.assignment("hw"), "s001", ESSAY, 3.125)
    edited(course, ASSIGNMENT.replace("points = 6", "points = 2"))
    lines = run_cli(course, "grade", "hw", "--student", "s001").stdout.splitlines()
    assert lines[1].split() == ["s001", "5.13", "/", "6", "✓◐"]
    assert "  s001: 9.13 → 5.13: split_diagnostic 6 → 2 (now worth 2)" in lines


def test_an_override_leaves_the_judged_items_as_they_were(course):
    judged = result_of(course, "s001").items
    run = grade_class(course, edited(course, ASSIGNMENT + override("s001", 2, "split_diagnostic")))
    stored = result_of(course, "s001")
    assert (run.judged, stored.items, stored.score) == (0, judged, 2)
