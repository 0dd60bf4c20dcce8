"""Stresses an item over many seeds, and reports what would misgrade or confuse a student."""

import builtins
import copy
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gabarito.exercises.expected import example_of
from gabarito.exercises.faults import definition_of, describe, formula_problems
from gabarito.exercises.parts import Numeric, Prediction, is_finite
from gabarito.exercises.randomness import stream
from gabarito.exercises.standalone.values import brief, close, plain
from gabarito.exercises.tasks import Case, Function, Raised, Result, Task, copied
from gabarito.exercises.text import Item
from gabarito.exercises.variants import UNITS, Exercise, Variant
from gabarito.exercises.visible import probed
from gabarito.templates import LANGUAGES
from gabarito.templates.html import to_html

_TYPESET_SEEDS = 5  # typesetting is slow, and its faults do not depend on the numbers
_AGREE = "Make `code` agree with the function in the Python file."
_RESERVED = {*dir(builtins), *keyword.kwlist, "np", "pd", "plt", "check"}


@dataclass
class Findings:
    id: str
    seeds: int
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list, kw_only=True)  # what is unwise, but grades rightly
    distinct: int | None = None  # variants
    commonest: float | None = None  # the share of variants in which the commonest answer earns full marks
    copied: float | None = None  # how often a classmate's answers earn full marks

    def gather(self, problems: Iterator[str], item: Item | None = None) -> None:
        """Adds each of the problems once, with its count. An exception that ends them is one more.

        A problem of a course's own `item` gets the line of its definition, unless it names a line itself.
        """
        counts: Counter[str] = Counter(formula_problems(item) if item else ())
        where = definition_of(item) if item else ""
        try:
            for problem in () if counts else problems:
                counts[f"{where}: {problem}" if where and ", line " not in problem else problem] += 1
        except Exception as error:  # An author's bug is a finding.
            counts[describe(error, item)] += 1
        self.problems += [problem if times == 1 else f"{problem} ({times} times)" for problem, times in counts.items()]


def seed_number(index: int) -> bytes:
    return f"validate {index}".encode()


def stress(item: Item, seeds: int) -> Findings:
    """Tries an exercise or a task on many seeds. Of any other item, it only typesets the text."""
    findings = Findings(item.id, seeds)
    if isinstance(item, Exercise):
        findings.gather(_exercise_problems(item, findings), item)
    else:
        findings.gather(_task_problems(item, findings) if isinstance(item, Task) else _text_problems(item), item)
    return findings


def _text_problems(item: Item) -> Iterator[str]:
    for text in item.entry.texts.values():
        to_html("\n\n".join([text.statement, text.solution, *text.rubric]))
    yield from ()


def _untold(item: Item, language: str, what: str, table: str, names: Iterable[str]) -> Iterator[str]:
    """A problem for each of the names that the text lacks in that table."""
    where = f"{item.entry.place / language}: " if item.entry.place else ""
    for name in sorted(set(names) - getattr(item.text(language), table).keys()):
        yield f"{where}{what} {name} has no text in {language}. Add {table}.{name} = '...'"


def _exercise_problems(item: Exercise, findings: Findings) -> Iterator[str]:
    variants = [item.variant(seed_number(index)) for index in range(1 if item.is_fixed else findings.seeds)]
    in_bits = [item.variant(seed_number(index), "bits") for index in range(min(len(variants), 20))]
    shown = []
    for index, variant in [*enumerate(variants), *enumerate(in_bits)]:
        asked = {language: _asked(variant, language) for language in LANGUAGES}
        shown.append(asked["en"])
        yield from _variant_problems(variant, asked, typeset=index < _TYPESET_SEEDS)
        if list(variant.parts) != list(variants[0].parts):
            yield "variants have different answer fields. Return the same fields from every draw."
    for unit in UNITS:
        first, again = (item.variant(seed_number(0), unit) for _ in range(2))
        if first.statement("en") != again.statement("en") or first.key("en") != again.key("en"):
            yield "the same seed gives different variants: draw from `rng` alone"

    def scores(typed: dict[str, str], variant: Variant) -> bool:
        return all(mark.credited for mark in variant.mark(typed))

    for place, source in item.entry.pieces():
        for name in set(re.findall(r"\{\{ (\w+) \}\}", source)) & variants[0].show.keys():
            yield f"{place}: {{{{ {name} }}}} is shown as it is. Write << {name} >>."
    if item.is_fixed:
        return
    keys = [variant.key("en") for variant in variants]
    shown = shown[: len(variants)]  # without those in bits
    key_of = dict(zip(shown, keys, strict=True))
    if not all(scores(key_of[text], variant) for text, variant in zip(shown, variants, strict=True)):
        yield "students who read the same statement have different keys. Show in it all that the key depends on."
    findings.distinct = len(key_of)
    common = Counter(tuple(key.items()) for key in keys).most_common(2)
    findings.commonest = max(sum(scores(dict(key), v) for v in variants) for key, _ in common) / len(variants)
    if pairs := [(index - step, index) for step in (1, 2, 3) for index in range(step, len(variants))]:
        findings.copied = sum(scores(keys[source], variants[target]) for source, target in pairs) / len(pairs)


def _asked(variant: Variant, language: str) -> tuple[str, ...]:
    return variant.statement(language), *(variant.question(name, language) for name in variant.parts)


