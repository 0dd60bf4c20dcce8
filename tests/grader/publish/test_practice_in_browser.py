import json
import math
from dataclasses import replace

import numpy as np
import pytest

from gabarito.exercises.expected import Accepts, AnyOf, Between
from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.parts import Choice, Numeric, Prediction, Split, Vector
from gabarito.exercises.randomness import stream
from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.exercises.variants import Exercise
from gabarito.grader.publish.graded import Graded
from gabarito.grader.publish.practice import site
from gabarito.grader.publish.practice.drills import ungraded_variants
from gabarito.grader.publish.practice.rules import rule_of
from gabarito.grader.publish.practice.site import write_site
from gabarito.templates.recognised import TRUTH_FORM
from support import spellings
from support.browser import PHONE, chromium, opened, overflows

TYPED = [
    *("", "  ", "\u200b", "0.25", "0,25", ",25", "5.", "25%", "25 %", "1/4", "1 / 4", "1/0", "0/0", "- 3", "−3", "–3"),
    *("+2", "1e-3", "1E3", "1e999", "≈ 0,3", "~.3", "(0.5)", "0.5 nats", "1 bit", "10²", "1 000", "1.000,5", "1,000"),
    *('"0.5"', "“0,5”", "nan", "inf", "0x10", "1_0", "0.5\n", "1\xa0/\xa02", "9" * 1001, "constructor", "__proto__"),
    *("1;2", "1, 2", "1,2", "1,5; 2,5", "1,5, 2,5", "1,5 2,5", "1,5,2", "[1, 2]", "np.array([1, 2])", "1/2 1 / 4"),
    *("50 % 25%", "1;2;", "1;;2", "1;2;3", "V", "t", "True.", "FALSO", "(f)", "verdadeira", "A", "a.", "(b)", "não"),
    *("NAO", "No", "Straße", "strasse", "x_1", "x 1", "x1 <= 2,5", "X1≤2.5", "x_1<3", "x1 < -2", "x1 < 0", "x1 < = 2"),
    *("idade ⩽ 1/2", "x1 > 2", "x1 <= <= 2"),
]
SIZES_ON_SCREEN = "all => all.map((t) => parseFloat(getComputedStyle(t).fontSize) * t.closest('svg').getScreenCTM().a)"
NAMES = {"A": ["A"], "B": ["b."], "no": ["no", "não"], "street": ["Straße"], "x1": ["x1", "idade"]}
FORMS = [{"kind": "number"}, {"kind": "vector", "length": 2}, TRUTH_FORM]
FORMS += [{"kind": kind, "options": NAMES} for kind in ("choice", "split")]
FORMS += [spellings.FORMS["choice"], spellings.FORMS["split"]]
TYPED += [text for *_, texts in [*spellings.SPELLINGS, *spellings.AMBIGUOUS.items()] for text in texts]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("site")
    write_site(path, None, variants=2)
    return path


@pytest.fixture(scope="module")
def in_javascript(browser, folder):
    with opened(browser, folder / "exercise-split_diagnostic.html") as page:
        yield lambda function, calls: json.loads(
            page.evaluate(f"calls => JSON.stringify(JSON.parse(calls).map({function}))", json.dumps(calls))
        )


def test_javascript_reads_answers_as_python_does(in_javascript):
    rng = stream(b"typing")
    pieces = [*"0125.,;/ %-+e()[]<=", ", ", "x1", "nats", "a", "\t", "é", "'"]
    pieces += [*"$:{}^*x≈>½²－２٣₁!?", "10^", "\\frac", "\\le", "g = ", " e "]
    texts = TYPED + ["".join(rng.pick(pieces) for _ in range(rng.integers(1, 8))) for _ in range(3000)]

    def read(text, form):
        try:
            return json.loads(json.dumps(parse(text, form)))
        except Unreadable:
            return "unreadable"

    for form in FORMS:
        paired = {**form, "options": list(form.get("options", {}).items())}
        script = (
            "([t, f]) => { try { return parse(t, f) } catch (e) { return e instanceof Unreadable && 'unreadable' } }"
        )
        found = in_javascript(script, [[text, paired] for text in texts])
        assert dict(zip(texts, found, strict=True)) == {text: read(text, form) for text in texts}


