"""What drawn and fixed true/false blocks share: four statements, which score only when all are judged rightly."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from gabarito.exercises.gaps import Gap, Outcome
from gabarito.exercises.randomness import Rng
from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.grader.course.issued import Issued, IssuedStatement
from gabarito.grader.course.result import ItemResult, PartResult
from gabarito.grader.kinds.digests import canonical, keyed_digest
from gabarito.grader.kinds.explanation import Explanation
from gabarito.grader.kinds.question import Changed, Field
from gabarito.grader.kinds.quiz import QuizForm, Row
from gabarito.grader.kinds.typed import TypedQuestion
from gabarito.question_bank import Statement, rule_text, score_block
from gabarito.templates.phrases import say
from gabarito.templates.recognised import TRUTH_FORM

LETTERS = "abcd"


@dataclass
class BlockQuestion(TypedQuestion):
    statements: list[Statement]

    def record(self) -> Issued:
        seed = self.origin.seed
        entries = [
            IssuedStatement(keyed_digest(seed, each.id), wording_digest(each, seed) + _key_digest(each, seed))
            for each in self.statements
        ]
        return Issued(self.use, self.edition, statements=entries)

    @property
    def truths(self) -> list[bool | None]:
        """The keys in force, after the instructor's corrections. None is an annulled statement."""
        settings = self.slot.settings
        return [
            None if settings.annuls(each.id, each.pair) else settings.keys.get(each.id, each.truth)
            for each in self.statements
        ]

    def preamble(self) -> str:
        """What the four statements are about, if they need that said."""
        return ""

    def rule(self) -> str:
        return rule_text(self.origin.assignment.course_settings.true_false_policy, self.language)

    def statement(self) -> str:
        return f"{self.preamble()}\n\n{self.rule()}".strip()

    def paper_statement(self) -> str:
        return self.preamble()

    def paper_rules(self) -> list[str]:
        return [f"{say('paper.truth_hint', self.language)} {self.rule()}"]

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

    def quiz_form(self) -> QuizForm:
        """One list has every way to answer the block, since a quiz would add up the marks of four separate lists."""
        policy = self.origin.assignment.course_settings.true_false_policy
        whole, with_blanks = list[Outcome](), list[Outcome]()
        for answers in product((True, False, None), repeat=len(LETTERS)):
            share = score_block(self.truths, answers, policy)
            given = (say("quiz.blank", self.language) if each is None else self._letter(each) for each in answers)
            label = ", ".join(f"{letter}: {each}" for letter, each in zip(LETTERS, given, strict=True))
            outcome = Outcome(label, max(share, 0) if self.slot.settings.bonus else share)
            (with_blanks if None in answers else whole).append(outcome)
        if len({outcome.share for outcome in with_blanks}) == 1:
            with_blanks = [Outcome(say("quiz.any_blank", self.language), with_blanks[0].share)]
        form = QuizForm([Row(f"**{each.name})** {each.question}", []) for each in self.fields()])
        form.rows.append(Row(say("quiz.four_answers", self.language), [Gap(1, whole + with_blanks)]))
        if with_blanks[-1].share < 0:
            form.advice = say("quiz.untouched", self.language)
            form.losses.append(
                "Moodle marks no untouched question, so choosing nothing earns 0 and escapes the penalty for blanks"
            )
        return form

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


def wording_digest(statement: Statement, seed: bytes) -> str:
    return keyed_digest(seed, canonical(statement.numbers if statement.computed else statement.wording))


def check_same_statement(statement: Statement, issued: IssuedStatement, seed: bytes) -> None:
    """For a statement with no twin. Its wording may be mended or its key corrected, but with both it is another."""
    same_wording = issued.content.startswith(wording_digest(statement, seed))
    if not (same_wording or issued.content.endswith(_key_digest(statement, seed))):
        raise Changed(
            f"both the text and the key of '{statement.id}' have changed (to mend the text and correct the key, leave "
            "the old key in the item and set `keys` in the assignment)"
        )


def _key_digest(statement: Statement, seed: bytes) -> str:
    # A twin's key is part of its id.
    return "" if statement.has_twin else keyed_digest(seed, "key", statement.id, str(statement.truth))
