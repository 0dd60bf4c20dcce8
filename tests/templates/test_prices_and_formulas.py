"""Prices, long formulas and halves."""

import re

import pytest

from gabarito.templates.formulas import mathml
from gabarito.templates.html import _pages, to_html
from gabarito.templates.markup import render
from gabarito.templates.notebook_markdown import PLAIN_DOLLAR, notebook_markdown
from support.browser import chromium, opened, overflows


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("R¤ 10 and R¤ 20", 0),
        ("US¤5 and US¤6, or R¤7 and R¤ 8", 0),
        ("US¤5 ($x$) and $y$, or 5¤ and 6¤", 2),
        ("in reais (R¤) or dollars (US¤)", 0),
        ("| R¤ | US¤ |\n|-|-|\n| ¤1 | $x$ |", 1),
        ("- ¤5\n- a¤ b\n\n$$\na\n$$", 1),
        ("R$^2$, H$2$O and $\\$5$", 3),
        ("R¤ 1 `a$b` [c](https://example.org/$d)\n\n    $ e\n\n```python run\n'$'\n```", 0),
    ],
)
def test_a_notebook_shields_exactly_the_dollars_that_a_page_shows(text, formulas):
    source, shielded = text.replace("¤", "$"), text.replace("¤", PLAIN_DOLLAR)
    assert to_html(source).count("<math") == formulas
    assert notebook_markdown(source) == notebook_markdown(shielded) == shielded
    assert notebook_markdown(text.replace("¤", r"\$")) == shielded


def test_a_price_from_a_template_is_no_formula():
    assert render(r"R$<< 2.5 >> (\(<< 0.5 >>\))", "pt-BR", {}) == r"R$2,5 ($\text{0,5}$)"
    assert to_html(r"Node A\(1\)").count("<math") == 1


def test_pages_round_a_half_up():
    template = (
        "{{ 0.125 | number }} {{ 2.675 | number }} {{ 12.5 | number(0) }} {{ 2.5 | round }} {{ -0.001 | number }}"
    )
    assert _pages("en").from_string(template).render() == "0.13 2.68 13 3.0 0"


@pytest.mark.parametrize("display", [False, True])
def test_a_long_formula_is_cut_only_at_its_outermost_signs(display):
    pieces = mathml(r"P(y = 1) = -\frac{a + b}{c} + \left(d + e\right) \approx 0.0813", display).split("<wbr>")
    assert [re.sub("<[^>]*>", "", piece) for piece in pieces] == ["P(y=1)", "=−a+bc", "+(d+e)", "≈0.0813"]


def test_a_long_formula_shows_its_result_on_a_phone(tmp_path):
    latex = r"(17 \cdot 0.2076 + 6 \cdot 0.2778) / 23 = 0.1534 + 0.0725 + 0.0001 = 0.2260"
    template = _pages("en").from_string('{% extends "base.html" %}{% block content %}{{ text }}{% endblock %}')
    (tmp_path / "page.html").write_text(template.render(text=to_html(f"- ${latex}$\n\n$${latex}$$")), "utf-8")
    with chromium() as browser, opened(browser, tmp_path / "page.html", 390) as page:
        hidden = page.eval_on_selector_all("math", "all => all.map((each) => each.scrollWidth - each.clientWidth)")
        assert (max(hidden), overflows(page)) == (0, False)
