"""The two sources of deadlines and late penalties. An assignment uses one, which `deadlines_of` chooses."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from msgspec import Struct

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.layout import Layout
from gabarito.grader.course.rulings import Lateness
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.total import Breakdown


class OwnDeadlines(Struct, tag=True):
    """From the assignment's TOML file. Late work loses a percentage of the assignment's points."""

    assignment: Assignment

    @property
    def uses_plugin(self) -> bool:
        return False

    def due_for(self, student: str, group: list[str]) -> datetime | None:
        return self.assignment.due_for(group)

    def extension(self, student: str, group: list[str]) -> timedelta | None:
        own, due = self.due_for(student, group), self.assignment.due
        # Subtracting timestamps gives the real length when the clocks change between the two deadlines.
        return timedelta(seconds=own.timestamp() - due.timestamp()) if own and due and own != due else None

    def lateness(self, student: str, seconds: float, if_on_time: Breakdown) -> Lateness:
        late = self.assignment.late
        reached = [step.percent for step in late.steps if seconds > step.after_hours * 3600]
        percent = max(reached, default=0) if seconds > late.grace_minutes * 60 else 0
        penalty = round(if_on_time.max_score * percent / 100, DIGITS)
        return Lateness(seconds, percent, {self.assignment.name: penalty} if penalty else {})


class NbgraderDeadlines(Struct, tag=True):
    """From the gradebook and `nbgrader_config.py`. Each notebook gets its own penalty, as in nbgrader."""

    due: datetime | None
    extensions: dict[str, timedelta | None]
    penalty_method: str
    plugin: Any = None  # a function of the student, the notebook's score and the seconds late, which gives the penalty

    @property
    def uses_plugin(self) -> bool:
        return self.plugin is not None

    def due_for(self, student: str, group: list[str]) -> datetime | None:
        return self.due and self.due + (self.extension(student, group) or timedelta())

    def extension(self, student: str, group: list[str]) -> timedelta | None:
        return self.extensions.get(student)

    def lateness(self, student: str, seconds: float, if_on_time: Breakdown) -> Lateness:
        penalties = {}
        for notebook in dict.fromkeys(item.result.notebook for item in if_on_time.items):
            score = sum(item.score or 0 for item in if_on_time.items if item.result.notebook == notebook)
            if (asked := self._penalty(student, score, seconds)) is not None:
                penalties[notebook] = min(max(asked, 0), score)
        return Lateness(seconds, penalties=penalties)

    def _penalty(self, student: str, score: float, seconds: float) -> float | None:
        if self.uses_plugin:
            penalty: float | None = self.plugin(student, score, seconds)
            return penalty
        return score if self.penalty_method == "zero" else None


Deadlines = OwnDeadlines | NbgraderDeadlines


def deadlines_of(
    assignment: Assignment, layout: Layout, due: datetime | None, extensions: Mapping[str, timedelta | None]
) -> Deadlines:
    """`due` and `extensions` are the gradebook's, which count only for a plain nbgrader assignment."""
    if assignment.is_generated:
        return OwnDeadlines(assignment)
    method = layout.setting("LateSubmissionPlugin", "penalty_method", "none")
    plugin = layout.setting("AssignLatePenalties", "plugin_class", None)
    return NbgraderDeadlines(due, dict(extensions), method, partial(_ask_plugin, layout, plugin) if plugin else None)


def _ask_plugin(layout: Layout, plugin: Any, student: str, score: float, seconds: float) -> Any:
    # The plug-in is imported only when somebody is late, because it imports nbgrader, which takes seconds.
    return layout.imported(plugin)(config=layout.config).late_submission_penalty(student, score, seconds)
