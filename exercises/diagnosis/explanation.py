"""A set of mistakes that are made together, and how to choose between such sets."""

from collections.abc import Sequence
from typing import NamedTuple

# These describe the results without pointing at a line of code, so an explanation that does without them is better.
_VAGUE = (
    "constant_factor",
    "negative_factor",
    "constant_shift",
    "imprecise",
    "raises_on",
    "returns_none_on",
    "not_finite_on",
)


class Rank(NamedTuple):
    """Counts of mistakes, and then of results. The lower rank is the better one."""

    vague: int
    total: int
    general: int
    unexplained: int


class Explanation(NamedTuple):
    own: tuple[str, ...] = ()  # the task's
    general: tuple[str, ...] = ()
    assumes: bool = False  # whether one of its own mistakes is an assumption, which is vague too
    unexplained: int = 0  # the results outside that assumption

    def adding(self, own: Sequence[str] = (), general: Sequence[str] = ()) -> "Explanation":
        return self._replace(own=(*self.own, *own), general=(*self.general, *general))

    def rank(self) -> Rank:
        vague = self.assumes + sum(name.startswith(_VAGUE) for name in self.general)
        return Rank(vague, len(self.own) + len(self.general), len(self.general), self.unexplained)
