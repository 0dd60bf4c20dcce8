"""Categories, dropped work, make-ups and bonuses. Totals are set with overrides, so nothing has to be judged."""

import pytest

from gabarito.grader import Course, InputError, export, grade_class, standing, write_feedback
from support.courses import answered, hand_in, make_course, questions_of, submit
from support.platforms import column, records

ITEM = '[[item]]\nuse = "essay_error_rate"\npoints = {}\n'
CATEGORIES = """
[[term]]
name = "Homework"
assignments = ["h1", "h2", "h3"]
weight = 40
drop_lowest = 1
[[term]]
name = "Exams"
assignments = ["exam"]
weight = 60
"""


def term_of(tmp_path, settings, language="en", **assignments):
    """Each assignment is its points, the scores of s001, s002, ... (None for no work), and its other settings."""
    root = make_course(tmp_path, ITEM.format(1), 4, language).root
    for path in (root / "assignments").iterdir():
        path.unlink()
    with (root / "course.toml").open("a") as file:
        file.write(settings)
    for name, (points, scores, *lines) in assignments.items():
        given = [(f"s00{number}", score) for number, score in enumerate(scores, 1) if score is not None]
        overrides = ", ".join(f'{{student = "{id}", score = {score}, reason = "r"}}' for id, score in given)
        text = "\n".join([*lines, f"override = [{overrides}]", ITEM.format(points)])
        (root / f"assignments/{name}.toml").write_text(text)
    return Course(root)


def full_term(tmp_path, language="en"):
    return term_of(
        tmp_path,
        CATEGORIES,
        language,
        h1=(10, [8, 5, None, None]),
        h2=(5, [5, 2.5, 4, None]),
        h3=(10, [2, 10, 8, 10]),
        exam=(10, [5, 9, None, 7]),
        again=(20, [15, 10, 12, None], 'replaces = "exam"'),
    )


def test_categories_drop_the_lowest_share_and_count_the_better_exam(tmp_path):
    exported = export(full_term(tmp_path), None, "csv", scale=10)
    # s002 has half of h1 and of h2, and the heavier goes. s003's missing h1 is the lowest. s004 lacks two.
    assert column(exported, "Homework subtotal") == ["34.666667", "33.333333", "32", ""]
    assert column(exported, "Exams subtotal") == ["45", "54", "36", "42"]
    assert column(exported, "grade") == ["7.97", "8.73", "6.8", ""]
    assert column(exported, "exam status") == ["replaced", "graded", "replaced", "graded"]
    assert column(exported, "again status") == ["graded", "not_better", "graded", "not_sat"]
    assert column(exported, "calculation")[0] == (
        "Homework: 40 × (h1 8/10 × 10 + h2 5/5 × 5) / 15 = 34.6667 | Exams: 60 × (again 15/20 × 10) / 10 = 45"
        " | dropped: h3 | replaced: exam"
    )
    assert [line for line in exported.warnings if "no grade" in line] == [
        "h2: no grade for s004: nothing was handed in (--missing-as-zero writes 0)."
    ]


def test_a_make_up_is_never_a_zero_for_those_who_did_not_sit_it(tmp_path):
    again = (10, [8], 'replaces = "exam"')
    course = term_of(tmp_path, "", exam=(10, [None, 6, None, None], 'excused = ["s001", "s004"]'), again=again)
    assert column(export(course, None, "csv", missing_as_zero=True), "score") == ["8", "6", "0", ""]
    alone = export(course, course.assignment("again"), "csv", missing_as_zero=True)
    assert (column(alone, "score"), alone.warnings) == (["8", "", "", ""], [])


def test_work_that_has_no_grade_yet_is_neither_dropped_nor_passed_over(tmp_path):
    course = full_term(tmp_path)
    hand_in(course, "s003", "{}", assignment="h1")
    hand_in(course, "s004", "{}", assignment="again")
    exported = export(course, None, "csv", missing_as_zero=True)
    assert column(exported, "score") == ["79.666667", "87.333333", "", ""]
    assert column(exported, "Homework subtotal")[3] == "26.666667"


def test_in_mid_term_one_assignment_always_stays_and_a_bonus_category_only_adds(tmp_path):
    bonus = '[[term]]\nname = "Extra"\nassignments = ["extra"]\nweight = 5\nbonus = true\n'
    later = dict.fromkeys(("h2", "h3", "exam"), (10, []))
    course = term_of(tmp_path, CATEGORIES + bonus, h1=(10, [5, 5]), extra=(2, [1]), stray=(1, [1]), **later)
    exported = export(course, None, "csv")
    assert (column(exported, "score")[:2], column(exported, "max_score")[:2]) == (["22.5", "20"], ["40", "40"])
    assert any("lists them: stray" in line or ", stray" in line for line in exported.warnings)


def test_headers_follow_the_courses_language_on_request(tmp_path):
    course = full_term(tmp_path, "pt-BR")
    assert "calculation" in records(export(course, None, "csv").content)[0]
    exported = export(course, None, "csv", translated=True, decimal_comma=True, scale=10)
    assert column(exported, "h3 situação", ";")[0] == "descartada"
    assert "= 34,6667" in column(exported, "cálculo", ";")[0]
    assert column(export(course, course.assignment("h1"), "csv", translated=True), "pontos") == ["8", "5", "", ""]


@pytest.mark.parametrize(
    ("listed", "more", "message"),
    [
        ('["exma"]', "", "'exma', which is no assignment. Did you mean 'exam'"),
        ('["exam", "exam"]', "", "already in 'A'"),
        ('["again"]', "", "in place of 'exam'"),
        ('["exam", "again"]\ndrop_lowest = 1', "", "would drop all"),
        ('["exam"]', 'replaces = "again"', "'again', which is a make-up itself|'exam', which is a make-up itself"),
    ],
)
def test_a_term_that_cannot_be_meant_is_refused(tmp_path, listed, more, message):
    settings = f'[[term]]\nname = "A"\nweight = 1\nassignments = {listed}\n'
    course = term_of(tmp_path, settings, exam=(1, [1], more), again=(1, [], 'replaces = "exam"'))
    with pytest.raises(InputError, match=message):
        export(course, None, "csv")


def test_a_bonus_item_adds_to_the_total_alone_and_its_blank_costs_nothing(tmp_path):
    late = "due = 2020-01-01\nlate.steps = [{after_hours = 0, percent = 50}]\n"
    items = '[[item]]\nuse = "split_diagnostic"\npoints = 4\n[[item]]\nuse = "true_false"\ntopic = "impurity"\n'
    course = make_course(tmp_path, f"{late}{items}bonus = true", 3)
    assignment = course.assignment("hw")
    for student in ("s001", "s003"):
        hand_in(course, student, answered(course, student))
    hand_in(course, "s003", "2020-01-05 00:00:00 UTC", name="timestamp.txt")
    submit(course, "s002", {"split_diagnostic": questions_of(course, "s002")[0].key()})
    grade_class(course, assignment, jobs=1)
    standings = [standing(course, assignment, student) for student in course.roster]
    assert [(each.total, each.max_score) for each in standings] == [(5, 4), (4, 4), (3, 4)]
    assert "bonus: up to 1 point extra" in (course.handout_folder("hw", "s001") / "hw.ipynb").read_text("utf-8")
    write_feedback(course, assignment)
    assert "/ 1 (bonus)" in (course.layout.folder("feedback", "hw", "s002") / "hw.html").read_text("utf-8")
