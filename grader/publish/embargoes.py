"""One assignment's embargo for each student, with what the course's other assignments add to it.

An item that is not drawn anew has the same key wherever it is used, so it stays hidden until the last of them closes.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import Embargo, embargo
from gabarito.grader.keep.standings import Standing
from gabarito.templates.causes import cause


class _Sharing(NamedTuple):
    assignment: Assignment
    groups: dict[str, list[str]]
    uses: list[str]  # the items that have the same key there


class Embargoes:
    def __init__(self, course: Course, assignment: Assignment, known: Iterable[Assignment] | None = None) -> None:
        """`known` gives the course's assignments, if they have been read already. It is used when first needed."""
        self._course, self._assignment, self._known = course, assignment, known

    def on(
        self,
        student: str,
        group: Sequence[str] | None = None,
        *,
        can_hand_in: bool | None = None,
        now: datetime | None = None,
    ) -> Embargo:
        """What is hidden from a student. The other parameters are those of `embargo`."""
        own = embargo(self._assignment, group or self._groups.get(student, [student]), can_hand_in=can_hand_in, now=now)
        reused = frozenset(
            use
            for other, groups, uses in self._sharing
            if student not in other.excused
            and embargo(other, groups.get(student, [student]), now=now).hides_telling_scores
            for use in uses
        )
        return own._replace(reused=reused)

    def withheld_from_student(self, standing: Standing) -> str:
        """Why a platform may not show them their total yet, and what ends that. It is empty once it may."""
        hidden = self.on(standing.student.id)
        telling = [item.result for item in standing.items if hidden.hides_score_of(item.result)]
        if hidden.open_until and (telling or standing.status == "missing"):
            return cause("still_open", name=self._assignment.name, until=f"{hidden.open_until:%Y-%m-%d %H:%M %Z}")
        if telling and hidden.hides_telling_scores:
            return cause("resubmits", name=self._assignment.name)
        if telling:
            use = telling[0].use
            return cause("reused", use=use, others=self.shared()[use])
        return ""

    def shared(self) -> dict[str, list[str]]:
        """For each item whose key others can hold back here, the names of those assignments."""
        uses = dict.fromkeys(use for each in self._sharing for use in each.uses)
        return {use: [each.assignment.name for each in self._sharing if use in each.uses] for use in uses}

    def is_graded_elsewhere(self, use: str) -> bool:
        """Whether anybody has yet to get this item's key from another assignment."""
        return any(embargo(other).hides_keys for other in self._others if use in other.uses)

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        return self._course.groups(self._assignment)

    @cached_property
    def _others(self) -> list[Assignment]:
        course, own = self._course, self._assignment
        if own.reveal_reused or not own.slots:
            return []
        known = map(course.assignment, course.assignment_names()) if self._known is None else self._known
        others = [each for each in known if each.name != own.name]
        # A ready assignment that has no deadline and was never handed out is not part of the course yet.
        return [each for each in others if each.due or course.record_path(each.name).exists()]

    @cached_property
    def _sharing(self) -> list[_Sharing]:
        repeated = [use for use in self._assignment.uses if any(use in other.uses for other in self._others)]
        if not repeated:
            return []
        # It is imported here because it loads NumPy and the catalogue, which most exports do not need.
        from gabarito.grader.kinds.store import ItemStore

        store = ItemStore(self._course.items_folder)
        fixed = [use for use in repeated if not store.kind_of(use).has_personal_key(use, store)]
        found = ((other, [use for use in fixed if use in other.uses]) for other in self._others)
        return [_Sharing(other, self._course.groups(other), uses) for other, uses in found if uses]
