"""Which pixels of a flattened page are printed, which are bare paper, and which are inside a bubble."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gabarito.grader.assign.paper.geometry import Page, Place, Rect
from gabarito.grader.collect.scans.locating import SCALE, Array

# Lengths are in millimetres.
_MARGIN = 2.0  # around a box, where writing still belongs to it
_LINE_CLEARANCE = 0.85  # from the middle of a printed line
_OUT_OF_PLACE = 1.4  # the most that print is shifted and blurred in a flattened page
_OVERSHOOT = 6.5  # how far from its bubble's centre a tick or a cross may run
_MIDDLE = 0.5  # of a bubble's radius; every kind of mark crosses it, and the ring's blur hardly reaches it


class Disc(NamedTuple):
    """One bubble, as flat indexes into its box's window."""

    whole: Array
    middle: Array
    around: Array  # the bare paper next to it


class Print(NamedTuple):
    """What is printed in and around a box. The masks are 1 where it applies."""

    window: tuple[slice, slice]
    lines: tuple[int, int, int, int]  # the rows of its top and bottom, and the columns of its sides
    clear: Array  # bare paper
    blur: Array  # how much of the outline's darkness a blurred picture may spread to each pixel
    insides: list[Array]  # of each bubble
    near: list[Array]
    discs: list[Disc]
    centres: list[tuple[float, float]]  # row and column
    radius: float  # in millimetres
    probes: Array  # rows and columns of stretches of the outline
    surroundings: tuple[tuple[slice, slice], Array]  # where an answer goes that does not fit, and the bare paper there


def pixels(rect: Rect) -> tuple[slice, slice]:
    left, top, right, bottom = (max(0, round(each * SCALE)) for each in rect.edges)
    return slice(top, bottom), slice(left, right)


@lru_cache(maxsize=8)
def prints(page: Page) -> list[Print]:
    return [_print(page, place) for place in page.places]


def _print(page: Page, place: Place) -> Print:
    window = pixels(place.rect.grown(_MARGIN))
    ys, xs = ((each.astype(np.float32) + 0.5) / SCALE for each in np.ogrid[window])

    def outside(rect: Rect) -> Array:
        """How far each pixel is outside the rectangle. It is negative inside."""
        across = abs(xs - rect.x - rect.width / 2) - rect.width / 2
        return np.maximum(across, abs(ys - rect.y - rect.height / 2) - rect.height / 2)

    centres = [np.hypot(xs - bubble.x, ys - bubble.y) for bubble in place.bubbles]
    to_line = np.min([abs(outside(place.rect)), *(abs(each - page.bubble_radius) for each in centres)], axis=0)
    # The long lines of a frame are not as straight in a photograph, so they get more room.
    to_print = to_line - (0 if place.field else _LINE_CLEARANCE)
    for rect in (*page.lettering, *_anchor_squares(page)):
        if _is_near(rect, place.rect):
            to_print = np.minimum(to_print, outside(rect) + (0.2 if place.field else -0.3))
    clear, blur = to_print > _LINE_CLEARANCE, np.clip(1.4 - to_print, 0, 1) * np.float32(0.6)
    top, left = (span.start for span in window)
    x, y, width, height = (length * SCALE for length in place.rect)
    lines = int(y) - top, int(y + height) - top, int(x) - left, int(x + width) - left
    insides = [(each < page.bubble_radius - _LINE_CLEARANCE).view(np.uint8) for each in centres]
    near = [(each < _OVERSHOOT).view(np.uint8) for each in centres]
    rim = page.bubble_radius + _LINE_CLEARANCE
    parts = [
        (each < rim, each < _MIDDLE * page.bubble_radius, clear & (rim < each) & (each < rim + 1.2)) for each in centres
    ]
    discs = [Disc(*map(np.flatnonzero, each)) for each in parts]
    probes = _probes(page, place) - np.array([top, left]).reshape(2, 1, 1, 1)
    middles = [(bubble.y * SCALE - top - 0.5, bubble.x * SCALE - left - 0.5) for bubble in place.bubbles]
    bare, beyond = clear.view(np.uint8), _surroundings(page, place)
    return Print(window, lines, bare, blur, insides, near, discs, middles, page.bubble_radius, probes, beyond)


def _surroundings(page: Page, place: Place) -> tuple[tuple[slice, slice], Array]:
    window = pixels(page.around(place))
    return window, _bare_paper(page)[window]


@lru_cache(maxsize=1)
def _bare_paper(page: Page) -> Array:
    """What belongs to no box, and has nothing printed on it."""
    bare = np.ones([round(side * SCALE) for side in page.size[::-1]], np.uint8)
    for rect in (*(place.rect for place in page.places), *_anchor_squares(page)):
        bare[pixels(rect.grown(_OUT_OF_PLACE))] = 0
    for rect in (*page.lettering, *(place.rect.grown(_MARGIN) for place in page.places if not place.field)):
        bare[pixels(rect.grown(0.5))] = 0
    return bare


def _anchor_squares(page: Page) -> list[Rect]:
    return [Rect(x, y, 0, 0).grown(page.anchor_size / 2) for x, y in page.anchors]


def _is_near(one: Rect, other: Rect) -> bool:
    one = one.grown(2 * _MARGIN)
    return all(one[axis] < other[axis] + other[axis + 2] and other[axis] < one[axis] + one[axis + 2] for axis in (0, 1))


def _probes(page: Page, place: Place) -> Array:
    """Short cuts across the box's lines and its bubbles' rings, in stretches of six."""
    x, y, width, height = place.rect
    cut = np.arange(-3, 4) / SCALE * (1 if place.field else 2.5)
    stretches = []
    for length, start, edges, order in ((width, x, (y, y + height), 1), (height, y, (x, x + width), -1)):
        along = np.linspace(start + 1, start + length - 1, 6 * max(1, round(length / 9))).reshape(-1, 6, 1)
        stretches += [np.broadcast_arrays(edge + cut, along)[::order] for edge in edges]
    angles = np.arange(6).reshape(1, 6, 1) * np.pi / 3
    radii = page.bubble_radius + cut
    stretches += [(each.y + radii * np.sin(angles), each.x + radii * np.cos(angles)) for each in place.bubbles]
    return (np.concatenate(stretches, axis=1) * SCALE).astype(int)
