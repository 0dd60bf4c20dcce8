"""Says whose score a regrade changed, and why."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from gabarito.grader.course.result import ItemResult, Result


class Snapshot(NamedTuple):
    total: float
    penalty: float
    override: str | None
    submitted_at: datetime | None
    items: dict[str, tuple[float, float, str | None, int]]  # score, maximum, override, and a hash of the answer


@dataclass
class Change:
    student: str
    before: float
    after: float
    reasons: list[str]


def snapshot(result: Result) -> Snapshot:
    items = {item.id: (item.score, item.max_score, item.override_reason, _answer(item)) for item in result.items}
    return Snapshot(result.score, result.late_penalty, result.override_reason, result.submitted_at, items)


def _answer(item: ItemResult) -> int:
    return hash((item.answer, *(part.typed for part in item.parts)))


def answer_changed(before: Snapshot, item: ItemResult) -> bool:
    return item.id in before.items and before.items[item.id][3] != _answer(item)


def compare(before: Snapshot, result: Result) -> Change | None:
    reasons = [f"{id} was removed" for id in before.items.keys() - {item.id for item in result.items}]
    for item in result.items:
        score, maximum, override, _ = before.items.get(item.id, (0, None, None, 0))
        if item.score == score:
            continue
        if item.override_reason or override:
            why = f"override: {item.override_reason}" if item.override_reason else "override removed"
        elif item.annulled:
            why = "annulled"
        elif maximum != item.max_score:
            why = "new item" if maximum is None else f"now worth {item.max_score:g}"
        elif answer_changed(before, item) or before.submitted_at != result.submitted_at:
            why = "new answer"
        else:
            why = "key or rules changed"
        reasons.append(f"{item.id} {score:g} → {item.score:g} ({why})")
    if result.override_reason or before.override:
        if (result.override_reason, result.score) != (before.override, before.total):
            reasons.append(f"total override: {result.override_reason or 'removed'}")
    elif before.penalty != result.late_penalty:
        reasons.append(f"late penalty {before.penalty:g} → {result.late_penalty:g}")
    return Change(result.student, before.total, result.score, reasons) if reasons else None
