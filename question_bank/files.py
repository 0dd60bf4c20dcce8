"""The format of a statements file, shipped or private, and the checks that keep a typo from reaching students."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gabarito.exercises.errors import InputError, convert, read_toml
from gabarito.exercises.text import check_backslashes
from gabarito.templates import LANGUAGES

_NAME = re.compile(r"[\w-]+")


class Translations(msgspec.Struct, forbid_unknown_fields=True):
    en: str = ""
    pt_br: str = msgspec.field(default="", name="pt-BR")


# A bare string serves every language.
Text = str | Translations


def by_language(text: Text) -> dict[str, str]:
    """The text in each language. One that is missing falls back to the one given."""
    en, pt_br = (text.strip(),) * 2 if isinstance(text, str) else (text.en.strip(), text.pt_br.strip())
    return {"en": en or pt_br, "pt-BR": pt_br or en}


class Pair(msgspec.Struct, forbid_unknown_fields=True):
    """Twin statements, of which a student sees one. `why` explains both."""

    true: Text
    false: Text
    why: Text = ""

    def __post_init__(self) -> None:
        true, false, why = map(by_language, (self.true, self.false, self.why))
        if not (true["en"] and false["en"]):
            raise ValueError("both `true` and `false` need some text")
        if any(true[language] == false[language] for language in LANGUAGES):
            raise ValueError("`true` and `false` have the same text")
        if _written_in(self.true) != _written_in(self.false):
            raise ValueError("write `true` and `false` in the same languages, or the language gives the key away")
        check_backslashes(text for side in (true, false, why) for text in side.values())


class Computed(msgspec.Struct, forbid_unknown_fields=True):
    """The templates of a computed statement, whose generator has the same name."""

    claim: Text
    why: Text


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    topic: str
    title: Text = ""
    # Converted one at a time, so that an error can name its table.
    pair: dict[str, Any] = {}
    computed: dict[str, Any] = {}


@dataclass(frozen=True)
class StatementsFile:
    path: Path
    topic: str
    title: dict[str, str]
    pairs: dict[str, Pair]
    computed: dict[str, Computed]


def read_statements(path: Path) -> StatementsFile:
    document = read_toml(path, _Document)
    for name in (document.topic, *document.pair):
        if not _NAME.fullmatch(name):
            raise InputError(f"{path}: '{name}' is not a valid name. Use letters, digits, '_' and '-'.")
    if not document.pair:
        raise InputError(f"{path}: there are no statements. Add a table [pair.<name>] with `true`, `false` and `why`.")
    return StatementsFile(
        path,
        document.topic,
        by_language(document.title),
        {name: convert(table, Pair, Path(f"{path} [pair.{name}]")) for name, table in document.pair.items()},
        {
            name: convert(table, Computed, Path(f"{path} [computed.{name}]"))
            for name, table in document.computed.items()
        },
    )


def _written_in(text: Text) -> tuple[bool, bool] | None:
    return None if isinstance(text, str) else (bool(text.en.strip()), bool(text.pt_br.strip()))
