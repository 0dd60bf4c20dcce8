"""Typed answers that are wrong for a student's own numbers and right for a classmate's.

In a large class one such fit is an everyday coincidence. A pair is reported only when so many answers fit the same
classmate that chance would give that to any pair in the class in under one report in a hundred.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gabarito.exercises.parts import Numeric
from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.grader.kinds.question import Question
from gabarito.grader.publish.report.responses import Response, grouped

FALSE_ALARM_RATE = 0.01
FEWEST_FITS = 2
_Field = tuple[str, str, str, int]  # the [[item]], the exercise, the part, and how many numbers it takes


@dataclass
class Fit:
    item: str
    part: str
    typed: str
    own_key: str
    their_key: str


@dataclass
class Borrowing:
    student: str
    sources: list[str]  # several, where classmates happen to share the keys that fit
    fits: list[Fit]
    unexplained: int  # the student's wrong numbers that were compared


@dataclass
class _Stray:
    """A wrong answer that nothing in the student's own variant explains."""

    question: Question
    name: str
    typed: str
    value: np.ndarray


def borrowed_answers(
    responses: list[Response], questions: Mapping[str, list[Question]], groups: Mapping[str, list[str]]
) -> list[Borrowing]:
    """`questions` has everybody's variants: somebody who handed nothing in may still have shared answers."""
    owners = list(questions)
    position = {id: index for index, id in enumerate(owners)}
    keys = _keys(questions)
    borrowings = []
    for student, own in grouped(responses, lambda each: each.student).items():
        strays = [stray for response in own for stray in _strays(response)]
        if len(strays) < FEWEST_FITS:
            continue
        fits = np.array([_fitting(stray, keys) for stray in strays])  # a row a stray, a column a classmate
        fits[:, [position[id] for id in groups.get(student, [student]) if id in position]] = False
        counts = fits.sum(axis=0)
        # Each fit is as likely as its key is common in the class, and any of the strays could have been the ones.
        rarity = np.log(np.maximum(fits.sum(axis=1), 1) / len(owners))
        choices = np.array([math.log(math.comb(len(strays), count)) for count in range(len(strays) + 1)])
        log_chance = np.where(counts >= FEWEST_FITS, rarity @ fits + choices[counts], 0)
        best = int(log_chance.argmin())
        if log_chance[best] < math.log(FALSE_ALARM_RATE / len(owners) ** 2):
            fitting = [stray for stray, fit in zip(strays, fits[:, best], strict=True) if fit]
            sources = [owners[index] for index in np.flatnonzero(fits[fits[:, best]].all(axis=0))]
            evidence = [_evidence(stray, questions[owners[best]]) for stray in fitting]
            borrowings.append(Borrowing(student, sources, evidence, len(strays)))
    return sorted(borrowings, key=lambda each: -len(each.fits))


def _key(part: Numeric) -> np.ndarray:
    return np.atleast_1d(part.value_of(part.key))


def _field(question: Question, name: str, size: int) -> _Field:
    return question.slot.settings.id or question.id, question.use, name, size


def _reach(part: Numeric) -> float:
    return (10.0**-part.places if part.places else 0) + 1e-9


def _keys(questions: Mapping[str, list[Question]]) -> dict[_Field, np.ndarray]:
    """For each field, a row for each student, which is NaN for those who were not asked it."""
    keys: dict[_Field, np.ndarray] = {}
    for row, sheet in enumerate(questions.values()):
        for question in sheet:
            for name, part in question.numeric_parts().items():
                key = _key(part)
                if (field := _field(question, name, len(key))) not in keys:
                    keys[field] = np.full((len(questions), len(key)), np.nan)
                keys[field][row] = key
    return keys


def _strays(response: Response) -> Iterator[_Stray]:
    question = response.question
    # An answer that follows from an earlier one fits whoever that one fits, and so adds no evidence.
    wrong = [mark for mark in response.result.parts if mark.verdict == "wrong" and not mark.mistake]
    if not wrong or not question:
        return
    parts = question.numeric_parts()
    # Nor does a repeated value, or one of the student's own keys typed in the wrong field.
    seen = [_key(part) for part in parts.values()]
    for mark in wrong:
        if not (part := parts.get(mark.name)):
            continue
        try:
            value = np.atleast_1d(parse(mark.typed, question.forms()[mark.name]))
        except Unreadable:  # it was stored cut short
            continue
        if not any(len(other) == len(value) and np.abs(other - value).max() <= _reach(part) for other in seen):
            seen.append(value)
            yield _Stray(question, mark.name, mark.typed, value)


def _fitting(stray: _Stray, keys: Mapping[_Field, np.ndarray]) -> np.ndarray:
    distances = np.abs(keys[_field(stray.question, stray.name, len(stray.value))] - stray.value)
    return np.asarray((distances <= _reach(stray.question.numeric_parts()[stray.name])).all(axis=1))


def _evidence(stray: _Stray, their_questions: list[Question]) -> Fit:
    own = stray.question
    theirs = next(each for each in their_questions if each.use == own.use and each.slot.settings is own.slot.settings)
    return Fit(own.id, stray.name, stray.typed, own.key()[stray.name], theirs.key()[stray.name])
