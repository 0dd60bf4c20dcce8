"""Items written in TOML alone, from the handout to the grade."""

import json

import pytest

from gabarito.errors import InputError
from gabarito.exercises.lookup import Catalogue
from gabarito.grader import Course, generate, grade_class, standings, validate_items, write_feedback
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.publish.graded import graded_by
from gabarito.grader.publish.practice.drills import ungraded_variants
from support.courses import answered, hand_in, make_course, questions_of

HEADS, TAILS = "{ text = 'Heads.', key = true, why = 'It is a head.' },\n", "{ text = 'Tails.', key = false },\n"
COINS = f"""
[coins.en]
title = "Coins"
statement = 'About a coin.'
statements = [
{HEADS}{TAILS}{{ text = 'Edge \\(4\\).', key = true }},
{{ text = 'n << p.', key = false }},
]
"""
OTHERS = """
[die.pt-BR]
title = "Dado"
statement = 'A entropia.'
answer = 1.792
places = 3

[why.en]
title = "Why"
statement = 'Why?'
"""
BLOCK = '[[item]]\nuse = "coins"\npoints = 5\n'
TOPIC = 'topic = "dice"\n' + "".join(
    f"[statement.s{n}]\ntext = 'Die {n}.'\nkey = {k}\n" for n, k in enumerate(["true", "false"] * 2)
)


def course_with(tmp_path, assignment, students=2, **files):
    named = {f"items/{name.replace('_', '.')}.toml": text for name, text in {"own": COINS + OTHERS, **files}.items()}
    return make_course(tmp_path, assignment, students, files=named)


def edit(course, name, old, new):
    path = course.root / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def totals(course):
    grade_class(course, course.assignment("hw"), jobs=1)
    return [each.total for each in standings(course, course.assignment("hw"))]


def judged(course, student, **truths):
    """The right answers to the block, except for the statements named by their first word."""
    block = questions_of(course, student)[0]
    letters = {each.question.split()[0].strip("."): each.name for each in block.fields()}
    return {block.id: block.key() | {letters[word]: typed for word, typed in truths.items()}}


def test_a_block_is_all_or_nothing_and_a_blank_costs(tmp_path):
    course = course_with(tmp_path, f'release_keys = true\n{BLOCK}[[item]]\nuse = "die"\npoints = 2', 4)
    answers = [{}, judged(course, "s002", Heads="F"), judged(course, "s003", Heads=""), {"die": {"answer": "1.79"}}]
    for student, own in zip(course.roster, answers, strict=True):
        hand_in(course, student, answered(course, student, own))
    assert totals(course) == [7, 2, 1, 5]
    page = write_feedback(course, course.assignment("hw"))[1].read_text()
    assert "About a coin." in page and "It is a head." in page


def test_no_key_or_score_shows_while_a_student_can_hand_in_again(tmp_path):
    course = course_with(tmp_path, f"resubmission = true\n{BLOCK}")
    pages = []
    for truths in ({}, {"Heads": "F"}):
        hand_in(course, "s001", answered(course, "s001", judged(course, "s001", **truths)))
        totals(course)
        pages.append(write_feedback(course, course.assignment("hw"))[0].read_text())
    assert pages[0].replace(">T<", ">F<") == pages[1].replace(">T<", ">F<")
    handout = (course.handout_folder("hw", "s001") / "hw.ipynb").read_text()
    assert "It is a head" not in handout + pages[0] and "coins/" not in handout + pages[0]


@pytest.mark.parametrize(
    ("in_item", "in_assignment", "shuffled"),
    [("", "", True), ("shuffle = false", "", False), ("", "shuffle = false", False)],
)
def test_each_student_has_an_order_unless_told_otherwise(tmp_path, in_item, in_assignment, shuffled):
    course = course_with(tmp_path, BLOCK + in_assignment, 4, own=COINS + in_item)

    def orders():
        return [tuple(each.id for each in questions_of(course, id)[0].statements) for id in course.roster]

    before = orders()
    assert (set(before) != {("coins/1", "coins/2", "coins/3", "coins/4")}) == shuffled
    (course.root / "assignments/hw.toml").write_text(f"{BLOCK}shuffle = {str(not shuffled).lower()}")
    assert orders() == before


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("assignments/hw.toml", "points", 'keys = { "coins/2" = true }\npoints', [0, 5]),
        ("assignments/hw.toml", "points", 'annul_statements = ["coins/2"]\npoints', [5, 5]),
        ("items/own.toml", "'Tails.', key = false", "'Tails.', key = true", [0, 5]),
        ("items/own.toml", "'Tails.'", "'Tails, mended.'", [5, 0]),
        ("items/own.toml", "'Tails.', key = false", "'Not tails.', key = true", [None, None]),
        ("items/own.toml", HEADS + TAILS, TAILS + HEADS, [None, None]),
    ],
    ids=["key", "annulled", "key in the item", "typo", "another statement", "reordered"],
)
def test_a_correction_follows_its_statement_and_any_other_change_is_held(tmp_path, file, old, new, expected):
    course = course_with(tmp_path, BLOCK)
    hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s002", answered(course, "s002", judged(course, "s002", Tails="T")))
    assert totals(course) == [5, 0]
    edit(course, file, old, new)
    assert totals(course) == expected


