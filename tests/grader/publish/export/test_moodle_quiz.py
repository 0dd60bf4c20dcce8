"""The quiz is read back and marked by Moodle's rules for cloze questions, and the marks are compared with ours."""

import base64
import html
import re
from itertools import product
from xml.etree.ElementTree import fromstring

import pytest

from gabarito.errors import InputError
from gabarito.exercises.gaps import NotForQuiz
from gabarito.exercises.parts import Split
from gabarito.grader import Course, create_course, export
from gabarito.grader.course.assignment import ItemSettings
from gabarito.grader.course.settings import Settings
from gabarito.grader.kinds.question import trial_origin
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.publish.export.moodle_quiz.document import QuizFile
from gabarito.grader.publish.export.moodle_quiz.html import to_feedback
from support.courses import make_course, questions_of, run_cli

GAP = re.compile(r"\{(\d+):(NUMERICAL|MULTICHOICE):(.*?)\}", re.DOTALL)
ALTERNATIVE = re.compile(r"%(-?\d+)%(.+?)(?:(?<!&)(?<!&amp;)#(.*))?", re.DOTALL)
ODD = ["a}b~c#d", "=x & y", "%50%z", "(y) &amp;"]
ITEMS = f"""
[coins.en]
title = "Coins"
statements = [
  {{ text = 'Fair: $\\{{0,1\\}}$ {{1:SA:=x}} {{#1}} <b>(y)</b> ]]> `{{2:NM:=1}}` ![plot](a.png)', key = true }},
  {{ text = 'Biased.', key = false }}, {{ text = 'Two heads.', key = true }}, {{ text = 'Four.', key = false }},
]
[odd.en]
title = "Odd"
statement = "Pick."
options = {ODD}
answer = "{ODD[0]}"
[why.en]
title = "Why"
statement = "Explain."
solution = "The model answer."
[double.en]
title = "Double"
statement = "Double << n >>."
solution = "It is << key.answer >>."
mistakes = {{ same = 'Unchanged ~ # }} $x_i$', near = "Nearly unchanged" }}
"""
DOUBLE = """
from gabarito.exercises import Numeric, exercise
@exercise
def double(rng):
    n = rng.integers(10, 18)
    return Numeric(2 * n, places=1, show={"n": n}, mistakes={"same": n, "near": n + 0.15})
"""
HW = """
title = "Week 1/2"
instructions = "Closed book."
item = [
  { use = "double", points = 2 }, { use = "coins" }, { use = "odd", points = 0.5 }, { use = "why", points = 3 },
  { use = "gini" }, { use = "true_false", topic = "entropy" },
]
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("quiz"), HW, files={"items/own.toml": ITEMS, "items/own.py": DOUBLE})
    for path in (course.root / "assignments").iterdir():
        if path.stem != "hw":
            path.unlink()
    return course


@pytest.fixture
def quiz_of(course):
    """Exports a further assignment, which was never handed out."""
    path = course.root / "assignments/quiz.toml"

    def run(toml, **options):
        path.write_text(toml)
        return export(Course(course.root), Course(course.root).assignment("quiz"), "moodle-quiz", **options)

    yield run
    path.unlink()


def categories(content):
    found = {}
    for question in fromstring(content):
        if question.get("type") == "category":
            found[question.findtext("category/text").removeprefix("$course$/top/")] = last = []
        else:
            last.append(question)
    return found


def decoded(text):
    return html.unescape(text or "").replace("\\}", "}").replace("\\#", "#")


def shown(text):
    return html.unescape(re.sub("</?span.*?>", "", text))


def gaps(element):
    """Each gap's weight and kind, and the share, answer and feedback of its alternatives."""
    for weight, kind, body in GAP.findall(element.findtext("questiontext/text")):
        alternatives = (ALTERNATIVE.fullmatch(each).groups() for each in body.split("~"))
        yield int(weight), kind, [(int(p) / 100, html.unescape(decoded(a)), decoded(f)) for p, a, f in alternatives]


def marked(element, answers):
    """The share that Moodle gives, and its feedback."""
    earned, told = 0, ""
    for (weight, kind, alternatives), answer in zip(gaps(element), answers, strict=True):
        for share, wanted, feedback in alternatives if answer else ():
            centre, _, slack = wanted.partition(":")
            if kind == "MULTICHOICE" and answer != wanted:
                continue
            if kind == "MULTICHOICE" or abs(float(answer.replace(",", ".")) - float(centre)) <= float(slack):
                earned, told = earned + weight * share, told + feedback
                break
    return earned / sum(weight for weight, _, _ in gaps(element)), told


