"""How far an answer can drift when its intermediate values are rounded."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Round = Callable[[Any], Any]
ByHand = Callable[[Round], Any]


def rounding_error(by_hand: ByHand, places: int) -> float:
    """A first-order bound on the drift of `by_hand`, whichever of its intermediate values are rounded.

    Each value is nudged by half a unit in turn and the effects are added up, since rounding them all at once can
    cancel errors that a student who rounds only some would keep.
    """
    half_unit = 10.0**-places / 2
    steps: list[Any] = []

    def record(value: Any) -> Any:
        steps.append(np.asarray(value, dtype=float))
        return value

    exact = np.asarray(by_hand(record), dtype=float)
    drift = np.zeros(exact.shape)
    for position, values in enumerate(steps):
        for index, gap in enumerate((values.round(places) - values).ravel().tolist()):
            if abs(gap) > 1e-12:
                nudge = np.zeros_like(values)
                nudge.flat[index] = math.copysign(half_unit, gap)
                drift = drift + abs(by_hand(_nudging(position, nudge)) - exact)
    all_rounded = np.abs(by_hand(lambda value: np.round(value, places)) - exact)
    return float(np.maximum(drift, all_rounded).max())


def _nudging(position: int, nudge: Any) -> Round:
    calls = -1

    def nudged(value: Any) -> Any:
        nonlocal calls
        calls += 1
        return value + nudge if calls == position else value

    return nudged
