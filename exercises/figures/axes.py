"""A frame with ticks and a legend, and the marks that go in it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gabarito.exercises.figures.svg import COLOURS, INK, LETTER_WIDTH, document, text, written

Limits = Sequence[float]
_LEFT, _TOP = 58, 12
# Polygons of about the area of the unit circle, which marks the first class.
_SHAPES = (
    ((0, -1.45), (1.3, 0.9), (-1.3, 0.9)),
    ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)),
)


def padded(values: Any) -> Limits:
    low, high = float(np.min(values)), float(np.max(values))
    margin = (high - low) * 0.08 or 1
    return low - margin, high + margin


def round_ticks(limits: Limits, whole: bool = False) -> list[float]:
    """At most about ten round numbers within the limits."""
    low, high = limits
    power = 10.0 ** math.floor(math.log10((high - low) / 10))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= 10)
    step = max(step, 1) if whole else step
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def colour(group: int) -> str:
    return COLOURS[group % len(COLOURS)]


def marker(x: float, y: float, group: int, radius: float = 5) -> str:
    if group % 4 == 0:
        return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.3g}" fill="{colour(group)}"/>'
    corners = " ".join(f"{x + dx * radius:.0f},{y + dy * radius:.0f}" for dx, dy in _SHAPES[group % 4 - 1])
    return f'<polygon points="{corners}" fill="{colour(group)}"/>'


def line_style(group: int) -> str:
    dashes = ("", ' stroke-dasharray="7 4"', ' stroke-dasharray="2 3"')[group % 3]
    return f'fill="none" stroke="{colour(group)}" stroke-width="2"{dashes}'


class Axes:
    """Turns data into pixels, and collects what is drawn."""

    def __init__(self, x_limits: Limits, y_limits: Limits, language: str, width: int = 340, height: int = 230) -> None:
        self.x_limits, self.y_limits, self.language = x_limits, y_limits, language
        self.width, self.height = width, height
        self.body = ""
        self._legend: list[str] = []

    def at(self, x: float, y: float) -> tuple[float, float]:
        (left, right), (bottom, top) = self.x_limits, self.y_limits
        return _LEFT + (x - left) / (right - left) * self.width, _TOP + (top - y) / (top - bottom) * self.height

    def path(self, points: Iterable[Sequence[float]], style: str) -> None:
        pixels = " ".join("{:.0f},{:.0f}".format(*self.at(*point)) for point in points)
        self.body += f'<polyline points="{pixels}" {style}/>'

    def box(self, low: Sequence[float], high: Sequence[float], style: str) -> None:
        self.path([low, (high[0], low[1]), high, (low[0], high[1]), low], style)

    def write(self, x: float, y: float, content: Any, attributes: str = "") -> None:
        self.body += text(x, y, written(content, self.language), attributes)

    def frame(self, names: Sequence[str], x_ticks: Sequence[float], y_ticks: Sequence[float]) -> None:
        bottom = _TOP + self.height
        columns = [self.at(tick, 0)[0] for tick in x_ticks]
        rows = [self.at(0, tick)[1] for tick in y_ticks]
        grid = "".join(f"M{x:.0f} {_TOP}V{bottom}" for x in columns)
        grid += "".join(f"M{_LEFT} {y:.0f}h{self.width}" for y in rows)
        self.body += f'<path d="{grid}" stroke="#e4e4e4"/>'
        self.body += f'<path d="M{_LEFT} {_TOP}V{bottom}h{self.width}" fill="none" stroke="{INK}"/><g font-size="11">'
        for x, tick in zip(columns, x_ticks, strict=True):
            self.write(x, bottom + 15, tick)
        self.body += '<g text-anchor="end">'
        for y, tick in zip(rows, y_ticks, strict=True):
            self.write(_LEFT - 5, y + 4, tick)
        self.body += "</g></g>"
        self.write(_LEFT + self.width / 2, bottom + 34, names[0])
        self.write(-_TOP - self.height / 2, 16, names[1] if len(names) > 1 else "", 'transform="rotate(-90)"')

    def explain(self, name: Any, group: int, line: bool = False) -> None:
        """Adds an entry to the legend, unless the name is empty."""
        if label := written(name, self.language):
            x, y = _LEFT + self.width + 24, _TOP + 10 + 20 * len(self._legend)
            self.body += f'<path d="M{x - 11} {y}h22" {line_style(group)}/>' if line else marker(x, y, group)
            self.write(x + 16, y + 4, label, 'text-anchor="start"')
            self._legend.append(label)

    def svg(self, title: str) -> str:
        legend = max((len(label) * LETTER_WIDTH + 30 for label in self._legend), default=0)
        return document(_LEFT + self.width + 16 + legend, _TOP + self.height + 44, title, self.body)