def attempts(part, item):
    """The key and every mistake in both languages, and answers either side of each edge of what is accepted."""
    targets = [part.key, *part.mistakes.values(), *getattr(part.key, "options", [])]
    texts = ["", "?", *(part.typed(target, item, language) for target in targets for language in ("en", "pt-BR"))]
    if isinstance(part, Split):
        for name, column in part.columns.items():
            texts += [f"{name} {sign} {float(value)!r}" for value in set(column) for sign in ("<", "<=")]
    elif isinstance(part, Numeric):
        ends = [part.key.low, part.key.high] if isinstance(part.key, Between) else []
        for value in [*map(part.value_of, targets), *ends]:
            for shift in (-1.001, -1, -0.999, 0.999, 1, 1.001):
                moved = np.array(value, dtype=float, ndmin=1)
                moved[-1] += shift * part.tolerance
                texts.append("; ".join(map(repr, moved.tolist())))
    return texts + list(part.options)


def disagreements(in_javascript, variants):
    calls, expected = [], []
    for variant in variants:
        for name, part in variant.parts.items():
            rule, alone = rule_of(variant, name), replace(variant, parts={name: part})
            for text in attempts(part, variant.item):
                (mark,) = alone.mark({name: text})
                unjudged = rule["right"] is None and mark.verdict in ("correct", "wrong")
                verdict = ["self_check", []] if unjudged else [mark.verdict, list(mark.mistakes)]
                calls.append([text, rule])
                expected.append((variant.item.id, name, text, verdict))
    found = in_javascript("([text, rule]) => Object.values(judge(text, rule)).slice(0, 2)", calls)
    assert {"correct", "wrong", "blank", "unreadable", "self_check"} == {verdict for verdict, _ in found}
    return [(*wanted, got) for wanted, got in zip(expected, found, strict=True) if wanted[-1] != got]


def test_javascript_judges_the_catalogue_as_python_does(in_javascript):
    items = [item for item in Catalogue().items() if isinstance(item, Exercise)]
    variants = [variant for item in items for variant in ungraded_variants(item, "nats", Graded(), 2).values()]
    assert disagreements(in_javascript, variants) == []


def test_javascript_judges_every_kind_of_key_as_python_does(in_javascript):
    class Relative(Numeric):
        def same(self, value, target, slack):
            return math.isclose(value, target, rel_tol=0.5)

    columns = {"u": [1, 2, 3, 4], "v": [5, 5, 9, 7], "w": [1, 9, 2, 8]}
    parts = {
        "interval": Numeric(Between(1, 2), mistakes={"either": AnyOf([3, Between(5, 6)])}),
        "count": Numeric(3, places=0),
        "orders": Vector(AnyOf([[1, 2], [2, 1]])),
        "tie": Choice(AnyOf(["A", "C"]), ["A", "B", "C"], mistakes={"middle": "B"}),
        "guess": Prediction(["up", "down"]),
        "cut": Split(("u", 2.5), columns, mistakes={"all_left": ("u", 9), "other": ("w", 5)}),
        "open": Numeric(Accepts(lambda value: value > 0, 1)),
        "own": Relative(10),
    }
    variant = replace(Catalogue().get("split_diagnostic").variant(b""), parts=parts)
    assert disagreements(in_javascript, [variant]) == []
    assert [name for name in parts if rule_of(variant, name)["right"] is None] == ["open", "own"]


