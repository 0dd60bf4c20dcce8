"""Variants on which students scored less than classmates of the same standing did on the rest of that item."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from markupsafe import Markup

from gabarito.grader.publish.report.responses import Response, grouped

FEWEST_STUDENTS = 8  # with the variant, and without it
SMALLEST_GAP = 0.1  # of the item's points
FALSE_ALARM_RATE = 0.05  # for all the comparisons of a report together


@dataclass
class HarderVariant:
    entry: str
    title: Markup | str
    kind: str  # drawn, statement, numbers or choice
    name: str
    students: list[str]
    mean_share: float
    others_share: float
    gap: float  # after allowing for the students' scores on the other items
    chance: float


def harder_variants(responses: list[Response]) -> list[HarderVariant]:
    scored = grouped((each for each in responses if each.share is not None), lambda each: each.entry)
    compared = [variant for own in scored.values() for variant in _compare(own)]
    harder = [each for each in compared if each.gap >= SMALLEST_GAP and each.chance * len(compared) < FALSE_ALARM_RATE]
    return sorted(harder, key=lambda each: -each.gap)


def _compare(responses: list[Response]) -> Iterator[HarderVariant]:
    shares = np.array([each.share for each in responses])
    standing = np.column_stack([np.ones(len(responses)), [each.other_share for each in responses]])
    residuals = shares - standing @ np.linalg.lstsq(standing, shares)[0]
    if (spread := residuals.std()) < 1e-9:
        return
    traits = ((index, trait) for index, response in enumerate(responses) for trait in _traits(response))
    for (kind, name), holders in grouped(traits, lambda each: each[1]).items():
        inside = [index for index, _ in holders]
        sizes = len(inside), len(responses) - len(inside)
        if min(sizes) < FEWEST_STUDENTS:
            continue
        gap = float(np.delete(residuals, inside).mean() - residuals[inside].mean())
        yield HarderVariant(
            entry=responses[0].entry,
            title=responses[inside[0]].title,
            kind=kind,
            name=name,
            students=[responses[index].student for index in inside],
            mean_share=float(shares[inside].mean()),
            others_share=float(np.delete(shares, inside).mean()),
            gap=gap,
            chance=NormalDist().cdf(-gap / (spread * np.sqrt(1 / sizes[0] + 1 / sizes[1]))),
        )


def _traits(response: Response) -> Iterator[tuple[str, str]]:
    """What this student's variant may have in common with others'."""
    question = response.question
    if question:
        yield from [("drawn", question.use)] if question.slot.settings.draw else question.traits()
