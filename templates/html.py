"""Markdown to HTML with MathML, and whole pages from `pages/`. Nothing here needs a network or a script."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from gabarito.templates.locales import decimal_separator
from gabarito.templates.markup import number, portable_markdown
from gabarito.templates.phrases import say


@lru_cache(maxsize=4096)
def to_html(markdown: str) -> Markup:
    """For the course's own text only: an `svg` fence is inlined. Other people's text goes through `typeset`."""
    return Markup(markdown_parser().render(markdown))


@lru_cache(maxsize=4096)
def to_inline_html(markdown: str) -> Markup:
    return Markup(markdown_parser().renderInline(markdown))


def page(name: str, language: str, /, **values: Any) -> str:
    """Fills `pages/<name>`, escaping every value. Pages have `say`, and the filters `markdown`, `inline`, `number`."""
    return _pages(language).get_template(name).render(values)


@cache
def _pages(language: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "pages"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        language=language, decimal_separator=decimal_separator, say=lambda key, **values: say(key, language, **values)
    )
    environment.filters.update(
        markdown=to_html, inline=to_inline_html, number=lambda value, places=2: number(round(value, places), language)
    )
    return environment


_latex = LatexToMathML()


@lru_cache(maxsize=8192)
def mathml(latex: str, display: bool) -> str:
    return _latex.convert_with_local_state(latex, displaystyle=display)


def formula_fault(latex: str) -> str:
    """Why a formula cannot be typeset, or nothing if it can."""
    try:
        mathml(latex, True)
    except LatexError as error:
        # The library draws a coloured diagram below its first line.
        return re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip().splitlines()[0].removeprefix("Error: ").rstrip(".")
    return ""


def formula_faults(markdown: str) -> list[tuple[str, str]]:
    """Each formula in the text that cannot be typeset, and why."""
    tokens = (each for token in markdown_parser().parse(markdown) for each in (token, *(token.children or ())))
    formulas = (token.content.strip() for token in tokens if token.type.startswith("math_"))
    return [(latex, fault) for latex in formulas if (fault := formula_fault(latex))]


@cache
def markdown_parser() -> MarkdownIt:
    """For the course's own text, on pages and on paper."""

    def fence(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
        token = tokens[index]
        if token.info == "svg":
            return f"<figure>{token.content}</figure>\n"
        code = _code_block(_renderer, tokens, index)
        # A page cannot run it, and it may hold a whole table of data.
        return f"<details><summary>Python</summary>{code}</details>\n" if token.info == "python run" else code

    parser = new_parser(lambda latex, options: mathml(latex, options["display_mode"]))
    parser.add_render_rule("fence", fence)
    return parser


def new_parser(formula: Callable[[str, dict[str, Any]], str]) -> MarkdownIt:
    """The one dialect: CommonMark without HTML, with tables, and with maths that `formula` typesets."""

    def make_portable(state: StateCore) -> None:
        state.src = portable_markdown(state.src)

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.core.ruler.after("normalize", "portable", make_portable)
    # With spaces and digits allowed, "R$ 5 ou R$ 6" would be read as maths.
    parser.use(
        dollarmath_plugin,
        allow_space=False,
        allow_digits=False,
        allow_labels=False,
        double_inline=True,
        renderer=formula,
    )
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _code_block(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<pre tabindex="0"><code>{html.escape(tokens[index].content)}</code></pre>\n'
