"""The whole term: each assignment's share of its points, times its weight."""

from dataclasses import dataclass, field

from gabarito.grader.course.course import Course
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.export.totals import totals, withheld


@dataclass
class Term:
    assignments: dict[str, dict[str, Standing]] = field(default_factory=dict)  # by name, then by student
    excused: set[tuple[str, str]] = field(default_factory=set)  # assignment and student
    totals: list[Standing] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_term(course: Course, missing_as_zero: bool = False) -> Term:
    """An assignment that nobody has handed in is left out, as it is yet to come."""
    term, weights = Term(), {}
    for assignment in map(course.assignment, course.assignment_names()):
        standings = totals(course, assignment, missing_as_zero)
        if all(each.status == "missing" for each in standings):
            term.warnings.append(f"{assignment.name} is left out: nobody has handed it in.")
            continue
        term.assignments[assignment.name] = {each.student.id: each for each in standings}
        term.excused |= {(assignment.name, id) for id in assignment.excused}
        term.warnings += withheld(assignment, standings)
        most = max(each.max_score for each in standings)
        weights[assignment.name] = most if assignment.weight is None else assignment.weight
    students = {id: each.student for by_id in term.assignments.values() for id, each in by_id.items()}
    for id, student in students.items():
        counted = {name: weight for name, weight in weights.items() if weight and (name, id) not in term.excused}
        shares = [_share(term.assignments[name].get(id), missing_as_zero) for name in counted]
        total = sum((share or 0) * weight for share, weight in zip(shares, counted.values(), strict=True))
        final = round(total, DIGITS) if counted and None not in shares else None
        term.totals.append(Standing(student, "ungraded" if final is None else "graded", sum(counted.values()), final))
    return term


def _share(standing: Standing | None, missing_as_zero: bool) -> float | None:
    if standing is None:
        return 0 if missing_as_zero else None
    return None if standing.total is None else standing.total / (standing.max_score or 1)
