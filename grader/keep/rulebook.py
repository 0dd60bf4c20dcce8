"""Finds the overrides and the late penalty that apply to a student, from the assignment's current settings."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from msgspec.structs import replace

from gabarito.exercises.places import Place
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.result import Result
from gabarito.grader.course.rulings import Rulings, SetScore
from gabarito.grader.keep.deadlines import Deadlines
from gabarito.grader.keep.item_standing import Mark
from gabarito.grader.keep.total import Breakdown, add_up
from gabarito.templates.causes import cause, nearest


class Rulebook:
    def __init__(self, assignment: Assignment, deadlines: Deadlines, groups: Mapping[str, list[str]]) -> None:
        self.deadlines = deadlines
        self._assignment = assignment
        self._groups = groups

    def check(self, students: Collection[str], items: Collection[str]) -> None:
        """Raises if a correction names an unknown student or item, because it would silently do nothing."""
        assignment = self._assignment
        for id in assignment.named_students:
            if id not in students:
                problem = cause("faults.no_student", id=id, like=nearest(id, students))
                raise Place(assignment.path).fault(problem)
        for override in assignment.overrides:
            if override.item is not None and override.item not in items:
                problem = cause("faults.no_item", id=override.item, like=nearest(override.item, items))
                raise Place(assignment.path).fault(problem)

    def extension(self, student: str) -> timedelta | None:
        return self.deadlines.extension(student, self._group(student))

    def sets_total(self, student: str) -> bool:
        return self._overrides(student).total_override is not None

    def add_up(self, result: Result, submitted_at: datetime | None, marks: Mapping[str, Mark]) -> Breakdown:
        """The total under the current overrides and deadline."""
        student = result.student
        overrides, due = self._overrides(student), self.deadlines.due_for(student, self._group(student))
        total = add_up(result, marks, overrides)
        if not (due and submitted_at and submitted_at > due):
            return total
        # nbgrader's late rules need to know what the work would have earned on time.
        lateness = self.deadlines.lateness(student, (submitted_at - due).total_seconds(), total)
        return add_up(result, marks, replace(overrides, lateness=lateness))

    def _overrides(self, student: str) -> Rulings:
        group = self._group(student)
        matching = [each for each in self._assignment.overrides if each.student in group]
        # The last one wins, and a student's own override wins over one that reaches them through their group.
        matching.sort(key=lambda each: each.student == student)
        chosen = {each.item: SetScore(each.score, each.reason) for each in matching}
        items = {item: override for item, override in chosen.items() if item is not None}
        return Rulings(item_overrides=items, total_override=chosen.get(None), bonus_items=self._assignment.bonus_items)

    def _group(self, student: str) -> list[str]:
        return self._groups.get(student, [student])
