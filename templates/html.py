"""Markdown to HTML with MathML, and whole pages from `pages/`. Nothing here needs a network or a script."""

import html
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from gabarito.templates.causes import worded
from gabarito.templates.formulas import formula_fault, mathml
from gabarito.templates.locales import decimal_separator
from gabarito.templates.markup import CURRENCY_SIGN, number, portable_markdown
from gabarito.templates.phrases import say
from gabarito.templates.rounding import half_up


@lru_cache(maxsize=4096)
def to_html(markdown: str) -> Markup:
    """For the course's own text only: an `svg` fence is inlined. Other people's text goes through `typeset`."""
    return Markup(markdown_parser().render(markdown))


@lru_cache(maxsize=4096)
def to_inline_html(markdown: str) -> Markup:
    return Markup(markdown_parser().renderInline(markdown))


def page(name: str, language: str, /, **values: Any) -> str:
    """Fills `pages/<name>`, escaping every value. Pages have `say`, and the filters of `_pages`."""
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
        worded=lambda text: worded(text, language),
        person=lambda name: say("causes.person", language, name=name),
        markdown=to_html,
        inline=to_inline_html,
        number=lambda value, places=2: number(half_up(value, places), language),
        round=lambda value, places=0: half_up(value, places),  # Jinja's own rounds a half to the even digit.
    )
    return environment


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
    parser.inline.ruler.before("math_inline", "currency_sign", _currency_sign)
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _currency_sign(state: StateInline, silent: bool) -> bool:
    if not CURRENCY_SIGN.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "$"
    state.pos += 1
    return True


def _code_block(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<pre tabindex="0"><code>{html.escape(tokens[index].content)}</code></pre>\n'
