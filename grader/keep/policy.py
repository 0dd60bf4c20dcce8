"""Late penalties and overrides. They are applied to a judged result afresh each time, from the current settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gabarito.exercises.errors import InputError, nearest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.layout import Layout
from gabarito.grader.course.result import ItemResult, Result

DIGITS = 9  # sums of shares such as thirds would otherwise miss a round total


@dataclass
class Policy:
    assignment: Assignment
    layout: Layout
    groups: dict[str, list[str]]
    stored_due: datetime | None = None  # a plain nbgrader assignment keeps its deadline in the gradebook
    stored_extensions: dict[str, timedelta | None] = field(default_factory=dict)

    def check(self, students: list[str], items: list[str]) -> None:
        """A correction that names nobody or nothing would silently do nothing."""
        assignment = self.assignment
        named = [*assignment.extensions, *assignment.excused, *(id for group in assignment.groups for id in group)]
        for id in [*named, *(override.student for override in assignment.overrides)]:
            if id not in students:
                raise InputError(f"{assignment.path}: there is no student '{id}'. {nearest(id, students)}")
        for override in assignment.overrides:
            if override.item is not None and override.item not in items:
                raise InputError(
                    f"{assignment.path}: there is no item '{override.item}'. {nearest(override.item, items)}"
                )

    def due(self, student: str) -> datetime | None:
        if self.assignment.slots:
            return self.assignment.due_for(self._members(student))
        return self.stored_due and self.stored_due + (self.stored_extensions.get(student) or timedelta())

    def override(self, student: str, item: str | None) -> tuple[float, str] | None:
        members = self._members(student)
        matching = [each for each in self.assignment.overrides if each.item == item and each.student in members]
        # A student's own override comes before one that reaches them through their group.
        chosen = max(reversed(matching), key=lambda each: each.student == student, default=None)
        return (chosen.score, chosen.reason) if chosen else None

    def apply(self, result: Result, marked: Callable[[ItemResult], float]) -> None:
        """Brings `result` up to date. `marked(item)` is an item's score with the markers' work."""
        for item in result.items:
            judged = item.score if item.judged_score is None else item.judged_score
            override = self.override(result.student, item.id)
            item.score, item.override_reason = override or (judged, None)
            item.judged_score = judged if override else None
        result.max_score = round(sum(item.max_score for item in result.items), DIGITS)
        due = self.due(result.student)
        late = (result.submitted_at - due).total_seconds() if due and result.submitted_at else 0
        result.seconds_late = max(late, 0)
        result.late_penalties = self._late_penalties(result, marked) if late > 0 else {}
        result.score = floor_at_zero(sum(item.score for item in result.items) - result.late_penalty)
        result.override_reason = None
        if total := self.override(result.student, None):
            # nbgrader has no total of its own to set, so the difference goes where its export subtracts it.
            result.score, result.override_reason = total
            result.late_penalties = {result.items[0].notebook: sum(map(marked, result.items)) - result.score}

    def late_percent(self, seconds_late: float) -> float:
        late = self.assignment.late
        if seconds_late <= late.grace_minutes * 60:
            return 0
        return max((step.percent for step in late.steps if seconds_late > step.after_hours * 3600), default=0)

    def _late_penalties(self, result: Result, marked: Callable[[ItemResult], float]) -> dict[str, float]:
        if self.assignment.slots:
            penalty = result.max_score * self.late_percent(result.seconds_late) / 100
            return {self.assignment.name: round(penalty, DIGITS)} if penalty else {}
        penalties = {}
        for notebook in dict.fromkeys(item.notebook for item in result.items):
            score = sum(marked(item) for item in result.items if item.notebook == notebook)
            if (asked := self._nbgrader_penalty(result, score)) is not None:
                penalties[notebook] = min(max(asked, 0), score)
        return penalties

    def _nbgrader_penalty(self, result: Result, score: float) -> float | None:
        plugin = self.layout.setting("AssignLatePenalties", "plugin_class", None)
        if plugin is None:
            return score if self.layout.setting("LateSubmissionPlugin", "penalty_method", "none") == "zero" else None
        instance = self.layout.imported(plugin)(config=self.layout.config)
        penalty: float | None = instance.late_submission_penalty(result.student, score, result.seconds_late)
        return penalty

    def _members(self, student: str) -> list[str]:
        return self.groups.get(student, [student])


def floor_at_zero(total: float) -> float:
    return max(round(total, DIGITS), 0.0)
