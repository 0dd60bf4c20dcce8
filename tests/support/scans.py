"""Simulated students who write on answer pages, and a simulated feeder and phone. The reader was tuned on these.

`benchmarks/held_out_scans.py` draws the same intentions in other ways, and is only for measuring.
"""

from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2

DPI = 200
SCALE = DPI / 25.4  # pixels in a millimetre
DOUBTFUL = ("faint", "double", "erased", "changed", "struck")


class Intent(NamedTuple):
    """What a student did in a box: "blank", "mark", "write", or one of `DOUBTFUL`."""

    act: str
    bubble: int = 0
    other: int = 1  # the second mark of "double", or the one that was rubbed out of "changed"
    text: str = "0.25"


def blank_page(pdf, index):
    return pypdfium2.PdfDocument(pdf)[index].render(scale=DPI / 72, grayscale=True).to_numpy().copy()


def intents(page, rng, doubtful=0):
    """By box. One in twelve is left blank, and `doubtful` of those with bubbles are hard to read on purpose."""
    made = {}
    for place in page.places:
        first, second = rng.permutation(max(2, len(place.bubbles)))[:2]
        act = "blank" if rng.random() < 1 / 12 else "mark" if place.bubbles else "write"
        made[place.key] = Intent(act, first, second, rng.choice(["1", "7", "-1", "0.693", "3/8", "12.5", "0,41"]))
    for key in rng.permutation([place.key for place in page.places if place.bubbles])[:doubtful]:
        made[key] = made[key]._replace(act=rng.choice(DOUBTFUL))
    return made


def written_on(blank, page, made, rng):
    ink = np.zeros(blank.shape, np.uint8)
    is_pencil = rng.random() < 0.4
    dark = rng.uniform(0.45, 0.7) if is_pencil else rng.uniform(0.65, 0.9)
    width, style = int(rng.integers(2, 5)), rng.choice(["fill", "cross", "tick"])

    def stroke(points, darkness, thickness=width):
        points = (np.array(points) + rng.normal(0, 0.15, (len(points), 2))) * SCALE * 16
        cv2.polylines(ink, [points.astype(np.int32)], False, int(255 * darkness), thickness, cv2.LINE_AA, 4)

    def mark(bubble, darkness, thickness=width):
        centre, size = np.array([bubble.x, bubble.y]) + rng.normal(0, 0.3, 2), rng.uniform(1.7, 2.7)
        if style == "fill":
            rows = np.linspace(-0.9, 0.9, int(rng.integers(8, 18)))
            points = [[((-1) ** count * np.sqrt(1 - y * y), y) for count, y in enumerate(rows)]]
        elif style == "cross":
            points = [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]]
        else:
            points = [[(-0.7, -0.1), (-0.15, 0.6), (1.3, -1.3)]]
        for each in points:
            stroke(centre + size * np.array(each), darkness * rng.uniform(0.9, 1.1), thickness)

    for place in page.places:
        intent, (x, y, wide, _) = made.get(place.key, Intent("blank")), place.rect
        if intent.act == "write":
            for row in range(1 if place.field else 4):
                at = int((x + rng.uniform(2, 10)) * SCALE), int((y + (7.5 if place.field else 16 + 9 * row)) * SCALE)
                cv2.putText(ink, intent.text, at, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.4, int(255 * dark), 2, cv2.LINE_AA)
        if intent.act in ("erased", "changed"):
            mark(place.bubbles[intent.other], rng.uniform(0.08, 0.2), width + 2)
        if intent.act in ("mark", "double", "changed", "struck"):
            mark(place.bubbles[intent.bubble], dark)
        if intent.act == "double":
            mark(place.bubbles[intent.other], dark)
        if intent.act == "faint":
            mark(place.bubbles[intent.bubble], rng.uniform(0.16, 0.28))
        if intent.act == "struck":
            stroke([(x + 1, y + rng.uniform(2, 8)), (x + wide - 1, y + rng.uniform(2, 8))], dark)
    return cv2.multiply(blank, 255 - ink, scale=1 / 255)


def fed(sheet, rng):
    """As a JPEG from a feeder."""
    height, width = sheet.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-2.5, 2.5), rng.uniform(0.97, 1.01))
    turn[:, 2] += rng.uniform(-15, 15, 2)
    picture = cv2.warpAffine(sheet, turn, (width, height), borderValue=255)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.0)) * np.float32(rng.uniform(0.8, 0.92)) + 18
    if rng.random() < 0.15:
        picture[:, (column := rng.integers(width - 3)) : column + 2] *= rng.uniform(0.6, 0.9)
    return _saved(np.rot90(picture, 2 * rng.integers(2)), rng, rng.uniform(1, 5))


def photographed(sheet, rng):
    """As a JPEG from a phone."""
    height, width = sheet.shape
    rows, columns = np.mgrid[:height, :width].astype(np.float32)
    curl = rng.uniform(0, 14) * np.sin(columns[:1] / width * np.pi * rng.uniform(1, 2) + rng.uniform(0, 3))
    sheet = cv2.remap(sheet, columns, rows + curl.astype(np.float32), cv2.INTER_LINEAR, borderValue=255)
    size = np.array([1, 4 / 3]) * rng.uniform(1250, 2000)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    inside = (np.array([0.1, 0.08]) + corners * (0.8, 0.84) + rng.uniform(-0.06, 0.06, (4, 2))) * size
    view = cv2.getPerspectiveTransform(np.float32(corners * (width, height)), np.float32(inside))
    sheet = cv2.GaussianBlur(sheet, (0, 0), rng.uniform(0.8, 1.7))
    picture = cv2.warpPerspective(sheet, view, size.astype(int), borderValue=int(rng.integers(30, 200)))
    light = cv2.resize(np.float32(rng.uniform(0.45, 0.9, (3, 3))), picture.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return _saved(np.rot90((picture * np.float32(0.88) + 30) * light, rng.integers(4)), rng, rng.uniform(2, 5))


def _saved(picture, rng, noise):
    noisy = picture + np.float32(noise) * rng.standard_normal(picture.shape, np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 90))]
    return cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), quality)[1].tobytes()


def is_misread(place, intent, found):
    """Whether what the reader `found` would count without a person, and is not what the student meant."""
    if found.state == "marked":
        return intent.act not in ("mark", "faint", "changed") or found.answer != place.bubbles[intent.bubble].answer
    return found.state == "blank" and intent.act not in ("blank", "erased")
