"""Entropy, Gini and error as a student works them out: with rounding, and written in full for a solution."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Numeric, Rng, Unit
from gabarito.exercises.rounding import ByHand, Round

HandMeasure = Callable[[Any, Round], Any]


def deal(rng: Rng, total: int, groups: int, least: int = 1) -> list[int]:
    """Counts that add up to `total`, each at least `least`."""
    cuts = np.sort(rng.choice(total - groups * (least - 1) - 1, groups - 1, replace=False)) + 1
    return [int(size) + least - 1 for size in np.diff([0, *cuts, total - groups * (least - 1)])]


def shares(counts: Any) -> Any:
    table = np.asarray(counts, dtype=float)
    return table / table.sum(axis=-1, keepdims=True)


def hand_surprise_sum(p: Any, r: Round) -> Any:
    return -r(p * r(np.log(p + (p <= 0)))).sum(axis=-1)


def hand_entropy(counts: Any, r: Round) -> Any:
    """In nats, along the last axis, as are the other measures."""
    return hand_surprise_sum(r(shares(counts)), r)


def hand_gini(counts: Any, r: Round) -> Any:
    return 1 - r(r(shares(counts)) ** 2).sum(axis=-1)


def hand_error(counts: Any, r: Round) -> Any:
    return 1 - r(shares(counts).max(axis=-1))


def hand_weighted(measure: HandMeasure, children: Any, r: Round) -> Any:
    table = np.asarray(children)
    return r(r(shares(table.sum(axis=1))) * measure(table, r)).sum()


def hand_gain(measure: HandMeasure, children: Any, r: Round) -> Any:
    return measure(np.add.reduce(children), r) - hand_weighted(measure, children, r)


def by_any_route(*routes: ByHand) -> ByHand:
    """Several ways to the same number. The tolerance covers the one that drifts most."""
    return lambda r: np.array([route(r) for route in routes])


def unweighted(measure: Callable[[Any], float], children: Any) -> float:
    return sum(map(measure, children)) / len(children)


def information_part(
    nats: float,
    by_hand: ByHand,
    unit: Unit,
    mistakes: Mapping[str, float] | None = None,
    follows: Callable[..., Any] | None = None,
    places: int = 3,
) -> Numeric:
    """An amount of information, asked for in `unit`. All is given in nats but `follows`, which sees typed answers.

    Working in nats and converting at the end drifts more than working in bits, so the tolerance covers both.
    """
    scale = math.log(unit.base)
    wrong = {"other_unit": nats / math.log(unit.other_base), "log_base_10": nats / math.log(10)}
    wrong |= {name: value / scale for name, value in (mistakes or {}).items()}
    part = Numeric(nats / scale, places, lambda r: by_hand(r) / r(scale), mistakes=wrong)
    part.follows = follows
    return part


def entropy_part(counts: Any, unit: Unit, **mistakes: float) -> Numeric:
    nats = reference.entropy(counts)
    return information_part(nats, partial(hand_entropy, counts), unit, {"lost_sign": -nats, **mistakes})


def gain_part(children: Any, unit: Unit) -> Numeric:
    before, gain = reference.entropy(np.add.reduce(children)), reference.information_gain(children)
    mistakes = {"unweighted": before - unweighted(reference.entropy, children), "entropy_left": before - gain}
    return information_part(gain, partial(hand_gain, hand_entropy, np.asarray(children)), unit, mistakes)


def weighted_gini_part(children: Any, places: int = 3) -> Numeric:
    after = reference.weighted_impurity(children)
    mistakes = {
        "unweighted": unweighted(reference.gini, children),
        "gini_drop": reference.gini(np.add.reduce(children)) - after,
    }
    return Numeric(after, places, partial(hand_weighted, hand_gini, np.asarray(children)), mistakes=mistakes)


def lower(a: float, b: float) -> str | None:
    """Which of the options A and B has the lower value; None in a tie, which decides nothing."""
    return None if a == b else "A" if a < b else "B"


def difference(whole: float, part: float) -> float | None:
    """For `follows`. A zero makes the subtraction trivial, and no quantity asked for this way is negative."""
    return whole - part if whole > part > 0 else None


def formulas(unit: Unit | None = None) -> dict[str, Any]:
    """What worked solutions call: `H` and `G` give values, `H_sum` and `G_sum` their arithmetic in LaTeX."""
    base, log = (unit.base, unit.log) if unit else (math.e, r"\ln")

    def fractions(counts: Any) -> list[str]:
        return [rf"\tfrac{{{count}}}{{{sum(counts)}}}" for count in counts if count]

    return {
        "H": partial(reference.entropy, base=base),
        "G": reference.gini,
        "H_sum": lambda counts: "".join(f"-{p}{log}{p}" for p in fractions(counts)),
        "G_sum": lambda counts: "1" + "".join(rf"-\left({p}\right)^2" for p in fractions(counts)),
        "weighted": partial(reference.weighted_impurity, base=base),
    }
