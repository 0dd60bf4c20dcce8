"""Holds a total back while something that the platform left in doubt could change it."""

from datetime import UTC, datetime

from gabarito.grader.course.collected import EXTENDED, GROUP_UNKNOWN, HOW_TO_SETTLE, UNTIMED
from gabarito.grader.course.result import StoredResult
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.total import Breakdown

_AFTER_EVERY_DEADLINE = datetime(2200, 1, 1, tzinfo=UTC)


def hold_on(snapshot: AssignmentSnapshot, result: StoredResult, total: Breakdown) -> str:
    """What the instructor must do before this total is final, if anything. An override of the total settles it."""
    if total.rulings.total_override:
        return ""
    notices = snapshot.collected.notices.get(result.student, [])
    return next((HOW_TO_SETTLE[each.id] for each in notices if _holds(each.id, snapshot, result, total)), "")


def _holds(notice: str, snapshot: AssignmentSnapshot, result: StoredResult, total: Breakdown) -> bool:
    rulebook, student = snapshot.rulebook, result.student
    if notice in UNTIMED and not result.submitted_at:
        return rulebook.add_up(result, _AFTER_EVERY_DEADLINE, snapshot.marks(result)).so_far < total.so_far
    if notice == EXTENDED and total.line("late"):
        named = any(id in snapshot.assignment.extensions for id in snapshot.groups.get(student, [student]))
        return not (named or rulebook.extension(student))
    return notice == GROUP_UNKNOWN and student not in snapshot.groups
