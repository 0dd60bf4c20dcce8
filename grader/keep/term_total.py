"""One student's grade for the term, and how it was reached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.settings import TermCategory
from gabarito.grader.course.term import Category
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.standings import Standing

# Why an assignment does not count for a student. "not_sat" and "not_better" are said of a make-up or a bonus.
LeftOut = Literal["excused", "dropped", "replaced", "not_sat", "not_better"]


@dataclass
class Part:
    """The work that stands for an assignment: its own, or a make-up's."""

    name: str
    standing: Standing
    weight: float

    @property
    def share(self) -> float:
        return (self.standing.total or 0) / (self.standing.max_score or 1)


@dataclass
class CategoryTotal:
    settings: TermCategory | None
    parts: list[Part]
    inner_weight: float  # what the parts' weights are divided by

    @property
    def weight(self) -> float:
        return self.settings.weight if self.settings else self.inner_weight

    @property
    def points(self) -> float | None:
        """What it adds to the term's total. None while one of its parts has no grade."""
        if any(part.standing.total is None for part in self.parts):
            return None
        return round(self.weight * sum(part.share * part.weight for part in self.parts) / self.inner_weight, DIGITS)


@dataclass
class TermTotal:
    categories: list[CategoryTotal] = field(default_factory=list)
    left_out: dict[str, LeftOut] = field(default_factory=dict)  # by assignment

    @property
    def max_score(self) -> float:
        return sum(each.weight for each in self.categories if not (each.settings and each.settings.bonus))

    @property
    def total(self) -> float | None:
        points = [each.points for each in self.categories]
        return round(sum(filter(None, points)), DIGITS) if self.max_score and None not in points else None

    @property
    def waiting(self) -> list[Part]:
        return [part for each in self.categories for part in each.parts if part.standing.total is None]


def term_total(categories: Sequence[Category], standings: Mapping[str, Standing]) -> TermTotal:
    """`standings` has the student's standing in each assignment that has taken place, by its name."""
    term = TermTotal()
    for category in categories:
        settings = category.settings
        parts = [part for entry in category.entries if (part := _best_of(entry, standings, term.left_out))]
        parts = _without_lowest(parts, settings.drop_lowest if settings else 0, term.left_out)
        inner_weight = sum(part.weight for part in parts)
        if settings and settings.bonus:  # Nobody has to do it, so work that is missing holds no total back.
            term.left_out |= {part.name: "not_sat" for part in parts if part.standing.status == "missing"}
            parts = [part for part in parts if part.name not in term.left_out]
        if inner_weight and (not settings or settings.weight):
            term.categories.append(CategoryTotal(settings, parts, inner_weight))
    return term


def _best_of(entry: list[Assignment], standings: Mapping[str, Standing], left_out: dict[str, LeftOut]) -> Part | None:
    """Of an assignment and its make-ups. One that has no grade yet may turn out the best, so it is chosen."""
    held = [each for each in entry if each.name in standings]
    if not held:
        return None
    original = entry[0]
    weight = standings[held[0].name].max_score if original.weight is None else original.weight
    parts = []
    for assignment in held:
        standing = standings[assignment.name]
        if standing.student.id in assignment.excused:
            left_out[assignment.name] = "excused"
        elif assignment.replaces and standing.status == "missing":
            left_out[assignment.name] = "not_sat"
        else:
            parts.append(Part(assignment.name, standing, weight))
    if not parts or not weight:
        return None
    best = max(parts, key=_merit)
    for part in parts:
        if part is not best and not _is_pending(best):
            left_out[part.name] = "replaced" if part.name == original.name else "not_better"
    return best


def _without_lowest(parts: list[Part], count: int, left_out: dict[str, LeftOut]) -> list[Part]:
    """At least one part stays. Of equal shares the heavier goes, which is never worse for the student."""
    if any(map(_is_pending, parts)):
        return parts
    lowest = sorted(parts, key=lambda part: (_merit(part), -part.weight))[: min(count, len(parts) - 1)]
    left_out |= {part.name: "dropped" for part in lowest}
    return [part for part in parts if part.name not in left_out]


def _is_pending(part: Part) -> bool:
    return part.standing.total is None and part.standing.status != "missing"


def _merit(part: Part) -> tuple[bool, bool, float]:
    return _is_pending(part), part.standing.total is not None, round(part.share, DIGITS)
