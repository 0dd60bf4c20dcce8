"""An assignment's header, instructions and unnumbered text, and a course's notation."""

import json

import pypdfium2
import pytest

from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.notation import Notation
from gabarito.grader import Course, generate, grade_class, hand_out, preview_item, standings, write_feedback
from gabarito.question_bank.practice_bank import PracticeBank
from gabarito.templates.html import to_html
from support.courses import hand_in, make_course, questions_of, result_of

ITEMS = "[die.en]\ntitle = 'Die'\nstatement = 'Faces?'\nanswer = 6\n[why.en]\ntitle = 'Why'\nstatement = 'Why?'"
ASSIGNMENT = """
header = "**Institute**"
instructions = '''Closed book. Answer like this:

answer = "6"
'''
[[item]]
use = "true_false"
topic = "impurity"
[[item]]
text = 'Formulas: $G$.'
[[item]]
use = "die"
[[item]]
use = "true_false"
id = "again"
topic = "entropy"
[[item]]
use = "why"
[[item]]
text.en = "Goodbye."
"""


def in_order(text, *pieces):
    positions = [text.index(piece) for piece in pieces]
    return positions == sorted(positions)


def sources(path):
    return "\n".join(cell["source"] for cell in json.loads(path.read_text())["cells"] if cell["id"] != "gabarito-setup")


def test_text_stands_between_the_questions_everywhere(tmp_path):
    course = make_course(tmp_path, ASSIGNMENT, 1, files={"items/own.toml": ITEMS})
    hand_out(course, course.assignment("hw"), one_link=True, pdf=True)
    folder = course.handout_folder("hw", "s001")
    paper = "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(folder / "hw.pdf"))
    for text in (sources(folder / "hw.ipynb"), preview_item(course, "hw"), paper):
        assert in_order(text, "Closed book", "1. True or false", "Formulas", "2. Die", "4. Why", "Goodbye")
    shared = sources(course.root / "release/hw/hw.ipynb")
    assert in_order(shared, "Closed book", "question 1", "Formulas", "question 2", "question 4", "Goodbye")
    assert in_order(paper, "Institute", "s001)\r\nCheck", "Four right answers", "Closed book")
    assert paper.count("Four right answers") == 1


@pytest.mark.parametrize(("written", "verdict"), [("", "blank"), ("\nBecause it is.", "manual")])
def test_the_text_is_never_taken_for_an_answer_and_what_is_written_in_it_is_kept(tmp_path, written, verdict):
    course = make_course(tmp_path, ASSIGNMENT, 1, files={"items/own.toml": ITEMS})
    notebook = json.loads((course.handout_folder("hw", "s001") / "hw.ipynb").read_text())
    notebook["cells"][-1]["source"] += written
    hand_in(course, "s001", notebook)
    (course.root / "assignments/hw.toml").write_text(ASSIGNMENT.replace("Closed", "Open"))
    grade_class(course, course.assignment("hw"), jobs=1)
    assert [item.verdict for item in result_of(course, "s001").items] == ["blank"] * 3 + [verdict]
    page = write_feedback(course, course.assignment("hw"))[0].read_text()
    assert "Formulas" in page and "Closed book" not in page


@pytest.mark.parametrize("key", ["epsilon", "ε", r"\varepsilon"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (r"$1 - \varepsilon^2$", r"$1 - {\text{err}_m}^2$"),
        (r"$\varepsilon_2 + \epsilon_{m}$", r"${\text{err}}_2 + {\text{err}}_{m}$"),
        (r'<< ["$\\varepsilon_m$"] >>', r'<< ["${\\text{err}}_m$"] >>'),
        ("so ε = 1, α = 2, `ε`", r"so $\text{err}_m$ = 1, α = 2, `ε`"),
    ],
)
def test_a_symbol_is_replaced(key, before, after):
    assert Notation({key: "err_m"}).apply(before) == after


def test_all_that_ships_follows_the_notation_and_can_be_typeset():
    notation = Notation({"epsilon": "err_m"})
    bank, catalogue = PracticeBank().in_notation(notation), Catalogue().in_notation(notation)
    statements = [bank.statement("adaboost", id, b"") for id in bank.statement_ids("adaboost")]
    texts = [text for each in statements for text in (each.text("en"), each.explanation("pt-BR"))]
    for item in catalogue.items():
        pieces = [source for text in item.entry.texts.values() for _, source in text.pieces()]
        assert "epsilon" not in "".join(pieces), item.id
        if item.kind == "exercise" and "text{err}" in "".join(pieces):
            texts += [item.variant(b"").statement("en"), item.variant(b"").solution("pt-BR")]
    assert "epsilon" not in "".join(texts) and "err</mtext>" in to_html("\n\n".join(texts))
    assert "epsilon" in str(Catalogue().get("adaboost_first_round").entry.texts)


def test_setting_a_notation_changes_no_record_and_no_grade(tmp_path):
    items = '[[item]]\nuse = "adaboost_first_round"\n[[item]]\nuse = "true_false"\ntopic = "adaboost"\n'
    course = make_course(tmp_path, items + '[[item]]\nuse = "essay_error_rate"', 2)
    handout, record = course.handout_folder("hw", "s001") / "hw.ipynb", course.record_path("hw").read_bytes()
    hand_in(course, "s001", handout.read_bytes())
    with (course.root / "course.toml").open("a") as file:
        file.write("\n[notation]\nepsilon = 'err_m'\n")
    course = Course(course.root)
    generate(course, course.assignment("hw"))
    assert course.record_path("hw").read_bytes() == record
    assert r"\text{err}" in sources(handout) and "epsilon" not in sources(handout)
    assert not any(question.fault for question in questions_of(course, "s002"))
    grade_class(course, course.assignment("hw"), jobs=1)
    assert standings(course, course.assignment("hw"))[0].status == "graded"
