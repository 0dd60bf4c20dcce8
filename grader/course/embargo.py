"""Decides what a student may not see yet. Everything that shows a key or a score asks here."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.result import ItemResult


class Embargo(NamedTuple):
    hides_keys: bool
    hides_telling_scores: bool  # With these on show, a student who can hand in again would find the keys by trial.
    open_until: datetime | None = None  # the last moment to hand in on time, if it has not passed
    reused: frozenset[str] = frozenset()  # the items that have the same key in an assignment which is still open

    def hides_key_of(self, item: ItemResult) -> bool:
        return self.hides_keys or item.use in self.reused

    def hides_score_of(self, item: ItemResult) -> bool:
        return item.score_reveals_key and (self.hides_telling_scores or item.use in self.reused)


def embargo(
    assignment: Assignment,
    group: Sequence[str] | None = None,
    *,
    lasting: bool = False,
    can_always_resubmit: bool = False,
    can_hand_in: bool | None = None,
    now: datetime | None = None,
) -> Embargo:
    """What is hidden from a student, whose `group` is their own id and those of the other members.

    Without a group, it hides all that is hidden from anybody in the class. `lasting` is for what is written once and
    not again when the keys are released, so its answer does not depend on the time. `can_hand_in` is for the
    server, which knows whether it would take another attempt from this student.
    """
    resubmits = assignment.resubmission or can_always_resubmit
    if lasting:
        return Embargo(True, resubmits)
    now, release = now or datetime.now(UTC), assignment.release_keys
    if due := assignment.due_for(list(assignment.extensions if group is None else group)):
        closes = due.astimezone(UTC) + timedelta(minutes=assignment.late.grace_minutes)
        if now <= closes:
            return Embargo(True, True, closes.astimezone(due.tzinfo))
    if can_hand_in:
        return Embargo(True, True)
    # With no deadline, the server goes on taking attempts until the keys are released.
    resubmits |= can_hand_in is None and assignment.is_served and not due
    released = release if isinstance(release, bool) else now >= release
    return Embargo(not released, not released and resubmits)
