"""Submissions that a person should look at, by reason."""

from collections.abc import Iterator
from dataclasses import dataclass

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import DOUBTS
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.standings import Standing
from gabarito.templates.markup import number
from gabarito.templates.phrases import say

LOW_SHARE = 0.3
# From the most pressing down.
REASONS = (
    "fault",
    "unreadable",
    "ungraded",
    "held",
    "other_student",
    "limits",
    "low",
    "missing",
    "to_mark",
    "late",
    "notices",
    "override",
)


@dataclass
class Concern:
    student: str
    detail: str


def concerns(everybody: list[Standing], assignment: Assignment) -> dict[str, list[Concern]]:
    found: dict[str, list[Concern]] = {reason: [] for reason in REASONS}
    for standing in everybody:
        for reason, detail in _reasons(standing, assignment.language):
            if reason != "missing" or assignment.is_required_of(standing.student.id):
                found[reason].append(Concern(standing.student.id, detail))
    return {reason: own for reason, own in found.items() if own}


def _reasons(standing: Standing, language: str) -> Iterator[tuple[str, str]]:
    def points(value: float) -> str:
        return number(half_up(value), language)

    notices, items = standing.notices, [item.result for item in standing.items]
    waiting = [item.result for item in standing.items if item.score is None]
    if standing.status in ("fault", "unreadable"):
        yield standing.status, " ".join(notice.text for notice in notices) or ", ".join(item.id for item in waiting)
    elif standing.held:
        yield "held", " ".join(notice.text for notice in notices if notice.id in DOUBTS)
    elif standing.status != "graded":
        yield standing.status, ", ".join(item.id for item in waiting)
    yield from (("other_student", notice.text) for notice in notices if notice.id == "other_student")
    if stopped := [item for item in items if item.verdict in ("timeout", "memory")]:
        yield "limits", "; ".join(f"{item.id}: {say(f'verdicts.{item.verdict}', language)}" for item in stopped)
    # Low even if all that waits for a marker gets full points.
    reachable = standing.so_far + (sum(item.max_score for item in waiting) if standing.total is None else 0)
    if standing.status in ("graded", "to_mark") and reachable < LOW_SHARE * standing.max_score:
        yield "low", f"{points(standing.so_far)} / {points(standing.max_score)}"
    if late := standing.breakdown.line("late"):
        yield "late", f"{points(standing.breakdown.rulings.lateness.seconds / 3600)} h: −{points(-late.shown)}"
    usual = ("other_student", "annulled", "helped", "helped_in_vain", "renamed")
    others = [notice.text for notice in notices if notice.id not in usual]
    if others and standing.status not in ("fault", "unreadable"):
        yield "notices", " ".join(others)
    reasons = [f"{item.result.id}: {item.override_reason}" for item in standing.items if item.override_reason]
    if overrides := [*filter(None, [standing.override_reason]), *reasons]:
        yield "override", "; ".join(overrides)
