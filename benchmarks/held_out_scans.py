"""A second simulator of handwriting, feeders and phones, which shares no drawing code with `tests/support/scans.py`.

It is for measuring. If a seed leads to a change in the reader, as seeds 1 to 12 did, measure on another.

Strokes are splines that are stamped with varying pressure on grainy paper. The feeder wobbles, and has dust, streaks
and show-through. The phone is a pinhole camera with a distorting lens, above a bent, creased and shadowed sheet.
"""

import io

import cv2
import numpy as np
from PIL import Image, ImageFilter
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

SCALE = 200 / 25.4
_GLYPHS = [  # loose figures, in a cell one unit high
    [(0.3, 0), (0, 0.5), (0.3, 1), (0.55, 0.5), (0.3, 0)],
    [(0.1, 0.2), (0.3, 0), (0.28, 0.5), (0.25, 1)],
    [(0, 0.2), (0.4, 0.05), (0.3, 0.6), (0, 1), (0.55, 0.95)],
    [(0, 0.1), (0.45, 0.15), (0.2, 0.5), (0.5, 0.8), (0, 0.95)],
    [(0, 0), (0.55, 0.02), (0.3, 0.5), (0.15, 1)],
]


class Hand:
    def __init__(self, shape: tuple[int, int], rng: np.random.Generator) -> None:
        self.rng, self.ink = rng, np.zeros(shape, np.float32)
        tools = [(0.16, 0.8, 0.1), (0.2, 0.6, 0.15), (0.32, 0.92, 0.02), (0.25, 0.6, 0.4), (0.35, 0.52, 0.5)]
        # Black and blue ballpoints, a felt tip, and a sharp and a blunt pencil.
        self.radius, self.dark, self.grain = tools[rng.integers(len(tools))]
        self.habit, self.slant = rng.integers(5), rng.normal(0, 0.2)

    def stroke(self, points: np.ndarray, dark: float, smear: float = 0) -> None:
        rng = self.rng
        along = np.linspace(0, 1, 4 + int(12 * np.linalg.norm(np.diff(points, axis=0), axis=1).sum()))
        path = make_interp_spline(np.linspace(0, 1, len(points)), points, k=min(2, len(points) - 1))(along) * SCALE
        pressure = (0.88 + 0.12 * np.sin(along * rng.uniform(2, 9) + rng.uniform(0, 6))) * np.minimum(
            1, 6.3 - 6 * along
        )
        (left, top), (right, bottom) = path.min(0).astype(int) - 12, path.max(0).astype(int) + 12
        fine = np.zeros((3 * (bottom - top), 3 * (right - left)), np.uint8)
        for (x, y), force in sorted(zip((path - (left, top)) * 3, pressure, strict=True), key=lambda each: each[1]):
            cv2.circle(fine, (int(x), int(y)), round(3 * SCALE * self.radius * (0.5 + force / 2)), 255 * force, -1)
        layer = cv2.resize(fine, (right - left, bottom - top), interpolation=cv2.INTER_AREA) / np.float32(255)
        layer = cv2.GaussianBlur(layer, (0, 0), smear * SCALE) if smear else layer
        layer *= dark * (1 + self.grain * rng.uniform(-0.7, 0.7, layer.shape))
        np.maximum(patch := self.ink[top:bottom, left:right], layer.clip(0, 1), out=patch)

    def mark(self, bubble, dark: float, smear: float = 0) -> None:
        rng, size = self.rng, self.rng.uniform(1.8, 2.6)
        if self.habit == 0:  # a spiral
            turns = np.linspace(0, rng.uniform(3.5, 6) * 2 * np.pi, 40)
            strokes = [np.c_[np.cos(turns), np.sin(turns)] * (1 - turns / turns[-1])[:, None]]
        elif self.habit == 1:  # hatching
            xs = np.linspace(-0.85, 0.85, rng.integers(6, 12))
            strokes = [np.array([(x, -np.sqrt(1 - x * x)), (x + 0.1, np.sqrt(1 - x * x))]) for x in xs]
        elif self.habit in (2, 3):  # a bowed cross, which the second habit draws well past the ring
            reach = 1 if self.habit == 2 else 1.35
            strokes = [reach * np.array([(-side, -0.9), rng.normal(0, 0.1, 2), (side, 0.9)]) for side in (0.8, -0.8)]
        else:  # a tick with a long tail
            foot = (-0.1, 0.55)
            strokes = [np.array([(-0.65, 0), foot]), np.array([foot, (0.45, -0.45), (rng.uniform(1, 1.7), -1.5)])]
        angle = self.slant + rng.normal(0, 0.12)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        centre = np.array([bubble.x, bubble.y]) + rng.uniform(-0.55, 0.55, 2)
        for each in strokes:
            self.stroke(centre + size * each @ turn, dark, smear)

    def write(self, x: float, y: float, count: int) -> None:
        height = self.rng.uniform(3, 6.5)
        for index in range(count):
            glyph = np.array(_GLYPHS[self.rng.integers(len(_GLYPHS))]) * height
            self.stroke(
                glyph + np.array([x + 0.7 * height * index, y]) + self.rng.normal(0, 0.2, glyph.shape), self.dark
            )


