"""Drawn blocks: each student gets four true/false statements from a topic of the bank."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Self

from gabarito.errors import InputError
from gabarito.exercises.faults import formula_problems_at
from gabarito.exercises.gaps import NotForQuiz
from gabarito.exercises.notation import Notation
from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.validation import Findings, seed_number
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.issued import Issued, IssuedStatement
from gabarito.grader.kinds.digests import keyed_digest
from gabarito.grader.kinds.question import Changed, Origin, Question
from gabarito.grader.kinds.quiz import QuizForm
from gabarito.grader.kinds.statements import BlockQuestion, check_same_statement, wording_digest
from gabarito.grader.kinds.store import TOPIC_PREFIX, TRUE_FALSE, ItemStore
from gabarito.question_bank import BLOCK_SIZE, Bank, Statement, draw_block, score_block
from gabarito.question_bank.fixed_blocks import lopsided
from gabarito.question_bank.practice_bank import PREFIX, PracticeBank
from gabarito.templates import LANGUAGES
from gabarito.templates.causes import nearest
from gabarito.templates.html import to_html
from gabarito.templates.phrases import say


class DrawnBlockQuestion(BlockQuestion):
    kind = TRUE_FALSE
    own_settings = ("topic", "computed", "keys", "annul_statements")

    @classmethod
    def has_personal_key(cls, use: str, store: ItemStore) -> bool:
        return True

    @classmethod
    def check_slot(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> None:
        super().check_slot(slot, use, assignment, store)
        topic, topics = slot.settings.topic, store.bank.topics()
        if slot.settings.draw:
            raise InputError(f"'{slot.settings.id}': `from` must list different items, true_false not among them.")
        if not topic:
            raise InputError('a true_false item needs its topic. Add topic = "..."; `gabarito list` shows them.')
        if topic not in topics:
            raise InputError(f"there is no true/false topic '{topic}'. {nearest(topic, topics)}")
        ids = store.bank.statement_ids(topic)
        names = [*ids, *(id.partition("/")[0] for id in ids)]
        for given, valid in ((slot.settings.keys, ids), (slot.settings.annul_statements, names)):
            if unknown := [name for name in given if name not in valid]:
                raise InputError(f"the topic '{topic}' has no statement '{unknown[0]}'. {nearest(unknown[0], valid)}")

    @classmethod
    def possible_statements(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> list[Statement]:
        topic = slot.settings.topic
        return [store.bank.statement(topic, id, seed_number(0)) for id in store.bank.statement_ids(topic)]

    @classmethod
    def stress(cls, settings: ItemSettings, store: ItemStore, seeds: int) -> Findings:
        findings = Findings(TOPIC_PREFIX + settings.topic, seeds)
        findings.gather(_topic_problems(store.bank, settings.topic, findings))
        return findings

    @classmethod
    def draw(cls, origin: Origin, use: str, earlier: Sequence[Question]) -> Self:
        bank, settings = origin.store.bank, origin.slot.settings
        seen = {each.pair for question in earlier if isinstance(question, cls) for each in question.statements}
        private = origin.assignment.course_settings.private_statements_only
        ids = draw_block(
            bank, settings.topic, origin.seed, computed=settings.computed, private_only=private, exclude=seen
        )
        return cls(origin, [bank.statement(settings.topic, id, origin.seed) for id in ids])

    @classmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        ids = origin.store.bank.statement_ids(origin.slot.settings.topic)
        by_digest = {keyed_digest(origin.seed, id): id for id in ids}
        return cls(origin, [_find_statement(by_digest.get(each.id), each, origin) for each in issued.statements])

    @classmethod
    def draw_for_quiz(cls, origin: Origin, use: str, graded_statements: Collection[str]) -> Self:
        topic, wish = origin.slot.settings.topic, origin.slot.settings.computed
        bank, pool = _quiz_pool(origin, graded_statements)
        fixed, generators = set(bank.pairs(topic)), set(bank.generators(topic))
        computed = max(min(1 if wish is None else wish, len(pool & generators)), BLOCK_SIZE - len(pool & fixed))
        ids = draw_block(bank, topic, origin.seed, computed=computed, exclude=(fixed | generators) - pool)
        return cls(origin, [bank.statement(topic, id, origin.seed) for id in ids])

    def quiz_form(self) -> QuizForm:
        form = super().quiz_form()
        if any(statement.pair.startswith(PREFIX) for statement in self.statements):
            form.losses.append("The topic's statements are graded here, so the quiz has those of the practice site")
        return form

    @property
    def use(self) -> str:
        return TRUE_FALSE

    @property
    def title(self) -> str:
        topic = self.origin.store.bank.title(self.slot.settings.topic, self.language)
        return say("handout.true_false_title", self.language, topic=topic)


def _quiz_pool(origin: Origin, graded: Collection[str]) -> tuple[Bank, set[str]]:
    """The names that this block may draw in a quiz. The practice statements come in only if the others are too few."""
    topic, course = origin.slot.settings.topic, origin.assignment.course_settings
    # A quiz draws each question alone, so blocks on one topic get separate statements, or one could answer another.
    blocks = [slot for slot in origin.assignment.slots if slot.settings.topic == topic and not slot.settings.annul]

    def free(bank: Bank, private_only: bool) -> list[str]:
        names = bank.pairs(topic, private_only=private_only) + ([] if private_only else bank.generators(topic))
        return [name for name in names if name not in graded]

    bank = origin.store.bank
    if len(names := free(bank, course.private_statements_only)) < BLOCK_SIZE * len(blocks):
        bank = PracticeBank(bank.private_paths).in_notation(Notation(course.notation))
        names = free(bank, False)
    shares, place = min(len(blocks), len(names) // BLOCK_SIZE), blocks.index(origin.slot)
    if place >= shares:
        raise NotForQuiz("too few statements of its topic are left that are not graded here")
    return bank, set(names[place::shares])


def _find_statement(id: str | None, issued: IssuedStatement, origin: Origin) -> Statement:
    bank, topic, seed = origin.store.bank, origin.slot.settings.topic, origin.seed
    if id is None:
        raise Changed(f"one of its statements is no longer in the topic '{topic}'")
    statement = bank.statement(topic, id, seed)
    if not statement.has_twin:
        check_same_statement(statement, issued, seed)
        return statement
    if wording_digest(statement, seed) == issued.content:
        return statement
    if statement.computed:
        raise Changed(f"the statement '{statement.pair}' now draws other numbers")
    # The instructor corrected the key by swapping the twins, or else only mended the wording.
    twin = bank.statement(topic, f"{statement.pair}/{'false' if statement.truth else 'true'}", seed)
    return twin if wording_digest(twin, seed) == issued.content else statement


def _topic_problems(bank: Bank, topic: str, findings: Findings) -> Iterator[str]:
    every = [bank.statement(topic, id, seed_number(0)) for id in bank.statement_ids(topic)]
    for statement in every:
        texts = dict.fromkeys(f"{statement.text(each)}\n\n{statement.explanation(each)}" for each in LANGUAGES)
        for text in texts:
            if statement.place:
                yield from formula_problems_at(statement.place, text)
            else:
                to_html(text)
    patterns, blocks = [], set()
    for seed in map(seed_number, range(findings.seeds)):
        statements = [bank.statement(topic, id, seed) for id in draw_block(bank, topic, seed)]
        keys = [statement.truth for statement in statements]
        if len({statement.pair for statement in statements}) < len(statements):
            raise InputError("a block holds both twins of a pair")
        if score_block(keys, keys) != 1 or score_block(keys, [None] * len(keys)) > 0:
            raise InputError("the key does not earn full marks, or a blank earns some")
        blocks.add(tuple((statement.id, brief(plain(statement.numbers))) for statement in statements))
        patterns.append(tuple(keys))
    findings.distinct = len(blocks)
    findings.commonest = Counter(patterns).most_common(1)[0][1] / len(patterns)
    findings.copied = sum(map(tuple.__eq__, patterns, patterns[1:])) / max(len(patterns) - 1, 1)
    findings.warnings += lopsided(every)
