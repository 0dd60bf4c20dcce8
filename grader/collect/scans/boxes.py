"""Reads the boxes of a flattened page. A box is blank or marked only if nothing else could be meant.

Darkness is measured against the paper nearby, and 1 is the black of the page's own print. So shadows and exposure drop
out. A box whose printed outline cannot be seen all round is never read: it may be covered, dazzled or misplaced.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from gabarito.grader.assign.paper.geometry import Page, Place
from gabarito.grader.collect.scans.locating import SCALE, Array, resized
from gabarito.grader.collect.scans.marks import Mark, is_dot, is_struck, too_weak, unlike_the_rest
from gabarito.grader.collect.scans.masks import Print, prints
from gabarito.grader.collect.scans.pile import CLEAR, Found
from gabarito.grader.collect.scans.smudges import Untouched, smudged

# Areas are in square millimetres.
_WIDEST_STROKE = 11  # pixels
_BLOT = 0.5  # Whatever is wider is ink only in a bubble, or if it is this dark.
_TIP_OF_A_SHADOW = 0.15  # More than this around a bubble may be a fill that has spilt over.
_SLACK = 5  # pixels by which a box may be out of place
_TRACE, _MOST_NOISE = 0.075, 0.17  # the least darkness that is ink on a clean page, and on the worst that can be read
_SPECK, _STRAY = 0.45, 1.2  # the most that is dirt, in a bubble or box and beside a clear mark
_PLENTY = 2.0  # more than dust adds up to
_LEAST_MARK = 0.18
_IF_SMUDGED = {"blank": Found("faint"), "marked": Found("several")}


class _Darkness(NamedTuple):
    """How much darker than the paper each pixel is, from 0 to 255."""

    strokes: Array  # has only what is thin, and so no shadow
    patches: Array  # also has filled bubbles, and the tips of shadows
    paper: Array
    black: float  # that of the anchors


@dataclass
class _Box:
    window: tuple[slice, slice]
    ink: Array  # darkness
    is_ink: Array
    outline: float  # the darkness of a printed line, which blur lowers as it does a stroke's


def read_boxes(flat: Array, page: Page, is_two_tone: bool) -> dict[str, Found]:
    darkness, found, marks, untouched = _darkness(flat, page), {}, dict[str, Mark](), list[Untouched]()
    for place, printed in zip(page.places, prints(page), strict=True):
        box = _measure(darkness, printed)
        if box is None:
            found[place.key] = Found("unseen")
        elif not place.bubbles:
            found[place.key] = Found("written" if _area(box.is_ink & printed.clear) > _SPECK else "blank")
        else:
            touched = _touched(box, printed)
            bare = (disc for index, disc in enumerate(printed.discs) if index not in touched)
            untouched += [Untouched(place.key, box.window, disc, bool(touched)) for disc in bare]
            if isinstance(read := _read_bubbles(box, touched, place, printed), Mark):
                marks[place.key], read = read, Found("marked", read.answer)
            found[place.key] = read
        if place.field and found[place.key].state in (*CLEAR, "written") and _has_writing(darkness, printed):
            found[place.key] = Found("outside")
    if is_two_tone:  # Scanning in black and white drops light pencil, and can make an erasure as black as a mark.
        found |= {key: Found("two_tone", each.answer) for key, each in found.items() if each.is_clear}
    elif untouched:
        found |= {key: _IF_SMUDGED.get(found[key].state, found[key]) for key in smudged(flat, untouched)}
    found |= dict.fromkeys(unlike_the_rest(marks), Found("stray"))
    return found | dict.fromkeys(too_weak(marks), Found("faint"))


def alike(one: Array, other: Array, page: Page) -> list[str]:
    """The boxes in which two scans of a page have the same strokes."""

    def covers(first: _Box, second: _Box, clear: Array) -> bool:
        strokes = first.is_ink & clear & (first.ink > 0.5 * (first.ink * clear).max())
        return cv2.countNonZero(strokes & (_spread(second.ink) < 0.4 * first.ink)) < 0.1 * SCALE**2

    boxes = _in_both(one, other, page)
    return [key for key, clear, first, second in boxes if covers(first, second, clear) and covers(second, first, clear)]


def alike_but_for_greys(two_tone: Array, grey: Array, page: Page) -> list[str]:
    """The boxes in which a black-and-white scan has only strokes of the grey one, and all of its black ones."""
    return [
        key
        for key, clear, poor, good in _in_both(two_tone, grey, page)
        if not _area(poor.is_ink & clear & (poor.ink > _BLOT) & (_spread(good.ink) < _TRACE))
        and not _area(good.is_ink & clear & (good.ink > _BLOT) & (_spread(poor.ink) < _TRACE))
    ]


def _in_both(one: Array, other: Array, page: Page) -> Iterator[tuple[str, Array, _Box, _Box]]:
    """Each box that both scans show, with its bare paper."""
    scans = [_darkness(flat, page) for flat in (one, other)]
    for place, printed in zip(page.places, prints(page), strict=True):
        first, second = (_measure(each, printed) for each in scans)
        if first and second:
            yield place.key, printed.clear, first, second


def _spread(ink: Array) -> Array:
    return cv2.dilate(ink, np.ones((3, 3), np.uint8))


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


def _measure(darkness: _Darkness, printed: Print) -> _Box | None:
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
    for disc, _, around in printed.discs:
        nearby = min(np.sort(patches.take(around))[len(around) * 4 // 10], level + _TIP_OF_A_SHADOW)
        ink.put(disc, np.maximum(ink.take(disc), patches.take(disc) - nearby))
    stretches = np.sort(ink[printed.probes[0], printed.probes[1]].max(2))[:, 2]
    outline = median(stretches.tolist())
    is_covered = int(paper.min()) < 0.3 * int(paper.max())
    if trace > _MOST_NOISE or is_covered or stretches.min() < max(0.3 * outline, _TRACE):
        return None
    return _Box(window, ink, (ink > trace + outline * printed.blur).view(np.uint8), outline)


def _in_place(ink: Array, printed: Print) -> tuple[slice, slice]:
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


def _has_writing(darkness: _Darkness, printed: Print) -> bool:
    """On the bare paper around the box."""
    window, bare = printed.surroundings
    return _area(bare & (darkness.strokes[window] > _LEAST_MARK * darkness.black)) > _STRAY


def _touched(box: _Box, printed: Print) -> list[int]:
    """The bubbles that have ink. A speck of dust in one does not count beside a whole mark in another."""
    areas = [_area(box.is_ink & inside) for inside in printed.insides]
    least = _SPECK * 1.5 if max(areas) >= _PLENTY else _SPECK / 1.5
    return [index for index, area in enumerate(areas) if area > least]


def _read_bubbles(box: _Box, touched: list[int], place: Place, printed: Print) -> Found | Mark:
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
    is_filled = light > 0.5 * dark
    is_mark = beside & printed.near[index] & (box.ink > dark / 2)
    if is_dot(is_mark) or is_struck(box.ink / dark, printed.centres[index], printed.radius, box.outline, is_filled):
        return Found("stray")
    areas = (_area(is_mark & part) for part in (printed.insides[index], 1 - printed.insides[index]))
    # Blur leaves an even fill as it is, and lightens a stroke as it does the printed outline.
    return Mark(place.bubbles[index].answer, light + (dark - light) / box.outline, dark, *areas)
