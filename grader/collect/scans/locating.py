"""Finds the answer pages in a picture by their codes, and flattens each one to its printed geometry."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from gabarito.grader.assign.paper.geometry import Page, Rect
from gabarito.grader.assign.paper.page_codes import QUESTIONS, PageCode, parse_code

Array = NDArray[Any]
Corners = dict[int, Array]  # by corner of the page, the four points of its code in the picture

SCALE = 6  # pixels in a millimetre of a flattened page
_QR = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
_QUICK_SIDE = 1200  # pixels; most codes can be read in a picture this small
_REACHES = (8, 6 * SCALE)  # pixels from its expected place to look for an anchor, first quickly and then widely
_LEAST_LIKENESS = 0.72
_GRID = 60  # pixels between the points at which a page's bending is computed


def find_codes(picture: Array) -> dict[PageCode, Corners]:
    found: dict[PageCode, Corners] = defaultdict(dict)
    for view in _views(picture):
        scale = max(picture.shape) / max(view.shape)
        for barcode in zxingcpp.read_barcodes(view, _QR, try_downscale=False, try_invert=False):
            if parsed := parse_code(barcode.text):
                at = barcode.position
                points = [(each.x, each.y) for each in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]
                found[parsed[0]].setdefault(parsed[1], np.array(points) * scale)
        if found and all(code.exam == QUESTIONS or len(corners) >= 3 for code, corners in found.items()):
            break
    return dict(found)


def _views(picture: Array) -> Iterator[Array]:
    """The picture in the forms in which to look for codes, the quickest first."""
    side = max(picture.shape)
    if side >= 1.9 * _QUICK_SIDE:
        yield resized(picture, 1 / round(side / _QUICK_SIDE))
    yield picture
    for wanted in (2400, 3400, 1700):
        view = resized(picture, wanted / side)
        yield cv2.addWeighted(view, 2.5, cv2.GaussianBlur(view, (0, 0), wanted / 900), -1.5, 0)


def resized(picture: Array, factor: float) -> Array:
    return cv2.resize(
        picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    )


def upright(picture: Array, corners: Corners) -> Array:
    """Turned by quarters, for a person to read."""
    first, second, *_ = next(iter(corners.values()))
    across, down = second - first
    return np.ascontiguousarray(np.rot90(picture, round(float(np.arctan2(down, across)) / (np.pi / 2))))


def flatten(picture: Array, page: Page, corners: Corners) -> Array | None:
    """The page as it was printed, at `SCALE`. None if too few of its anchors are where they should be."""
    printed = np.vstack([_points(page.codes[corner]) for corner in corners])
    seen = np.vstack(list(corners.values())) - 0.5
    view = cv2.findHomography(printed, seen)[0]
    pending, found = [np.array(anchor) * SCALE - 0.5 for anchor in page.anchors], 0
    # With a code missing, only the anchors near the others are in reach at first.
    for _ in range(4):
        if view is None or not pending:
            break
        places = [_find_anchor(picture, view, anchor, page.anchor_size) for anchor in pending]
        hits = [(anchor, place) for anchor, place in zip(pending, places, strict=True) if place is not None]
        if not hits:
            break
        pending, found = [a for a, place in zip(pending, places, strict=True) if place is None], found + len(hits)
        printed, seen = np.vstack([printed, *(hit[0] for hit in hits)]), np.vstack([seen, *(hit[1] for hit in hits)])
        view = cv2.findHomography(printed, seen)[0]
    if view is None or found < 0.6 * len(page.anchors):
        return None
    # A code's own corners are less exact than anchors, so each code counts once, by its centre.
    count = 4 * len(corners)
    printed, seen = (np.vstack([each[:count].reshape(-1, 4, 2).mean(1), each[count:]]) for each in (printed, seen))
    return _unbent(picture, page, view, printed, seen)


def _points(code: Rect) -> Array:
    left, top, right, bottom = (each * SCALE - 0.5 for each in code.edges)
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _through(view: Array, points: Array) -> Array:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(np.float64), view).reshape(points.shape)


@lru_cache
def _anchor(size: float) -> Array:
    side = round(size * SCALE)
    square = np.pad(np.zeros((side, side), np.uint8), SCALE, constant_values=255)
    return cv2.GaussianBlur(square, (0, 0), 1)


def _find_anchor(picture: Array, view: Array, anchor: Array, size: float) -> Array | None:
    template = _anchor(size)
    for reach in _REACHES:
        side = len(template) + 2 * reach
        left, top = anchor - (side - 1) / 2
        shifted = view @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        patch = cv2.warpPerspective(picture, shifted, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        _, likeness, _, at = cv2.minMaxLoc(cv2.matchTemplate(patch, template, cv2.TM_CCOEFF_NORMED))
        if likeness >= _LEAST_LIKENESS and 0 < min(at) <= max(at) < 2 * reach:
            return _through(view, anchor + at - reach)
    return None


def _unbent(picture: Array, page: Page, view: Array, printed: Array, seen: Array) -> Array:
    """What perspective leaves unexplained at the anchors is spread over the page by a thin-plate spline."""
    width, height = (round(length * SCALE) for length in page.size)
    columns, rows = -(-width // _GRID) + 2, -(-height // _GRID) + 2
    grid = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).reshape(-1, 2) - 0.5) * _GRID - 0.5

    def basis(points: Array) -> Array:
        squares = (points[:, :1] - printed[:, 0]) ** 2 + (points[:, 1:] - printed[:, 1]) ** 2
        squares /= width**2
        return np.hstack([squares * np.log(squares + 1e-12), np.ones((len(points), 1)), points / width])

    count, known = len(printed), basis(printed)
    system = np.vstack([known, np.hstack([known[:, count:].T, np.zeros((3, 3))])])
    system[:count, :count] += 0.002 * np.eye(count)  # An anchor is found only to the nearest pixel.
    errors = np.vstack([_through(np.linalg.inv(view), seen) - printed, np.zeros((3, 2))])
    weights = np.linalg.solve(system, errors)
    coarse = _through(view, grid + basis(grid) @ weights).reshape(rows, columns, 2).astype(np.float32)
    # Sampling a much finer picture would skip over thin strokes.
    if (fineness := float(np.linalg.norm(coarse[rows // 2, 1] - coarse[rows // 2, 0])) / _GRID) > 1.6:
        picture = cv2.GaussianBlur(picture, (0, 0), fineness / 2.5)
    # A band at a time, since the map of a whole page would not fit in the processor's cache.
    bands = []
    for row in range(0, rows - 2, 6):
        xs, ys = (cv2.resize(each, None, fx=_GRID, fy=_GRID)[_GRID:-_GRID] for each in cv2.split(coarse[row : row + 8]))
        inside = np.s_[:, _GRID : _GRID + width]
        bands.append(cv2.remap(picture, xs[inside], ys[inside], cv2.INTER_LINEAR, borderValue=[128]))
    return np.vstack(bands)[:height]
