"""Finds what is left of marks that were rubbed out, when it is too pale for any one pixel to count as ink.

A bubble's middle is compared with the paper around it, and that difference with what the rest of the page shows: the
other empty bubbles tell how much the rings' blur adds, and the bare paper tells how much noise and the other side add.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gabarito.grader.collect.scans.locating import Array
from gabarito.grader.collect.scans.masks import Disc

_COARSER = 3  # The light is worked out on a smaller picture, of two pixels to a millimetre.
_INK = 0.12  # Whatever is darker than this is not bare paper.
_LEAST_NOISE = 0.0005  # for a scanner that makes the paper pure white
# What a smudge in a blank box must exceed is kept in this range. Below it is noise, and above it a light tick.
_FAINTEST, _LIGHT_TICK = 0.008, 0.015
# In standard deviations of the noise: what usually makes a smudge, and the two ends of that range on other paper.
_USUAL, _ON_CLEAN_PAPER, _PLAIN = 2.5, 4, 7
_BLOTCHINESS = 2  # how much blotches on the bare paper raise the usual
_DUST = 0.07  # A few pixels that are darker than this would outweigh all the others.
_SHOW_THROUGH = 0.035  # the most that the other side adds to a bubble's middle


class Untouched(NamedTuple):
    """A bubble with no ink."""

    box: str
    window: tuple[slice, slice]
    disc: Disc
    is_beside_a_mark: bool


def smudged(flat: Array, bubbles: Sequence[Untouched]) -> set[str]:
    """The boxes in which one of these bubbles is darker than it would be if nobody had written in it."""
    small = cv2.resize(flat, None, fx=1 / _COARSER, fy=1 / _COARSER, interpolation=cv2.INTER_AREA).astype(np.float32)
    light = _light(small)
    contrasts = np.array([_contrast(flat, light, bubble) for bubble in bubbles])
    # Smudges only darken, so the lighter side tells the noise however many of them there are.
    low, usual = np.quantile(contrasts, [0.16, 0.5], method="lower")
    grain, blotches = _bare_contrasts(1 - small / light)
    noise = max(usual - low, grain) + _LEAST_NOISE
    expected = _USUAL * noise + _BLOTCHINESS * blotches
    least = np.clip(expected, min(_FAINTEST, _ON_CLEAN_PAPER * noise), max(_LIGHT_TICK, _PLAIN * noise))
    # A student who marked another bubble has given an answer, so there only a plain smudge raises a doubt.
    plain = max(_PLAIN * noise, _SHOW_THROUGH, expected + blotches)
    return {
        bubble.box
        for bubble, contrast in zip(bubbles, contrasts - usual, strict=True)
        if contrast > (plain if bubble.is_beside_a_mark else least)
    }


def _light(small: Array) -> Array:
    """How bright the paper would be with nothing on it. Closing wipes out marks, and keeps the edges of shadows."""
    smooth = cv2.GaussianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), (0, 0), 0.8)
    return np.maximum(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8)), 1)


def _contrast(flat: Array, light: Array, bubble: Untouched) -> float:
    (rows, columns), seen = bubble.window, flat[bubble.window]

    def brightness(indexes: Array) -> float:
        down, across = np.divmod(indexes, seen.shape[1])
        lit = light[(rows.start + down) // _COARSER, (columns.start + across) // _COARSER]
        shares = seen[down, across] / lit
        return float(np.mean(np.maximum(shares, np.median(shares) - _DUST)))

    return brightness(bubble.disc.around) - brightness(bubble.disc.middle)


def _bare_contrasts(darkness: Array) -> tuple[float, float]:
    """The same measure over the bare paper: its standard deviation, and how far its darkest patches exceed noise."""
    bare = cv2.erode((darkness < _INK).astype(np.float32), np.ones((9, 9), np.uint8))
    around = cv2.blur(darkness * bare, (19, 19)) / np.maximum(cv2.blur(bare, (19, 19)), 1e-6)
    inner = np.s_[30:-30:2, 20:-20:2]  # without the sheet's edges
    contrasts = (cv2.blur(darkness, (5, 5)) - around)[inner][bare[inner] > 0]
    grain, darkest = np.quantile(contrasts, [0.84, 0.997]) if contrasts.size else (0, 0)
    return float(grain), max(0, float(darkest - 2.75 * grain))  # That is the second quantile of normal noise.
