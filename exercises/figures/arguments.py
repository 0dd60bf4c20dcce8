"""Refuses arguments from which a figure would draw something other than what its author meant."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarito.exercises.figures.svg import COLOURS


def numbers(values: Any, name: str, remedy: str, dimensions: Sequence[int] = (1,)) -> NDArray[np.float64]:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        array = None
    if array is None or array.ndim not in dimensions or not np.isfinite(array).all():
        raise ValueError(f"`{name}` must be finite numbers, as {remedy}")
    return array


def rows_of_points(points: Any, name: str) -> NDArray[np.float64]:
    remedy = "a row (x, y) for each point. To pair two lists, write zip(x, y) | list"
    table = numbers(points, name, remedy, (1, 2))
    if table.ndim == 2 and table.shape[1] not in (1, 2):
        raise ValueError(f"`{name}` has {table.shape[1]} columns. Give {remedy}")
    return table


def check_length(values: Any, name: str, count: int, of_what: str) -> None:
    if isinstance(values, Mapping) or not isinstance(values, Sized) or len(values) != count:
        raise ValueError(f"`{name}` must be a list with one entry for each of the {count} {of_what}")


def check_names(names: Any, name: str, most: int | None = None) -> None:
    if isinstance(names, str) or not isinstance(names, Sized) or len(names) > (most or len(names)):
        raise ValueError(f'`{name}` must be a list of {f"up to {most} " if most else ""}names, as in ["age", "income"]')


def check_axes(names: Any, limits: Any = None) -> None:
    check_names(names, "names", 2)
    if not len(names):
        raise ValueError('`names` must name the axes, as in ["age", "income"]')
    if limits is not None:
        remedy = "[[x low, x high], [y low, y high]]"
        table = numbers(limits, "limits", remedy, (2,))
        if table.shape != (2, 2) or (table[:, 0] >= table[:, 1]).any():
            raise ValueError(f"`limits` must be {remedy}, each low below its high")


def check_labels(labels: list[Any], named: Mapping[Any, str], flat: bool) -> None:
    distinct = set(labels)
    if named and (unnamed := distinct - named.keys() - {None}):
        label = min(unnamed)
        raise ValueError(f'`classes` does not name the label {label!r}. Write classes={{{label!r}: "its name", ...}}')
    measured = any(isinstance(label, float) and not label.is_integer() for label in distinct)
    if not named and (measured or len(distinct) > len(COLOURS) or (flat and len(distinct) == len(labels) > 3)):
        raise ValueError(
            '`labels` are classes, and these look like values. For y against x, use plot_figure(points={"": [x, y]})'
        )


def series(given: Any, name: str, extra_x: int = 0) -> list[tuple[str, NDArray[np.float64], NDArray[np.float64]]]:
    """The name, x values and y values of each series."""
    remedy = '{"name": [x values, y values]}'
    if given is not None and not isinstance(given, Mapping):
        raise ValueError(f"`{name}` must be a dict. Write {name}={remedy}")
    found = []
    for label, pair in (given or {}).items():
        if not isinstance(pair, Sized) or len(pair) != 2:
            raise ValueError(f"`{name}` takes two lists for each series, not a list of points. Write {name}={remedy}")
        x, y = (numbers(values, name, remedy) for values in pair)  # type: ignore[attr-defined]
        if len(x) != len(y) + extra_x:
            wanted = "one edge more than it has levels" if extra_x else "as many x values as y values"
            raise ValueError(f"the series {label!r} of `{name}` has {len(x)} and {len(y)} values. Give it {wanted}")
        found.append((label, x, y))
    return found


def check_paths(captions: Any, highlight: Any = None) -> None:
    if captions is not None and not isinstance(captions, Mapping):
        raise ValueError('`captions` must be a dict by path, as in {"": "root", "LR": "A"}')
    for path in (*(captions or ()), *([] if highlight is None else [highlight])):
        if not isinstance(path, str) or set(path) - {"L", "R"}:
            raise ValueError(f'{path!r} is not the path of a node. Write its turns from the root, as in "LR"')
