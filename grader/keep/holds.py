"""Holds a total back while something that the platform left in doubt could change it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from gabarito.grader.course.collected import EXTENDED, GROUP_UNKNOWN, UNTIMED
from gabarito.grader.course.result import StoredResult
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.total import Breakdown, add_up
from gabarito.templates.causes import cause

_AFTER_EVERY_DEADLINE = datetime(2200, 1, 1, tzinfo=UTC)


def unsettled(snapshot: AssignmentSnapshot, result: StoredResult) -> list[str]:
    """The ids of the notices that leave something in doubt, and that the instructor has yet to settle."""
    notices = snapshot.collected.notices.get(result.student, [])
    return [each.id for each in notices if _is_open(each.id, snapshot, result)]


def hold_on(snapshot: AssignmentSnapshot, result: StoredResult, total: Breakdown, doubts: Sequence[str]) -> str:
    """What the instructor must do before this total is final, if anything. An override of the total settles it."""
    if total.rulings.total_override:
        return ""
    return next((cause(each) for each in doubts if _could_change(each, snapshot, result, total)), "")


def _is_open(notice: str, snapshot: AssignmentSnapshot, result: StoredResult) -> bool:
    student = result.student
    if notice == EXTENDED:
        named = any(id in snapshot.assignment.extensions for id in snapshot.group_of(student))
        return not (named or snapshot.rulebook.extension(student))
    if notice == GROUP_UNKNOWN:
        return student not in snapshot.groups
    return notice in UNTIMED and not result.submitted_at


def _could_change(notice: str, snapshot: AssignmentSnapshot, result: StoredResult, total: Breakdown) -> bool:
    if notice in UNTIMED:
        marks = snapshot.marks(result)
        worst = snapshot.rulebook.add_up(result, _AFTER_EVERY_DEADLINE, marks).rulings.lateness
        return add_up(result, marks, replace(total.rulings, lateness=worst)).so_far < total.so_far
    return notice != EXTENDED or total.line("late") is not None
