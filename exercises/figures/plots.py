"""Points in the plane with a tree's partition, curves and steps, and bars."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gabarito.exercises.figures import arguments
from gabarito.exercises.figures.axes import Axes, Limits, colour, line_style, marker, padded, round_ticks
from gabarito.exercises.figures.svg import INK, Figure
from gabarito.templates.phrases import say

Series = Mapping[str, Sequence[Any]]  # a name for the legend, or "": (x values, y values)


def scatter_figure(
    points: Any,
    labels: Any = None,
    weights: Any = None,
    names: Sequence[str] = ("x₁", "x₂"),
    classes: Sequence[str] | Mapping[Any, str] = (),
    tags: Sequence[Any] = (),
    tree: Mapping[str, Any] | None = None,
    captions: Mapping[str, Any] | None = None,
    lines: Sequence[Any] = (),
    limits: Sequence[Limits] | None = None,
    title: str = "",
) -> Figure:
    """Points in the plane or on a line, by class.

    Args:
        points: A row (x, y) for each point, or one number each for points on a line.
        labels: Each point's class, shown by shape and colour.
        weights: Each point's weight, shown by area.
        names: The names of the two axes.
        classes: The legend: a list for the labels 0, 1, ..., or a dict by label.
        tags: A text beside each point.
        tree: A tree as for `tree_figure`, whose partition is drawn. Leaves that have a `label` are tinted.
        captions: Texts in the partition's regions, by the leaf's path.
        lines: Dashed lines, each a list of (x, y).
        limits: [[x low, x high], [y low, y high]]. By default, they fit the points.
        title: What a screen reader says.

    Example:
        scatter_figure([[1, 2], [3, 1]], [0, 1], names=["age", "income"], classes=["stays", "leaves"])
    """
    table = arguments.rows_of_points(points, "points")
    flat = table.size == len(table) > 0
    table = np.column_stack([table, np.zeros(len(table))]) if flat else table.reshape(-1, 2)
    arguments.check_axes(names, limits)
    arguments.check_names(classes, "classes")
    arguments.check_paths(captions)
    if len(tags) > len(table):
        raise ValueError(f"there are {len(tags)} `tags` for {len(table)} points. Give one for each point")
    for name, given in (("labels", labels), ("weights", weights)):
        if given is not None:
            arguments.check_length(given, name, len(table), "points")
    for line in lines:
        if arguments.numbers(line, "lines", "a list of lines, each a list of (x, y)", (2,)).shape[1] != 2:
            raise ValueError("each of `lines` must be a list of (x, y)")
    if not len(table) and limits is None:
        raise ValueError("there are no `points` to fit the axes to. Give `limits`")
    named = dict(classes) if isinstance(classes, Mapping) else dict(enumerate(classes))
    values: list[Any] = [None] * len(table) if labels is None else np.asarray(labels).tolist()
    arguments.check_labels(values, named, flat)
    groups = [*named, *sorted(set(values) - named.keys())]
    sizes = np.ones(len(table)) if weights is None else arguments.numbers(weights, "weights", "one for each point")
    if len(table) and (sizes.min() < 0 or not sizes.any()):
        raise ValueError("`weights` are areas: none may be negative, and some must be above zero")
    radii = np.clip(6 * np.sqrt(sizes / sizes.mean()), 2, 16) if len(table) else sizes
    bounds = limits or [padded(column) for column in table.T]

    def draw(language: str) -> str:
        axes = Axes(bounds[0], bounds[1], language, *((340, 70) if flat else (290, 260)))
        x_ticks, y_ticks = (_ticks(bound, column) for bound, column in zip(bounds, table.T, strict=True))
        axes.frame(names[:1] if flat else names, x_ticks, [] if flat else y_ticks)
        if tree:
            _partition(axes, tree, groups, captions or {})
        for line in lines:
            axes.path(line, 'fill="none" stroke="#000" stroke-width="2" stroke-dasharray="6 4"')
        for point, value, radius in zip(table, values, radii, strict=True):
            axes.body += marker(*axes.at(*point), groups.index(value), radius)
        for point, tag, radius in zip(table, tags, radii, strict=False):
            x, y = axes.at(*point)
            axes.write(x + (0 if flat else radius + 5), y - radius - (6 if flat else 1), tag, 'font-size="11"')
        for group, value in enumerate(groups):
            axes.explain("" if value is None else named.get(value, value), group)
        return axes.svg(title or say("figures.scatter", language))

    return Figure(draw)


def plot_figure(
    curves: Series | None = None,
    steps: Series | None = None,
    points: Series | None = None,
    names: Sequence[str] = ("x", "y"),
    limits: Sequence[Limits] | None = None,
    title: str = "",
) -> Figure:
    """Named series on one pair of axes. The name "" keeps a series out of the legend.

    Args:
        curves: `{name: [x values, y values]}`, joined by lines.
        steps: `{name: [edges, levels]}`, with one edge more than there are levels.
        points: `{name: [x values, y values]}`, not joined.
        names: The names of the two axes.
        limits: [[x low, x high], [y low, y high]]. By default, they fit the series.
        title: What a screen reader says.

    Example:
        plot_figure(curves={"training": [[1, 2, 3], [0.4, 0.2, 0.1]]}, names=["depth", "error"])
    """
    joined = [(name, np.column_stack([x, y])) for name, x, y in arguments.series(curves, "curves")]
    for name, edges, levels in arguments.series(steps, "steps", extra_x=1):
        joined.append((name, np.column_stack([np.repeat(edges, 2)[1:-1], np.repeat(levels, 2)])))
    loose = [(name, np.column_stack([x, y])) for name, x, y in arguments.series(points, "points")]
    arguments.check_axes(names, limits)
    if not joined + loose:
        raise ValueError("there is nothing to draw. Give `curves`, `steps` or `points`")
    everything = np.vstack([table for _, table in joined + loose])
    bounds = limits or [padded(column) for column in everything.T]

    def draw(language: str) -> str:
        axes = Axes(bounds[0], bounds[1], language)
        axes.frame(names, *(_ticks(bound, column) for bound, column in zip(bounds, everything.T, strict=True)))
        for group, (name, table) in enumerate(joined):
            axes.path(table, line_style(group))
            axes.explain(name, group, line=True)
        for group, (name, table) in enumerate(loose, start=len(joined)):
            axes.body += "".join(marker(*axes.at(*point), group, 4) for point in table)
            axes.explain(name, group)
        return axes.svg(title or say("figures.plot", language))

    return Figure(draw)


def bar_figure(labels: Sequence[Any], values: Any, names: Sequence[str] = ("", ""), title: str = "") -> Figure:
    """One bar for each label, with its value on top.

    Args:
        labels: The text under each bar.
        values: The bars' heights.
        names: The names of the two axes.
        title: What a screen reader says.

    Example:
        bar_figure(["sun", "rain"], [0.7, 0.3], names=["", "probability"])
    """
    heights = arguments.numbers(values, "values", "one height for each label. The labels come first")
    arguments.check_length(labels, "labels", len(heights), "values")
    arguments.check_axes(names)
    low, high = padded([0, *heights])
    y_limits = (low if heights.min() < 0 else 0, high + (high - low) * 0.04)

    def draw(language: str) -> str:
        axes = Axes((-0.6, len(heights) - 0.4), y_limits, language, height=180)
        axes.frame(names, [], _ticks(y_limits, heights))
        for position, (label, height) in enumerate(zip(labels, heights.tolist(), strict=True)):
            axes.box((position - 0.32, 0), (position + 0.32, height), f'fill="{colour(0)}"')
            x, top = axes.at(position, max(height, 0))
            axes.write(x, top - 4, height, 'font-size="11"')
            axes.write(x, axes.at(position, y_limits[0])[1] + 16, label)
        return axes.svg(title or say("figures.bars", language))

    return Figure(draw)


def _ticks(limits: Limits, values: Any) -> list[float]:
    return round_ticks(limits, whole=len(values) > 0 and bool(np.all(values == np.round(values))))


def _partition(axes: Axes, tree: Mapping[str, Any], groups: list[Any], captions: Mapping[str, Any]) -> None:
    low, high = (list(corner) for corner in zip(axes.x_limits, axes.y_limits, strict=True))
    regions = [("", tree, low, high)]
    for path, node, low, high in regions:
        if "left" in node:
            below, above, feature = high.copy(), low.copy(), node["feature"]
            below[feature] = above[feature] = min(max(node["threshold"], low[feature]), high[feature])
            regions += [(path + "L", node["left"], low, below), (path + "R", node["right"], above, high)]
            continue
        tint = colour(groups.index(node["label"])) if "label" in node and node["label"] in groups else "none"
        axes.box(low, high, f'fill="{tint}" fill-opacity=".14" stroke="{INK}" stroke-width="1.5"')
        if path in captions:
            x, y = axes.at((low[0] + high[0]) / 2, (low[1] + high[1]) / 2)
            axes.write(x, y + 5, captions[path], 'font-weight="bold"')
