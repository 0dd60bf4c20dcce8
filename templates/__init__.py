"""The product's text in each language of `languages.txt`, and the templates that set it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_LINES = Path(__file__).with_name("languages.txt").read_text("utf-8").splitlines()
LANGUAGES = tuple(name for line in _LINES if (name := line.partition("#")[0].strip()))
DEFAULT_LANGUAGE = LANGUAGES[0]


def translated(texts: Mapping[str, T], language: str) -> T:
    """The text in `language`, or else in another variety of it (pt-BR for pt-PT), or else in the first language."""
    if language in texts:
        return texts[language]
    written = [each for each in LANGUAGES if each in texts]
    related = [each for each in written if each.partition("-")[0] == language.partition("-")[0]]
    return texts[(related or written)[0]]
