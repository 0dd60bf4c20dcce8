"""Draws a tree of nested dicts. It may be a student's, so nothing about its shape is trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from gabarito.exercises.figures import arguments
from gabarito.exercises.figures.svg import COLOURS, INK, LETTER_WIDTH, Figure, document, text, written
from gabarito.templates.locales import decimals_list_separator
from gabarito.templates.phrases import say

MOST_LEAVES = 12
MOST_LEVELS = 7
_LONGEST_LINE = 32
_LINE, _GAP, _EDGE = 16, 10, 34


@dataclass
class _Box:
    path: str
    node: Any
    lines: list[str] = field(default_factory=list)
    children: list["_Box"] = field(default_factory=list)
    x: float = 0

    @property
    def width(self) -> float:
        return max(map(len, self.lines)) * LETTER_WIDTH + 14

    @property
    def height(self) -> float:
        return len(self.lines) * _LINE + 9

    @property
    def span(self) -> float:
        return max(self.width + _GAP, 64, sum(child.span for child in self.children))


def tree_figure(
    tree: Any,
    features: Sequence[str] | Mapping[Any, str] = (),
    captions: Mapping[str, Any] | None = None,
    highlight: str | None = None,
    classes: Sequence[str] | Mapping[Any, str] = (),
    title: str = "",
) -> Figure:
    """A binary tree. Branches past 12 leaves or 7 levels are shown as an ellipsis.

    Args:
        tree: Nested dicts. An inner node has `feature`, `threshold`, `left` and `right`, and any node may have
            `counts`, `value`, `mean` or `label`.
        features: Names for the values of `feature`: a list for 0, 1, ..., or a dict.
        captions: A bold first line for nodes, by path. A node's path is its turns from the root, such as "LR".
        highlight: The path to stress.
        classes: Names for the values of `label`, as for `features`.
        title: What a screen reader says.

    Example:
        tree_figure({"feature": 0, "threshold": 30, "left": {"label": "no"}, "right": {"label": "yes"}}, ["age"])
    """
    # What a student returned is plain data of any shape, and is drawn as far as it goes.
    if not (tree is None or isinstance(tree, Mapping | Sequence | Real | np.ndarray)):
        raise ValueError(f"`tree` must be nested dicts with `left` and `right`, not a {type(tree).__name__}")
    arguments.check_names(features, "features")
    arguments.check_names(classes, "classes")
    arguments.check_paths(captions, highlight)

    def draw(language: str) -> str:
        boxes = _visible(tree)
        for box in boxes:
            lines = _describe(box, features, classes, language)
            if captions and box.path in captions:
                lines.insert(0, written(captions[box.path], language))
            box.lines = [line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…" for line in lines]
            box.lines = box.lines or ["•" if box.children else "?"]
        _place(boxes[0], _GAP / 2)
        level = max(box.height for box in boxes) + _EDGE
        body = "".join(_edges(box, level, highlight, language) for box in boxes)
        body += "".join(_node(box, level, highlight, box.path in (captions or {})) for box in boxes)
        height = max(_top(box, level) + box.height for box in boxes) + _GAP
        return document(boxes[0].span + _GAP, height, title or say("figures.tree", language), body)

    return Figure(draw)


def _splits(node: Any) -> bool:
    return isinstance(node, Mapping) and any(node.get(side) is not None for side in ("left", "right"))


def _visible(tree: Any) -> list[_Box]:
    """The nodes that fit, level by level."""
    boxes = [_Box("", tree)]
    for box in boxes:
        if _splits(box.node) and len(boxes) < 2 * MOST_LEAVES - 1 and len(box.path) < MOST_LEVELS - 1:
            box.children = [_Box(box.path + "L", box.node.get("left")), _Box(box.path + "R", box.node.get("right"))]
            boxes += box.children
    return boxes


def _describe(box: _Box, features: Any, classes: Any, language: str) -> list[str]:
    node = box.node
    if not isinstance(node, Mapping):
        return [_name(node, classes, language)]
    if _splits(node) and not box.children:
        return ["…"]
    lines = []
    if box.children and ("feature" in node or "threshold" in node):
        feature = _name(node.get("feature"), features, language)
        feature = f"x[{feature}]" if feature.isdigit() else feature
        lines.append(f"{feature} ≤ {written(node.get('threshold'), language)}")
    if "label" in node:
        lines.append(_name(node["label"], classes, language))
    return lines + [_numbers(node[key], language) for key in ("counts", "value", "mean") if node.get(key) is not None]


def _name(key: Any, names: Any, language: str) -> str:
    named = names if isinstance(names, Mapping) else dict(enumerate(names))
    return written(named.get(key, key) if isinstance(key, str | int | np.integer) else key, language)


def _numbers(value: Any, language: str) -> str:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, list | tuple):
        return written(value, language)
    entries = [written(entry, language) for entry in value[:_LONGEST_LINE]]
    separator = decimals_list_separator(language) if any("," in entry for entry in entries) else ", "
    return f"({separator.join(entries)})"


def _place(box: _Box, start: float) -> None:
    """Puts a box over its children, within its own span so that no two overlap."""
    left = start + (box.span - sum(child.span for child in box.children)) / 2
    for child in box.children:
        _place(child, left)
        left += child.span
    middle = sum(child.x for child in box.children) / 2 if box.children else start + box.span / 2
    reach = (box.width + _GAP) / 2
    box.x = min(max(middle, start + reach), start + box.span - reach)


def _top(box: _Box, level: float) -> float:
    return _GAP + len(box.path) * level


def _stroke(box: _Box, highlight: str | None) -> str:
    stressed = highlight is not None and highlight.startswith(box.path)
    return f'stroke="{COLOURS[1]}" stroke-width="3"' if stressed else f'stroke="{INK}"'


def _edges(box: _Box, level: float, highlight: str | None, language: str) -> str:
    drawn = ""
    for child, answer, side in zip(box.children, ("yes", "no"), (-1, 1), strict=False):
        start, end = _top(box, level) + box.height, _top(child, level)
        drawn += f'<path d="M{box.x:.0f} {start:.0f}L{child.x:.0f} {end:.0f}" {_stroke(child, highlight)}/>'
        if "threshold" in box.node:
            x = (box.x + child.x) / 2 + side * (16 + abs(child.x - box.x) / 8)
            drawn += text(x, (start + end) / 2 + 2, say(f"figures.{answer}", language), 'font-size="11"')
    return drawn


def _node(box: _Box, level: float, highlight: str | None, captioned: bool) -> str:
    top = _top(box, level)
    look = 'rx="3" fill="#fff"' if box.children else 'rx="10" fill="#e6f1f8"'
    drawn = (
        f'<rect x="{box.x - box.width / 2:.0f}" y="{top:.0f}" width="{box.width:.0f}" height="{box.height:.0f}" '
        f"{look} {_stroke(box, highlight)}/>"
    )
    for row, line in enumerate(box.lines):
        drawn += text(box.x, top + 17 + row * _LINE, line, 'font-weight="bold"' if captioned and row == 0 else "")
    return drawn
