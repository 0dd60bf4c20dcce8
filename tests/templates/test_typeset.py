"""Students' and markers' Markdown."""

from html.parser import HTMLParser

import pytest

from gabarito.templates.typeset import typeset


def tags_of(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "```svg\n<svg onload=alert(1)>\n```",
        '```" onclick="alert(1)\nx\n```',
        "![a](https://example.org/a.png) ![b](b.png) ![c](data:image/svg+xml;base64,AAAA)",
        "[a](javascript:alert(1)) [b](JaVa&#83;cript:c) <javascript:d> [e](file:///e) [f](../f) [g](//example.org)",
        r'$\text{<img src=x>}$ $\href{javascript:a}{b}$ $\color{red" onclick="a}x$ $\operatorname{<script>}$',
        "$" + "{" * 490 + "x" + "}" * 490 + "$ $" + "\\sqrt" * 190 + "2$ $" + "{" * 9000 + "$",
        r"$\newcommand{\a}{\a\a}\a$",
    ],
)
def test_nothing_loads_or_runs(text):
    for tag, attributes in tags_of(typeset(text)):
        assert tag not in ("script", "img", "svg")
        assert not [name for name in attributes if name.startswith("on") or name in ("href", "src")]


def test_each_pasted_picture_is_shown_once_and_only_if_it_is_a_picture():
    attachments = {
        "my plot.png": {"image/png": "AA\nAA"},
        "unlinked": {"image/jpeg": "BBBB"},
        "forged": {"image/png": '"><script>'},
        "drawing": {"image/svg+xml": "CCCC"},
    }
    inline = "data:image/png;base64," + "D" * 200_000
    html = typeset(f"![a](attachment:my%20plot.png) ![b]({inline}) ![a](attachment:my%20plot.png) End", attachments)
    sources = [attributes["src"] for tag, attributes in tags_of(html) if tag == "img"]
    assert sources == ["data:image/png;base64,AAAA", inline, "data:image/jpeg;base64,BBBB"]
    assert "End" in html


def test_links_line_breaks_and_broken_formulas_are_kept():
    html = typeset("[notes](https://example.org)\n$\\nonsense$ $x$")
    assert all(each in html for each in ('href="https://example.org"', "<br", "$\\nonsense$", "<math"))
