"""What every export shares: which totals may leave, and on what scale."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, real_standings
from gabarito.templates.causes import cause


@dataclass
class Exported:
    content: bytes
    warnings: list[str] = field(default_factory=list)


def totals(
    course: Course, assignment: Assignment, missing_as_zero: bool = False, only: Collection[str] = ()
) -> list[Standing]:
    """A total of None is withheld, and stays an empty cell."""
    found = real_standings(AssignmentSnapshot(course, assignment, only))
    return [as_exported(each, assignment, missing_as_zero) for each in found]


def as_exported(standing: Standing, assignment: Assignment, missing_as_zero: bool) -> Standing:
    owed = standing.status == "missing" and assignment.is_required_of(standing.student.id)
    return replace(standing, total=0) if missing_as_zero and owed else standing


def scaled(total: float, out_of: float, scale: float) -> float:
    return half_up(total * scale / out_of if out_of else 0)


def withheld(assignment: Assignment, standings: list[Standing]) -> list[str]:
    by_reason = defaultdict(list)
    for each in standings:
        optional = each.status == "missing" and not assignment.is_required_of(each.student.id)
        if each.total is None and not optional and each.student.id not in assignment.excused:
            by_reason[cause("is_held", settled=each.held) if each.held else cause(each.status)].append(each.student.id)
    return [cause("no_grade", name=assignment.name, ids=some(ids), reason=reason) for reason, ids in by_reason.items()]


def some(names: list[str], most: int = 50) -> str:
    return cause("some", names=names[:most], more=len(names[most:]))
