"""Says whose total a regrade changed, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from gabarito.grader.course.result import ItemResult
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.total import Breakdown


@dataclass
class Change:
    """Both totals include the manual marks, and count what waits for a person as zero."""

    student: str
    before: float
    after: float
    reasons: list[str]


def _same_answer(before: ItemResult, after: ItemResult) -> bool:
    return before.answer == after.answer and [p.typed for p in before.parts] == [p.typed for p in after.parts]


def compare(student: str, before: Breakdown, after: Breakdown, *, handed_in_again: bool) -> Change | None:
    reasons = [*_item_reasons(before, after, handed_in_again), *_total_reasons(before, after)]
    return Change(student, before.so_far, after.so_far, reasons) if reasons else None


def _item_reasons(before: Breakdown, after: Breakdown, handed_in_again: bool) -> Iterator[str]:
    earlier = {item.result.id: item for item in before.items}
    for item in after.items:
        old = earlier.pop(item.result.id, None)
        if (item.score or 0) != ((old and old.score) or 0) or (old and bool(old.held) != bool(item.held)):
            why = _why(old, item, handed_in_again)
            yield f"{item.result.id} {_points(old.shown if old else 0)} → {_points(item.shown)} ({why})"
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
    if old.result.max_score != item.result.max_score:
        return f"now worth {item.result.max_score:g}{', and its mark is rescaled' if item.set_by_hand else ''}"
    if item.set_by_hand:
        return "this answer was marked before"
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
