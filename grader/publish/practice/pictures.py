"""The simulators' pictures. Each is as narrow as a phone and has its legend below it, so its labels keep their size."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gabarito.exercises.figures.axes import Axes, Limits, line_style, marker, round_ticks
from gabarito.exercises.figures.plots import Series
from gabarito.templates.phrases import say


@dataclass
class Picture:
    svg: str
    legend: dict[str, str] = field(default_factory=dict)  # each name's mark, as SVG around the origin
    shrinks: bool = True  # to fit the screen; otherwise it scrolls


def symbols(names: Sequence[str], first_group: int = 0) -> dict[str, str]:
    """The legend of groups of points. An empty name gets no entry."""
    return {name: marker(0, 0, group) for group, name in enumerate(names, first_group) if name}


def plot(curves: Series, points: Series, names: Sequence[str], limits: Sequence[Limits], language: str) -> Picture:
    axes = Axes(limits[0], limits[1], language, 290, 220)
    axes.frame(names, round_ticks(limits[0], whole=True), round_ticks(limits[1]))
    legend = {}
    for group, (name, series) in enumerate(curves.items()):
        axes.path(zip(*series, strict=True), line_style(group))
        legend[name] = f'<path d="M-11 0h22" {line_style(group)}/>'
    for group, series in enumerate(points.values(), len(curves)):
        axes.body += "".join(marker(*axes.at(*point), group, 4) for point in zip(*series, strict=True))
    return Picture(axes.svg(say("figures.plot", language)), legend | symbols(list(points), len(curves)))
