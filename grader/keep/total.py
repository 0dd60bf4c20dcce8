"""The one total. Every page, table, export and gradebook row takes its figures from `add_up`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gabarito.grader.course.result import Result
from gabarito.grader.course.rulings import Rulings
from gabarito.grader.keep.item_standing import ItemStanding, Mark, item_standing
from gabarito.grader.keep.rounding import DIGITS, half_up

LineKind = Literal["earned", "blanks", "deduction", "late", "floor", "override", "rounding"]
_NO_MARK = Mark()


@dataclass(frozen=True)
class Line:
    """One line of the sum. The lines' `points` add up to the exact total, and their `shown` to the shown one."""

    kind: LineKind
    points: float
    shown: float
    about: str = ""  # the notebook for "earned", the item for "blanks" and "deduction", the reason for "override"


@dataclass(frozen=True)
class Breakdown:
    """A total, and how it was reached."""

    items: Sequence[ItemStanding] = ()
    lines: Sequence[Line] = ()
    so_far: float = 0  # the exact total, counting what waits for a person as zero
    max_score: float = 0
    rulings: Rulings = Rulings()  # noqa: RUF009 (it is frozen)

    @property
    def shown(self) -> float:
        return half_up(self.so_far)

    @property
    def waiting(self) -> list[ItemStanding]:
        """The items that a person must score before the total is final. An override of the total leaves none."""
        return [] if self.rulings.total_override else [item for item in self.items if item.score is None]

    def line(self, kind: LineKind) -> Line | None:
        """The first line of this kind."""
        return next((line for line in self.lines if line.kind == kind), None)


def add_up(result: Result, marks: Mapping[str, Mark], rulings: Rulings) -> Breakdown:
    """The total of a judged result, given the markers' work by item id. It changes none of its arguments.

    Each figure is rounded by itself for showing, so that none depends on a score that is still hidden from the
    student. Where the rounded figures miss the rounded total, a last line shows the difference.
    """
    items = [item_standing(item, result.readable, marks.get(item.id, _NO_MARK), rulings) for item in result.items]
    lines = _item_lines(items)
    earned = sum(item.score or 0 for item in items)

    def missing_from(total: float) -> float:
        return half_up(half_up(total) - sum(line.shown for line in lines))

    if override := rulings.total_override:
        total = override.score
        lines.append(Line("override", round(total - earned, DIGITS), missing_from(total), override.reason))
    else:
        if penalty := sum(rulings.lateness.penalties.values()):
            lines.append(Line("late", -penalty, half_up(-penalty)))
        total = round(earned - penalty, DIGITS)
        if total < 0:
            lines.append(Line("floor", -total, max(missing_from(0), 0)))
            total = 0.0
        if difference := missing_from(total):
            lines.append(Line("rounding", 0, difference))
    return Breakdown(items, lines, total, round(sum(item.out_of for item in items), DIGITS), rulings)


def _item_lines(items: list[ItemStanding]) -> list[Line]:
    """What each notebook earned, and then each item that takes points off the total."""
    gains: dict[str, list[float]] = {item.result.notebook: [] for item in items}
    losses = []
    for item in items:
        if (score := item.score or 0) >= 0:
            gains[item.result.notebook].append(score)
        else:
            blanks = [step.kind for step in item.steps] == ["blank_penalty"]
            losses.append(Line("blanks" if blanks else "deduction", score, half_up(score), item.result.id))
    earned = [
        Line("earned", round(sum(scores), DIGITS), half_up(sum(map(half_up, scores))), notebook)
        for notebook, scores in gains.items()
    ]
    return earned + losses
