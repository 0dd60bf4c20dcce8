"""What every item has: an id, a topic and its text in each language."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import msgspec

from gabarito.templates import LANGUAGES, translated

# Between double quotes, TOML reads the start of \beta, \frac, \rho, \times or \nu as a control character.
_SWALLOWED_LATEX = re.compile(r"[\b\f\r]|(?<=[^\n\t])\t[a-z]|\n(?:abla|eq|u)\b")


def check_backslashes(texts: Iterable[str]) -> None:
    if any(map(_SWALLOWED_LATEX.search, texts)):
        raise ValueError("a backslash was lost between double quotes. Put text with LaTeX in 'single quotes'")


class Text(msgspec.Struct, forbid_unknown_fields=True):
    """An item in one language: Markdown templates, filled with the variant's values."""

    title: str
    statement: str
    solution: str = ""
    parts: dict[str, str] = {}  # the question that each answer field asks
    words: dict[str, str] = {}  # plain-text names of options and features; templates see them as `words`
    mistakes: dict[str, str] = {}  # students read these before keys are released, so they give no key away
    groups: dict[str, str] = {}  # a task's groups of cases
    rubric: list[str] = []  # an essay's criteria, which students get with the keys
    show_rubric: bool = False  # whether the statement shows the rubric too

    def __post_init__(self) -> None:
        check_backslashes([self.statement, self.solution, *self.parts.values(), *self.mistakes.values(), *self.rubric])


@dataclass
class Entry:
    """An item's table in its TOML file."""

    texts: dict[str, Text]  # by language, in those that the author wrote
    topic: str = ""
    code: str = ""  # a task's model solution


class Item:
    kind: ClassVar[str]
    entry: Entry  # attached by the catalogue
    private = False  # kept in a course's folder, not shipped

    def __init__(self, id: str) -> None:
        self.id = id

    @property
    def topic(self) -> str:
        return self.entry.topic

    def text(self, language: str) -> Text:
        """The text in `language`, or in another one if the author did not translate it."""
        return translated(self.entry.texts, language)

    def names_of(self, word: str) -> list[str]:
        """What an option or a feature is called, in each language."""
        return [self.text(language).words.get(word, word) for language in LANGUAGES]


class Essay(Item):
    """A question marked by a person. It is text alone: a table with a `rubric` and no function."""

    kind = "essay"
