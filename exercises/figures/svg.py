"""What every figure shares: the SVG document, inert text and the palette."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gabarito.templates.markup import number

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
INK = "#444"
LETTER_WIDTH = 7.4  # a generous mean, at the figures' font size
# Backticks and dollars would end the Markdown fence or start maths.
_SPECIAL = re.compile("[<>&\"'`$]")


@dataclass(frozen=True)
class Figure:
    """Drawn only once the language is known."""

    to_svg: Callable[[str], str]

    def to_markdown(self, language: str) -> str:
        return f"\n\n```svg\n{self.to_svg(language)}\n```\n\n"


def document(width: float, height: float, title: str, body: str) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" {size} role="img" '
        'font-family="Helvetica,Arial,Liberation Sans,DejaVu Sans,sans-serif" font-size="13" text-anchor="middle">'
        f'<title>{escape(title)}</title><rect {size} fill="#fff"/>{body}</svg>'
    )


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes and " " + attributes}>{escape(content)}</text>'


def escape(content: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in content)
    return _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", printable)


def written(value: Any, language: str) -> str:
    """A string, a number to three decimals, or a list of those run together. Anything else is a question mark."""
    pieces = value[:12] if isinstance(value, list | tuple) else [value]
    return "".join(_piece(piece, language) for piece in pieces)


def _piece(value: Any, language: str) -> str:
    if isinstance(value, str | bool):
        return str(value)
    if not isinstance(value, int | float | np.integer | np.floating) or not -1e12 < value < 1e12:
        return "?"
    return number(round(float(value), 6 if -0.01 < value < 0.01 else 3), language)
