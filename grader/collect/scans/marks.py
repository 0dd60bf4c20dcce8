"""Tells a bubble's mark that counts from one that may have been rubbed out or struck out."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from math import sqrt
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from gabarito.grader.collect.scans.locating import SCALE, Array

# Darkness on the paper. A page needs one mark of the first, and no mark counts below the last.
_PENCIL, _FIRM, _LIGHT = 0.55, 0.45, 0.28
_WEAKEST = 0.5  # as a share of the student's usual darkness
_STEP = 1.4  # Among one hand's marks, the next stronger is never this many times as strong.
_SMALLEST, _LARGEST = 1 / 3, 2  # of one hand's marks, as shares of its usual area
_CHANCE_AREA, _CHANCE_SPILL = 1.0, 3.0  # square millimetres
# Lengths are in millimetres, and angles in degrees.
_SHORTEST_MARK = 2.2
# How far a line reaches, from the ring.
_INSIDE, _ON_THE_RING, _OUTSIDE, _WELL_OUTSIDE, _OUT_OF_THE_BOX = -0.8, 0.1, 0.5, 1.2, 4.0
_OFFSETS = np.arange(-1.6, 1.7, 0.2)  # of a line from the bubble's centre
_ANY, _LEVEL, _STEEP, _UPRIGHT = range(-90, 90, 3), range(-12, 13, 3), range(66, 115, 3), range(75, 106, 3)
_DIAGONALS = range(30, 61, 3), range(-60, -29, 3)
_ANYWHERE, _CENTRAL = slice(None), slice(3, -3)  # of the offsets


class Mark(NamedTuple):
    """The only one in its box, and how dark it is."""

    answer: str
    on_paper: float
    in_picture: float
    area: float  # inside the ring, in square millimetres
    spill: float  # and outside it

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


def unlike_the_rest(marks: dict[str, Mark]) -> Iterator[str]:
    """The boxes whose mark has far more or far less ink than the student's others, as when it was scribbled out."""
    for key, mark in marks.items():
        others = [each for other, each in marks.items() if other != key]
        area = median(each.area for each in others) if others else mark.area
        spill = median(each.spill for each in others) if others else 0
        is_larger = mark.area > _LARGEST * area + _CHANCE_AREA or mark.spill > _LARGEST * spill + _CHANCE_SPILL
        if is_larger or mark.area < _SMALLEST * area:
            yield key


def is_dot(is_mark: Array) -> bool:
    """A resting pen leaves one."""
    return not is_mark.any() or 2 * cv2.minEnclosingCircle(cv2.findNonZero(is_mark))[1] < _SHORTEST_MARK * SCALE


def is_struck(ink: Array, centre: tuple[float, float], radius: float, outline: float, is_filled: bool) -> bool:
    """Whether a bubble has a line through it that is not a stroke of the mark itself. In `ink`, the mark is 1."""

    def line(slopes: range, reach: float, offsets: slice = _CENTRAL) -> float:
        """How dark the darkest such line is at its lightest point."""
        points = zip(_lines(slopes, radius + reach), centre, strict=True)
        rows, columns = (np.rint(each[:, offsets] + at).astype(int) for each, at in points)
        return float(ink[rows, columns].min(axis=-1).max())

    def cross(reach: float) -> float:
        return min(line(slopes, reach) for slopes in _DIAGONALS)

    stroke = 0.4 * outline
    if is_filled:
        # A fill that only spills over does so on all sides, and a cross shows at the corners alone.
        tips = cross(_OUTSIDE)
        is_crossed = tips > stroke and max(line(_LEVEL, _OUTSIDE), line(_STEEP, _OUTSIDE)) < tips / 2
        return is_crossed or line(_ANY, _WELL_OUTSIDE, _ANYWHERE) > stroke
    if line(_UPRIGHT, _OUT_OF_THE_BOX, _ANYWHERE) > stroke:  # a fold, or a printer's streak
        return True
    # The only marks with a level stroke are a plus sign and a loose fill, and both have an upright one too.
    if line(_LEVEL, _WELL_OUTSIDE, _ANYWHERE) > stroke:
        return line(_STEEP, _OUTSIDE, _ANYWHERE) < stroke
    level = line(_LEVEL, _ON_THE_RING)
    return level > 0.5 and cross(_INSIDE) > 0.5 and line(_UPRIGHT, _INSIDE) < 0.6 * level


@cache
def _lines(slopes: range, reach: float) -> tuple[Array, Array]:
    """The points of each line, in pixels from the centre."""
    angles = np.radians(slopes).reshape(-1, 1, 1)
    along, aside = np.linspace(-reach, reach, 21) * SCALE, _OFFSETS.reshape(-1, 1) * SCALE
    return along * np.sin(angles) + aside * np.cos(angles), along * np.cos(angles) - aside * np.sin(angles)
