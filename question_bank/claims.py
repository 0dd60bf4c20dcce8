"""Computed statements. Each claims that one number is greater than another, and the draw decides whether it is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gabarito.exercises.randomness import Rng

MOST_DRAWS = 1000
ANY_NUMBER = (-math.inf, math.inf)


@dataclass(frozen=True)
class Claim:
    """`value > rival`. The two must be `margin` apart, so that rounding cannot change a student's verdict.

    The statement sees `show`. Its explanation also sees `work`, `value` and `rival`.
    """

    value: float
    rival: float
    margin: float
    show: Mapping[str, Any]
    work: Mapping[str, Any] = field(default_factory=dict)

    @property
    def numbers(self) -> dict[str, object]:
        return {name: np.asarray(shown).tolist() for name, shown in self.show.items()}


# None refuses the draw.
Generator = Callable[[Rng], Claim | None]


def above_bound(
    rng: Rng,
    value: float,
    step: float,
    show: Mapping[str, Any],
    work: Mapping[str, Any] | None = None,
    within: tuple[float, float] = (0, math.inf),
) -> Claim | None:
    """Claims that `value` exceeds `bound`: a multiple of `step` just below it or just above it, by a coin toss.

    The same data thus make a true statement as often as a false one. Both bounds must lie strictly `within` the
    range of the quantity, since a claim such as "the probability is above 1" takes no work.
    """
    steps = round(value / step, 9)
    bounds = [round(multiple * step, 9) for multiple in (math.floor(steps - 0.5), math.ceil(steps + 0.5))]
    if bounds[0] <= within[0] or bounds[1] >= within[1]:
        return None
    bound = rng.pick(bounds)
    return Claim(value, bound, step / 2, {**show, "bound": bound}, work or {})


def draw_claim(generate: Generator, rng: Rng, truth: bool) -> Claim:
    """The first draw that is clearly on the wanted side."""
    for _ in range(MOST_DRAWS):
        claim = generate(rng)
        if claim and round(claim.value - claim.rival if truth else claim.rival - claim.value, 9) >= claim.margin:
            return claim
    raise ValueError(f"{generate.__name__}: none of {MOST_DRAWS} draws was clearly {truth}")
