"""Tasks: the student writes a function, and its answers on hidden cases are compared with the reference's."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gabarito.exercises.expected import admits, example_of
from gabarito.exercises.randomness import Rng, stream
from gabarito.exercises.source_text import as_source
from gabarito.exercises.standalone.values import close, plain
from gabarito.exercises.text import Item
from gabarito.templates.markup import render

Arguments = tuple[Any, ...]
Function = Callable[..., Any]


class Case(NamedTuple):
    group: str
    arguments: Arguments


class Raised(NamedTuple):
    """The outcome of a call that did not return."""

    message: str


@dataclass
class Assessment:
    share: float
    groups: dict[str, bool]
    mistakes: list[str] = field(default_factory=list)  # every mistake that explains the outcomes
    failing: int | None = None  # the index of the smallest failing case


class Task(Item):
    """See `task`."""

    kind = "task"

    def __init__(
        self,
        reference: Function,
        *,
        cases: Callable[[Rng], Mapping[str, Sequence[Arguments]]],
        examples: Sequence[Arguments] = (),
        probe: str = "result",
        compare_by: Function | None = None,
        tolerance: float = 1e-6,
        needs: Sequence["Task"] = (),
        shortcuts: Sequence[str] = (),
        picture: Function | None = None,
    ) -> None:
        super().__init__(reference.__name__)
        self.reference = reference
        self.parameters = list(inspect.signature(reference).parameters)
        self.draw_groups = cases
        self._examples = examples
        self.probe = probe
        self.compare_by = compare_by
        self.tolerance = tolerance
        self.needs = needs
        self.shortcuts = shortcuts
        self.picture = picture
        self.mistakes: dict[str, Function] = {}

    def mistake(self, function: Function) -> Function:
        """Registers a known wrong solution, named after `function`. It may raise or return NaN as a student's would."""
        self.mistakes[function.__name__] = function
        return function

    def statement(self, language: str) -> str:
        return render(self.text(language).statement, language, {})

    def solution(self, language: str) -> str:
        return f"{render(self.text(language).solution, language, {})}\n\n```python\n{self.entry.code.strip()}\n```"

    def mistake_text(self, mistake: str, language: str) -> str | None:
        """None when the task has dropped that mistake since it was named."""
        text = self.text(language).mistakes.get(mistake)
        return text and render(text, language, {})

    def prerequisites(self) -> list["Task"]:
        """All that this task builds on, directly or not, each after its own prerequisites."""
        # `needs` takes tasks that already exist, so there can be no cycle.
        return list({task.id: task for need in self.needs for task in (*need.prerequisites(), need)}.values())

    def cases(self, seed: bytes) -> list[Case]:
        groups = self.draw_groups(stream(seed, "cases"))
        return [Case(group, tuple(arguments)) for group, members in groups.items() for arguments in members]

    def examples(self) -> Sequence[Arguments]:
        """The visible cases, which are the same for everybody."""
        return self._examples or [case.arguments for case in self.cases(b"visible")[:2]]

    def expected(self, arguments: Arguments, function: Function | None = None) -> Any:
        with np.errstate(all="ignore"):
            return (function or self.reference)(*map(_copied, arguments))

    def right_answer(self, arguments: Arguments) -> Any:
        return example_of(self.expected(arguments))

    def call_text(self, arguments: Arguments) -> str:
        return f"{self.id}({', '.join(map(as_source, arguments))})"

    def agrees(self, outcome: Any, expected: Any, arguments: Arguments) -> bool:
        """Whether an outcome, which is plain data or `Raised`, is one that `expected` admits."""

        def same(value: Any, target: Any) -> bool:
            target = plain(target)
            if self.compare_by is None:
                return close(value, target, self.tolerance)
            target = plain(self.compare_by(target, *arguments))
            try:
                return close(plain(self.compare_by(value, *arguments)), target, self.tolerance)
            except Exception:  # the student's value has another shape
                return False

        return not isinstance(outcome, Raised) and admits(expected, outcome, same)

    def assess(self, cases: Sequence[Case], outcomes: Sequence[Any]) -> Assessment:
        """Scores the outcomes of the first cases; the rest were never reached, and fail."""
        failed = [
            index
            for index, (case, outcome) in enumerate(zip(cases, outcomes, strict=False))
            if not self.agrees(outcome, self.expected(case.arguments), case.arguments)
        ]
        lost = {cases[index].group for index in failed} | {case.group for case in cases[len(outcomes) :]}
        groups = {case.group: case.group not in lost for case in cases}
        # Edge cases often have a constant answer, so they count only once the ordinary ones pass.
        share = sum(groups.values()) / len(groups) if groups[cases[0].group] else 0.0
        if not failed:
            return Assessment(share, groups, failing=len(outcomes) if lost else None)
        failing = min(failed, key=lambda index: len(repr(plain(cases[index].arguments))))
        arguments = cases[failing].arguments
        if not self.agrees(plain(self.right_answer(arguments)), self.expected(arguments), arguments):
            raise ValueError(f"{self.id} rejects its own answer to {self.call_text(arguments)}")
        known = [
            name for name in self.mistakes if len(outcomes) == len(cases) and self._explains(name, cases, outcomes)
        ]
        return Assessment(share, groups, known, failing)

    def _explains(self, mistake: str, cases: Sequence[Case], outcomes: Sequence[Any]) -> bool:
        for case, outcome in zip(cases, outcomes, strict=False):
            try:
                wrong = self.expected(case.arguments, self.mistakes[mistake])
            except Exception:
                wrong = float("nan")
            # NumPy gives NaN where plain Python raises, and it is the same mistake.
            both_fail = isinstance(outcome, Raised) and self.agrees(float("nan"), wrong, case.arguments)
            if not both_fail and not self.agrees(outcome, wrong, case.arguments):
                return False
        return True


def task(**options: Any) -> Callable[[Function], Task]:
    """Makes a task of a function that returns the right answer, or an `AnyOf`, `Between` or `Accepts`.

    cases: `cases(rng)` gives `{group: [arguments, ...]}`. Groups weigh the same, a group passes only whole, and
        nothing is earned unless the first passes: make that one the ordinary cases.
    examples: the arguments of the visible check. By default two cases from a public seed.
    probe: a Python expression over `result`, the parameters and `np`, which the visible check compares in place of
        the result. Use it where several results are right, with examples whose probed value is unique.
    compare_by: `compare_by(value, *arguments)` maps plain data to what must be equal, such as the rows sent left.
    tolerance: absolute and relative, for numbers.
    needs: tasks whose functions this one may call, and whose mistakes do not cost again here.
    shortcuts: library code that does the job, and earns no credit when called: a package such as "sklearn.tree",
        or a function such as "scipy.stats.entropy".
    picture: `picture(value, *arguments)` gives a figure of a returned value, for feedback.
    """
    return lambda reference: Task(reference, **options)


def _copied(argument: Any) -> Any:
    # `deepcopy` takes longer than most reference functions.
    return argument.copy() if isinstance(argument, np.ndarray) else copy.deepcopy(argument)
