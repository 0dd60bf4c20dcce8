"""Random inputs that several tasks share. Cases are small, so that a failing one can be worked by hand."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from gabarito.exercises import Rng

Arguments = tuple[Any, ...]
Groups = dict[str, list[Arguments]]
Drawn = TypeVar("Drawn")


def until(draw: Callable[[], Drawn], is_fit: Callable[[Drawn], Any]) -> Drawn:
    while not is_fit(drawn := draw()):
        pass
    return drawn


def sizes(count: int, smallest: int, largest: int) -> list[int]:
    """`count` sizes that rise evenly from `smallest` to `largest`."""
    return [smallest + index * (largest - smallest) // max(1, count - 1) for index in range(count)]


def decimals(rng: Rng, low: float, high: float, size: Any = None, steps: int = 10) -> Any:
    """Multiples of 1 / `steps` from `low` to `high`. With 4 steps, sums and differences are exact in floats."""
    return rng.integers(round(low * steps), round(high * steps) + 1, size) / steps


def counts(rng: Rng, n_classes: int, zeros: int = 0) -> Any:
    drawn = rng.integers(1, 40, n_classes)
    if zeros:
        drawn[rng.permutation(n_classes)[:zeros]] = 0
    return drawn


def small_counts(rng: Rng) -> Any:
    """Three classes, one of which has a single example."""
    return rng.permutation([1, *rng.integers(2, 6, 2)])


def class_counts(rng: Rng) -> Groups:
    return {
        "two_classes": [(counts(rng, 2),) for _ in range(12)],
        "several_classes": [(counts(rng, size),) for size in sizes(10, 3, 7)] + [(small_counts(rng),)],
        "zero_counts": [(counts(rng, size, zeros),) for size, zeros in ((3, 1), (3, 1), (4, 1), (4, 2), (5, 2), (6, 3))]
        + [(counts(rng, size, size - 1),) for size in (1, 2, 2, 4)],
    }


def proportions(rng: Rng, size: int, zeros: int = 0) -> Any:
    """Hundredths that add up to 1, all positive but for `zeros` of them."""
    cuts = np.sort(rng.permutation(99)[: size - zeros - 1] + 1)
    return rng.permutation([*np.diff([0, *cuts, 100]), *[0] * zeros]) / 100


def labels(rng: Rng, n_rows: int, n_classes: int = 2) -> Any:
    """Labels from 0 up, in which every class occurs."""
    return rng.permutation([*range(n_classes), *rng.integers(n_classes, size=n_rows - n_classes)])


def signs(rng: Rng, n_rows: int) -> Any:
    return 2 * labels(rng, n_rows) - 1


def distinct_table(rng: Rng, n_rows: int, n_features: int | None = None) -> Any:
    """No value comes twice in a column."""
    columns = [rng.permutation(120)[:n_rows] for _ in range(n_features or rng.integers(2, 4))]
    return (np.array(columns).T.copy() - 30) / 10


def in_order(rng: Rng, *columns: Any) -> Arguments:
    """A table of one feature and these columns, shuffled together. Sorting by the feature restores their order.

    It gives every student a pattern that shows a mistake which random tables show only now and then.
    """
    table = distinct_table(rng, len(columns[0]), 1)
    ranks = table[:, 0].argsort().argsort()
    return table, *(np.array(column)[ranks] for column in columns)


def repeated_table(rng: Rng, n_rows: int, n_features: int | None = None) -> Any:
    """Each column holds two to four distinct values."""
    columns = [labels(rng, n_rows, rng.integers(2, 5)) for _ in range(n_features or rng.integers(2, 4))]
    return np.array(columns, dtype=float).T.copy() + rng.integers(-2, 6)


def table_with_constant(rng: Rng, n_rows: int) -> Any:
    """One column is constant."""
    table = distinct_table(rng, n_rows)
    table[:, rng.integers(table.shape[1])] = decimals(rng, -3, 9)
    return table


def tied_table(rng: Rng, n_rows: int) -> Any:
    """The second column mirrors the first, so every split has a twin that is just as good."""
    column = distinct_table(rng, n_rows, 1)
    return np.hstack([column, rng.integers(10, 20) - np.rint(10 * column)])


def checkerboard(rng: Rng, copies: int) -> tuple[Any, Any]:
    """XOR: no single split gains anything, yet two levels separate the labels."""
    corners = rng.permutation([[0, 0], [0, 1], [1, 0], [1, 1]] * copies)
    return (corners * rng.integers(1, 6, 2) + rng.integers(-3, 6, 2)).astype(float), corners.sum(axis=1) % 2
