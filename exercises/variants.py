"""Exercises: a function draws a student's numbers, and the student types the answers."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from gabarito.exercises.parts import Numeric, Part, is_finite
from gabarito.exercises.randomness import stream
from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.text import Item
from gabarito.templates import DEFAULT_LANGUAGE

MOST_DRAWS = 500


@dataclass(frozen=True)
class Unit:
    """The course's unit of information. A generator gets it by having a parameter `unit`; templates always have it."""

    name: str
    base: float
    other_base: float
    log: str  # the logarithm, in LaTeX

    def __str__(self) -> str:
        return self.name


UNITS = {"nats": Unit("nats", math.e, 2, r"\ln"), "bits": Unit("bits", 2, math.e, r"\log_2")}


class Parts:
    """Several answers, scored separately. Each keyword names an answer field.

    `show` holds all that the statement shows, and is recorded when handed out. `work` adds values for the worked
    solution alone, which also sees each part's key as `key.<name>`.
    """

    def __init__(
        self, show: Mapping[str, Any] | None = None, work: Mapping[str, Any] | None = None, **parts: Part
    ) -> None:
        if not isinstance(show, Mapping):
            raise TypeError('Parts needs the values that the statement shows. Add show={"name": value, ...}')
        if not parts:
            raise TypeError("Parts needs an answer field. Add one, as in Parts(show={...}, speed=Numeric(...))")
        for name, part in parts.items():
            if not isinstance(part, Part):
                raise TypeError(f"the field {name} is not a part. Write {name}=Numeric(...), or move it into show")
        if capitalised := [name for name in parts if name != name.lower()]:
            raise ValueError(f"name the field {capitalised[0]} in lower case: answers are read in any case")
        self.show = show
        self.work = work or {}
        self.parts = parts


class PartMark(msgspec.Struct, omit_defaults=True):
    name: str
    typed: str
    # "follows": wrong, but right given the student's own earlier answers, and so credited
    verdict: Literal["correct", "follows", "wrong", "unreadable", "blank"]
    mistakes: list[str] = []  # every known mistake that gives this answer

    @property
    def credited(self) -> bool:
        return self.verdict in ("correct", "follows")


class Exercise(Item):
    kind = "exercise"
    is_fixed = False  # whether every student gets the same question
    change = "it now draws other numbers or asks for other fields"  # what it means when a record no longer fits

    def __init__(self, generate: Callable[..., Part | Parts | None]) -> None:
        super().__init__(generate.__name__)
        self.generate = generate
        signature = inspect.signature(generate)
        self._takes_unit = "unit" in signature.parameters
        try:
            signature.bind(None, **({"unit": None} if self._takes_unit else {}))
        except TypeError:
            raise TypeError(f"an exercise takes `rng`, and perhaps `unit`. Write def {self.id}(rng):") from None

    def statement_source(self, language: str) -> str:
        return self.text(language).statement

    def variant(self, seed: bytes, unit: str = "nats") -> "Variant":
        """The first draw in which no known mistake could pass for the key."""
        for draw in range(MOST_DRAWS):
            variant = self.redraw(seed, unit, draw)
            if variant and not variant.confusable():
                return variant
        raise ValueError(
            f"{self.id}: in {MOST_DRAWS} draws, every variant was refused or had a mistake near its key. "
            "Check that the function has its `return`, and that each mistake gives another answer than the key."
        )

    def redraw(self, seed: bytes, unit: str, draw: int) -> "Variant | None":
        """Draw number `draw`, or None if the generator refused it."""
        drawn = self.generate(stream(seed, str(draw)), **({"unit": UNITS[unit]} if self._takes_unit else {}))
        if isinstance(drawn, Part):
            drawn = Parts(drawn.show, drawn.work, answer=drawn)
        if drawn is not None and not isinstance(drawn, Parts):
            remedy = "Return a part, as in Numeric(key, show={...}), or Parts(...)"
            raise TypeError(f"{self.id} returned a value of type {type(drawn).__name__}. {remedy}")
        return Variant(self, drawn.parts, drawn.show, drawn.work, UNITS[unit], draw) if drawn else None


def exercise(generate: Callable[..., Part | Parts | None]) -> Exercise:
    """Makes an exercise, in which each student gets numbers of their own and types the answers.

    Args:
        generate: `generate(rng)` draws from `rng` alone, and returns a part such as `Numeric`, several in `Parts`, or
            None to draw again. A second parameter named `unit` gets the course's `Unit`. The function's name is the
            item's id, and names its table in the TOML file beside it.

    Example:
        @exercise
        def square(rng):
            side = rng.integers(11, 999)
            return Numeric(side**2, places=0, show={"side": side}, mistakes={"doubled": 2 * side})
    """
    return Exercise(generate)


