"""The format of a statements file, shipped or private, and the checks that keep a typo from reaching students."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.errors import convert, read_toml
from gabarito.exercises.places import Place
from gabarito.exercises.text import check_backslashes
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES, translated
from gabarito.templates.causes import nearest

_NAME = re.compile(r"[\w-]+")

# Text by language. A bare string serves every language.
Translations = str | dict[str, str]


def by_language(text: Translations) -> dict[str, str]:
    """The text in every language. Another language stands in for a missing translation."""
    written = _written(text) or {DEFAULT_LANGUAGE: ""}
    return {language: translated(written, language) for language in LANGUAGES}


def _written(text: Translations) -> dict[str, str]:
    given = dict.fromkeys(LANGUAGES, text) if isinstance(text, str) else text
    if unknown := [language for language in given if language not in LANGUAGES]:
        raise ValueError(f"unknown language '{unknown[0]}'. {nearest(unknown[0], LANGUAGES)}")
    return {language: each.strip() for language, each in given.items() if each.strip()}


class Pair(msgspec.Struct, forbid_unknown_fields=True):
    """Twin statements, of which a student sees one. `why` explains both."""

    true: Translations
    false: Translations
    why: Translations = ""

    def __post_init__(self) -> None:
        true, false, why = map(by_language, (self.true, self.false, self.why))
        if not (_written(self.true) and _written(self.false)):
            raise ValueError("both `true` and `false` need some text")
        if any(true[language] == false[language] for language in LANGUAGES):
            raise ValueError("`true` and `false` have the same text")
        if type(self.true) is not type(self.false) or _written(self.true).keys() != _written(self.false).keys():
            raise ValueError("write `true` and `false` in the same languages, or the language gives the key away")
        check_backslashes(text for side in (true, false, why) for text in side.values())


class Single(msgspec.Struct, forbid_unknown_fields=True):
    """A statement with no twin."""

    text: Translations
    key: bool
    why: Translations = ""

    def __post_init__(self) -> None:
        if not _written(self.text):
            raise ValueError("`text` needs some text")
        check_backslashes(text for side in (self.text, self.why) for text in by_language(side).values())


class Computed(msgspec.Struct, forbid_unknown_fields=True):
    """The templates of a computed statement, whose generator has the same name."""

    claim: Translations
    why: Translations


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    topic: str
    title: Translations = ""
    # Converted one at a time, so that an error can name its table.
    pair: dict[str, Any] = {}
    statement: dict[str, Any] = {}
    computed: dict[str, Any] = {}

    def __post_init__(self) -> None:
        _written(self.title)  # An unknown language is reported here, where the error gets the file's name.


@dataclass(frozen=True)
class StatementsFile:
    path: Path
    topic: str
    title: dict[str, str]
    pairs: dict[str, Pair]
    singles: dict[str, Single]
    computed: dict[str, Computed]


def read_statements(path: Path) -> StatementsFile:
    document, place = read_toml(path, _Document), Place(path)
    names = {place / "topic": document.topic}
    names |= {place / table / name: name for table in ("pair", "statement") for name in getattr(document, table)}
    for where, name in names.items():
        if not _NAME.fullmatch(name):
            raise InputError(f"{where}: '{name}' is not a valid name. Use letters, digits, '_' and '-'.")
    for name in document.statement.keys() & document.pair.keys():
        raise InputError(f"{place / 'statement' / name}: the name '{name}' is already used by a pair. Rename it.")
    if not (document.pair or document.statement):
        raise InputError(
            f"{path}: there are no statements. Add a table [statement.<name>] with `text` and `key`, or "
            "[pair.<name>] with `true` and `false`."
        )
    return StatementsFile(
        path,
        document.topic,
        by_language(document.title),
        {name: convert(table, Pair, place / "pair" / name) for name, table in document.pair.items()},
        {name: convert(table, Single, place / "statement" / name) for name, table in document.statement.items()},
        {name: convert(table, Computed, place / "computed" / name) for name, table in document.computed.items()},
    )


def statement_names(path: Path) -> list[str]:
    """The names in a file, without the work of checking its statements."""
    document = read_toml(path, _Document)
    return [*document.pair, *document.computed]