def written(store, language="en", policy="block_penalty", **settings):
    course = Settings(language=language, true_false_policy=policy)
    origin = trial_origin(ItemSettings(**settings), store, course, b"quiz")
    question, file = store.kind_of(settings["use"]).draw_for_quiz(origin, settings["use"], ()), QuizFile()
    file.add_question("name", question, question.quiz_form())
    return question, fromstring(file.content())[0]


@pytest.mark.parametrize("language", ["en", "pt-BR"])
def test_every_exercise_is_marked_as_we_mark_it(language):
    store, left_out = ItemStore(), []
    for item in (each for each in store.catalogue.items() if each.kind == "exercise" and "penguins" not in each.id):
        try:
            question, element = written(store, language, use=item.id)
        except NotForQuiz:
            left_out.append(item.id)
            continue
        parts, key = question.variant.parts, question.key()
        sheets = []
        for name, part in parts.items():
            if isinstance(part, Split):  # The list has other thresholds that send the same rows left.
                feature, cut = part.value_of(part.key)
                key[name] = part.typed((feature, max(x for x in part.columns[feature] if x <= cut)), item, language)
            elif part.kind != "vector":
                sheets += [{name: part.typed(wrong, item, language)} for wrong in part.mistakes.values()]
            if part.kind == "number" and isinstance(part.key, float):
                sheets += [{name: f"{part.key + step * part.tolerance:.12f}"} for step in (-1.01, -0.99, 0.99, 1.01)]
            sheets.append({name: "; ".join([""] * len(key[name].split("; ")))})
        for typed in (key | changed for changed in [{}, *sheets]):
            marks = question.variant.mark(typed)
            share, told = marked(element, [entry for text in typed.values() for entry in text.split("; ")])
            assert share == pytest.approx(question.variant.share([m for m in marks if m.verdict == "correct"])), typed
            assert told == "".join(to_feedback(question.mistake_text(mark.mistakes)) for mark in marks), typed
    assert left_out == ["build_tied_splits"]


@pytest.mark.parametrize("policy", ["block_penalty", "per_blank"])
@pytest.mark.parametrize("corrections", [{}, {"annul_statements": ["coins/2"], "keys": {"coins/1": False}}])
def test_a_block_scores_every_answer_as_we_do(course, policy, corrections):
    question, element = written(ItemStore(course.items_folder), policy=policy, use="coins", **corrections)
    ((_, _, alternatives),) = gaps(element)
    shares = {label: share for share, label, _ in alternatives}
    for answers in product(("T", "F", ""), repeat=4):
        label = ", ".join(f"{letter}: {answer or 'blank'}" for letter, answer in zip("abcd", answers, strict=True))
        ours = question.judge_fields(dict(zip("abcd", answers, strict=True))).score
        assert shares.get(label, shares.get("I leave at least one blank")) == ours
    assert len(shares) == (17 if policy == "block_penalty" and not corrections else 81)


def test_text_stays_text(course):
    store = ItemStore(course.items_folder)
    text = GAP.sub("", written(store, use="coins")[1].findtext("questiontext/text"))
    assert not re.search(r"[{}]|<b>|\(y\)", text)
    assert r"\(\{0,1\}\) {1:SA:=x} {#1} <b>(y)</b> ]]> <code>{2:NM:=1}</code>" in shown(text)
    assert [answer for _, answer, _ in next(gaps(written(store, use="odd")[1]))[2]] == ODD


def test_an_answer_is_told_of_each_mistake_that_gives_it(course):
    question, element = written(ItemStore(course.items_folder), use="double")
    n = question.variant.show["n"]
    assert shown(marked(element, [str(n)])[1]) == "<p>Unchanged ~ # } <em>x<sub>i</sub></em></p>"
    assert re.search("Unchanged.*Nearly", marked(element, [str(n + 0.07)])[1])
    assert marked(element, [str(n + 0.2)]) == (0, "<p>Nearly unchanged</p>")


def test_the_width_of_a_box_says_nothing_of_its_key():
    boxes = gaps(element := written(ItemStore(), use="regression_gradients")[1])
    assert re.findall(r"\((\d)\) \{", element.findtext("questiontext/text")) == list("12345" * 3)
    assert {max(len(answer.partition(":")[0]) for _, answer, _ in alternatives) for _, _, alternatives in boxes} == {20}


def test_feedback_shows_maths_without_mathjax():
    flat = shown(to_feedback(r"$\frac{a+b}{2} e^{-y} \le \sqrt{\hat p} < \sum_k p_k^2$"))
    assert flat == "<p><em>((a + b)/2)e<sup>−y</sup> ≤ √p̂ < ∑<sub>k</sub>p<sub>k</sub><sup>2</sup></em></p>"


def test_figures_are_attached():
    element = written(ItemStore(), use="follow_the_path")[1]
    for part in map(element.find, ("questiontext", "generalfeedback")):
        (file,) = part.findall("file")
        assert f'src="@@PLUGINFILE@@/{file.get("name")}"' in part.findtext("text")
        assert fromstring(base64.b64decode(file.text)).tag.endswith("svg")


