"""Finds statements by topic and id, among the shipped ones and a course's own."""

import copy
import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from gabarito.errors import InputError
from gabarito.exercises.notation import Notation
from gabarito.exercises.places import Place
from gabarito.exercises.randomness import stream
from gabarito.question_bank.claims import Generator, draw_claim
from gabarito.question_bank.files import StatementsFile, by_language, read_statements, statement_names
from gabarito.templates import LANGUAGES
from gabarito.templates.causes import nearest
from gabarito.templates.markup import render

SHIPPED = Path(__file__).parent / "statements"


def statement_id(pair: str, truth: bool) -> str:
    return f"{pair}/{'true' if truth else 'false'}"


@dataclass(frozen=True)
class Statement:
    """One statement as a student sees it. A twin's `id` spells out the key, so it must stay out of handouts."""

    id: str
    pair: str
    truth: bool
    computed: bool
    private: bool
    claim: Mapping[str, str]  # by language, before the numbers are filled in
    why: Mapping[str, str]
    numbers: Mapping[str, object] = field(default_factory=dict)  # the values shown, as plain data
    work: Mapping[str, object] = field(default_factory=dict)  # further values, for the explanation alone
    has_twin: bool = True
    # It applies only to what is shown, so that a change of notation leaves `wording` and the records as they are.
    notation: Notation = field(default_factory=Notation, compare=False)
    place: Place | None = field(default=None, compare=False)  # of a course's own statement in a topic

    @property
    def wording(self) -> dict[str, str]:
        """What a record's digest covers. Only the first two languages count, so that adding one changes no digest."""
        return {language: self.claim[language] for language in LANGUAGES[:2]}

    def text(self, language: str) -> str:
        return self._fill(self.claim[language], language, self.numbers)

    def explanation(self, language: str) -> str:
        return self._fill(self.why[language], language, {**self.numbers, **self.work})

    def _fill(self, source: str, language: str, values: Mapping[str, object]) -> str:
        source = self.notation.apply(source)
        # Fixed text is no template: an instructor's "n << p" stays as typed.
        return render(source, language, values) if self.computed else source


class Bank:
    """The shipped statements, plus the `private` files, which add topics or extend shipped ones."""

    def __init__(self, private: Sequence[Path] = ()) -> None:
        self.private_paths = sorted(set(private))
        self._notation = Notation()

    def in_notation(self, notation: Notation) -> Self:
        """A view in which the shipped statements are written with a course's symbols."""
        view = copy.copy(self)
        view._notation = notation
        return view

    def topics(self) -> list[str]:
        return sorted({*_shipped_paths(), *(file.topic for file in self._private_files)})

    def title(self, topic: str, language: str) -> str:
        """The course's own title if it gives one, else the shipped one, else the topic's id."""
        return next((file.title[language] for file in reversed(self._files(topic)) if file.title[language]), topic)

    def pairs(self, topic: str, *, private_only: bool = False) -> list[str]:
        """The names of the topic's fixed pairs, and of its statements that have no twin."""
        files = [file for file in self._files(topic) if not private_only or file.path in self.private_paths]
        return sorted(name for file in files for name in (*file.pairs, *file.singles))

    def generators(self, topic: str) -> list[str]:
        """The names of the topic's computed statements."""
        return sorted(name for file in self._files(topic) for name in file.computed)

    def statement_ids(self, topic: str, *, private_only: bool = False) -> list[str]:
        names = self.pairs(topic, private_only=private_only) + ([] if private_only else self.generators(topic))
        return list(dict.fromkeys(self.id_of(topic, name, truth) for name in names for truth in (True, False)))

    def id_of(self, topic: str, name: str, truth: bool) -> str:
        """The id of that side of a pair. A statement with no twin goes by its name alone."""
        return name if any(name in file.singles for file in self._files(topic)) else statement_id(name, truth)

    def statement(self, topic: str, id: str, seed: bytes) -> Statement:
        """The statement of that id. `seed` decides the numbers of a computed one."""
        name, _, side = id.partition("/")
        truth = side == "true"
        for file in self._files(topic):
            private = file.path in self.private_paths
            if single := file.singles.get(id):
                claim_of, why = by_language(single.text), by_language(single.why)
                place = Place(file.path) / "statement" / id
                return Statement(id, id, single.key, False, private, claim_of, why, has_twin=False, place=place)
            if side not in ("true", "false"):
                continue
            if pair := file.pairs.get(name):
                return Statement(
                    id,
                    name,
                    truth,
                    computed=False,
                    private=private,
                    claim=by_language(pair.true if truth else pair.false),
                    why=by_language(pair.why),
                    notation=Notation() if private else self._notation,
                    place=Place(file.path) / "pair" / name if private else None,
                )
            if templates := file.computed.get(name):
                claim = draw_claim(generator(topic, name), stream(seed, "statement", name), truth)
                return Statement(
                    id,
                    name,
                    truth,
                    computed=True,
                    private=False,
                    claim=by_language(templates.claim),
                    why=by_language(templates.why),
                    numbers=claim.numbers,
                    work={"value": claim.value, "rival": claim.rival, **claim.work},
                    notation=self._notation,
                )
        raise InputError(f"the topic '{topic}' has no statement '{id}'. {nearest(id, self.statement_ids(topic))}")

    def _files(self, topic: str) -> list[StatementsFile]:
        shipped = [_shipped_file(topic)] if topic in _shipped_paths() else []
        files = shipped + [file for file in self._private_files if file.topic == topic]
        if not files:
            raise InputError(f"there is no true/false topic '{topic}'. {nearest(topic, self.topics())}")
        return files

    @cached_property
    def _private_files(self) -> list[StatementsFile]:
        files = [read_statements(path) for path in self.private_paths]
        owners = _shipped_owners() if files else {}
        for file in files:
            if file.computed:
                remedy = "a course's own statements are [pair.<name>] or [statement.<name>] tables, not [computed]."
                raise InputError(f"{Place(file.path) / 'computed'}: {remedy}")
            for name in (*file.pairs, *file.singles):
                if name in owners:
                    place = Place(file.path) / ("pair" if name in file.pairs else "statement") / name
                    raise InputError(f"{place}: the name '{name}' is already used in {owners[name]}. Rename it.")
                owners[name] = str(file.path)
        return files


def generator(topic: str, name: str) -> Generator:
    """The function of that name in the module beside the topic's file."""
    function: Generator = getattr(importlib.import_module(f"gabarito.question_bank.statements.{topic}"), name)
    return function


@cache
def _shipped_paths() -> dict[str, Path]:
    return {path.stem: path for path in SHIPPED.glob("*.toml")}


@cache
def _shipped_file(topic: str) -> StatementsFile:
    return read_statements(_shipped_paths()[topic])


def _shipped_owners() -> dict[str, str]:
    return {
        name: f"the shipped topic '{topic}'"
        for topic, path in _shipped_paths().items()
        for name in statement_names(path)
    }
