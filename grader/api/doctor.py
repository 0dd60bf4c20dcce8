"""Finds out how this machine confines students' code."""

from dataclasses import dataclass

from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.execute.trial import try_guards


@dataclass
class MachineReport:
    confinement: str | None  # its name, or None if this machine has none
    guards: dict[str, bool]  # whether each held in the trial
    problem: str  # what is wrong and what to do about it, or nothing


def check_machine() -> MachineReport:
    """Chooses a confinement as grading does, and tries its guards on real code. It needs no course.

    Example:
        report = check_machine()
        print(report.problem or report.confinement)
    """
    try:
        confinement, tried = try_guards()
    except CannotConfine as reason:
        return MachineReport(None, {}, reason.explained())
    guards = dict(tried)
    problem = "A guard did not hold. Do not grade students' code here: use another Linux machine or a virtual one."
    return MachineReport(confinement, guards, "" if all(guards.values()) else problem)
