"""Deadlines and the instructor's corrections, always from the current settings."""

import shutil
from datetime import UTC, datetime

import pytest

from gabarito.errors import InputError
from gabarito.grader.assign.generate import generate
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo
from gabarito.grader.keep.standings import standings
from gabarito.grader.run.grade import grade_class
from support.courses import answered, hand_in, make_course, questions_of, result_of, submit
from support.plain_course import gradebook, mark, query

ITEMS = '[[item]]\nuse = "split_diagnostic"\npoints = 6\n[[item]]\nuse = "true_false"\ntopic = "impurity"\npoints = 4\n'
LATE = """timezone = "America/Sao_Paulo"
[late]
grace_minutes = 15
steps = [{ after_hours = 0, percent = 10 }, { after_hours = 24, percent = 50 }]
"""


def regrade(course, text):
    (course.root / "assignments/hw.toml").write_text(text)
    course = Course(course.root)
    run = grade_class(course, course.assignment("hw"), jobs=1)
    return run, [each.total for each in run.standings]


def test_late_penalties_follow_the_zone_the_grace_and_extensions(tmp_path):
    course = make_course(tmp_path, ITEMS, 4, files={"course.toml": LATE})
    times = [
        "2027-03-16 03:14:00.000000 UTC",
        "2027-03-16T00:15:00",
        "2027-03-17 03:00:00.0 UTC",
        "2027-03-16 04:00:00 +0200",
    ]
    for student, time in zip(course.roster, times, strict=True):
        hand_in(course, student, answered(course, student))
        hand_in(course, student, time, "timestamp.txt")
    assert regrade(course, f"due = 2027-03-15T23:59:00\n{ITEMS}")[1] == [10, 9, 5, 10]
    assert gradebook(course.root / "gradebook.db")["s003", "hw"] == ("2027-03-17 03:00:00.000000", 5)
    run, totals = regrade(course, f"due = 2027-03-15T23:59:00\nextensions.s003 = 2027-03-17\n{ITEMS}")
    assert (totals, run.judged) == ([10, 9, 10, 10], 0)
    assert [(c.student, c.reasons) for c in run.changes] == [("s003", ["late penalty 5 → 0"])]
    (course.root / "assignments/hw.toml").write_text(f"due = 2027-04-01\n{ITEMS}")
    assert [each.total for each in standings(course, course.assignment("hw"))] == [10] * 4


def test_a_blank_block_costs_and_the_total_stops_at_zero(tmp_path):
    course = make_course(tmp_path, ITEMS, 3)
    one_blank = questions_of(course, "s001")[1].key() | {"c": ""}
    hand_in(course, "s001", answered(course, "s001", {"true_false": one_blank}))
    submit(course, "s002", {})
    hand_in(course, "s003", answered(course, "s003", {"true_false": dict.fromkeys("abcd", "maybe")}))
    assert regrade(course, ITEMS)[1] == [5.2, 0, 6]
    assert result_of(course, "s002").items[1].score == -0.8
    (course.root / "course.toml").write_text('true_false_policy = "per_blank"')
    assert regrade(course, ITEMS)[1] == [9.2, 0, 6]


def test_corrections_say_whose_score_changed_and_why(tmp_path):
    course = make_course(tmp_path, ITEMS, 1)
    block = questions_of(course, "s001")[1]
    first = block.statements[0]
    hand_in(course, "s001", answered(course, "s001", {"true_false": block.key() | {"a": str(not first.truth)}}))
    override = '[[override]]\nstudent = "s001"\nscore = 3\nreason = "appeal"\n'
    for text, total, why in [
        (ITEMS, 6, None),
        (
            f'{ITEMS}keys = {{ "{first.id}" = {str(not first.truth).lower()} }}',
            10,
            "true_false 0 → 4 (key or rules changed)",
        ),
        (ITEMS, 6, "true_false 4 → 0"),
        (f'{ITEMS}annul_statements = ["{first.pair}"]', 10, "true_false 0 → 4"),
        (ITEMS.replace("points = 6", "points = 2"), 2, "now worth 2"),
        (f"{ITEMS}annul = true", 10, "annulled"),
        (ITEMS, 6, "true_false 4 → 0 (annulment removed)"),
        (f'{ITEMS}{override}item = "true_false"', 9, "override: appeal"),
        (f"{ITEMS}{override}", 3, "total override: appeal"),
        (ITEMS, 6, "total override: removed"),
    ]:
        run, totals = regrade(course, text)
        assert totals == [total]
        assert why is None or why in "; ".join(run.changes[0].reasons)
        stored = (
            "SELECT (SELECT sum(auto_score) FROM grade) - coalesce(late_submission_penalty, 0) FROM submitted_notebook"
        )
        assert query(course.root / "gradebook.db", stored) == [(total,)]
    with pytest.raises(InputError, match=r"no student 's01'\. Did you mean 's001'"):
        regrade(course, ITEMS + override.replace("s001", "s01"))