def written_on(blank: np.ndarray, page, intents, rng: np.random.Generator) -> np.ndarray:
    """The share of light that each point of the sheet gives back."""
    hand = Hand(blank.shape, rng)
    for place in page.places:
        (act, bubble, other, text), (x, y, width, height) = intents[place.key], place.rect
        if act == "write":
            for row in range(1 if place.field else 2):
                top = y + (rng.uniform(1, 4) if place.field else 10 + 9 * row)
                hand.write(x + rng.uniform(1, 9), top, len(text) if place.field else 12)
        if act in ("erased", "changed"):
            hand.mark(place.bubbles[other], hand.dark * rng.uniform(0.15, 0.4), smear=rng.uniform(0.15, 0.45))
        if act in ("mark", "double", "changed", "struck", "faint"):
            hand.mark(place.bubbles[bubble], rng.uniform(0.2, 0.33) if act == "faint" else hand.dark)
        if act == "double":
            hand.mark(place.bubbles[other], hand.dark)
        if act == "struck":
            ys = y + height * rng.uniform(0.15, 0.85, 3)
            hand.stroke(np.c_[[x - 1, x + width / 2, x + width], ys], hand.dark)
    toner = rng.uniform(0.78, 0.95)
    return (1 - np.float32(toner / 255) * (255 - blank)) * (1 - hand.ink)


def fed(sheet: np.ndarray, rng: np.random.Generator, *, two_tone: bool = False) -> bytes:
    height, width = sheet.shape
    if rng.random() < 0.5:  # the other side shows through
        back = cv2.blur(np.roll(sheet[:, ::-1], rng.integers(40, 400), 0), (7, 7))
        sheet = sheet * (1 - np.float32(rng.uniform(0.02, 0.06)) * (1 - back))
    down, across = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)[None]
    skew, drift = rng.normal(0, 0.015), rng.normal(0, 8)
    wobble = rng.uniform(0, 4) * np.sin(down / rng.uniform(80, 300)) + down * rng.normal(0, 0.008)
    xs = across + skew * (down - height / 2) + drift * (down / height) ** 2 + rng.normal(0, 8)
    ys = down - skew * (across - width / 2) + wobble + rng.normal(0, 8)
    picture = cv2.remap(sheet, np.float32(xs), np.float32(ys), cv2.INTER_CUBIC, borderValue=rng.choice([0.1, 1.0]))
    picture = cv2.blur(picture, (2, 2)) * np.float32(1 + rng.normal(0, 0.006, width))
    for _ in range(rng.poisson(0.25)):
        picture[:, (column := rng.integers(width)) : column + rng.integers(1, 4)] *= rng.uniform(0.55, 0.92)
    for _ in range(rng.poisson(12)):
        cv2.circle(picture, (int(rng.integers(width)), int(rng.integers(height))), 1, rng.uniform(0.3, 0.8), -1)
    picture += np.float32(0.012) * rng.standard_normal(picture.shape, np.float32)
    picture = (picture * np.float32(rng.uniform(0.92, 1.06))).clip(0, 1) ** np.float32(rng.uniform(0.85, 1.4))
    image = Image.fromarray(np.uint8(255 * picture)).rotate(180 * int(rng.integers(2)))
    if two_tone:
        return _encoded(image.point(lambda level: 255 * (level > 165), "1"), "TIFF", compression="group4")
    return _encoded(image, "JPEG", quality=int(rng.integers(35, 85)))