@dataclass
class Variant:
    """One student's instance of an exercise."""

    item: Exercise
    parts: dict[str, Part]
    show: Mapping[str, Any]
    work: Mapping[str, Any]
    unit: Unit
    draw: int

    def statement(self, language: str) -> str:
        return self._render(self.item.statement_source(language), language)

    def question(self, name: str, language: str) -> str:
        return self._render(self.item.text(language).parts.get(name, ""), language)

    def mistake_text(self, mistake: str, language: str) -> str | None:
        """None when the exercise has dropped that mistake since it was named."""
        text = self.item.text(language).mistakes.get(mistake)
        return text and self._render(text, language)

    def solution(self, language: str) -> str:
        key = {name: part.value_of(part.key) for name, part in self.parts.items()}
        return self._render(self.item.text(language).solution, language, key=key, **self.work)

    def key(self, language: str) -> dict[str, str]:
        """The right answers, as a student would type them."""
        return {name: part.typed(part.key, self.item, language) for name, part in self.parts.items()}

    def forms(self) -> dict[str, dict[str, Any]]:
        return {name: part.form(self.item) for name, part in self.parts.items()}

    def shown(self) -> str:
        """Equal for two variants of an item that put the same numbers before a student."""
        return brief(plain(sorted(self.show.items())))

    def giveaways(self) -> set[tuple[str, ...]]:
        """It gives away any variant with which it shares one of these: its numbers, its keys or its worked solution."""
        item = self.item
        found: set[tuple[str, ...]] = {("numbers", item.id, self.shown())}
        # An option is bound to be the key of many variants, so options alone say nothing about any one of them.
        if any(part.kind != "choice" for part in self.parts.values()):
            found.add(("keys", item.id, *self.key(DEFAULT_LANGUAGE).values()))
        # Nor does a solution into which no value is filled.
        if (solution := self.solution(DEFAULT_LANGUAGE).strip()) != item.text(DEFAULT_LANGUAGE).solution.strip():
            found.add(("solution", item.id, solution))
        return found

    def confusable(self) -> bool:
        # Twice the tolerance, because the student who makes the mistake rounds too.
        return any(
            part.matches(part.value_of(wrong), part.key, slack=2)
            for part in self.parts.values()
            for wrong in part.mistakes.values()
        )

    def mark(self, typed: Mapping[str, str]) -> list[PartMark]:
        """Judges the text typed in each field."""
        marks = []
        answers: dict[str, Any] = {}
        for name, part in self.parts.items():
            text = typed.get(name, "")
            try:
                value = parse(text, part.form(self.item))
            except Unreadable:
                marks.append(PartMark(name, text[:200], "unreadable"))
                continue
            if value is None:
                marks.append(PartMark(name, "", "blank"))
            elif part.matches(value, part.key):
                marks.append(PartMark(name, text, "correct"))
            elif _follows(part, value, answers):
                marks.append(PartMark(name, text, "follows"))
            elif not part.matches(part.value_of(part.key), part.key):
                raise ValueError(f"{self.item.id}: part {name} rejects its own key")
            else:
                known = [mistake for mistake, wrong in part.mistakes.items() if part.matches(value, wrong)]
                marks.append(PartMark(name, text, "wrong", known))
            if value is not None:
                answers[name] = value
        return marks

    def share(self, marks: list[PartMark]) -> float:
        earned = sum(self.parts[mark.name].weight for mark in marks if mark.credited)
        return earned / sum(part.weight for part in self.parts.values())

    def _render(self, source: str, language: str, /, **extra: Any) -> str:
        words = self.item.text(language).words
        return self.item.render(source, language, {"unit": self.unit, "words": words, **self.show, **extra})


def _follows(part: Part, value: Any, earlier: Mapping[str, Any]) -> bool:
    if part.follows is None or not all(name in earlier for name in part.followed):
        return False
    try:
        with np.errstate(all="ignore"):
            key = part.follows(**{name: earlier[name] for name in part.followed})
            example = None if key is None else part.value_of(key)
    except (ArithmeticError, ValueError):  # the earlier answer lies outside the formula's domain
        return False
    if key is None or not is_finite(example):
        return False
    # A zero typed earlier tends to make everything after it zero, which shows no work.
    all_zero = isinstance(part, Numeric) and part.matches(part.value_of(np.zeros_like(example)), key)
    return not all_zero and part.matches(value, key)
