"""Reads the boxes of a flattened page. A box is blank or marked only if nothing else could be meant.

Darkness is measured against the paper nearby, and 1 is the black of the page's own print. So shadows and exposure drop
out. A box whose printed outline cannot be seen all round is never read: it may be covered, dazzled or misplaced.
"""

from dataclasses import dataclass
from functools import lru_cache
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from gabarito.grader.assign.paper.geometry import Page, Place, Rect
from gabarito.grader.collect.scans.locating import SCALE, Array, resized
from gabarito.grader.collect.scans.pile import Found

# Lengths are in millimetres, and areas in square millimetres.
_MARGIN = 2.0  # around a box, where writing still belongs to it
_WIDEST_STROKE = 11  # pixels
_BLOT = 0.5  # Whatever is wider is ink only in a bubble, or if it is this dark.
_TIP_OF_A_SHADOW = 0.15  # More than this around a bubble may be a fill that has spilt over.
_SLACK = 5  # pixels by which a box may be out of place
_LINE_CLEARANCE = 0.85  # from the middle of a printed line
_OVERSHOOT = 6.5  # how far from its bubble's centre a tick or a cross may run
_TRACE, _MOST_NOISE = 0.075, 0.17  # the least darkness that is ink on a clean page, and on the worst that can be read
_SPECK, _STRAY = 0.45, 1.2  # the most that is dirt, in a bubble or box and beside a clear mark
_PLENTY = 2.0  # more than dust adds up to
_FIRM, _LIGHT, _LEAST_MARK = 0.45, 0.28, 0.18  # a mark's darkness on the paper, twice, and then in the picture
# As shares of the student's usual darkness: a firm mark below the first may have been rubbed out, and a light mark
# above the second is only their way of marking.
_WEAKER, _AS_USUAL = 0.55, 0.75


class _Print(NamedTuple):
    """What is printed in and around a box. The masks are 1 where it applies."""

    window: tuple[slice, slice]
    lines: tuple[int, int, int, int]  # the rows of its top and bottom, and the columns of its sides
    clear: Array  # bare paper
    blur: Array  # how much of the outline's darkness a blurred picture may spread to each pixel
    insides: list[Array]  # of each bubble
    near: list[Array]
    discs: list[tuple[Array, Array]]  # of each bubble, the flat indexes of its pixels and of the bare paper around it
    probes: Array  # rows and columns of stretches of the outline


class _Darkness(NamedTuple):
    """How much darker than the paper each pixel is, from 0 to 255."""

    strokes: Array  # has only what is thin, and so no shadow
    patches: Array  # also has filled bubbles, and the tips of shadows
    paper: Array
    black: float  # that of the anchors


class _Mark(NamedTuple):
    """The only one in its box, and how dark it is."""

    answer: str
    on_paper: float
    in_picture: float


@dataclass
class _Box:
    ink: Array  # darkness
    is_ink: Array
    outline: float  # the darkness of a printed line, which blur lowers as it does a stroke's


def read_boxes(flat: Array, page: Page, is_two_tone: bool) -> dict[str, Found]:
    darkness, found, marks = _darkness(flat, page), {}, dict[str, _Mark]()
    for place, printed in zip(page.places, _prints(page), strict=True):
        box = _measure(darkness, printed)
        if box is None:
            found[place.key] = Found("unseen")
        elif place.bubbles:
            read = _read_bubbles(box, place, printed)
            found[place.key] = Found("marked", read.answer) if isinstance(read, _Mark) else read
            marks |= {place.key: read} if isinstance(read, _Mark) else {}
        else:
            found[place.key] = Found("written" if _area(box.is_ink & printed.clear) > _SPECK else "blank")
    firm = [each.in_picture for each in marks.values() if each.on_paper >= _FIRM]
    usual = median(firm) if firm else 0
    for key, mark in marks.items():
        is_as_usual = len(firm) >= 3 and mark.on_paper >= _LIGHT and mark.in_picture >= _AS_USUAL * usual
        if not (is_as_usual or (mark.on_paper >= _FIRM and mark.in_picture >= _WEAKER * usual)):
            found[key] = Found("faint")
    # Scanning in black and white drops light pencil without a trace.
    return found | {key: Found("two_tone") for key, each in found.items() if is_two_tone and each.state == "blank"}


