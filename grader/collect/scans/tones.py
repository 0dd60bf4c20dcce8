"""Tells a scan that has lost its greys, and with them any light pencil."""

import numpy as np

from gabarito.grader.assign.paper.geometry import Page, Rect
from gabarito.grader.collect.scans.locating import Array
from gabarito.grader.collect.scans.masks import pixels

_DARKEST_GREY, _LIGHTEST_GREY = 0.4, 0.94  # as shares of the paper's brightness


def is_two_tone(picture: Array, flat: Array, page: Page) -> bool:
    """A threshold turns the swatches white or black for good. Dithering spares them, and leaves no grey pixel."""
    levels = np.bincount(picture[::4, ::4].ravel() >> 6, minlength=4)
    return bool(levels[1] + levels[2] < 0.02 * levels[0]) or not any(_is_grey(flat, each) for each in page.swatches)


def _is_grey(flat: Array, swatch: Rect) -> bool:
    paper = np.quantile(flat[pixels(swatch.grown(2))], 0.7)
    return bool(_DARKEST_GREY * paper < np.median(flat[pixels(swatch.grown(-1))]) < _LIGHTEST_GREY * paper)
