"""One wrong answer, and what each known solution gives on the same cases."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from gabarito.exercises.diagnosis.data import failure_of, parts_of
from gabarito.exercises.expected import example_of
from gabarito.exercises.standalone.values import plain
from gabarito.exercises.tasks import Case, Function, Raised, Task

_LARGEST_EXCESS = 1000  # parts of a result, beyond twice those of the right one


class Evidence:
    def __init__(
        self, task: Task, cases: Sequence[Case], outcomes: Sequence[Any], keys: Sequence[Any], wrong: list[int]
    ) -> None:
        self.task, self.cases, self.outcomes, self.keys, self.wrong = task, cases, outcomes, keys, wrong
        # A wrong ordinary case refutes most explanations at once, so the others are seldom computed.
        first = sorted(wrong, key=lambda index: not self.is_ordinary(index))
        self.order = [*first, *sorted(set(range(len(cases))) - set(wrong))]
        self._expected = {(task.reference, index): key for index, key in enumerate(keys)}
        self._verdicts: dict[tuple[Function, int, int], tuple[bool, Any]] = {}

    @cached_property
    def right(self) -> list[Any]:
        """A right result for each case, as plain data."""
        return [plain(example_of(key)) for key in self.keys]

    @cached_property
    def failures(self) -> list[str | None]:
        """For each wrong case that gave no usable result, how it failed."""
        return [failure_of(outcome) if index in self.wrong else None for index, outcome in enumerate(self.outcomes)]

    @cached_property
    def usable(self) -> list[int]:
        """The cases that gave a result, the wrong ones first."""
        return [index for index in self.order if not self.failures[index]]

    @cached_property
    def is_oversized(self) -> bool:
        """Whether some result is so much larger than the right one that a search would waste the judge's time."""
        limits = (_LARGEST_EXCESS + 2 * len(list(parts_of(right))) for right in self.right)
        return any(
            list(islice(parts_of(each), limit, limit + 1)) for each, limit in zip(self.outcomes, limits, strict=True)
        )

    @cached_property
    def returns_tuple(self) -> bool:
        """Whether the result has a fixed number of values, each with its own meaning."""
        return all(isinstance(example_of(key), tuple) for key in self.keys) and len(set(map(len, self.right))) == 1

    def is_ordinary(self, index: int) -> bool:
        return self.cases[index].group == self.cases[0].group

    def expected(self, solution: Function, index: int) -> Any:
        """What `solution` gives on a case: NaN if it raises."""
        if (solution, index) not in self._expected:
            try:
                self._expected[solution, index] = self.task.expected(self.cases[index].arguments, solution)
            except Exception:
                self._expected[solution, index] = math.nan
        return self._expected[solution, index]

    def gives(self, solution: Function, index: int, value: Any) -> bool:
        """Whether `solution` could have given `value` on a case."""
        if isinstance(value, Raised) and solution is not self.task.reference:
            value = math.nan  # NumPy gives NaN where plain Python raises, and it is the same mistake.
        if (key := (solution, index, id(value))) not in self._verdicts:
            expected = self.expected(solution, index)
            if isinstance(expected, float) and math.isnan(expected):  # A task's `compare_by` need not handle NaN.
                agrees = isinstance(value, float) and math.isnan(value)
            else:
                agrees = self.task.agrees(value, expected, self.cases[index].arguments)
            self._verdicts[key] = agrees, value  # Keeping the value stops another from taking its id.
        return self._verdicts[key][0]

    def is_harmless(self, solution: Function, index: int) -> bool:
        """Whether a mistake makes no difference on a case."""
        return self.gives(solution, index, self.right[index])

    def may_name(self, general: Sequence[str]) -> bool:
        """False if the task uses the id of one of these general mistakes for its own, whose text would be shown."""
        return self.task.own_mistakes().isdisjoint(general)