def alike(one: Array, other: Array, page: Page) -> list[str]:
    """The boxes in which two scans of a page have the same strokes."""

    def covers(first: _Box, second: _Box, clear: Array) -> bool:
        strokes = first.is_ink & clear & (first.ink > 0.5 * (first.ink * clear).max())
        around = cv2.dilate(second.ink, np.ones((3, 3), np.uint8))
        return cv2.countNonZero(strokes & (around < 0.4 * first.ink)) < 0.1 * SCALE**2

    scans, same = [_darkness(flat, page) for flat in (one, other)], []
    for place, printed in zip(page.places, _prints(page), strict=True):
        first, second = (_measure(each, printed) for each in scans)
        if first and second and covers(first, second, printed.clear) and covers(second, first, printed.clear):
            same.append(place.key)
    return same


def is_empty_page(picture: Array) -> bool:
    """Whether it is light, and has nothing on it but dust and the faint print of its other side."""
    small = resized(picture, 1 / max(1, max(picture.shape) // 1000))
    edge = max(small.shape) // 40
    inside = cv2.GaussianBlur(small, (3, 3), 0)[edge:-edge, edge:-edge]
    if not inside.size or (paper := float(np.median(inside))) < 150:
        return False
    sizes = cv2.connectedComponentsWithStats((inside < 0.85 * paper).view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return not (sizes > 25).any()


def evenly_lit(picture: Array) -> Array:
    """For people to read. Shade is taken off, and whatever is narrower than 3 cm keeps its contrast with the paper."""
    small = cv2.resize(picture, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)
    side = round(30 * SCALE / 4) | 1
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8), borderType=cv2.BORDER_REPLICATE)
    # The floor keeps a black patch from being blown up into noise.
    return cv2.divide(picture, cv2.resize(np.maximum(paper, 80), picture.shape[::-1]), scale=245)


def pixels(rect: Rect) -> tuple[slice, slice]:
    left, top, right, bottom = (max(0, round(each * SCALE)) for each in rect.edges)
    return slice(top, bottom), slice(left, right)


def _area(mask: Array) -> float:
    """Without lone specks, which are dust or noise."""
    if not 0 < (area := cv2.countNonZero(mask) / SCALE**2) < _PLENTY:
        return area
    sizes = np.bincount(cv2.connectedComponents(mask)[1].ravel())[1:] / SCALE**2
    return float(sizes[sizes > _SPECK / 1.5].sum())


def _darkness(flat: Array, page: Page) -> _Darkness:
    smooth = cv2.GaussianBlur(flat, (3, 3), 0)
    # Closing wipes out all that is narrower than its square, and so leaves the paper.
    close = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((_WIDEST_STROKE, _WIDEST_STROKE), np.uint8))
    small = cv2.resize(close, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_NEAREST_EXACT)
    paper = cv2.resize(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((19, 19), np.uint8)), flat.shape[::-1])
    strokes, patches = (cv2.divide(cv2.subtract(each, smooth), each, scale=255) for each in (close, paper))
    black = median(int(patches[int(y * SCALE), int(x * SCALE)]) for x, y in page.anchors)
    return _Darkness(strokes, patches, paper, black)


