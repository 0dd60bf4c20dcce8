"""Items with a fixed key, which are written in TOML alone: a number, a choice, or a block of four statements."""

import math
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from gabarito.errors import InputError
from gabarito.exercises.parts import Choice, Numeric, Part
from gabarito.exercises.places import Place
from gabarito.exercises.randomness import Rng
from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.exercises.text import Entry, FixedStatement, Item, Text
from gabarito.exercises.variants import Exercise
from gabarito.templates import LANGUAGES, translated
from gabarito.templates.causes import nearest
from gabarito.templates.markup import number

BLOCK_SIZE = 4
KEY_SETTINGS = ("statements", "shuffle", "answer", "places", "options")
_LONGEST_TYPED_OPTION = 16  # what fits a box on paper
_LABELS = (
    list(ascii_uppercase),
    [str(position) for position in range(1, 27)],
    [f"#{position}" for position in range(1, 27)],
)


class FixedBlock(Item):
    """Four true/false statements that every student gets."""

    kind = "block"

    def statements(self, language: str) -> list[FixedStatement]:
        return self.text(language).statements or []

    @property
    def shuffles(self) -> bool:
        return all(text.shuffle is not False for text in self.entry.texts.values())


class FixedQuestion(Exercise):
    """An exercise whose one variant is written out."""

    is_fixed = True
    change = "its options are no longer the same"

    def __init__(self, id: str, part: Part, listed: dict[str, dict[str, str]] | None = None) -> None:
        def generate(rng: Rng) -> Part:
            return part

        super().__init__(generate)
        self.id = id
        self._listed = listed  # by language and label, the options that are too long to type

    def statement_source(self, language: str) -> str:
        options = translated(self._listed, language).items() if self._listed else ()
        listing = "\n\n".join(f"**{label})** {' '.join(option.split())}" for label, option in options)
        return f"{super().statement_source(language)}\n\n{listing}"


class _WrittenChoice(Choice):
    """`names` has, for each option, what is typed in each language and then anything else that is accepted."""

    def __init__(self, position: int, names: Sequence[list[str]], shown: Sequence[str]) -> None:
        self._names = {each[0]: each for each in names}
        # The options are recorded, since a typed letter means another answer once they change.
        super().__init__(names[position][0], list(self._names), show={"options": list(shown)})

    def form(self, item: Item | None = None) -> dict[str, Any]:
        return {"kind": self.kind, "options": self._names}

    def typed(self, expected: Any, item: Item, language: str) -> str:
        return self._names[expected][LANGUAGES.index(language)]


def fixed_item(id: str, entry: Entry, place: Place) -> Item | None:
    """The item that a table with a key describes, or None if the table has no key."""
    given = {name for text in entry.texts.values() for name in KEY_SETTINGS if getattr(text, name) is not None}
    if not given:
        return None
    needed, allowed = ("answer", "options") if "options" in given else ("answer", "places")
    if "statements" in given or given == {"shuffle"}:
        needed, allowed = "statements", "shuffle"
    for language, text in entry.texts.items():
        if getattr(text, needed) is None:
            raise InputError(f"{place / language}: `{needed}` is missing in [{id}.{language}]. Add {needed} = ...")
        for name in (*(given - {needed, allowed}), "rubric", "parts", "mistakes", "groups"):
            if getattr(text, name) not in (None, [], {}):
                with_what = "options" if allowed == "options" else needed
                raise InputError(f"{place / language / name}: `{name}` does not go with `{with_what}`. Remove one.")
    if needed == "statements":
        return _block(id, entry, place)
    return _choice(id, entry, place) if allowed == "options" else _number(id, entry, place)


def _block(id: str, entry: Entry, place: Place) -> FixedBlock:
    keys = {}
    for language, text in entry.texts.items():
        statements, at = text.statements or [], place / language / "statements"
        if len(statements) != BLOCK_SIZE:
            raise InputError(f"{at}: a block has {BLOCK_SIZE} statements, not {len(statements)}. Add or remove some.")
        for index, each in enumerate(statements):
            if each.text in [earlier.text for earlier in statements[:index]]:
                raise InputError(f"{at / index}: this statement repeats an earlier one. Write another.")
        keys[language] = [each.key for each in statements]
    _check_agreement(keys, place, "statements")
    return FixedBlock(id)