def test_an_exercise_by_keyboard(browser, folder):
    variants = ungraded_variants(Catalogue().get("split_diagnostic"), "nats", Graded(), 2)
    with opened(browser, folder / "index.html", PHONE) as page:
        page.get_by_role("link", name=variants[1].item.text("en").title).press("Enter")
        shown = int(page.locator("#problem .eyebrow").text_content().split()[1])
        variant = variants[shown]
        slip = variant.parts["gini_a"].mistakes["unweighted"]
        assert not page.locator("summary").is_visible()
        page.locator("#answer-1").focus()
        for text in (variant.key("pt-BR")["err_a"], "<img src=x>", f"{slip:.3f}", variant.key("en")["gini_b"], "", ""):
            page.keyboard.type(text)
            page.keyboard.press("Tab")
        page.keyboard.press("Space" if variant.key("en")["best"] == "B" else "ArrowRight")
        page.keyboard.press("Enter")
        verdicts = [badge.get_attribute("data-verdict") for badge in page.locator(".feedback .badge").all()]
        assert verdicts == ["correct", "unreadable", "wrong", "correct", "blank", "blank", "wrong"]
        notes = page.locator(".note:visible").all_inner_texts()
        assert notes[0].startswith("Type one number") and notes[1] == variant.mistake_text("unweighted", "en")
        assert "earlier answer" in notes[2] and len(notes) == 3
        assert page.inner_text("#tally") == "Right: 2 of 7"
        page.locator("summary").press("Enter")
        assert variant.key("en")["ig_a"] in page.inner_text("#solution") and not overflows(page)
        page.fill("#answer-3", "1")
        assert page.locator(".feedback .badge").count() == 6
        page.locator("#another").press("Enter")
        assert f"Variant {3 - shown}" in page.text_content("#problem") and page.input_value("#answer-1") == ""
        assert not page.locator("summary").is_visible()


def test_every_mistake_that_fits_is_shown(browser, tmp_path, monkeypatch):
    variant = Catalogue().get("split_diagnostic").variant(b"")
    first, second, third = list(variant.item.text("en").mistakes)[:3]
    variant = replace(variant, parts={"gini_a": Numeric(1, mistakes={first: 2, second: AnyOf([2, 3]), third: 4})})
    monkeypatch.setattr(site, "ungraded_variants", lambda item, *_: {1: variant} if item.id == variant.item.id else {})
    monkeypatch.setattr(type(variant), "solution", lambda *_: "")
    write_site(tmp_path, None, variants=1)
    with opened(browser, tmp_path / "exercise-split_diagnostic.html", PHONE) as page:
        for typed, mistakes in (("2", [first, second]), ("3", [second])):
            page.fill("#answer-1", typed)
            page.keyboard.press("Enter")
            assert [note.get_attribute("data-mistake") for note in page.locator(".note:visible").all()] == mistakes
            assert ("More than one mistake" in page.inner_text(".feedback")) == (len(mistakes) > 1)


def test_a_true_false_block_agrees_with_its_solution(browser, folder):
    with opened(browser, folder / "true-false-entropy.html", PHONE) as page:
        for option in page.get_by_role("radio", name="True").all():
            option.check()
        page.get_by_role("button", name="Check").click()
        keys = page.locator("#solution li > strong:first-child").all_text_contents()
        verdicts = page.locator(".feedback .badge").all_inner_texts()
        assert verdicts == [{"True.": "Correct", "False.": "Wrong"}[key] for key in keys] and len(keys) == 4
        assert page.locator(".feedback .note strong").all_inner_texts() == keys


