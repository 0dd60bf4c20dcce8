"""Markdown for Jupyter and Colab, which take any two dollars for a formula."""

import re
from functools import lru_cache

from gabarito.templates.markup import INLINE_MATHS, portable_markdown

# The backslash stops Markdown from pairing it, and the element stops MathJax, which reads the page afterwards.
PLAIN_DOLLAR = r"<span>\$</span>"
_DOLLARS = re.compile(
    rf"{re.escape(PLAIN_DOLLAR)}|(?P<ticks>`+).+?(?<!`)(?P=ticks)(?!`)|\]\([^\s)]*\)|<https?:[^\s>]*>"
    rf"|(?<!\d)\$\$(?=\S)[^$]+\$\$(?!\d)|{INLINE_MATHS}|(?P<plain>\\?\$|&#36;)|\\.",
    re.DOTALL,
)


@lru_cache(maxsize=256)  # A task's statement is the same for a whole class.
def notebook_markdown(source: str) -> str:
    """The same text, in which the dollars that our pages show as they are cannot become maths."""
    source = portable_markdown(source)
    if all(_escaped(paragraph) == paragraph for paragraph in source.split("\n\n")):
        return source
    from gabarito.templates.html import markdown_parser  # Imported late, because few statements have a price.

    lines = source.split("\n")
    # Only prose is changed: a block of code or of maths has no inline token.
    prose = {tuple(token.map) for token in markdown_parser().parse(source) if token.type == "inline" and token.map}
    for start, end in prose:
        lines[start:end] = _escaped("\n".join(lines[start:end])).split("\n")
    return "\n".join(lines)


@lru_cache(maxsize=1024)  # So are most paragraphs of an exercise's.
def _escaped(prose: str) -> str:
    if "$" not in prose and "&#36;" not in prose:
        return prose
    return _DOLLARS.sub(lambda match: PLAIN_DOLLAR if match["plain"] else match[0], prose)