def test_a_topic_of_single_statements_is_drawn_and_corrected(tmp_path):
    course = course_with(tmp_path, '[[item]]\nuse = "true_false"\ntopic = "dice"', 1, dice_statements=TOPIC)
    drawn = [(each.id, each.truth) for each in questions_of(course, "s001")[0].statements]
    assert sorted(drawn) == [("s0", True), ("s1", False), ("s2", True), ("s3", False)]
    hand_in(course, "s001", answered(course, "s001"))
    edit(
        course, "items/dice.statements.toml", "[statement.s0]", "[statement.a]\ntext = 'A'\nkey = true\n[statement.s0]"
    )
    assert totals(course) == [1]
    edit(course, "items/dice.statements.toml", "1.'\nkey = false", "1.'\nkey = true")
    assert totals(course) == [0]
    edit(course, "assignments/hw.toml", "topic", 'annul_statements = ["s1"]\ntopic')
    assert totals(course) == [1]
    edit(course, "items/dice.statements.toml", "Die 1", "Another")
    assert totals(course) == [None]


def test_an_essay_with_no_rubric_waits_for_a_marker(tmp_path):
    course = course_with(tmp_path, '[[item]]\nuse = "why"', 1)
    assert questions_of(course, "s001")[0].solution_for_marker() == ""
    hand_in(course, "s001", answered(course, "s001", {"why": "Because."}))
    assert totals(course) == [None]
    assert standings(course, course.assignment("hw"))[0].status == "to_mark"


LONG = "neither of the two trees"


@pytest.mark.parametrize(
    ("settings", "right", "wrong"),
    [
        ({"answer": 0.5}, ["0.5", "1/2", "0,501"], ["0.4", "0.502"]),
        ({"answer": 0}, ["0"], ["0.001", ""]),
        ({"answer": 12}, ["12", "12.0"], ["12.4", "11"]),
        ({"answer": "median", "options": ["mean", "median"]}, ["Median"], ["mean", "B"]),
        ({"answer": 0, "options": [2, 1, 0]}, ["0"], ["2", "3"]),
        ({"answer": LONG, "options": ["the first", LONG]}, ["B", "b)", LONG], ["A", "the first"]),
        ({"answer": "A", "options": ["B", "A", LONG]}, ["2", "A"], ["1", "B"]),
        ({"answer": "f'", "options": ["f", "f'"]}, ["B"], ["A", "f"]),
        ({"answer": "$X$", "options": ["$x$", "$X$"]}, ["B"], ["A", "$x$"]),
    ],
)
def test_what_a_fixed_question_accepts(tmp_path, settings, right, wrong):
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    (tmp_path / "q.toml").write_text(f"[q.en]\ntitle = 'Q'\nstatement = 'Q?'\n{lines}")
    variant = Catalogue(tmp_path).get("q").variant(b"")
    assert variant.key("pt-BR")["answer"] and variant.share(variant.mark(variant.key("pt-BR"))) == 1
    assert [variant.share(variant.mark({"answer": each})) for each in right + wrong] == [1] * len(right) + [0] * len(
        wrong
    )


def test_options_cannot_change_under_the_letters_that_students_typed(tmp_path):
    choice = f"[pick.en]\ntitle = 'P'\nstatement = 'P?'\nanswer = 'x'\noptions = ['x', '{LONG}']"
    course = course_with(tmp_path, '[[item]]\nuse = "pick"', 1, own=choice)
    listed = Catalogue(course.items_folder).get("pick").statement_source("en")
    assert listed == f"P?\n\n**A)** x\n\n**B)** {LONG}"
    edit(course, "items/own.toml", f"'x', '{LONG}'", f"'{LONG}', 'x'")
    assert "options" in Sheets(course, course.assignment("hw")).of("s001")[0].fault
    with pytest.raises(InputError, match="--redraw pick"):
        generate(course, course.assignment("hw"))


def test_the_practice_site_leaves_out_a_fixed_item_that_nobody_has_drawn_yet(tmp_path):
    course = course_with(tmp_path, '[[item]]\nid = "one"\ndraw = 1\nfrom = ["coins", "die"]', 1)
    for path in (course.root / "assignments").iterdir():
        if path.stem != "hw":
            path.unlink()
    graded = graded_by([Course(course.root)])
    graded.variants.clear()
    assert graded.items == {"coins", "die"}
    assert ungraded_variants(Catalogue(course.items_folder).get("die"), "nats", graded, 1) == {}


def block(name, keys, texts=("One.", "Two.", "Six.", "Ten.")):
    entries = ", ".join(f"{{text = '{t}', key = {str(k == 'T').lower()}}}" for t, k in zip(texts, keys, strict=True))
    return f"[{name}.en]\ntitle = 'B'\nstatements = [{entries}]\n"


@pytest.mark.parametrize(
    ("blocks", "settings", "warning"),
    [
        ([block("b0", "TFTF"), block("b1", "TTTF")], "", None),
        ([block("b0", "FFFF")], "", "own.toml, line 1: all four statements are false"),
        ([block("b0", "TTTF", ["It may.", "It can.", "It does.", "Always so."])], "", "just those that say 'always'"),
        ([block("b0", "TFFF", ["A long and careful one.", "Two.", "Six.", "Ten."])], "", "twice as long"),
        ([block(f"b{n}", "TTTF") for n in range(2)], "shuffle = false", "T T T F to every fixed block earns 100%"),
        ([block(f"b{n}", "TTTF") for n in range(5)], "", "earns 25%"),
    ],
)
def test_validate_warns_of_blocks_that_are_easy_to_guess(tmp_path, blocks, settings, warning):
    (tmp_path / "course.toml").write_text("")
    for folder, name, text in (
        ("items", "own", "".join(blocks)),
        ("assignments", "hw", "".join(f'[[item]]\nuse = "b{n}"\n{settings}\n' for n in range(len(blocks)))),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{name}.toml").write_text(text)
    findings = list(validate_items(Course(tmp_path), seeds=1))
    assert not any(found.problems for found in findings)
    assert [warning in each for found in findings for each in found.warnings] == [True] * bool(warning)