def test_the_address_names_the_variant_and_reload_and_back_keep_its_answers(browser, folder):
    with opened(browser, folder / "exercise-split_diagnostic.html", PHONE) as page:

        def state():
            answers = page.eval_on_selector_all("[type=text], :checked", "all => all.map((each) => each.value)")
            return page.url, answers, page.inner_text("main")

        assert page.url.endswith("#" + page.text_content(".eyebrow").split()[1])
        page.fill("#answer-1", "1/0")
        page.get_by_role("radio").first.check()
        page.get_by_role("button", name="Check").click()
        reason = page.get_by_text("divides by zero").bounding_box()
        assert 0 <= reason["y"] <= page.viewport_size["height"] - reason["height"]
        page.fill("#answer-2", "not checked yet")
        before = state()
        page.reload()
        assert state() == before
        for way_out in ("#another", "nav a"):
            page.click(way_out)
            assert page.url != before[0]
            page.go_back()
            page.get_by_text("divides by zero").wait_for()
            assert state() == before
        assert not page.is_visible("#missing")
        page.goto(page.url.partition("#")[0] + "#99")
        page.locator("#missing").wait_for()
        assert not page.url.endswith("#99")


def test_a_simulator_s_menus_and_figures_come_back_together(browser, folder):
    with opened(browser, folder / "simulator-boosting.html", PHONE) as page:
        page.locator("select").first.select_option(index=2)
        page.locator("#position").press("End")
        before = page.inner_html("#figures")
        page.click("nav a")
        page.go_back()
        assert page.eval_on_selector_all("select", "all => all.map((each) => each.value)") == ["Huber, δ = 1", "0.3"]
        assert page.inner_html("#figures") == before and page.inner_text("#caption").startswith("60 trees")


@pytest.mark.parametrize("tag", ["math", "pre", "div", "figure"])
def test_a_side_is_shaded_exactly_when_there_is_more_to_scroll_to(browser, folder, tag):
    with opened(browser, folder / "index.html", PHONE) as page:
        inside = "mspace" if tag == "math" else "div"
        box = f'<{tag} class="{"scroll" * (tag == "div")}" id="box" style="width: 200px; border: 0; border-radius: 0">'
        content = f'<{inside} id="content" style="width: 50px; height: 30px"></{inside}>'
        page.evaluate("html => document.body.innerHTML = html", f'<div class="note">{box}{content}</{tag}></div>')
        pictures = [page.locator("#box").screenshot()]
        for script in ("content.style.width = '600px'", "box.scrollLeft = 1000", "content.style.width = '60px'"):
            page.evaluate(script)
            pictures.append(page.locator("#box").screenshot())
        assert len(set(pictures[:3])) == 3 and pictures[3] == pictures[0]


def test_an_open_answer_is_left_to_the_student(browser, folder):
    path = next(path for path in sorted(folder.iterdir()) if "data-self-check hidden" in path.read_text("utf-8"))
    with opened(browser, path) as page:
        blank = page.locator(".blank:has([data-self-check])").first
        form = json.loads(blank.get_attribute("data-rule"))["form"]
        blank.locator("input").fill("; ".join("1" * form.get("length", 1)))
        page.keyboard.press("Enter")
        assert "cannot judge" in blank.locator(".feedback").inner_text()


@pytest.mark.parametrize(("name", "second"), [("tree", "2 leaves"), ("adaboost", "Round 2"), ("boosting", "1 tree")])
def test_a_simulator_steps_by_keyboard_and_plays(browser, folder, name, second):
    with opened(browser, folder / f"simulator-{name}.html", PHONE) as page:
        page.clock.install()
        first = page.inner_html("#figures")
        page.locator("#back").press("Enter")
        page.locator("#position").press("ArrowRight")
        assert page.inner_text("#caption").startswith(second) and page.inner_html("#figures") != first
        assert min(page.eval_on_selector_all("#figures text", SIZES_ON_SCREEN)) >= 11
        page.locator("#play").press("Enter")
        assert page.inner_text("#play") == "Pause"
        page.clock.run_for(60_000)
        assert page.input_value("#position") == page.get_attribute("#position", "max")
        assert page.inner_text("#play") == "Play" and not overflows(page)
        for control in page.locator("select").all():
            before = page.inner_text("#caption")
            control.select_option(index=2)
            assert page.inner_text("#caption") != before
