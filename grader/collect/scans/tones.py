"""Tells a scan that has lost its greys, and with them any light pencil."""

import math

import numpy as np

from gabarito.grader.assign.paper.geometry import Page, Rect
from gabarito.grader.collect.scans.locating import SCALE, Array
from gabarito.grader.collect.scans.masks import pixels

# A swatch's darkness, as a share of the printed black. It is a quarter on the paper.
_DARKEST_GREY, _LIGHTEST_GREY = 0.65, 0.15
_BETWEEN_DOTS = 0.1  # A laser prints grey as black dots, which survive any whitening. The blur between them does not.


def is_two_tone(picture: Array, flat: Array, page: Page) -> bool:
    """A threshold turns the swatches white or black for good. Dithering spares them, and leaves no grey pixel."""
    levels = np.bincount(picture[::4, ::4].ravel() >> 6, minlength=4)
    is_dithered = bool(levels[1] + levels[2] < 0.02 * levels[0])
    return is_dithered or not any(_is_grey(flat, page, swatch) for swatch in page.swatches)


def _is_grey(flat: Array, page: Page, swatch: Rect) -> bool:
    x, y = min(page.anchors, key=lambda anchor: math.dist(anchor, swatch[:2]))
    paper, black = np.quantile(flat[pixels(swatch.grown(2))], 0.7), flat[int(y * SCALE), int(x * SCALE)]
    darkness = (paper - flat[pixels(swatch.grown(-1))]) / max(paper - black, 1)
    return bool(_LIGHTEST_GREY < darkness.mean() < _DARKEST_GREY and np.quantile(darkness, 0.2) > _BETWEEN_DOTS)
