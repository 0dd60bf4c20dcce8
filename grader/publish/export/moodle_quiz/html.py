"""Markdown as the HTML of a Moodle question: maths for its MathJax filter, and text that no filter takes for markup."""

import base64
import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gabarito.grader.publish.export.moodle_quiz.flat_maths import flat_formula
from gabarito.templates.html import new_parser

# Braces make a gap, @@PLUGINFILE@@ a link, and the emoticon filter turns "(y)" and "8-)" into pictures.
_ACTIVE = re.compile(r"[{}()@-]")
# MathJax reads the page after its entities are decoded, so a word joiner breaks these up instead.
_OPENS_MATHS = re.compile(r"\\(?=[()\[\]$]|begin|ref|eqref)|\$(?=\$)")
_TITLE = re.compile(r"<title>(.*?)</title>")


@dataclass
class Attachments:
    files: dict[str, bytes] = field(default_factory=dict)
    outside: set[str] = field(default_factory=set)  # pictures that are files of the course, and so are missing


def to_moodle(markdown: str, attachments: Attachments) -> str:
    """Its figures are added to `attachments`."""
    return str(_parser(_formula).render(markdown, {"attachments": attachments})).strip()


@lru_cache(maxsize=4096)
def to_feedback(markdown: str) -> str:
    """For a gap's feedback, which can have no attachments and no typeset maths."""
    return str(_parser(_flat_formula).render(markdown, {"attachments": None})).strip()


def plain_text(text: str) -> str:
    return _inert(_OPENS_MATHS.sub("\\g<0>\u2060", text))


def _inert(text: str) -> str:
    return _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", html.escape(text, quote=False))


def _formula(latex: str, options: dict[str, Any]) -> str:
    # Moodle's filter must see the delimiters, and it shields what is between them from the other filters.
    latex = html.escape(latex, quote=False).replace("{", "&#123;").replace("}", "&#125;")
    return rf"\[{latex}\]" if options["display_mode"] else rf"\({latex}\)"


def _flat_formula(latex: str, _options: dict[str, Any]) -> str:
    return flat_formula(latex, plain_text)


def _code_block(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, Any]) -> str:
    content = tokens[index].content
    if tokens[index].info != "svg":
        return f"<pre><code>{_inert(content)}</code></pre>\n"
    if attachments := env["attachments"]:
        name = f"figure-{len(attachments.files) + 1}.svg"
        attachments.files[name] = content.encode()
        source = f"@@PLUGINFILE@@/{name}"
    else:
        source = f"data:image/svg+xml;base64,{base64.b64encode(content.encode()).decode()}"
    title = _TITLE.search(content)
    return f"<p>{_picture(source, html.unescape(title[1]) if title else '')}</p>\n"


def _image(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, Any]) -> str:
    source = str(tokens[index].attrs["src"])
    if env["attachments"] and not urlsplit(source).scheme:
        env["attachments"].outside.add(source)
    return _picture(html.escape(source), tokens[index].content)


def _picture(source: str, description: str) -> str:
    alt = plain_text(description).replace('"', "&quot;")
    return f'<img src="{source}" alt="{alt}" class="img-fluid">'


def _link(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Markdown has encoded any brace in the address. The link's title, which may hold one, is dropped."""
    return f'<a href="{html.escape(str(tokens[index].attrs["href"]))}">'


@cache
def _parser(formula: Callable[[str, dict[str, Any]], str]) -> MarkdownIt:
    parser = new_parser(formula)
    parser.add_render_rule("text", lambda _, tokens, index, *__: plain_text(tokens[index].content))
    parser.add_render_rule("code_inline", lambda _, tokens, index, *__: f"<code>{_inert(tokens[index].content)}</code>")
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    # These are classes of Bootstrap, on which Moodle's themes are built.
    table = '<div class="table-responsive"><table class="table table-sm table-bordered w-auto">\n'
    parser.add_render_rule("table_open", lambda *_: table)
    return parser
