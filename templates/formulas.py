"""LaTeX to MathML that fits a phone. Browsers do not break a formula across lines, so a long one goes in pieces."""

import re
from collections.abc import Iterator
from functools import lru_cache

from math_core import LatexError, LatexToMathML

_LONGEST_WHOLE = 16  # characters on show
_BREAKS_BEFORE = tuple(f"<mo>{sign}</mo>" for sign in "=≈+−")
_TAG = re.compile(r"<[^>]*>")
_latex = LatexToMathML()


@lru_cache(maxsize=8192)
def mathml(latex: str, display: bool) -> str:
    whole = _latex.convert_with_local_state(latex, displaystyle=display)
    body = whole.partition(">")[2].removesuffix("</math>")
    if len(_TAG.sub("", body)) <= _LONGEST_WHOLE or len(pieces := list(_pieces(body))) == 1:
        return whole
    opening = '<math displaystyle="true">' if display else "<math>"
    # After an empty term, a sign is spaced as it is between two terms.
    row = "<wbr>".join(f"{opening}{'<mi></mi>' * bool(place)}{piece}</math>" for place, piece in enumerate(pieces))
    return f'<span class="formula">{row}</span>' if display else row


def _pieces(body: str) -> Iterator[str]:
    """Cuts before each sign that stands outside every fraction, table and bracket."""
    start = elements = brackets = 0
    for tag in _TAG.finditer(body):
        if not elements and tag[0].startswith("<mo"):
            sign = body[tag.end()]
            brackets += (sign in "([{") - (sign in ")]}")
            if not brackets and tag.start() > start and body.startswith(_BREAKS_BEFORE, tag.start()):
                yield body[start : tag.start()]
                start = tag.start()
        elements += -1 if tag[0].startswith("</") else not tag[0].endswith("/>")
    yield body[start:]


def formula_fault(latex: str) -> str:
    """Why a formula cannot be typeset, or nothing if it can."""
    try:
        mathml(latex, True)
    except LatexError as error:
        # The library draws a coloured diagram below its first line.
        return re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip().splitlines()[0].removeprefix("Error: ").rstrip(".")
    return ""
