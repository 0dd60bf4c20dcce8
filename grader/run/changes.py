"""Says whose total a regrade changed, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from gabarito.grader.course.result import ItemResult, StoredResult
from gabarito.grader.keep.holds import hold_on
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.total import Breakdown, add_up


@dataclass
class Change:
    """Both totals include the manual marks, and count what waits for a person as zero."""

    student: str
    before: float
    after: float
    reasons: list[str]
    was_final: bool = True  # False if `before` was withheld
    is_final: bool = True


def _same_answer(before: ItemResult, after: ItemResult) -> bool:
    return before.answer == after.answer and [p.typed for p in before.parts] == [p.typed for p in after.parts]


class Earlier:
    """A stored result, with today's marks and the rulings of the last grading."""

    def __init__(self, snapshot: AssignmentSnapshot, result: StoredResult) -> None:
        self.result = result
        self._total = add_up(result, snapshot.marks(result), result.rulings)
        self._held = not self._total.waiting and bool(hold_on(snapshot, result, self._total, result.unsettled))

    def change_to(self, now: Standing) -> Change | None:
        before, after = self._total, now.breakdown
        if now.result is None:
            reasons = ["no submission any more"]
        else:
            handed_in_again = self.result.submitted_at != now.result.submitted_at
            reasons = [*_item_reasons(before, after, handed_in_again), *_total_reasons(before, after)]
        was_final, is_final = not (before.waiting or self._held), now.total is not None
        if was_final and now.held:
            reasons.append(f"held until you {now.held}")
        elif self._held and is_final:
            reasons.append("no longer held")
        return Change(now.student.id, before.so_far, after.so_far, reasons, was_final, is_final) if reasons else None


def _item_reasons(before: Breakdown, after: Breakdown, handed_in_again: bool) -> Iterator[str]:
    earlier = {item.result.id: item for item in before.items}
    for item in after.items:
        old = earlier.pop(item.result.id, None)
        if item.score != (old.score if old else 0) or (old and bool(old.held) != bool(item.held)):
            why = _why(old, item, handed_in_again)
            yield f"{item.result.id} {_points(old.shown if old else 0)} → {_points(item.shown)} ({why})"
        elif old and item.override_reason and old.result.max_score != item.result.max_score:
            yield f"{item.result.id} is now worth {item.result.max_score:g}, and its override is still {item.score:g}"
    yield from (f"{id} was removed" for id in earlier)


def _why(old: ItemStanding | None, item: ItemStanding, handed_in_again: bool) -> str:
    if item.override_reason:
        return f"override: {item.override_reason}"
    if old and old.override_reason:
        return "override removed"
    if item.result.annulled:
        return "annulled"
    if old is None:
        return "new item"
    if old.result.annulled:
        return "annulment removed"
    if item.held:
        return item.held
    if item.result.verdict == "grader_fault":
        return "the grader failed"
    if old.result.verdict == "grader_fault":
        return "the grader's fault is gone"
    if item.score is None and not _same_answer(old.result, item.result):
        return "new answer"
    if old.result.max_score != item.result.max_score:
        return f"now worth {item.result.max_score:g}{', and its mark is rescaled' if item.set_by_hand else ''}"
    if item.set_by_hand:
        return "a new mark" if _same_answer(old.result, item.result) else "this answer was marked before"
    return "new answer" if handed_in_again or not _same_answer(old.result, item.result) else "key or rules changed"


def _total_reasons(before: Breakdown, after: Breakdown) -> Iterator[str]:
    override = after.rulings.total_override
    if override != before.rulings.total_override:
        yield f"total override: {override.reason if override else 'removed'}"
    old, new = before.line("late"), after.line("late")
    if old != new and not override:
        yield f"late penalty {_points(abs(old.shown) if old else 0)} → {_points(abs(new.shown) if new else 0)}"


def _points(shown: float | None) -> str:
    return "waiting" if shown is None else f"{shown:g}"
