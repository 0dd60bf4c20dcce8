"""What the deadline and the instructor's overrides say about one student's work. Judging never depends on it."""

from msgspec import Struct, field


class SetScore(Struct, frozen=True):
    """A score that the instructor set with an override."""

    score: float
    reason: str


class Lateness(Struct, frozen=True):
    seconds: float = 0
    percent: float = 0  # of the assignment's points; nbgrader's late rules do not work in percentages
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook, as the gradebook stores them


class Rulings(Struct, frozen=True, omit_defaults=True):
    lateness: Lateness = Lateness()
    item_overrides: dict[str, SetScore] = field(default_factory=dict)  # by item id
    total_override: SetScore | None = None
    bonus_items: tuple[str, ...] = ()