def test_the_command_gives_away_nothing_that_is_graded(course):
    run = run_cli(course, "export", "hw", "--to", "moodle-quiz")
    path = course.root / "exports/hw-moodle-quiz.xml"
    assert run.returncode == 0 and path.stat().st_mode & 0o77 == 0
    assert "graded here (see --moodle-only): coins, odd." in run.stderr and "students' code: gini." in run.stderr
    assert path.read_text().count("<text>") == path.read_text().count("<text><![CDATA[")  # or Moodle drops spaces
    found = categories(path.read_bytes())
    assert list(found)[:3] == ["Week 1//2", "Week 1//2/01 Double (2 points)", "Week 1//2/02 Why (3 points)"]
    (passage,), doubles, (essay,), blocks = found.values()
    assert passage.findtext("questiontext/text") == "<p>Closed book.</p>"

    sheets = [questions_of(course, student) for student in course.roster]
    numbers = sorted(int(re.search(r"Double (\d+)", each.findtext("questiontext/text"))[1]) for each in doubles)
    assert numbers == sorted(set(range(10, 18)) - {sheet[0].variant.show["n"] for sheet in sheets})
    assert doubles[0].findtext("defaultgrade") == "2" and next(gaps(doubles[0]))[0] == 2
    assert "The model answer" in essay.findtext("graderinfo/text") and path.read_text().count("The model answer") == 1
    bank = ItemStore().bank
    graded = {bank.statement("entropy", f"{pair}/true", b"").explanation("en") for pair in bank.pairs("entropy")}
    plain = {longest for why in graded if len(longest := max(re.findall("[a-z ]+", why), key=len)) > 25}
    assert len(blocks) == 20 and plain and not any(words in path.read_text() for words in plain)
    assert export(course, course.assignment("hw"), "moodle-quiz").content == path.read_bytes()


def test_moodle_only_frees_what_no_other_assignment_grades(course, quiz_of):
    with pytest.raises(InputError, match="handed out and its keys are not released"):
        export(course, course.assignment("hw"), "moodle-quiz", moodle_only=True)
    with pytest.raises(InputError, match=r"(?s)none of its items.*graded in another assignment: coins"):
        quiz_of('[[item]]\nuse = "coins"', moodle_only=True)
    blocks = "".join(f'[[item]]\nid = "b{n}"\nuse = "true_false"\ntopic = "pruning"\n' for n in range(2))
    assert "not graded here: b1." in "".join(quiz_of(blocks).warnings)
    free = quiz_of(blocks, moodle_only=True)
    assert "practice site" not in "".join(free.warnings)
    _, first, second = categories(free.content).values()
    one, other = (
        {line for each in questions for line in re.findall("</strong>(.*)", each.findtext("questiontext/text"))}
        for questions in (first, second)
    )
    assert one and other and not one & other


def test_a_draw_shares_out_its_items(quiz_of):
    pool = '["gini", "split_diagnostic", "best_constant", "penguins_meet", "half_log_odds"]'
    toml = f'[[item]]\nid = "two"\ndraw = 2\nfrom = {pool}\nbonus = true\n[[item]]\nuse = "why"\nannul = true'
    exported = quiz_of(toml, variants=2)
    _, first, second = categories(exported.content).values()
    names = [each.findtext("name/text") for each in first + second]
    assert (len(first), len(second), len(set(names))) == (4, 2, 6)
    for said in ("its statement: penguins_meet", "annulled: why", "has no bonus", "follows from an earlier"):
        assert said in "".join(exported.warnings)


@pytest.mark.parametrize("variants", [0, 501])
def test_the_number_of_variants_is_limited(course, variants):
    with pytest.raises(InputError, match="from 1 to 500"):
        export(course, course.assignment("hw"), "moodle-quiz", variants=variants)


def test_points_are_written_as_moodle_reads_them_and_other_marking_is_told(tmp_path):
    course = create_course(tmp_path, "pt-BR")
    for path in (tmp_path / "assignments").iterdir():
        path.unlink()
    (tmp_path / "assignments/quiz.toml").write_text(
        'item = [{ use = "follow_the_path", points = 1.5 }, { use = "true_false", topic = "entropy", points = 2 }]'
    )
    exported = export(course, course.assignment("quiz"), "moodle-quiz", variants=1, moodle_only=True)
    _, first, second = categories(exported.content)
    assert first.endswith("(1.5 ponto)") and second.endswith("(2 pontos)")
    for said in ("must come to 3.5.", "we give it nothing: follow_the_path.", "penalty for blanks: true_false."):
        assert said in "".join(exported.warnings)
