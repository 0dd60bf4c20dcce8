"""Fixed blocks: the same four true/false statements for everybody, in an order of each student's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

from gabarito.errors import InputError
from gabarito.exercises.fixed import BLOCK_SIZE, FixedBlock
from gabarito.exercises.randomness import stream
from gabarito.exercises.validation import Findings
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.issued import Issued
from gabarito.grader.course.result import ItemResult
from gabarito.grader.kinds.digests import keyed_digest
from gabarito.grader.kinds.explanation import Explanation
from gabarito.grader.kinds.question import CatalogueQuestion, Changed, Origin, Question
from gabarito.grader.kinds.statements import BlockQuestion, check_same_statement, wording_digest
from gabarito.grader.kinds.store import ItemStore
from gabarito.question_bank import Statement
from gabarito.question_bank.fixed_blocks import giveaways, repeated_pattern, statements_of


@dataclass
class FixedBlockQuestion(CatalogueQuestion, BlockQuestion):
    kind = "block"
    own_settings = ("shuffle", "keys", "annul_statements")
    item: FixedBlock

    @classmethod
    def check_slot(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> None:
        super().check_slot(slot, use, assignment, store)
        ids = [statement.id for block in _blocks_in(slot, store) for statement in statements_of(block)]
        for name in (*slot.settings.keys, *slot.settings.annul_statements):
            if name not in ids:
                raise InputError(
                    f"'{slot.id}' has no statement '{name}'. A statement goes by its place in the item's file, "
                    f"and not by a student's letter: {', '.join(ids[:8])}."
                )

    @classmethod
    def possible_statements(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> list[Statement]:
        return list(statements_of(cast(FixedBlock, store.catalogue.get(use))))

    @classmethod
    def stress(cls, settings: ItemSettings, store: ItemStore, seeds: int) -> Findings:
        findings = super().stress(settings, store, seeds)
        block = cast(FixedBlock, store.catalogue.get(settings.use))
        findings.warnings += [f"{block.entry.place}: {giveaway}" for giveaway in giveaways(block)]
        return findings

    @classmethod
    def warnings(cls, assignment: Assignment, store: ItemStore) -> Iterator[str]:
        chances = [
            (block, _shuffles(slot, block), 1 / len(slot.uses))
            for slot in assignment.slots
            for block in _blocks_in(slot, store)
        ]
        return repeated_pattern(chances)

    @classmethod
    def draw(cls, origin: Origin, use: str, earlier: Sequence[Question]) -> Self:
        block = cast(FixedBlock, origin.store.catalogue.get(use))
        statements = statements_of(block)
        if _shuffles(origin.slot, block):
            statements = [statements[position] for position in stream(origin.seed, "order").permutation(BLOCK_SIZE)]
        return cls(origin, statements=statements, item=block)

    @classmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        block, seed = cast(FixedBlock, origin.store.catalogue.get(issued.use)), origin.seed
        today = {keyed_digest(seed, statement.id): statement for statement in statements_of(block)}
        if {each.id for each in issued.statements} != today.keys():
            raise Changed("it was not a fixed block then")
        wordings = {wording_digest(statement, seed): id for id, statement in today.items()}
        for each in issued.statements:
            # Corrections name a statement by its position, so they would fall on another one.
            if any(each.content.startswith(wording) and id != each.id for wording, id in wordings.items()):
                raise Changed("its statements are now in another order")
            check_same_statement(today[each.id], each, seed)
        return cls(origin, statements=[today[each.id] for each in issued.statements], item=block)

    def preamble(self) -> str:
        return self.item.render(self.item.text(self.language).statement, self.language)

    def solution(self) -> str:
        return f"{super().solution()}\n\n{self._remarks()}".strip()

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        explanation = super().explain(result, show_keys=show_keys, show_score=show_score)
        details = {"preamble": self.preamble(), "rule": self.rule()}
        return replace(explanation, solution=self._remarks() if show_keys else "", details=details)

    def traits(self) -> Iterator[tuple[str, str]]:
        return iter(())  # Everybody has the same statements.

    def _remarks(self) -> str:
        return self.item.render(self.item.text(self.language).solution, self.language)


def _blocks_in(slot: Slot, store: ItemStore) -> list[FixedBlock]:
    uses = (use for use in slot.uses if store.kind_of(use) is FixedBlockQuestion)
    return [cast(FixedBlock, store.catalogue.get(use)) for use in uses]


def _shuffles(slot: Slot, block: FixedBlock) -> bool:
    return block.shuffles if slot.settings.shuffle is None else slot.settings.shuffle
