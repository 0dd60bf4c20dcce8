"""Numbers, maths and other people's text in Markdown templates, and the product's own phrases."""

import html
import re
import tomllib

import jinja2
import numpy as np
import pytest
from math_core import LatexError

from gabarito.exercises.lookup import Catalogue
from gabarito.templates import LANGUAGES
from gabarito.templates.html import to_html, to_inline_html
from gabarito.templates.markup import _template, literal, number, portable_markdown, render
from gabarito.templates.phrases import TEXT_FOLDER, say


@pytest.mark.parametrize(
    ("value", "places", "english"),
    [
        (0.25, None, "0.25"),
        (0.1 + 0.2, None, "0.3"),
        (100, None, "100"),
        (22026.5, None, "22026.5"),
        (0.00001, None, "0.00001"),
        (2 / 3, 3, "0.667"),
        (-2, 2, "-2.00"),
        (-0.0001, 3, "0.000"),
        (10, 0, "10"),
    ],
)
def test_numbers_have_the_languages_separator_and_no_other(value, places, english):
    assert number(value, "en", places) == english
    assert number(value, "pt-BR", places) == english.replace(".", ",")


@pytest.mark.parametrize(
    ("source", "english", "portuguese"),
    [
        ("<< x >>.", "0.5.", "0,5."),
        ("<< x|places(2) >>", "0.50", "0,50"),
        ("$p = << x >>$", "$p = 0.5$", r"$p = \text{0,5}$"),
        ("$$\n\\frac{<< x >>}{2}\n$$", "$$\n\\frac{0.5}{2}\n$$", "$$\n\\frac{\\text{0,5}}{2}\n$$"),
        ("`f(<< x >>)`", "`f(0.5)`", "`f(0.5)`"),
        ("```python\nx = << x >>\n```", "```python\nx = 0.5\n```", "```python\nx = 0.5\n```"),
        ("<< [x, 2] >> | << [1, 2] >>", "0.5, 2 | 1, 2", "0,5; 2 | 1, 2"),
        ("R$ << x >> / R$ << x >>", "R$ 0.5 / R$ 0.5", "R$ 0,5 / R$ 0,5"),
        ("R$<< x >> / R$<< x >>", "R$0.5 / R$0.5", "R$0,5 / R$0,5"),
        ("R$<< x >>, $y = << x >>$", "R$0.5, $y = 0.5$", r"R$0,5, $y = \text{0,5}$"),
        ("<< 'v1.2' >> {{ x }}", "v1.2 {{ x }}", "v1.2 {{ x }}"),
    ],
)
def test_a_decimal_suits_the_place_where_it_lands(source, english, portuguese):
    assert [render(source, language, {"x": np.float64(0.5)}) for language in ("en", "pt-BR")] == [english, portuguese]


def test_a_table_rounds_all_but_whole_numbers():
    page = to_html(render("Before << table(['n', 'p'], [[3, 1 / 3]], 2) >> after", "pt-BR", {}))
    assert re.findall(r"<t[hd] [^>]*>(.*?)</t[hd]>", page) == ["n", "p", "3", "0,33"]


def test_a_missing_value_is_an_error_and_not_a_gap():
    with pytest.raises(jinja2.UndefinedError):
        render("<< absent >>", "en", {})


def test_a_value_is_not_itself_a_template():
    assert render("<< name >>", "en", {"name": "<< 1 + 1 >>"}) == "<< 1 + 1 >>"


def test_maths_becomes_mathml_and_money_does_not():
    assert "<mfrac>" in to_html(r"$\frac{7}{8}$")
    assert "<mtext>0,625</mtext>" in to_html(render("$<< 0.625 >>$", "pt-BR", {}))
    for prices in ("R$ 5 ou R$ 6", "R$5 ou R$6"):
        assert to_inline_html(prices) == prices


@pytest.mark.parametrize("source", ["<b>x</b>", "`<b>`", "```\n<b>\n```", r"$\text{<b>}$"])
def test_html_in_markdown_stays_text(source):
    assert "<b>" not in to_html(source)


@pytest.mark.parametrize(
    "text", ["*a* _b_ `c`", "[a](b) ![c](d)", "<b>a</b> &amp;", "$x$ $$y$$", "# a | b", "a\\", "D'Ávila ~~x~~"]
)
def test_literal_text_is_shown_as_typed(text):
    assert html.unescape(to_html(literal(text))) == f"<p>{text}</p>\n"
    assert to_html(f"| a |\n|-|\n| {literal(text)} |").count("<td") == 1


def test_literal_text_cannot_open_a_block():
    assert to_html(literal("a\n\n```svg\n<g/>\n```")).count("<") == 2


def test_a_phrase_is_filled_in_its_language():
    assert say("items.hint_vector", "pt-BR", length=3).startswith("3 números")
    assert say("items.hint_vector", "en", length=3).startswith("3 numbers")


@pytest.mark.parametrize("area", sorted(path.stem for path in TEXT_FOLDER.glob("*.toml")))
def test_every_phrase_is_a_template_in_every_language(area):
    for name, phrase in tomllib.loads((TEXT_FOLDER / f"{area}.toml").read_text("utf-8")).items():
        assert phrase.keys() == set(LANGUAGES), name
        for source in phrase.values():
            assert source.strip(), name
            _template(source)


def test_equal_halves_round_alike_whatever_their_last_bit():
    assert {number(value, "en", 3) for value in (0.1625, 0.16250000000000003, 0.16249999999999998)} == {"0.163"}


@pytest.mark.parametrize(
    ("source", "portable"),
    [
        (r"So \( x^2 \) and \[ a\\[2pt] b \].", r"So $x^2$ and $$a\\[2pt] b$$."),
        ("\\[\n a\n- b\n\\]", "$$a - b$$"),
        (r"2\(x\)", "2\u2060$x$"),
        (r"`\(x\)` $\left(x\\[1ex]\right)$ \\(x\\) \(", None),
        ("```python\nre.sub(r'\\(a\\)')\nx = y *\n1. \n```", None),
        ("They may not add up to\n1. Labels are signs.", "They may not add up to 1. Labels are signs."),
        ("Steps\n1. Sort\nthem.\n2. Cut", None),
        ("Steps:\n1. Sort", None),
        ("1. Sort\n1. Cut", None),
        ("# Steps\n1. Sort", None),
    ],
)
def test_markdown_is_made_to_read_alike_everywhere(source, portable):
    assert portable_markdown(source) == portable_markdown(portable or source) == (portable or source)


def test_maths_in_brackets_is_typeset_and_a_broken_formula_is_an_error():
    assert render(r"\(p = << 0.5 >>\)", "pt-BR", {}) == r"$p = \text{0,5}$"
    assert to_html("\\(a\\)\\(b\\)2 and\n\\[c\\] then\n\n\\[d\\] and more\n\n\\[e\\]").count("<math") == 5
    assert "<mfrac>" in to_inline_html(r"\(\frac12\)")
    with pytest.raises(LatexError):
        to_html(r"\(\nonsense\)")


def test_a_wrapped_sentence_in_the_catalogue_is_no_list():
    assert "<ol" not in to_html(Catalogue().get("update_weights").statement("pt-BR"))


@pytest.mark.parametrize("formula", ["$C + \\lambda|T|$", "\\(H(Y | X)\\)"])
def test_bars_in_a_formula_do_not_end_its_cell(formula):
    html = to_html(render(f"| Name | Cost | Price |\n|---|---|---|\n| tree | {formula} | $5 |", "en", {}))
    assert (html.count("<math"), html.count("<td"), "$5" in html) == (1, 3, True)