def _number(id: str, entry: Entry, place: Place) -> FixedQuestion:
    _check_agreement({language: text.answer for language, text in entry.texts.items()}, place, "answer")
    _check_agreement({language: text.places for language, text in entry.texts.items()}, place, "places")
    language, text = next(iter(entry.texts.items()))
    answer, at = text.answer, place / language
    if not isinstance(answer, int | float) or not math.isfinite(answer):
        remedy = "Write a number with a dot and no quotes, or add options = [...] for a choice."
        raise InputError(f"{at / 'answer'}: {answer!r} is not a number. {remedy}")
    places = (0 if isinstance(answer, int) else 3) if text.places is None else text.places
    part = Numeric(answer, places)
    if not part.matches(round(answer, places), answer) or (answer and part.matches(0, answer)):
        raise InputError(f"{at / 'places'}: {places} decimals are too few for the answer {answer}. Raise `places`.")
    return FixedQuestion(id, part)


def _choice(id: str, entry: Entry, place: Place) -> FixedQuestion:
    written = {language: _options(text, language, place / language) for language, text in entry.texts.items()}
    keys = {language: (position, len(options)) for language, (options, position) in written.items()}
    _check_agreement(keys, place, "answer")
    shown, position = next(iter(written.values()))
    texts = [list(each) for each in zip(*(translated(written, language)[0] for language in LANGUAGES), strict=True)]
    short = all(len(name) <= _LONGEST_TYPED_OPTION and not set(name) & set("$\\`*<\n") for row in texts for name in row)
    if short and _can_be_told_apart(texts):
        return FixedQuestion(id, _WrittenChoice(position, texts, shown))
    # No label may read as the text of an option, as A would among the options B, A and "neither of them".
    labels = next(
        (each for each in _LABELS if not any(_reads_as(row, each[: len(texts)]) for row in texts)), _LABELS[-1]
    )
    names = [[label] * len(LANGUAGES) for label in labels[: len(texts)]]
    with_texts = [own + row for own, row in zip(names, texts, strict=True)]
    listed = {language: dict(zip(labels, options, strict=False)) for language, (options, _) in written.items()}
    part = _WrittenChoice(position, with_texts if _can_be_told_apart(with_texts) else names, shown)
    return FixedQuestion(id, part, listed)


def _options(text: Text, language: str, at: Place) -> tuple[list[str], int]:
    """The options as text, and the position of the answer."""

    def as_text(value: float | str) -> str:
        return value.strip() if isinstance(value, str) else number(value, language)

    options, answer = [as_text(each) for each in text.options or ()], as_text(text.answer or 0)
    if not 2 <= len(options) <= len(ascii_uppercase) or len(set(options)) < len(options) or not all(options):
        raise InputError(f"{at / 'options'}: give from 2 to 26 different `options`, none of them empty.")
    if answer not in options:
        remedy = f"Copy the right option's text. {nearest(answer, options)}".rstrip()
        raise InputError(f"{at / 'answer'}: the answer '{answer}' is not one of the `options`. {remedy}")
    return options, options.index(answer)


def _can_be_told_apart(names: Sequence[list[str]]) -> bool:
    """Whether the parser, which ignores case, accents and quotes, reads each name as its own option."""
    form = {"kind": "choice", "options": {each[0]: each for each in names}}
    return all(_read(name, form) == each[0] for each in names for name in each)


def _reads_as(names: list[str], labels: list[str]) -> bool:
    return any(_read(name, {"kind": "choice", "options": {label: [] for label in labels}}) for name in names)


def _read(text: str, form: dict[str, Any]) -> Any:
    try:
        return parse(text, form)
    except Unreadable:
        return None


def _check_agreement(keys: dict[str, Any], place: Place, setting: str) -> None:
    (first, key), *others = keys.items()
    for language, other in others:
        if other != key:
            remedy = "Give every language the same keys, in the same order."
            raise InputError(f"{place / language / setting}: `{setting}` does not agree with that in {first}. {remedy}")
