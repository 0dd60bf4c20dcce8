"""True/false blocks: four statements from a topic of the bank, which score only when all are judged rightly."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from gabarito.errors import InputError, nearest
from gabarito.exercises.randomness import Rng
from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.validation import Findings, seed_number
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.issued import Issued, IssuedStatement
from gabarito.grader.course.result import ItemResult, PartResult
from gabarito.grader.kinds.digests import canonical, keyed_digest
from gabarito.grader.kinds.explanation import Explanation
from gabarito.grader.kinds.question import Changed, Field, Origin, Question
from gabarito.grader.kinds.store import TOPIC_PREFIX, TRUE_FALSE, ItemStore
from gabarito.grader.kinds.typed import TypedQuestion
from gabarito.question_bank import Bank, Statement, draw_block, rule_text, score_block
from gabarito.templates import LANGUAGES
from gabarito.templates.html import to_html
from gabarito.templates.phrases import say
from gabarito.templates.recognised import TRUTH_FORM

LETTERS = "abcd"


@dataclass
class BlockQuestion(TypedQuestion):
    kind = TRUE_FALSE
    own_settings = ("topic", "computed", "keys", "annul_statements")
    statements: list[Statement]

    @classmethod
    def check_slot(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> None:
        super().check_slot(slot, use, assignment, store)
        topic, topics = slot.settings.topic, store.bank.topics()
        if slot.settings.draw:
            raise InputError(f"'{slot.settings.id}': `from` must list different items, true_false not among them.")
        if topic not in topics:
            raise InputError(f"there is no true/false topic '{topic}'. {nearest(topic, topics)}")
        ids = store.bank.statement_ids(topic)
        names = [*ids, *(id.partition("/")[0] for id in ids)]
        for given, valid in ((slot.settings.keys, ids), (slot.settings.annul_statements, names)):
            if unknown := [name for name in given if name not in valid]:
                raise InputError(f"the topic '{topic}' has no statement '{unknown[0]}'. {nearest(unknown[0], valid)}")

    @classmethod
    def stress(cls, settings: ItemSettings, store: ItemStore, seeds: int) -> Findings:
        findings = Findings(TOPIC_PREFIX + settings.topic, seeds)
        try:
            _stress_topic(store.bank, settings.topic, findings)
        except Exception as error:  # An author's slip is a finding.
            findings.problems.append(
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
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
        return cls(origin, [_find_statement(each, origin) for each in issued.statements])

    def record(self) -> Issued:
        seed = self.origin.seed
        entries = [IssuedStatement(keyed_digest(seed, each.id), _digest(each, seed)) for each in self.statements]
        return Issued(self.use, self.edition, statements=entries)

    @property
    def use(self) -> str:
        return TRUE_FALSE

    @property
    def title(self) -> str:
        topic = self.origin.store.bank.title(self.slot.settings.topic, self.language)
        return say("handout.true_false_title", self.language, topic=topic)

    @property
    def truths(self) -> list[bool | None]:
        """The keys in force, after the instructor's corrections. None is an annulled statement."""
        settings = self.slot.settings
        return [
            None if {each.id, each.pair} & set(settings.annul_statements) else settings.keys.get(each.id, each.truth)
            for each in self.statements
        ]

    def statement(self) -> str:
        return rule_text(self.origin.assignment.course_settings.true_false_policy, self.language)

    def paper_statement(self) -> str:
        return f"{say('paper.truth_hint', self.language)} {self.statement()}"

    def solution(self) -> str:
        keys = self.key().items()
        return "\n".join(
            f"- `{name}`: **{key}**. {why}" for (name, key), why in zip(keys, self._reasons(), strict=True)
        )

    def forms(self) -> dict[str, dict[str, Any]]:
        return dict.fromkeys(LETTERS, TRUTH_FORM)

    def fields(self) -> list[Field]:
        options = [self._letter(True), self._letter(False)]
        return [
            Field(letter, statement.text(self.language), "", TRUTH_FORM, options)
            for letter, statement in zip(LETTERS, self.statements, strict=True)
        ]

    def key(self) -> dict[str, str]:
        keys = (s.truth if truth is None else truth for s, truth in zip(self.statements, self.truths, strict=True))
        return dict(zip(LETTERS, map(self._letter, keys), strict=True))

    def key_for_author(self) -> list[str]:
        """Adds the ids by which corrections name the statements."""
        return [f"{line} (`{each.id}`)" for line, each in zip(super().key_for_author(), self.statements, strict=True)]

    def judge_fields(self, typed: Mapping[str, str]) -> ItemResult:
        texts = [typed.get(letter, "") for letter in LETTERS]
        answers, truths = [_read(text) for text in texts], self.truths
        share = score_block(truths, answers, self.origin.assignment.course_settings.true_false_policy)
        blank = share < 0 or (share == 0 and all(answer is None for answer in answers))
        result = self.result(share, "blank" if blank else None)
        result.costly_blanks = sum(a is None and truth is not None for a, truth in zip(answers, truths, strict=True))
        result.parts = [
            PartResult(
                letter, text[:200], "blank" if a is None else "answered" if isinstance(a, bool) else "unreadable"
            )
            for letter, text, a in zip(LETTERS, texts, answers, strict=True)
        ]
        return result

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        rows = self.answer_rows(result, show_keys=show_keys, show_score=show_score)
        # A result never says whether a statement was judged rightly, so that is worked out again here.
        for row, truth, why in zip(rows, self.truths, self._reasons(), strict=True) if show_keys else ():
            row.why = why
            if truth is None:
                row.verdict, row.key = "annulled", None
            elif isinstance(answer := _read(row.typed), bool):
                row.verdict = "correct" if answer is truth else "wrong"
        return Explanation(rows, advice="true_false")

    def traits(self) -> Iterator[tuple[str, str]]:
        return (("statement", statement.id) for statement in self.statements)

    def judged_statements(self, result: ItemResult) -> list[tuple[Statement, bool, bool]]:
        typed = {part.name: part.typed for part in result.parts}
        return [
            (statement, truth, answer is truth)
            for letter, statement, truth in zip(LETTERS, self.statements, self.truths, strict=True)
            if truth is not None and isinstance(answer := _read(typed.get(letter, "")), bool)
        ]

    def _slip(self, asked: Field, right: str, rng: Rng) -> str:
        return "" if rng.random() < 0.2 else super()._slip(asked, right, rng)

    def _reasons(self) -> Iterator[str]:
        for statement, truth in zip(self.statements, self.truths, strict=True):
            if truth is statement.truth:
                yield statement.explanation(self.language)
            else:
                yield say("handout.annulled" if truth is None else "handout.corrected", self.language)

    def _letter(self, truth: bool) -> str:
        return say("handout.true_letter" if truth else "handout.false_letter", self.language)


