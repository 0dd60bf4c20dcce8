"""Draws the variants of each practice page, from a seed that is public."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from gabarito.exercises.seeds import derive
from gabarito.exercises.variants import Exercise, Variant
from gabarito.grader.publish.practice.graded import Graded, shown
from gabarito.grader.publish.practice.rules import GRAMMAR, rule_of, truth_rule
from gabarito.question_bank import BLOCK_SIZE, Bank, Statement, draw_block
from gabarito.templates.phrases import say

PUBLIC_SEED = b"practice"
_DRAWS_PER_VARIANT = 5  # before concluding that an exercise has few variants left


@dataclass
class Blank:
    """One answer to give. Its texts are Markdown, except `key` and `options`."""

    name: str
    question: str
    hint: str
    options: list[str]
    key: str
    rule: dict[str, Any]
    mistakes: dict[str, str] = field(default_factory=dict)


@dataclass
class Problem:
    statement: str
    blanks: list[Blank]
    solution: str


@dataclass
class Drill:
    file: str
    title: str
    problems: list[Problem]
    grammar: ClassVar[dict[str, Any]] = GRAMMAR


def ungraded_variants(item: Exercise, unit: str, graded: Graded, count: int) -> list[Variant]:
    """Up to `count` different variants, none of which a student is graded on."""
    found: dict[tuple[str, str], Variant] = {}
    for draw in range(count * _DRAWS_PER_VARIANT):
        variant = item.variant(derive(PUBLIC_SEED, item.id, str(draw)), unit)
        if (numbers := shown(variant)) not in graded.variants:
            found.setdefault(numbers, variant)
        if len(found) == count:
            break
    return list(found.values())


def exercise_drill(item: Exercise, variants: list[Variant], language: str) -> Drill:
    problems = [_exercise_problem(variant, language) for variant in variants]
    return Drill(f"exercise-{item.id}.html", item.text(language).title, problems)


def block_drill(bank: Bank, topic: str, language: str, graded: Graded, count: int) -> Drill | None:
    """None if the course leaves fewer statements than make a block."""
    fixed, computed = (len(set(names) - graded.pairs) for names in (bank.pairs(topic), bank.generators(topic)))
    if fixed + computed < BLOCK_SIZE:
        return None
    needed = max(min(1, computed), BLOCK_SIZE - fixed)
    problems = []
    for draw in range(count):
        seed = derive(PUBLIC_SEED, "true_false", topic, str(draw))
        ids = draw_block(bank, topic, seed, computed=needed, exclude=graded.pairs)
        problems.append(_block_problem([bank.statement(topic, id, seed) for id in ids], language))
    # A course names its own topics as it likes, and a file's name must be safe everywhere.
    name = topic if topic.isascii() and topic.isidentifier() else derive(PUBLIC_SEED, topic).hex()[:12]
    return Drill(f"true-false-{name}.html", bank.title(topic, language), problems)


def _exercise_problem(variant: Variant, language: str) -> Problem:
    item, keys = variant.item, variant.key(language)
    blanks = []
    for name, part in variant.parts.items():
        options = [part.typed(option, item, language) for option in part.options if part.kind == "choice"]
        hint = "" if options else part.hint(item, language)
        mistakes = {mistake: variant.mistake_text(mistake, language) or "" for mistake in part.mistakes}
        question = variant.question(name, language) or say("practice.your_answer", language)
        blanks.append(Blank(name, question, hint, options, keys[name], rule_of(variant, name), mistakes))
    return Problem(variant.statement(language), blanks, variant.solution(language))


def _block_problem(statements: list[Statement], language: str) -> Problem:
    words = {True: say("practice.true", language), False: say("practice.false", language)}
    blanks = [
        Blank(str(place), each.text(language), "", list(words.values()), words[each.truth], truth_rule(each.truth))
        for place, each in enumerate(statements, 1)
    ]
    reasons = (
        f"{place}. **{words[each.truth]}.** {each.explanation(language)}" for place, each in enumerate(statements, 1)
    )
    return Problem(say("practice.judge_each", language), blanks, "\n".join(reasons))
