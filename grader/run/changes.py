"""Says whose total a regrade changed, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import ItemResult, StoredResult
from gabarito.grader.keep.holds import hold_on
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, current_result, standing_with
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


def changed_since_grading(course: Course, assignment: Assignment) -> list[str]:
    """Names the totals that deadlines and overrides have changed, which they do without waiting for `grade`."""
    if not course.layout.students_in("autograded", assignment.name):
        return []
    snapshot, lines = AssignmentSnapshot(course, assignment), []
    for id, submission in snapshot.submissions.items():
        stored = snapshot.stored_result(id)
        if not stored or snapshot.rulebook.add_up(stored, submission.submitted_at, {}).rulings == stored.rulings:
            continue
        now = standing_with(snapshot, id, current_result(snapshot, id))
        change = Earlier(snapshot, stored).change_to(now) if now.result and now.total is not None else None
        if change and change.was_final and change.before != change.after:
            old, new = half_up(change.before), half_up(change.after)
            lines.append(cause("changed_since", name=assignment.name, id=id, old=old, new=new, why=change.reasons))
    return lines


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
            handed_in_again = _is_other_work(self.result, now.result)
            otherwise = "new_answer" if handed_in_again else "new_key"
            if not handed_in_again and _only_the_version_differs(self.result, now.result):
                otherwise = "new_version"
            reasons = [*_item_reasons(before, after, otherwise), *_total_reasons(before, after)]
        was_final, is_final = not (before.waiting or self._held), now.total is not None
        if was_final and now.held:
            reasons.append(cause("held_until", settled=now.held))
        elif self._held and is_final:
            reasons.append(cause("hold_ended"))
        return Change(now.student.id, before.so_far, after.so_far, reasons, was_final, is_final) if reasons else None


def _is_other_work(before: StoredResult, after: StoredResult) -> bool:
    """A page that is scanned later changes the files, and not the time. Version 0.1.0 stored no digest of them."""
    files = {each.inputs.partition(":")[2] for each in (before, after)} - {""}
    return before.submitted_at != after.submitted_at or len(files) > 1


def _only_the_version_differs(before: StoredResult, after: StoredResult) -> bool:
    same_inputs = before.inputs.partition(":")[0] == after.inputs.partition(":")[0]
    return same_inputs and before.engine.partition(":")[0] != after.engine.partition(":")[0]


def _item_reasons(before: Breakdown, after: Breakdown, otherwise: str) -> Iterator[str]:
    """`otherwise` is the cause for an item whose answer, points and marks explain nothing."""
    earlier = {item.result.id: item for item in before.items}
    for item in after.items:
        old = earlier.pop(item.result.id, None)
        if item.score != (old.score if old else 0) or (old and bool(old.held) != bool(item.held)):
            why = _why(old, item, otherwise)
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


def _why(old: ItemStanding | None, item: ItemStanding, otherwise: str) -> str:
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
    return cause(otherwise if _same_answer(old.result, item.result) else "new_answer")


def _total_reasons(before: Breakdown, after: Breakdown) -> Iterator[str]:
    override = after.rulings.total_override
    if override != before.rulings.total_override:
        yield cause("total_override", override=override)
    old, new = before.line("late"), after.line("late")
    if old != new and not override:
        yield cause("new_penalty", old=abs(old.shown) if old else 0, new=abs(new.shown) if new else 0)


def _points(shown: float | None) -> float | str:
    return cause("waiting") if shown is None else shown
