"""Nothing that a student puts in an answer cell is dropped, wherever the cursor was."""

import pytest

from gabarito.grader import set_mark, standing, write_feedback
from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.notebook import right_answers
from gabarito.grader.assign.one_link import write_shared_notebook
from gabarito.grader.course.cells import ANSWER_MARK, Asked
from gabarito.grader.decode.answers import code_cells, find_answers
from gabarito.grader.decode.notebook import Notebook, SubmittedCell, read_notebook
from gabarito.grader.run.grade import grade_class
from gabarito.templates.phrases import say
from support.courses import answered, hand_in, make_course, questions_of, result_of, submit
from support.kernel import printed
from support.notebooks import MIXED, verdicts

NUMBER = {"kind": "number"}
ASKED = [
    Asked("q", "Two", {"a": NUMBER, "b": NUMBER}, None),
    Asked("qa", "One", {"c": NUMBER}, None),
    Asked("gini", "Task", {}, "gini"),
    Asked("why", "Essay", {}, None),
]
ESSAY_MARK, PLACEHOLDER = "<!-- gabarito: answer why -->", say("handout.your_text", "en")
STUB = f"def gini(counts):\n    # {say('handout.your_code', 'en')}\n    raise NotImplementedError"


def found(source, cell_type="code", id=""):
    return find_answers(Notebook([SubmittedCell(cell_type, source, id)], None, None, None), ASKED)


def test_an_essay_typed_at_any_place_in_its_cell_reaches_the_marker():
    blank, essay = f"{ESSAY_MARK}\n\n{PLACEHOLDER}", "First point.\n\nSecond --> point."
    assert found(blank, "markdown").text("why", "your_text") == ""
    for place in range(len(blank) + 1):
        text = found(blank[:place] + essay + blank[place:], "markdown", "why-answer").text("why", "your_text")
        assert "First point." in text and "Second " in text and " point." in text, place


@pytest.mark.parametrize(
    "line", ["{} One.", "One.{}", "<!-- gabarito: answer why One. -->", "<!-- One. gabarito: answer why-->"]
)
def test_an_essay_on_the_line_of_the_mark_needs_no_metadata(line):
    answers = found(f"{line.format(ESSAY_MARK)}\n\n{PLACEHOLDER}\nTwo.", "markdown")
    assert answers.text("why", "your_text").split() == ["One.", "Two."]
    assert "gabarito" not in ANSWER_MARK.sub("", answers.own("why")[0].source)


def test_removing_a_mark_removes_nothing_else():
    assert ANSWER_MARK.sub("", f"{ESSAY_MARK} Mine.") == "Mine."
    assert ANSWER_MARK.sub("", "# gabarito: answer gini\n  x") == "  x"
    assert "def gini" in ANSWER_MARK.sub("", "# gabarito: answer ginidef gini(c):")


def test_fields_pasted_at_any_place_on_the_mark_are_read_or_left_to_a_marker():
    mark, fields = "# gabarito: answer q", 'a = "1"  # @param {type:"string"}\nb = "2"  # @param {type:"string"}'
    for place in range(len(mark) + 1):
        answers = found(mark[:place] + fields + mark[place:], id="q-answer")
        assert answers.typed["q"] == {"a": "1", "b": "2"} or "q" in answers.unread, place
        # What new handouts give to paste starts with the mark.
        answers = found(f"{mark[:place]}{mark}\n{fields}{mark[place:]}\n\n", id="q-answer")
        assert (answers.typed["q"], answers.unread) == ({"a": "1", "b": "2"}, set()), place
    for source in (mark + fields, fields + mark, f"{mark} {fields}", f"{mark[2:]}\n{fields}"):
        assert found(source).typed == {"q": {"a": "1", "b": "2"}, "qa": {}}


@pytest.mark.parametrize(
    "source", ["# gabarito: answer qa 0.25", "# gabarito: answer qa0.25", "0.25# gabarito: answer qa"]
)
def test_a_bare_answer_on_the_mark_of_a_question_with_one_field(source):
    assert found(source).typed["qa"] == {"c": "0.25"}


def test_the_mark_of_a_question_that_is_no_longer_asked_answers_nothing():
    for source in ("# gabarito: answer q2\na = 1", "# gabarito: answer other a = 1\nb = 2"):
        assert found(source).typed["q"] == {}


def test_what_stands_above_another_questions_mark_stays_in_its_own_cell():
    answers = found('Mine.\n# gabarito: answer qa\nc = "1"', "markdown", "why-answer")
    assert (answers.text("why", "your_text"), answers.typed["qa"]) == ("Mine.", {"c": "1"})