def test_manual_marks_survive_and_their_item_cannot_be_dropped(tmp_path):
    text = f'{ITEMS}[[item]]\nuse = "essay_error_rate"\npoints = 5\n'
    course = make_course(tmp_path, text, 1)
    hand_in(course, "s001", answered(course, "s001"))
    assert regrade(course, text)[1] == [None]
    mark(course.root / "gradebook.db", "s001", "essay_error_rate", 4, "Good.")
    assert regrade(course, text.replace("points = 6", "points = 1"))[1] == [9]
    with pytest.raises(InputError, match="manual marks"):
        regrade(course, ITEMS)
    assert regrade(course, text)[0].standings[0].items[-1].comment == "Good."


def test_a_group_shares_the_variant_that_it_handed_in_and_one_grade(tmp_path):
    text = f'groups = [["s001", "s002"]]\n{ITEMS}[[item]]\nuse = "essay_error_rate"\n'
    course = make_course(tmp_path, text, 3)
    hand_in(course, "s001", answered(course, "s002"))
    regrade(course, text)
    mark(course.root / "gradebook.db", "s002", "essay_error_rate", 1)
    run, totals = regrade(course, text)
    assert totals == [11, 11, None]
    assert [(each.result.variant_of, each.result.notices) for each in run.standings[:2]] == [("s002", [])] * 2


def test_a_changed_submission_is_ungraded_until_graded_and_alone_is_judged(tmp_path):
    course = make_course(tmp_path, ITEMS, 2)
    for student in course.roster:
        submit(course, student, {})
    regrade(course, ITEMS)
    hand_in(course, "s002", answered(course, "s002"))
    assert [each.status for each in standings(course, course.assignment("hw"))] == ["graded", "ungraded"]
    run, totals = regrade(course, ITEMS)
    assert (run.judged, totals) == (1, [0, 10])


def test_keys_are_released_by_a_flag_or_a_time(tmp_path):
    course = make_course(tmp_path, ITEMS, 1)
    next_year = datetime.now(UTC).year + 1
    for value, released in (
        ("true", True),
        ("2001-01-01", True),
        (f"{next_year}-06-01T00:00:00", False),
        ("false", False),
    ):
        (course.root / "assignments/hw.toml").write_text(f"release_keys = {value}\n{ITEMS}")
        assert embargo(course.assignment("hw")).hides_keys is not released


def test_an_extension_never_shortens_a_postponed_deadline(tmp_path):
    course = make_course(tmp_path, ITEMS, 1, files={"course.toml": LATE})
    hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s001", "2027-03-19 10:00", "timestamp.txt")
    assert regrade(course, f"due = 2027-03-20\nextensions.s001 = 2027-03-17\n{ITEMS}")[1] == [10]


def test_the_instructors_word_comes_before_a_manual_mark(tmp_path):
    essay = '[[item]]\nuse = "essay_error_rate"\npoints = 4\n'
    course = make_course(tmp_path, essay, 1)
    hand_in(course, "s001", answered(course, "s001"))
    regrade(course, essay)
    mark(course.root / "gradebook.db", "s001", "essay_error_rate", 2)
    override = '[[override]]\nstudent = "s001"\nitem = "essay_error_rate"\nscore = 3\nreason = "appeal"'
    texts = [f"{essay}annul = true", essay + override, essay.replace("4", "1"), essay]
    assert [regrade(course, text)[1] for text in texts] == [[4], [3], [0.5], [2]]


def test_a_group_gets_its_whole_notebook_on_the_senders_variant_and_a_former_member_gets_nothing(tmp_path):
    course = make_course(tmp_path, ITEMS, 3)
    nameless = answered(course, "s002") | {"metadata": {}}
    del nameless["cells"][:2]
    hand_in(course, "s002", nameless)
    assert regrade(course, f'groups = [["s002", "s003"]]\n{ITEMS}')[1] == [None, 10, 10]
    hand_in(course, "s001", "%PDF-1.7")
    hand_in(course, "s001", "2027-03-19 10:00", "timestamp.txt")
    run, totals = regrade(course, f'groups = [["s001", "s002"]]\n{ITEMS}')
    assert (totals, [change.student for change in run.changes]) == ([10, 10, None], ["s003"])
    assert gradebook(course.root / "gradebook.db")["s003", "hw", "true_false_check"][0] is None
    shutil.rmtree(course.root / "submitted")
    assert [each.total for each in standings(course, course.assignment("hw"))] == [10, 10, None]


def test_an_item_added_or_redrawn_since_a_handout_waits_for_a_person(tmp_path):
    course = make_course(tmp_path, ITEMS, 2)
    hand_in(course, "s001", answered(course, "s001"))
    text = ITEMS + '[[item]]\nuse = "true_false"\nid = "added"\ntopic = "entropy"'
    (course.root / "assignments/hw.toml").write_text(text)
    generate(course, course.assignment("hw"), redraw=["split_diagnostic"])
    hand_in(course, "s002", answered(course, "s002", {"added": {}}))
    old, new = regrade(course, text)[0].standings
    assert [item.result.verdict for item in old.items] == ["manual", "correct", "manual"]
    assert (old.total, new.total) == (None, 9.8)