def photographed(sheet: np.ndarray, rng: np.random.Generator) -> bytes:
    height = int(rng.choice([1600, 2048, 2560]))
    width = height * 3 // 4
    xs, ys, lift = _seen_points(width, height, rng)
    sheet = cv2.blur(sheet, (2, 2)) if height < 2560 else sheet
    xs, ys = (cv2.resize(np.float32(each * SCALE), (width, height)) for each in (xs, ys))
    picture = cv2.remap(sheet, xs, ys, cv2.INTER_LINEAR, borderValue=-1)
    wood = cv2.resize(np.float32(rng.uniform(0.15, 0.6, (12, 160))), (width, height), interpolation=cv2.INTER_CUBIC)
    picture = np.where(picture < 0, wood, picture)
    rows, columns = np.mgrid[-1:1:200j, -1:1:150j]
    light = (1 - rng.uniform(0.05, 0.22) * (rows**2 + columns**2)) * cv2.resize(
        1 + 0.04 * np.gradient(lift)[0], (150, 200)
    )
    if rng.random() < 0.6:  # the shadow of the phone and the hand
        shadow = np.zeros(light.shape)
        cv2.fillConvexPoly(shadow, cv2.convexHull(np.int32(rng.uniform((-40, 60), (190, 260), (6, 2)))), 1)
        light *= 1 - rng.uniform(0.2, 0.55) * cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.7, 4))
    picture = (picture + np.float32(0.02)) * cv2.resize(np.float32(light * rng.uniform(0.6, 0.95)), (width, height))
    shake = np.zeros((7, 7), np.float32)
    step = np.round(rng.uniform(-1.6, 1.6, 2) * height / 2048).astype(int)
    cv2.line(shake, 3 - step, 3 + step, 1)
    shake = cv2.blur(shake, (2, 2))
    picture = cv2.filter2D(picture, -1, shake / shake.sum()).clip(0)
    picture += np.sqrt(picture / np.float32(rng.uniform(800, 5000))) * rng.standard_normal(picture.shape, np.float32)
    image = Image.fromarray(np.uint8(255 * picture.clip(0, 1) ** np.float32(rng.uniform(0.7, 1))))
    image = image.filter(ImageFilter.UnsharpMask(2, int(rng.integers(0, 90)), 3))
    return _encoded(image.rotate(90 * int(rng.integers(4)), expand=True), "JPEG", quality=int(rng.integers(50, 92)))


def _seen_points(width: int, height: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Casts a coarse grid of rays: where each meets the sheet, in millimetres, and how high the sheet is there."""
    rows, columns = np.mgrid[-1:1:80j, -0.75:0.75:60j]
    lens = 1 + rng.uniform(-0.015, 0.015) * (rows**2 + columns**2)
    camera = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (16, 14, 8), degrees=True)
    rays = camera.apply(np.dstack([columns * lens, rows * lens, np.full(rows.shape, 1.6)]).reshape(-1, 3))
    eye = np.array([*rng.normal((105, 148.5), 4), 0]) - camera.apply([0, 0, rng.uniform(295, 345)])
    bend, crease, fold = rng.uniform(0, 9), rng.uniform(0, 6) * (rng.random() < 0.4), rng.uniform(100, 200)
    lift = np.zeros(len(rays))
    for _ in range(4):
        xs, ys, _ = (eye + rays * ((-lift - eye[2]) / rays[:, 2])[:, None]).T
        lift = bend * (xs.clip(0, 210) / 105 - 1) ** 2 + crease * np.maximum(0, 1 - abs(ys - fold) / 90)
    return xs.reshape(rows.shape), ys.reshape(rows.shape), lift.reshape(rows.shape)


def _encoded(image: Image.Image, format: str, **options: object) -> bytes:
    image.save(output := io.BytesIO(), format, **options)
    return output.getvalue()
