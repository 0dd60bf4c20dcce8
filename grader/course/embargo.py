"""Decides what a student may not see yet. Everything that shows a key or a score asks here."""

from datetime import UTC, datetime
from typing import NamedTuple

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.result import ItemResult


class Embargo(NamedTuple):
    hides_keys: bool
    hides_telling_scores: bool  # With these on show, a student who can hand in again would find the keys by trial.

    def hides_score_of(self, item: ItemResult) -> bool:
        return self.hides_telling_scores and item.score_reveals_key


def embargo(assignment: Assignment, *, lasting: bool = False, can_always_resubmit: bool = False) -> Embargo:
    """`lasting` is for what is written once and not again when the keys are released."""
    release = assignment.release_keys
    released = not lasting and (release if isinstance(release, bool) else datetime.now(UTC) >= release)
    return Embargo(not released, not released and (assignment.resubmission or can_always_resubmit))
