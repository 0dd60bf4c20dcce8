"""Typesets Markdown that a student or a marker wrote. It gives no HTML of theirs, and nothing that loads or runs."""

import html
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError

from gabarito.templates.formulas import mathml
from gabarito.templates.html import new_parser

LONGEST_TEXT = 100_000  # without its pictures
LONGEST_FORMULA = 1000
LARGEST_PICTURE = 4 * 2**20  # in base64
_ATTACHMENT = "attachment:"
_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif);base64,[A-Za-z0-9+/]+={0,2}")
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)

Attachments = Mapping[str, Mapping[str, str]]  # as in a notebook: by name, then by media type


def typeset(markdown: str, attachments: Attachments | None = None) -> Markup:
    """Pasted pictures appear where the text links to them, and any others after it."""
    pictures = {
        _parser().normalizeLink(_ATTACHMENT + name): f"data:{kind};base64,{''.join(data.split())}"
        for name, bundle in (attachments or {}).items()
        for kind, data in bundle.items()
    }

    def set_aside(picture: re.Match[str]) -> str:
        link = f"{_ATTACHMENT}pasted-{len(pictures)}"
        pictures[link] = picture[0]
        return link

    # Colab pastes a picture into the text itself, where it must not count towards the text's length.
    text = _PICTURE.sub(set_aside, markdown)
    text = text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]} […]"
    unshown = {
        link: data for link, data in pictures.items() if len(data) <= LARGEST_PICTURE and _PICTURE.fullmatch(data)
    }
    body = _parser().render(text, {"unshown": unshown})
    return Markup(body + "".join(f"<p>{_picture(data, '')}</p>\n" for data in unshown.values()))


def _picture(data: str, description: str) -> str:
    return f'<img alt="{html.escape(description)}" src="{data}">'


def _image(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, Any]) -> str:
    link, description = str(tokens[index].attrs["src"]), tokens[index].content
    # Each picture is shown once, so that repeating a link cannot make the page huge.
    if data := env["unshown"].pop(link, None):
        return _picture(data, description)
    return f"<code>{html.escape(f'![{description}]({link})')}</code>"


def _link_open(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    link = str(tokens[index].attrs["href"])
    return f'<a href="{html.escape(link)}" rel="noreferrer">' if _LINK.match(link) else "<a>"


def _formula(latex: str, options: dict[str, Any]) -> str:
    """A formula that cannot be typeset is shown as it was typed."""
    typed = f"<code>{html.escape(f'${latex}$')}</code>"
    try:
        return mathml(latex, options["display_mode"]) if len(latex) <= LONGEST_FORMULA else typed
    except LatexError:
        return typed


@cache
def _parser() -> MarkdownIt:
    parser = new_parser(_formula)
    parser.options["breaks"] = True
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link_open)
    return parser
