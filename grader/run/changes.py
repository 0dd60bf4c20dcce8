"""Says whose total a regrade changed, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from gabarito.grader.course.result import ItemResult, StoredResult
from gabarito.grader.keep.holds import hold_on
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.total import Breakdown, add_up
from gabarito.templates.causes import cause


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
        if self.result.is_trial and not (now.result and now.result.is_trial):
            return None  # A rehearsal's score was never the student's.
        before, after = self._total, now.breakdown
        if now.result is None:
            reasons: list[str] = [cause("withdrawn")]
        else:
            handed_in_again = self.result.submitted_at != now.result.submitted_at
            reasons = [*_item_reasons(before, after, handed_in_again), *_total_reasons(before, after)]
        was_final, is_final = not (before.waiting or self._held), now.total is not None
        if was_final and now.held:
            reasons.append(cause("held_until", settled=now.held))
        elif self._held and is_final:
            reasons.append(cause("hold_ended"))
        return Change(now.student.id, before.so_far, after.so_far, reasons, was_final, is_final) if reasons else None


def _item_reasons(before: Breakdown, after: Breakdown, handed_in_again: bool) -> Iterator[str]:
    earlier = {item.result.id: item for item in before.items}
    for item in after.items:
        old = earlier.pop(item.result.id, None)
        if item.score != (old.score if old else 0) or (old and bool(old.held) != bool(item.held)):
            why = _why(old, item, handed_in_again)
            yield cause(
                "item_changed",
                item=item.result.id,
                old=_points(old.shown if old else 0),
                new=_points(item.shown),
                why=why,
            )
        elif old and item.override_reason and old.result.max_score != item.result.max_score:
            yield cause("override_stays", item=item.result.id, points=item.result.max_score, score=item.score)
    yield from (cause("item_removed", id=id) for id in earlier)


def _why(old: ItemStanding | None, item: ItemStanding, handed_in_again: bool) -> str:
    if item.override_reason:
        return cause("override", reason=item.override_reason)
    if old and old.override_reason:
        return cause("override_removed")
    if item.result.annulled:
        return cause("annulled")
    if old is None:
        return cause("new_item")
    if old.result.annulled:
        return cause("annulment_removed")
    if item.held:
        return item.held
    if item.result.verdict == "grader_fault":
        return cause("fault")
    if old.result.verdict == "grader_fault":
        return cause("fault_gone")
    if item.score is None and not _same_answer(old.result, item.result):
        return cause("new_answer")
    if old.result.max_score != item.result.max_score:
        return cause("new_points", points=item.result.max_score, is_marked=item.set_by_hand)
    if item.set_by_hand:
        return cause("new_mark") if _same_answer(old.result, item.result) else cause("marked_before")
    return cause("new_answer" if handed_in_again or not _same_answer(old.result, item.result) else "new_key")


def _total_reasons(before: Breakdown, after: Breakdown) -> Iterator[str]:
    override = after.rulings.total_override
    if override != before.rulings.total_override:
        yield cause("total_override", override=override)
    old, new = before.line("late"), after.line("late")
    if old != new and not override:
        yield cause("new_penalty", old=abs(old.shown) if old else 0, new=abs(new.shown) if new else 0)


def _points(shown: float | None) -> float | str:
    return cause("waiting") if shown is None else shown