def _read(text: str) -> bool | Literal["unreadable"] | None:
    try:
        answer: bool | None = parse(text, TRUTH_FORM)
    except Unreadable:
        return "unreadable"
    return answer


def _find_statement(issued: IssuedStatement, origin: Origin) -> Statement:
    bank, topic, seed = origin.store.bank, origin.slot.settings.topic, origin.seed
    id = next((id for id in bank.statement_ids(topic) if keyed_digest(seed, id) == issued.id), None)
    if id is None:
        raise Changed(f"one of its statements is no longer in the topic '{topic}'")
    statement = bank.statement(topic, id, seed)
    if _digest(statement, seed) == issued.content:
        return statement
    if statement.computed:
        raise Changed(f"the statement '{statement.pair}' now draws other numbers")
    # The instructor corrected the key by swapping the twins, or else only mended the wording.
    twin = bank.statement(topic, f"{statement.pair}/{'false' if statement.truth else 'true'}", seed)
    return twin if _digest(twin, seed) == issued.content else statement


def _digest(statement: Statement, seed: bytes) -> str:
    return keyed_digest(seed, canonical(statement.numbers if statement.computed else statement.wording))


def _stress_topic(bank: Bank, topic: str, findings: Findings) -> None:
    for id in bank.statement_ids(topic):
        statement = bank.statement(topic, id, seed_number(0))
        for language in LANGUAGES:
            to_html(f"{statement.text(language)}\n\n{statement.explanation(language)}")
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
