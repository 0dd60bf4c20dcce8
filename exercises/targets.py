"""The answers that a part accepts, as plain data for a system that cannot run its Python."""

from typing import Any

import numpy as np

from gabarito.exercises.expected import Accepts, AnyOf, Between
from gabarito.exercises.parts import Numeric, Part, Split, Vector

_KNOWN_COMPARISONS = (Numeric.same, Vector.same, Split.same)


def targets(part: Part, expected: Any) -> list[Any] | None:
    """What matches `expected`, before any tolerance, or None where only Python can tell."""
    if part.kind == "choice":
        return [option for option in part.options if part.matches(option, expected)]
    if isinstance(expected, Accepts) or type(part).same not in _KNOWN_COMPARISONS or type(part).matches != Part.matches:
        return None
    if isinstance(expected, AnyOf):
        options = [targets(part, option) for option in expected.options]
        return None if None in options else [target for option in options for target in option or []]
    if isinstance(part, Split):
        return _thresholds(part, *expected)
    if isinstance(expected, Between):
        return [[float(expected.low), float(expected.high)]]
    value = part.value_of(expected)
    # JSON has no NaN, and no typed answer is near one. A number is the interval from itself to itself.
    return [value if isinstance(part, Vector) else [value, value]] if np.isfinite(value).all() else []


def _thresholds(part: Split, feature: str, threshold: float) -> list[Any]:
    """Each [feature, low, high] such that low <= t < high sends the same rows left. None is no bound."""
    left = part.columns[feature] <= threshold
    ranges = []
    for name, column in part.columns.items():
        low = float(column[left].max()) if left.any() else None
        high = None if left.all() else float(column[~left].min())
        if low is None or high is None or low < high:
            ranges.append([name, low, high])
    return ranges
