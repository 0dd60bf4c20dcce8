"""What every item has: an id, a topic and its text in each language."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import msgspec

from gabarito.exercises.errors import BadValue
from gabarito.exercises.places import Key, Place
from gabarito.templates import LANGUAGES, translated

# Between double quotes, TOML reads the start of \beta, \frac, \rho, \times or \nu as a control character.
_SWALLOWED_LATEX = re.compile(r"[\b\f\r]|(?<=[^\n\t])\t[a-z]|\n(?:abla|eq|u)\b")


def check_backslashes(texts: Iterable[str], *keys: Key) -> None:
    if any(map(_SWALLOWED_LATEX.search, texts)):
        raise BadValue("a backslash was lost between double quotes. Put text with LaTeX in 'single quotes'", *keys)


class FixedStatement(msgspec.Struct, forbid_unknown_fields=True):
    """One of the four statements of a fixed block. Its texts are Markdown, and no template."""

    text: Annotated[str, msgspec.Meta(min_length=1)]
    key: bool
    why: str = ""


class Text(msgspec.Struct, forbid_unknown_fields=True):
    """An item in one language: Markdown templates, filled with the variant's values."""

    title: str
    statement: str = ""  # only a block may do without
    solution: str = ""
    parts: dict[str, str] = {}  # the question that each answer field asks
    words: dict[str, str] = {}  # plain-text names of options and features; templates see them as `words`
    mistakes: dict[str, str] = {}  # students read these before keys are released, so they give no key away
    groups: dict[str, str] = {}  # a task's groups of cases
    rubric: list[str] = []  # an essay's criteria, which students get with the keys
    show_rubric: bool = False  # whether the statement shows the rubric too
    # The rest make an item with a fixed key, which `exercises.fixed` describes.
    statements: list[FixedStatement] | None = None
    shuffle: bool | None = None
    answer: int | float | str | None = None
    places: Annotated[int, msgspec.Meta(ge=0, le=9)] | None = None
    options: list[int | float | str] | None = None

    def __post_init__(self) -> None:
        for keys, source in self.pieces():
            check_backslashes([source], *keys)

    def pieces(self) -> Iterator[tuple[tuple[Key, ...], str]]:
        """Each piece of Markdown, after the keys that lead to it."""
        yield from (((name,), getattr(self, name)) for name in ("title", "statement", "solution"))
        for name in ("parts", "mistakes"):
            yield from (((name, key), source) for key, source in getattr(self, name).items())
        for name in ("rubric", "options"):
            yield from (((name, index), str(source)) for index, source in enumerate(getattr(self, name) or ()))
        for index, each in enumerate(self.statements or ()):
            yield from ((("statements", index, name), getattr(each, name)) for name in ("text", "why"))

    def rewritten(self, rewrite: Callable[[str], str]) -> "Text":
        """A copy with other templates. What students type, such as `words`, stays."""
        return msgspec.structs.replace(
            self,
            statement=rewrite(self.statement),
            solution=rewrite(self.solution),
            parts={name: rewrite(source) for name, source in self.parts.items()},
            mistakes={name: rewrite(source) for name, source in self.mistakes.items()},
            rubric=[rewrite(source) for source in self.rubric],
        )


@dataclass
class Entry:
    """An item's table in its TOML file."""

    texts: dict[str, Text]  # by language, in those that the author wrote
    topic: str = ""
    code: str = ""  # a task's model solution
    place: Place | None = None  # of a course's own item, whose author is told the lines of its faults

    def pieces(self) -> Iterator[tuple[Place, str]]:
        """Each piece of Markdown of a course's own item, after its place."""
        for language, text in self.texts.items() if self.place else ():
            assert self.place
            for keys, source in text.pieces():
                yield Place(self.place.path, (*self.place.keys, language, *keys)), source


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

    def render(self, source: str, language: str, values: Mapping[str, Any] | None = None) -> str:
        """Fills one of the item's templates, which may also draw figures. A fault in it names its line."""
        # These are imported late, since reading an assignment's text should not wait for NumPy.
        from gabarito.exercises.faults import template_fault
        from gabarito.exercises.figures import FIGURES
        from gabarito.templates.markup import render

        try:
            return render(source, language, {**FIGURES, **(values or {})})
        except Exception as error:
            raise template_fault(self, source, values or {}, error) from None


class Essay(Item):
    """A question marked by a person. It is text alone: a table with no key and no function."""

    kind = "essay"
