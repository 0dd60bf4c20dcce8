"""Exercises: the student gets numbers of their own, and types the answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from gabarito.exercises.gaps import gap_hint, gaps_of
from gabarito.exercises.parts import Numeric
from gabarito.exercises.randomness import Rng
from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.validation import Findings, stress
from gabarito.exercises.variants import Exercise, Variant
from gabarito.grader.course.assignment import ItemSettings
from gabarito.grader.course.issued import Issued
from gabarito.grader.course.result import ItemResult, PartResult
from gabarito.grader.kinds.digests import canonical, keyed_digest
from gabarito.grader.kinds.question import CatalogueQuestion, Changed, Field, Origin, Question
from gabarito.grader.kinds.quiz import QuizForm, Row
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.kinds.typed import TypedQuestion
from gabarito.templates.phrases import say


@dataclass
class ExerciseQuestion(CatalogueQuestion, TypedQuestion):
    kind = "exercise"
    variant: Variant

    @classmethod
    def stress(cls, settings: ItemSettings, store: ItemStore, seeds: int) -> Findings:
        return stress(store.catalogue.get(settings.use), seeds)

    @classmethod
    def draw(cls, origin: Origin, use: str, earlier: Sequence[Question]) -> Self:
        item = cast(Exercise, origin.store.catalogue.get(use))
        unit = origin.slot.settings.unit or origin.assignment.course_settings.unit
        return cls(origin, item, item.variant(origin.seed, unit))

    @classmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        item = cast(Exercise, origin.store.catalogue.get(issued.use))
        variant = item.redraw(origin.seed, issued.unit, issued.draw)
        if variant is None or _digest(variant, origin.seed) != issued.content:
            raise Changed(item.change)
        return cls(origin, item, variant)

    def record(self) -> Issued:
        variant = self.variant
        return Issued(self.use, self.edition, variant.draw, variant.unit.name, _digest(variant, self.origin.seed))

    @classmethod
    def has_personal_key(cls, use: str, store: ItemStore) -> bool:
        return not cast(Exercise, store.catalogue.get(use)).is_fixed

    def statement(self) -> str:
        return self.variant.statement(self.language)

    def solution(self) -> str:
        return self.variant.solution(self.language)

    def forms(self) -> dict[str, dict[str, Any]]:
        return self.variant.forms()

    def fields(self) -> list[Field]:
        return [
            Field(
                name,
                self.variant.question(name, self.language),
                part.hint(self.item, self.language),
                part.form(self.item),
                [part.typed(option, self.item, self.language) for option in part.options if part.kind == "choice"],
            )
            for name, part in self.variant.parts.items()
        ]

    def key(self) -> dict[str, str]:
        return self.variant.key(self.language)

    def paper_rules(self) -> list[str]:
        return [say("paper.number_hint", self.language)] if self.numeric_parts() else []

    def judge_fields(self, typed: Mapping[str, str]) -> ItemResult:
        marks = self.variant.mark(typed)
        blank = all(mark.verdict == "blank" for mark in marks)
        result = self.result(self.variant.share(marks), "blank" if blank else None)
        for mark in marks:
            result.parts.append(part := PartResult(mark.name, mark.typed, mark.verdict))
            part.name_mistakes(mark.mistakes)
        result.name_mistakes(next((mark.mistakes for mark in marks if mark.mistakes), []))
        return result

    def _text_of_mistake(self, mistake: str) -> str | None:
        return self.variant.mistake_text(mistake, self.language)

    def quiz_form(self) -> QuizForm:
        form = QuizForm()
        for name, part in self.variant.parts.items():
            gaps = gaps_of(self.variant, name, self.language)
            form.rows.append(Row(self.variant.question(name, self.language), gaps, gap_hint(part, self.language)))
            if part.follows:
                form.losses.append("An answer that follows from an earlier wrong one earns nothing")
            if len(gaps) > 1:
                form.losses.append(
                    "Moodle marks each box alone, so a partly right list earns its share, where we give it nothing"
                )
        if self.numeric_parts():
            form.advice = say("quiz.numbers", self.language)
        return form

    def giveaways(self) -> set[tuple[str, ...]]:
        return self.variant.giveaways()

    def traits(self) -> Iterator[tuple[str, str]]:
        yield "numbers", brief(plain(self.variant.show))
        for name, part in self.variant.parts.items():
            if part.kind == "choice":
                yield "choice", f"{name} = {part.typed(part.key, self.item, self.language)}"

    def numeric_parts(self) -> dict[str, Numeric]:
        return {name: part for name, part in self.variant.parts.items() if isinstance(part, Numeric)}

    def _slip(self, asked: Field, right: str, rng: Rng) -> str:
        part = self.variant.parts[asked.name]
        known = [part.typed(value, self.item, self.language) for value in part.mistakes.values()]
        return str(rng.pick(known)) if known else super()._slip(asked, right, rng)


def _digest(variant: Variant, seed: bytes) -> str:
    return keyed_digest(seed, canonical(variant.show), *sorted(variant.parts))
