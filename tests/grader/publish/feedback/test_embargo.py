"""What a feedback page withholds, and until when."""

import re
from html import unescape

import numpy as np
import pytest

from gabarito.exercises.source_text import as_source
from gabarito.grader.kinds.task import TaskQuestion
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.run.grade import grade_class
from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli, submit
from support.feedback import ABSENT, ASSIGNMENT, BLANK, MISTAKEN, RIGHT, publish, section, words
from support.notebooks import position


def test_no_key_appears_before_release_and_each_does_after(course):
    exercise, block, entropy, _, essay = questions_of(course, MISTAKEN)
    judged = result_of(course, MISTAKEN).items[2].task
    failing = entropy.cases(judged.draw)[judged.failing].arguments
    secrets = [
        f"Key {exercise.key()['gini_a']}",
        "Both get",
        f"{entropy.item.right_answer(failing):.7g}",
        entropy.item.entry.code.strip().splitlines()[-1].strip(),
        essay.solution()[:25],
        f"Key {block.key()['a']} Wrong",
    ]
    before = words(publish(course)[MISTAKEN].read_text())
    after = words(publish(course, "release_keys = true")[MISTAKEN].read_text())
    assert [secret for secret in secrets if secret in before] == []
    assert [secret for secret in secrets if secret not in after] == []
    assert entropy.item.call_text(failing) in before
    assert "You took the plain average" in before


def test_a_block_shows_the_same_whichever_statement_was_missed(course):
    block = questions_of(course, RIGHT)[1]
    shown = set()
    for letter in "ad":
        submit(course, RIGHT, {"true_false": block.key() | {letter: "F" if block.key()[letter] == "T" else "T"}})
        grade_class(course, course.assignment("hw"))
        shown.add(re.sub(r'"typed">[TF]<', "", publish(course)[RIGHT].read_text()))
    assert len(shown) == 1


def test_with_resubmission_right_and_wrong_typed_answers_give_the_same_page(course):
    def without_typed(settings):
        return re.sub(r'"typed">[^<]*<', "", publish(course, settings)[RIGHT].read_text())

    right, right_openly = without_typed("resubmission = true"), without_typed("")
    exercise, block, *_ = questions_of(course, RIGHT)
    part = exercise.variant.parts["gini_a"]
    wrong = {
        "split_diagnostic": exercise.key() | {"gini_a": str(part.mistakes["unweighted"]), "ig_a": "9"},
        "true_false": {letter: "F" if key == "T" else "T" for letter, key in block.key().items()},
    }
    hand_in(course, RIGHT, answered(course, RIGHT, wrong))
    grade_class(course, course.assignment("hw"))
    assert without_typed("resubmission = true") == right
    assert without_typed("") != right_openly
    assert "Correct 3 / 3" in words(right)


def test_no_key_or_typed_score_reaches_a_student_or_their_group_before_their_own_deadline(course):
    settings = f'release_keys = true\nextensions.{BLANK} = 2999-01-01T12:00:00Z\ngroups = [["{ABSENT}", "{BLANK}"]]'
    (course.root / "assignments/hw.toml").write_text(f"{settings}\nextensions.{MISTAKEN} = 2998-01-01\n{ASSIGNMENT}")
    grade_class(course, course.assignment("hw"))
    told = run_cli(course, "feedback", "hw").stdout
    assert f"until 2999-01-01 12:00 UTC for {BLANK}, {ABSENT}." in told
    assert "The other pages hold the keys" in told
    for student in (RIGHT, MISTAKEN, BLANK, ABSENT):
        page = course.root / f"feedback/{student}/hw/hw.html"
        text, held = words(page.read_text()), student != RIGHT
        assert ("Worked solution" in text, "You can still hand in until" in text) == (not held, held)
        assert ("Not shown yet – / 2" in text, "Your score – / 10" in text) == (held, held)


def test_a_notice_that_only_wrong_answers_get_is_withheld_with_the_score(tmp_path):
    item = '[[item]]\nuse = "split_diagnostic"'
    course = make_course(tmp_path, item, 1)
    notebook = answered(course, RIGHT, {"split_diagnostic": {}})
    notebook["cells"][position(notebook, "split_diagnostic")]["source"] += "\n0.25 0.5"
    hand_in(course, RIGHT, notebook)
    grade_class(course, course.assignment("hw"))
    for settings, shown in (("", 1), ("resubmission = true", 0)):
        (course.root / "assignments/hw.toml").write_text(f"{settings}\n{item}")
        text = words(write_feedback(course, course.assignment("hw"))[0].read_text())
        assert text.count("holds work that could not be read") == shown
        assert text.count(f"The cell of “{questions_of(course, RIGHT)[0].title}”") == shown


def test_a_solution_shows_its_helpers_unless_another_assignment_grades_them(tmp_path):
    course = make_course(tmp_path, 'release_keys = true\n[[item]]\nuse = "best_split"', 1)
    submit(course, RIGHT, {})
    grade_class(course, course.assignment("hw"))

    def released():
        page = write_feedback(course, course.assignment("hw"))[0].read_text().partition('class="solution"')[2]
        return "\n".join(map(unescape, re.findall(r"<pre[^>]*><code>(.*?)</code>", page, re.DOTALL))), words(page)

    names = {"np": np}
    exec(released()[0], names)
    assert tuple(names["best_split"](np.array([[0.0], [1.0]]), np.array([0, 1])))[:2] == (0, 0.5)
    helper = questions_of(course, RIGHT)[0].prerequisites()[0]
    (course.root / "assignments/next.toml").write_text(f'due = 2999-01-01\n[[item]]\nuse = "{helper}"')
    source, text = released()
    assert (f"def {helper}(" in source, "another assignment grades it" in text) == (False, True)


@pytest.mark.parametrize("change", ["other cases", "fewer cases", "no digest, as in 0.1.0"])
def test_an_input_that_may_not_be_the_failing_one_is_shown_neither_with_nor_without_its_key(
    course, monkeypatch, change
):
    drawn = TaskQuestion.cases
    if change == "other cases":
        monkeypatch.setattr(TaskQuestion, "cases", lambda self, draw="": drawn(self, draw)[::-1])
    elif change == "fewer cases":
        monkeypatch.setattr(TaskQuestion, "cases", lambda self, draw="": [])
    else:
        stored = course.layout.folder("autograded", "hw", MISTAKEN) / "result.json"
        stored.write_text(re.sub(r'"input_digest": ?"\w+",', "", stored.read_text()))
    for settings in ("", "release_keys = true"):
        card = section(publish(course, settings)[MISTAKEN], "item-3")
        assert "cannot be shown" in card and "The likely mistake" in card
        assert not re.search(r"smallest input|wrap call|toned returned|toned expected", card)


def test_a_set_in_an_input_is_written_alike_in_every_process():
    assert (
        as_source([set("dbeac"), frozenset("ba"), set()]) == "[{'a', 'b', 'c', 'd', 'e'}, frozenset({'a', 'b'}), set()]"
    )


def test_feedback_says_that_another_assignment_holds_a_key_back(course):
    (course.root / "assignments/later.toml").write_text('due = 2999-01-01\n[[item]]\nuse = "entropy"')
    publish(course, "release_keys = true")
    said = run_cli(course, "feedback", "hw").stdout
    assert "'entropy' is also in later." in said and "They hold the other keys" in said