def _measure(darkness: _Darkness, printed: _Print) -> _Box | None:
    if darkness.black < 100:
        return None
    window = _in_place(darkness.strokes, printed)
    ink, patches = (each[window] * np.float32(1 / darkness.black) for each in darkness[:2])
    step, paper = 1 + len(ink) // 60, darkness.paper[window][::6, ::6]
    bare = np.sort(ink[::step, ::step][printed.clear[::step, ::step] > 0])
    low, level = float(bare[len(bare) // 10]), float(bare[len(bare) * 4 // 10])
    trace = max(_TRACE, 4.5 * (level - low))
    ink -= level
    np.copyto(ink, patches, where=patches > _BLOT)
    for disc, around in printed.discs:
        nearby = min(np.sort(patches.take(around))[len(around) * 4 // 10], level + _TIP_OF_A_SHADOW)
        ink.put(disc, np.maximum(ink.take(disc), patches.take(disc) - nearby))
    stretches = np.sort(ink[printed.probes[0], printed.probes[1]].max(2))[:, 2]
    outline = median(stretches.tolist())
    is_covered = int(paper.min()) < 0.3 * int(paper.max())
    if trace > _MOST_NOISE or is_covered or stretches.min() < max(0.3 * outline, _TRACE):
        return None
    return _Box(ink, (ink > trace + outline * printed.blur).view(np.uint8), outline)


def _in_place(ink: Array, printed: _Print) -> tuple[slice, slice]:
    """The box's window, shifted to where its lines are."""
    rows, columns = printed.window
    patch = np.minimum(
        ink[rows.start - _SLACK : rows.stop + _SLACK, columns.start - _SLACK : columns.stop + _SLACK], 99
    )
    shifted = []
    for axis, span, lines in ((1, rows, printed.lines[:2]), (0, columns, printed.lines[2:])):
        sums = cv2.reduce(patch, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        shift = int(np.argmax(sum(sums[line : line + 2 * _SLACK + 1] for line in lines))) - _SLACK
        shifted.append(slice(span.start + shift, span.stop + shift))
    return shifted[0], shifted[1]


def _read_bubbles(box: _Box, place: Place, printed: _Print) -> Found | _Mark:
    touched = [index for index, inside in enumerate(printed.insides) if _area(box.is_ink & inside) > _SPECK / 1.5]
    if len(touched) > 1:
        return Found("several")
    beside = box.is_ink & printed.clear
    if not touched:
        return Found("stray" if _area(beside) > _SPECK else "blank")
    (index,) = touched
    darkness = np.sort(box.ink[printed.insides[index] > 0])
    light, dark = (float(darkness[int(share * len(darkness))]) for share in (0.15, 0.92))
    if dark < _LEAST_MARK:
        return Found("faint")
    if _area(beside & (1 - printed.near[index])) > _STRAY:
        return Found("stray")
    # Blur leaves an even fill as it is, and lightens a stroke as it does the printed outline.
    return _Mark(place.bubbles[index].answer, light + (dark - light) / box.outline, dark)


@lru_cache(maxsize=8)
def _prints(page: Page) -> list[_Print]:
    return [_print(page, place) for place in page.places]


def _print(page: Page, place: Place) -> _Print:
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
    for rect in (*page.lettering, *(Rect(x, y, 0, 0).grown(page.anchor_size / 2) for x, y in page.anchors)):
        if _is_near(rect, place.rect):
            to_print = np.minimum(to_print, outside(rect) + (0.2 if place.field else -0.3))
    clear, blur = to_print > _LINE_CLEARANCE, np.clip(1.4 - to_print, 0, 1) * np.float32(0.6)
    top, left = (span.start for span in window)
    x, y, width, height = (length * SCALE for length in place.rect)
    lines = int(y) - top, int(y + height) - top, int(x) - left, int(x + width) - left
    insides = [(each < page.bubble_radius - _LINE_CLEARANCE).view(np.uint8) for each in centres]
    near = [(each < _OVERSHOOT).view(np.uint8) for each in centres]
    rim = page.bubble_radius + _LINE_CLEARANCE
    discs = [
        (np.flatnonzero(each < rim), np.flatnonzero(clear & (rim < each) & (each < rim + 1.2))) for each in centres
    ]
    probes = _probes(page, place) - np.array([top, left]).reshape(2, 1, 1, 1)
    return _Print(window, lines, clear.view(np.uint8), blur, insides, near, discs, probes)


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
