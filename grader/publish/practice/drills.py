"""Draws the variants of each practice page, from a seed that is public."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from gabarito.exercises.fixed import FixedBlock
from gabarito.exercises.seeds import derive
from gabarito.exercises.variants import Exercise, Variant
from gabarito.grader.publish.graded import Graded
from gabarito.grader.publish.practice.rules import GRAMMAR, rule_of, truth_rule
from gabarito.question_bank import BLOCK_SIZE, Bank, Statement, draw_block
from gabarito.question_bank.fixed_blocks import statements_of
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
    why: str = ""  # shown with the verdict, right or wrong


@dataclass
class Problem:
    name: str  # in the page's address, where it always means this same problem
    statement: str
    blanks: list[Blank]
    solution: str


@dataclass
class Drill:
    file: str
    title: str
    problems: list[Problem]
    grammar: ClassVar[dict[str, Any]] = GRAMMAR


def ungraded_variants(item: Exercise, unit: str, graded: Graded, count: int) -> dict[int, Variant]:
    """Up to `count` different variants, none of which gives away a graded one.

    Each is numbered by its draw, so leaving one out does not renumber the others.
    """
    if item.is_fixed and item.id in graded.items:
        return {}
    found: dict[int, Variant] = {}
    seen = set()
    for draw in range(count * _DRAWS_PER_VARIANT):
        variant = item.variant(derive(PUBLIC_SEED, item.id, str(draw)), unit)
        if (shown := variant.shown()) not in seen and graded.variants.isdisjoint(variant.giveaways()):
            found[draw + 1] = variant
        seen.add(shown)
        if len(found) == count:
            break
    return found


def exercise_drill(item: Exercise, variants: dict[int, Variant], language: str) -> Drill:
    problems = [_exercise_problem(str(number), variant, language) for number, variant in variants.items()]
    return Drill(f"exercise-{item.id}.html", item.text(language).title, problems)


def block_drill(bank: Bank, topic: str, language: str, graded: Graded, count: int) -> Drill | None:
    """None if the course leaves fewer statements than make a block, which can happen only to a topic of its own."""
    fixed, computed = (sorted(set(names) - graded.pairs) for names in (bank.pairs(topic), bank.generators(topic)))
    if len(fixed) + len(computed) < BLOCK_SIZE:
        return None
    needed = max(min(1, len(computed)), BLOCK_SIZE - len(fixed))
    # A draw gives another block once the course grades other statements, so its name also identifies the pool.
    pool = derive(PUBLIC_SEED, *fixed, *computed).hex()[:4]
    problems: dict[frozenset[str], Problem] = {}
    for draw in range(count * _DRAWS_PER_VARIANT):
        seed = derive(PUBLIC_SEED, "true_false", topic, str(draw))
        ids = draw_block(bank, topic, seed, computed=needed, exclude=graded.pairs)
        problem = _block_problem(f"{draw + 1}-{pool}", [bank.statement(topic, id, seed) for id in ids], language)
        problems.setdefault(frozenset(blank.question for blank in problem.blanks), problem)
        if len(problems) == count:
            break
    return Drill(f"true-false-{_safe(topic)}.html", bank.title(topic, language), list(problems.values()))


def fixed_block_drill(block: FixedBlock, language: str) -> Drill:
    problem, text = _block_problem("1", statements_of(block), language), block.text(language)
    problem.statement = f"{block.render(text.statement, language)}\n\n{problem.statement}"
    return Drill(f"block-{_safe(block.id)}.html", text.title, [problem])


def _safe(name: str) -> str:
    """A course names its own topics as it likes, and a file's name must be safe everywhere."""
    return name if name.isascii() and name.isidentifier() else derive(PUBLIC_SEED, name).hex()[:12]


def _exercise_problem(address: str, variant: Variant, language: str) -> Problem:
    item, keys = variant.item, variant.key(language)
    blanks = []
    for name, part in variant.parts.items():
        options = [part.typed(option, item, language) for option in part.options if part.kind == "choice"]
        hint = "" if options else part.hint(item, language)
        mistakes = {mistake: variant.mistake_text(mistake, language) or "" for mistake in part.mistakes}
        question = variant.question(name, language) or say("practice.your_answer", language)
        blanks.append(Blank(name, question, hint, options, keys[name], rule_of(variant, name), mistakes))
    return Problem(address, variant.statement(language), blanks, variant.solution(language))


def _block_problem(address: str, statements: list[Statement], language: str) -> Problem:
    words = {True: say("practice.true", language), False: say("practice.false", language)}
    blanks = []
    for place, each in enumerate(statements, 1):
        key, rule = words[each.truth], truth_rule(each.truth)
        why = f"**{key}.** {each.explanation(language)}"
        blanks.append(Blank(str(place), each.text(language), "", list(words.values()), key, rule, why=why))
    reasons = "\n".join(f"{blank.name}. {blank.why}" for blank in blanks)
    return Problem(address, say("practice.judge_each", language), blanks, reasons)
