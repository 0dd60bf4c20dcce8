"""An exercise's parts as the gaps of a platform's quiz, which can only take a number or offer a list."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gabarito.errors import InputError
from gabarito.exercises.parts import Numeric, Part, Split, Vector
from gabarito.exercises.targets import targets
from gabarito.exercises.variants import Variant
from gabarito.templates.phrases import say
from gabarito.templates.rounding import half_up

_MOST_SPLITS = 200  # that a student can be asked to choose from
_NEEDS_PYTHON = "only Python can tell which of its answers are right"


class NotForQuiz(InputError):
    """A quiz could not ask this question, or could not mark it. The message says why."""


class Range(NamedTuple):
    """The numbers from `low` to `high`, inclusive."""

    low: float
    high: float


class Outcome(NamedTuple):
    answer: str | Range  # an option, in plain text, or the numbers that may be typed
    share: float  # of the gap's weight
    mistakes: tuple[str, ...] = ()


@dataclass
class Gap:
    """The first outcome that fits the answer counts, and an answer that fits none earns nothing."""

    weight: float
    outcomes: list[Outcome]


def gaps_of(variant: Variant, name: str, language: str) -> list[Gap]:
    """A list of numbers has a gap for each, and any other part has one."""
    part = variant.parts[name]
    if isinstance(part, Numeric):
        return _number_gaps(part)
    if not (options := _splits(variant, part) if isinstance(part, Split) else part.options):
        raise NotForQuiz(_NEEDS_PYTHON)
    outcomes = []
    for option in options:
        right = part.matches(option, part.key)
        mistakes = tuple(each for each, wrong in part.mistakes.items() if not right and part.matches(option, wrong))
        outcomes.append(Outcome(part.typed(option, variant.item, language), float(right), mistakes))
    if len(outcomes) < 2 or not any(outcome.share for outcome in outcomes):
        raise NotForQuiz("no list of options can ask it")
    return [Gap(part.weight, outcomes)]


def gap_hint(part: Part, language: str) -> str:
    if isinstance(part, Vector):
        return f"{part.precision(language)}; {say('quiz.each_number', language)}"
    if isinstance(part, Split):
        return say("quiz.any_threshold", language)
    return part.precision(language) if isinstance(part, Numeric) else ""


def _splits(variant: Variant, part: Split) -> list[Any]:
    """Every value of each feature, and every midpoint.

    The values come from all of the variant's splits, since those of a child alone would tell how its parent was split.
    """
    nodes = [each.columns for each in variant.parts.values() if isinstance(each, Split)]
    splits: list[Any] = []
    for feature in part.columns:
        values = np.unique(np.concatenate([node[feature] for node in nodes if feature in node])).tolist()
        splits += [(feature, cut) for cut in sorted(values + [(low + high) / 2 for low, high in pairwise(values)])]
    if len(splits) > _MOST_SPLITS:
        raise NotForQuiz("it has too many possible splits for a list")
    return splits


def _number_gaps(part: Numeric) -> list[Gap]:
    right = _ranges(part, part.key)
    # Separate gaps would accept a mixture of two right lists.
    if not right or (len(right[0]) > 1 and len(set(right)) > 1):
        raise NotForQuiz(_NEEDS_PYTHON)
    wrong = [(mistake, each) for mistake, answer in part.mistakes.items() for each in _ranges(part, answer)]
    keys = np.atleast_1d(part.value_of(part.key)).tolist()
    gaps = []
    for entry, key in enumerate(keys):
        # A quiz shows the first outcome as the key, so that one is rounded.
        shown = float(half_up(key, part.places))
        outcomes = [Outcome(Range(shown, shown), 1)] if right[0][entry].low <= shown <= right[0][entry].high else []
        outcomes += [Outcome(each[entry], 1) for each in right]
        outcomes += _mistaken([(mistake, each[entry]) for mistake, each in wrong if each[entry] != right[0][entry]])
        gaps.append(Gap(part.weight / len(keys), outcomes))
    return gaps


def _ranges(part: Numeric, expected: Any) -> list[tuple[Range, ...]]:
    """For each answer that matches, the range of each of its numbers."""
    found, slack = targets(part, expected) or [], part.tolerance
    if isinstance(part, Vector):
        return [tuple(Range(value - slack, value + slack) for value in values) for values in found]
    return [(Range(low - slack, high + slack),) for low, high in found]


def _mistaken(ranges: list[tuple[str, Range]]) -> list[Outcome]:
    """Ranges that overlap are cut into pieces, so that an answer is told of every mistake that gives it."""
    outcomes = []
    for low, high in pairwise(sorted({end for _, each in ranges for end in each})):
        if mistakes := [mistake for mistake, each in ranges if each.low <= low and high <= each.high]:
            outcomes.append(Outcome(Range(low, high), 0, tuple(dict.fromkeys(mistakes))))
    return outcomes
