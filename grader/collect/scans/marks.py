"""Tells a bubble's mark that counts from one that may have been rubbed out or struck out."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from math import sqrt
from statistics import median
from typing import NamedTuple

import numpy as np

from gabarito.grader.collect.scans.locating import SCALE, Array

# Darkness on the paper. A page needs one mark of the first, and no mark counts below the last.
_PENCIL, _FIRM, _LIGHT = 0.55, 0.45, 0.28
_WEAKEST = 0.55  # as a share of the student's usual darkness
_STEP = 1.4  # Among one hand's marks, the next stronger is never this many times as strong.
# Lengths are in millimetres, and angles in degrees.
_PAST_THE_RING = 1.2
_OFFSETS = np.arange(-1.6, 1.7, 0.2)  # of a line from the bubble's centre
_ANY, _LEVEL, _UPRIGHT = range(-90, 90, 3), range(-12, 13, 3), range(66, 115, 3)


class Mark(NamedTuple):
    """The only one in its box, and how dark it is."""

    answer: str
    on_paper: float
    in_picture: float

    @property
    def strength(self) -> float:
        """Much the same for one pencil's fills and ticks. The first measure flatters strokes, and the second fills."""
        return sqrt(min(self.on_paper, 1) * self.in_picture)


def too_weak(marks: dict[str, Mark]) -> Iterator[str]:
    """The boxes whose only mark is too light to count, by itself or beside the student's other marks."""
    if all(each.on_paper < _PENCIL for each in marks.values()):
        yield from marks
        return
    usual = median(each.in_picture for each in marks.values() if each.on_paper >= _FIRM)
    rising = pairwise(sorted(each.strength for each in marks.values()))
    above_the_step = max((stronger for weaker, stronger in rising if stronger > _STEP * weaker), default=0)
    for key, mark in marks.items():
        if mark.on_paper < _LIGHT or mark.in_picture < _WEAKEST * usual or mark.strength < above_the_step:
            yield key


def is_struck(is_ink: Array, centre: tuple[float, float], radius: float, is_filled: bool) -> bool:
    """Whether a line runs through a bubble and out on both sides, and is not a stroke of the mark itself."""

    def has_line(slopes: range, reach: float) -> bool:
        rows, columns = (np.rint(each + at).astype(int) for each, at in zip(_lines(slopes, reach), centre, strict=True))
        return bool(is_ink[rows, columns].all(axis=-1).any())

    if is_filled:
        return has_line(_ANY, radius + _PAST_THE_RING)
    # The only mark with a level stroke is a plus sign.
    return has_line(_LEVEL, radius + _PAST_THE_RING) and not has_line(_UPRIGHT, radius + _PAST_THE_RING / 2)


@cache
def _lines(slopes: range, reach: float) -> tuple[Array, Array]:
    """The points of each line, in pixels from the centre."""
    angles = np.radians(slopes).reshape(-1, 1, 1)
    along, aside = np.linspace(-reach, reach, 21) * SCALE, _OFFSETS.reshape(-1, 1) * SCALE
    return along * np.sin(angles) + aside * np.cos(angles), along * np.cos(angles) - aside * np.sin(angles)