def _variant_problems(variant: Variant, asked: Mapping[str, Sequence[str]], typeset: bool) -> Iterator[str]:
    item = variant.item
    mistakes = {mistake for part in variant.parts.values() for mistake in part.mistakes}
    plain(variant.show)  # The record needs it so.
    for language, text in item.entry.texts.items():
        yield from _untold(item, language, "mistake", "mistakes", mistakes)
        if len(variant.parts) > 1:
            yield from _untold(item, language, "part", "parts", variant.parts)
        if not (text.solution or item.is_fixed):
            where = f"{item.entry.place / language}: " if item.entry.place else ""
            yield f"{where}no worked solution in {language}. Add solution = '...'"
    for language in LANGUAGES:
        pieces = [*asked[language], variant.solution(language)]
        pieces += [variant.mistake_text(name, language) or "" for name in mistakes]
        if typeset:
            to_html("\n\n".join(pieces))
        marks = variant.mark(variant.key(language))
        for mark in (mark for mark in marks if mark.verdict != "correct"):
            remedy = "Give it a finite number, or one of its options, or return None to draw again."
            yield f"the key of {mark.name} is {mark.verdict}. {remedy}"
    if variant.share(variant.mark({})):
        yield "a blank earns credit"
    key = variant.key("en")
    values = {name: part.value_of(part.key) for name, part in variant.parts.items()}
    for position, (name, part) in enumerate(variant.parts.items()):
        if name in _RESERVED:
            yield f"the field name {name} would shadow a name that notebooks use. Rename it."
        if isinstance(part, Numeric) and part.by_hand:
            if not np.allclose(part.by_hand(lambda value: value), values[name]):
                yield f"by_hand of {name} does not give its key. Make it repeat the calculation of the key."
            if not np.isfinite(part.tolerance):
                yield f"the tolerance of {name} is not finite. Return None for draws that come near a division by zero."
        if part.follows:
            needed = part.followed
            if not set(needed) <= set(list(variant.parts)[:position]):
                yield f"follows of {name} names something other than an earlier part. Rename its parameters."
            elif (followed := part.follows(*(values[earlier] for earlier in needed))) is not None and not part.matches(
                part.value_of(followed), part.key
            ):
                yield f"follows of {name} does not give its key from the earlier keys. Mend its formula."
        needed_keys = {earlier: key[earlier] for earlier in part.followed if earlier in key}
        for mistake, wrong in part.mistakes.items():
            if isinstance(part, Prediction) or not is_finite(part.value_of(wrong)):
                yield f"mistake {mistake} of {name} is not a wrong answer that could be typed. Give it a finite value."
            elif variant.mark(needed_keys | {name: part.typed(wrong, item, "en")})[position].credited:
                yield f"mistake {mistake} of {name} earns credit. Make it differ from the key, or drop it."


def model_function(item: Task) -> Function:
    """The task's model solution, on top of its prerequisites' own."""
    return item.as_function(item.model())


def outcomes_of(function: Function, cases: Sequence[Case]) -> list[Any]:
    """Calls trusted code in this process, and returns what the sandbox would."""
    outcomes = []
    for case in cases:
        try:
            with np.errstate(all="ignore"):
                outcomes.append(plain(example_of(function(*map(copied, case.arguments)))))
        except Exception as error:
            outcomes.append(Raised(f"{type(error).__name__}: {error}"))
    return outcomes


def _code_place(item: Item) -> str:
    return f"{item.entry.place / 'code'}: " if item.entry.place else ""


def _task_problems(item: Task, findings: Findings) -> Iterator[str]:
    if not item.entry.code:
        yield f"{_code_place(item)}no model solution: add `code` to the table [{item.id}]"
        return
    try:
        model = model_function(item)
    except Exception as error:
        remedy = f"It must define {item.id}, and import all but `np` itself."
        yield f"{_code_place(item)}the model solution cannot be loaded: {type(error).__name__}: {error}. {remedy}"
        return
    groups = {case.group for case in item.cases(seed_number(0))}
    for language, text in item.entry.texts.items():
        yield from _untold(item, language, "mistake", "mistakes", item.own_mistakes())
        if len(groups) > 1:
            yield from _untold(item, language, "group", "groups", groups)
        to_html("\n\n".join([item.statement(language), item.solution(language), *text.mistakes.values()]))
    for arguments in item.examples():
        got, wanted = (probed(item, f(*copy.deepcopy(arguments)), arguments) for f in (model, item.reference))
        if not close(got, wanted, item.tolerance):
            call = item.call_text(arguments)
            yield f"{_code_place(item)}the model solution fails the visible check on {call}. {_AGREE}"
    drawn = set()
    for index in range(findings.seeds):
        cases = item.cases(seed_number(index))
        drawn.add(brief(plain([case.arguments for case in cases[:5]])))
        right = outcomes_of(model, cases)
        keys = [item.expected(case.arguments) for case in cases]
        if (assessment := item.assess(cases, right, keys)).failing is not None:
            yield f"{_code_place(item)}the model solution fails group {cases[assessment.failing].group}. {_AGREE}"
        ordinary = [case for case in cases if case.group == cases[0].group]
        constant = stream(seed_number(index)).pick(right[: len(ordinary)])
        if item.assess(ordinary, [constant] * len(ordinary), keys[: len(ordinary)]).share:
            yield "a constant answer earns credit. Make the results of the first group differ."
        for name, holds in item.assumptions.items():
            if len({bool(holds(*case.arguments)) for case in cases}) == 1:
                yield f"assumption {name} does not divide the cases. Add cases on both sides of it."
        results = [Result(value, case.arguments) for value, case in zip(right, cases, strict=True)]
        for inspection in item.inspections:
            yield from (
                f"an inspection finds {name} in the model solution" for name in inspection.examine(results) or []
            )
        for name, function in item.wrong_solutions():
            if name in item.rare:
                continue
            wrong = (outcomes_of(function, [case])[0] for case in cases)
            if all(map(item.agrees, wrong, keys, (case.arguments for case in cases))):
                yield f"mistake {name} earns full marks. Add cases on which it is wrong."
    findings.distinct = len(drawn)
