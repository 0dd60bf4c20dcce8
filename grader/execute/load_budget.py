"""Decides which top-level statements are left out, so that loading a notebook always ends and costs no task."""

from collections import defaultdict
from dataclasses import dataclass

from gabarito.grader.course.result import Notice, notice
from gabarito.grader.course.settings import Limits

# Time is counted in shares of the limits on one statement.
_ONE_LOAD = 6
_ALL_LOADS = 24  # after which only imports, definitions and constants are run
_SLOW = 0.1
_IMPATIENT_AFTER = 4  # runaways, after which a new statement gets only the share that counts as slow
_MOST_RUNAWAYS = 30  # after which, too, only declarations are run
_MOST_STATEMENTS = 20_000


@dataclass(frozen=True)
class StatementPlace:
    cell: int
    index: int  # -1 stands for parsing the cell
    code: str


class OverBudget(Exception):
    """The statements together took too long. The slow ones are now left out, and the load must start again."""


class LoadBudget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.left_out: dict[int, set[int]] = defaultdict(set)  # by cell
        self._reasons: list[tuple[StatementPlace, str, Limits]] = []
        self._costs: dict[StatementPlace, float] = {}
        self._runaways = 0
        self._all_loads = 0.0
        self.restart()

    def restart(self) -> None:
        self._this_load, self._count = 0.0, 0

    def refund(self) -> None:
        """For a load that we throw away for reasons of our own."""
        self._all_loads -= self._this_load
        self.restart()

    @property
    def declarations_only(self) -> bool:
        return self._runaways >= _MOST_RUNAWAYS or self._all_loads > _ALL_LOADS

    @property
    def exhausted(self) -> bool:
        """Even declarations keep running away, as they can through their decorators and defaults."""
        return self._runaways >= 2 * _MOST_RUNAWAYS or self._all_loads > 2 * _ALL_LOADS

    def allowance(self, statement: StatementPlace) -> Limits:
        limits = self._limits
        declares = statement.index < 0 or statement.code.startswith(("import ", "from ", "def ", "class "))
        if self._runaways < _IMPATIENT_AFTER or declares or statement in self._costs:
            return limits
        return limits.shortened(_SLOW)

    def finished(self, statement: StatementPlace, share_of_allowance: float) -> None:
        self._costs[statement] = cost = self._spend(statement, share_of_allowance)
        self._this_load += cost
        self._count += 1
        if self._this_load <= _ONE_LOAD and self._count <= _MOST_STATEMENTS:
            return
        slow = [
            each for each, cost in self._costs.items() if cost > _SLOW and each.index not in self.left_out[each.cell]
        ]
        for each in slow:
            self._leave_out(each, "slow_together")
        self._runaways += 1 if slow else _MOST_RUNAWAYS
        raise OverBudget

    def ran_away(self, statement: StatementPlace, reason: str, share_of_allowance: float) -> None:
        self._spend(statement, share_of_allowance)
        self._leave_out(statement, reason)
        self._runaways += 1

    def notices(self, language: str) -> list[Notice]:
        notices = [
            notice(
                "dropped_statement", language, code=statement.code, reason=notice(reason, language, limits=limits).text
            )
            for statement, reason, limits in self._reasons[:_MOST_RUNAWAYS]
        ]
        return notices + ([notice("declarations_only", language)] if self.declarations_only else [])

    def _spend(self, statement: StatementPlace, share_of_allowance: float) -> float:
        cost = max(share_of_allowance, 0) * self.allowance(statement).cpu_seconds / self._limits.cpu_seconds
        self._all_loads += cost
        return cost

    def _leave_out(self, statement: StatementPlace, reason: str) -> None:
        self.left_out[statement.cell].add(statement.index)
        self._reasons.append((statement, reason, self.allowance(statement)))