@pytest.mark.parametrize("template", ["{mark}{code}", "{mark} {code}", "{code}{mark}", "{mark} it's mine\n{code}"])
def test_a_function_on_the_line_of_the_mark_is_run(template):
    names = {}
    answers = found(template.format(mark="# gabarito: answer gini", code="def gini(counts):\n    return 7"))
    exec(*code_cells(answers, ASKED), names)
    assert (names["gini"]([]), answers.unread) == (7, set())


def test_work_in_a_tasks_cell_that_defines_no_function_waits_for_a_marker(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "gini"', 3)
    answers = [STUB, "def Gini(c):\n    return 1", f"{STUB}\n# def gini(c): return 1"]
    for student, code in zip(course.roster, answers, strict=True):
        submit(course, student, {"gini": code})
    grade_class(course, course.assignment("hw"))
    items = [result_of(course, student).items[0] for student in course.roster]
    assert [item.verdict for item in items] == ["blank", "manual", "manual"]
    assert "nothing named gini" in items[1].notices[-1].text and "def Gini" in items[1].answer


def test_one_number_among_unknown_words_waits_for_a_marker_and_a_hedge_does_not(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "split_diagnostic"', 4)
    answers = [{"gini_a": "0,25 (de impureza)"}, {"gini_a": "0.25 or 0.3"}, {"best": "the first one"}, {"best": "A, B"}]
    for student, typed in zip(course.roster, answers, strict=True):
        key = questions_of(course, student)[0].key()
        submit(course, student, {"split_diagnostic": key | typed})
    grade_class(course, course.assignment("hw"))
    assert [result_of(course, student).items[0].verdict for student in course.roster] == ["manual", "partial"] * 2
    hw = course.assignment("hw")
    assert [notice.id for notice in standing(course, hw, "s001").notices] == ["needs_reading"]
    assert set_mark(course, hw, "s001", "split_diagnostic", 1).notices == []
    assert ["will mark it" in page.read_text("utf-8") for page in write_feedback(course, hw)] == [
        False,
        False,
        True,
        False,
    ]


def test_an_answer_that_is_right_under_another_reading_waits_for_a_marker(tmp_path):
    source = """
from gabarito.exercises import Numeric, Parts, exercise

@exercise
def interest(rng):
    return Parts(show={}, total=Numeric(85250, places=0), rate=Numeric(9.5, places=1))
"""
    text = '[interest.en]\ntitle = "T"\nstatement = "S"\nparts.total = "t"\nparts.rate = "r"\nsolution = "s"'
    course = make_course(tmp_path, '[[item]]\nuse = "interest"', 4, files={"items/i.py": source, "items/i.toml": text})
    typed = [("R$ 85.250", "9,5"), ("85250", "9,5%"), ("85.350", "9,5"), ("85250", "8%")]
    for student, (total, rate) in zip(course.roster, typed, strict=True):
        submit(course, student, {"interest": {"total": total, "rate": rate}})
    grade_class(course, course.assignment("hw"))
    assert [result_of(course, id).items[0].verdict for id in course.roster] == ["manual"] * 2 + ["partial"] * 2


def test_no_untouched_handout_needs_a_marker(tmp_path):
    course = make_course(tmp_path, MIXED, 2, "pt-BR")
    for name in ("hw", "trees", "pruning", "adaboost", "penguins"):
        sheets = generate(course, course.assignment(name)).sheets
        shared = write_shared_notebook(course, course.assignment(name), sheets)
        for path in (shared, course.handout_folder(name, "s001") / f"{name}.ipynb"):
            answers = find_answers(read_notebook(path.read_bytes()), [each.asked() for each in sheets["s001"]])
            assert not (
                answers.unread or any(answers.typed.values()) or any(each.effort(answers) for each in sheets["s001"])
            )


def test_the_check_and_the_grader_agree_on_answers_that_joined_the_mark(tmp_path):
    course = make_course(tmp_path, MIXED + '[[item]]\nuse = "essay_error_rate"', 1)
    notebook, questions = answered(course, "s001"), questions_of(course, "s001")
    for question in questions:
        cell = next(each for each in notebook["cells"] if each["id"] == f"{question.id}-answer")
        source = question.answer_source(right_answers(questions)[question.id])
        cell["source"] = source.replace("\n\n" if question.kind == "essay" else "\n", "", 1)
        cell["metadata"]["tags"] = ["raises-exception"]
        if question.id == "split_diagnostic":
            cell["source"] += "\ngini_a = float(gini_a)"
    shown = printed(notebook, tmp_path)
    assert all("✓" in shown[id] and "✗" not in shown[id] for id in ("split_diagnostic-check", "true_false-check"))
    assert "starts on the line of our comment" in shown["gini-check"]
    hand_in(course, "s001", notebook)
    grade_class(course, course.assignment("hw"))
    assert list(verdicts(result_of(course, "s001")).values()) == ["correct"] * 6 + ["manual"]
