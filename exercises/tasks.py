"""Tasks: the student writes a function, and its answers on hidden cases are compared with the reference's."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gabarito.exercises.code_item import Arguments as Arguments
from gabarito.exercises.code_item import CodeItem
from gabarito.exercises.code_item import Function as Function
from gabarito.exercises.expected import admits, example_of
from gabarito.exercises.randomness import Rng, stream
from gabarito.exercises.source_text import as_source
from gabarito.exercises.standalone.values import close, plain
from gabarito.exercises.task_options import check_arguments, check_options, checked_cases
from gabarito.templates.phrases import phrases_of, say

_LONGEST_CALL = 70


class Case(NamedTuple):
    group: str
    arguments: Arguments


class Raised(NamedTuple):
    """The outcome of a call that did not return."""

    message: str


class Result(NamedTuple):
    """What a student's function gave, as plain data or `Raised`, and for which arguments."""

    value: Any
    arguments: Arguments


class Inspection(NamedTuple):
    """See `Task.inspection`."""

    examine: Callable[[Sequence[Result]], list[str] | None]
    mistakes: Sequence[str]
    is_last_resort: bool


@dataclass
class Assessment:
    share: float
    groups: dict[str, bool]
    mistakes: list[str] = field(default_factory=list)  # every mistake that explains the outcomes
    failing: int | None = None  # the index of the smallest failing case
    failed: list[int] = field(default_factory=list)  # the cases that gave a wrong outcome, the smallest first


class Task(CodeItem):
    """See `task`."""

    kind = "task"
    can_be_needed = True  # whether the judge can stand in for it, when another task calls it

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
        super().__init__(reference)
        if not all(need.can_be_needed for need in needs):
            raise ValueError("`needs` takes tasks that are functions, and no classes")
        self.draw_groups = cases
        self._examples = examples
        self.probe = probe
        self.compare_by = compare_by
        self.tolerance = tolerance
        self.needs = needs
        self.shortcuts = shortcuts
        self.picture = picture
        self.mistakes: dict[str, Function] = {}
        self.variations: list[tuple[tuple[str, ...], Function]] = []  # each with the mistakes that it makes
        self.rare: set[str] = set()
        self.corrections: dict[str, tuple[Function, ...]] = {}
        self.assumptions: dict[str, Function] = {}
        self.inspections: list[Inspection] = []

    def mistake(self, function: Function) -> Function:
        """Registers a known wrong solution, named after `function`. It may raise or return NaN as a student's would."""
        self.mistakes[function.__name__] = function
        return function

    def vary(self, solution: Function, rare: Sequence[str] = (), **mistakes: Sequence[Mapping[str, Any]]) -> None:
        """Registers mistakes that are options of one `solution`, so that any two are also recognised together.

        Each keyword names a mistake and lists its forms, as keyword arguments of `solution`. `rare` names those that
        need not cost points on every draw of the cases.
        """
        self.rare.update(rare)
        for names in (*combinations(mistakes, 1), *combinations(mistakes, 2)):
            for forms in product(*(mistakes[name] for name in names)):
                options = {key: value for form in forms for key, value in form.items()}
                if len(options) == sum(map(len, forms)):  # Two mistakes that set one option exclude each other.
                    self.variations.append((names, partial(solution, **options)))

    def correction(self, function: Function, *other_forms: Function) -> Function:
        """Registers a mistake, named after `function`, by what undoes it.

        `function(value, *arguments)` gives a mended copy of the student's plain data. This suits a wrong convention,
        such as features numbered from 1, and is recognised on top of any other mistake.
        """
        self.corrections[function.__name__] = (function, *other_forms)
        return function

    def assumption(self, function: Function) -> Function:
        """Registers the mistake of working only where `function(*arguments)` is true, named after `function`."""
        self.assumptions[function.__name__] = function
        return function

    def inspection(
        self,
        examine: Callable[[Sequence[Result]], list[str] | None],
        mistakes: Sequence[str] = (),
        is_last_resort: bool = False,
    ) -> None:
        """Registers a check of one part of all the results, for when no known solution accounts for them whole.

        `examine(results)` gives the ids of the mistakes that the results prove, `[]` if its part is right, or None if
        it cannot tell. Each id is one of `mistakes` or a general one. A last resort runs only if the inspections
        before it named nothing.
        """
        self.inspections.append(Inspection(examine, mistakes, is_last_resort))

    def wrong_solutions(self) -> list[tuple[str, Function]]:
        """The known solutions that make one mistake each, with its id."""
        return [*self.mistakes.items(), *((names[0], each) for names, each in self.variations if len(names) == 1)]

    def own_mistakes(self) -> set[str]:
        """The ids of the mistakes that this task registered, each of which needs a text."""
        inspected = (name for inspection in self.inspections for name in inspection.mistakes)
        return {*dict(self.wrong_solutions()), *self.corrections, *self.assumptions, *inspected}

    def model_in(self, path: Path) -> str:
        return ""  # A reference may return `AnyOf` and the like, which a student cannot.

    def model_cells(self) -> list[str]:
        return [task.entry.code for task in (*self.prerequisites(), self)]

    def as_function(self, definition: Function) -> Function:
        """What takes a case's arguments, given a solution's definition."""
        return definition

    def mistake_text(self, mistake: str, language: str) -> str | None:
        """The text of one of the task's mistakes or of a general one. None if the task has since dropped it."""
        text = self.text(language)
        if mistake in text.mistakes:
            return self.render(text.mistakes[mistake], language)
        # A general mistake's id may carry details, as in "raises_on:zero_counts".
        name, *details = mistake.split(":")
        if name not in phrases_of("mistakes"):
            return None
        groups = [text.groups.get(group, group) for group in details]
        return say(f"mistakes.{name}", language, details=details, groups=groups)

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
            return (function or self.reference)(*map(copied, arguments))

    def right_answer(self, arguments: Arguments) -> Any:
        return example_of(self.expected(arguments))

    def call_text(self, arguments: Arguments) -> str:
        return f"{self.id}({', '.join(map(as_source, arguments))})"

    def pasteable(self, arguments: Arguments) -> str:
        """Code that repeats the call in the student's notebook."""
        if len(call := self.call_text(arguments)) <= _LONGEST_CALL:
            return call
        lines = [f"{name} = {as_source(value)}" for name, value in zip(self.parameters, arguments, strict=False)]
        return "\n".join([*lines, f"{self.id}({', '.join(self.parameters[: len(arguments)])})"])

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

    def assess(self, cases: Sequence[Case], outcomes: Sequence[Any], keys: Sequence[Any] = ()) -> Assessment:
        """Scores the outcomes of the first cases, and names the mistakes. The rest were never reached, and fail."""
        keys = keys or [self.expected(case.arguments) for case in cases[: len(outcomes)]]
        return self.diagnosed(self.score(cases, outcomes, keys), cases, outcomes, keys)

    def score(self, cases: Sequence[Case], outcomes: Sequence[Any], keys: Sequence[Any]) -> Assessment:
        """Like `assess`, without naming mistakes. `keys` is what `expected` gives for each case."""
        failed = [
            index for index, got in enumerate(outcomes) if not self.agrees(got, keys[index], cases[index].arguments)
        ]
        lost = {cases[index].group for index in failed} | {case.group for case in cases[len(outcomes) :]}
        groups = {case.group: case.group not in lost for case in cases}
        # Edge cases often have a constant answer, so they count only once the ordinary ones pass.
        share = sum(groups.values()) / len(groups) if groups[cases[0].group] else 0.0
        if not failed:
            return Assessment(share, groups, failing=len(outcomes) if lost else None)
        failed.sort(key=lambda index: len(repr(plain(cases[index].arguments))))
        arguments, key = cases[failed[0]].arguments, keys[failed[0]]
        if not self.agrees(plain(example_of(key)), key, arguments):
            raise ValueError(f"{self.id} rejects its own answer to {self.call_text(arguments)}")
        return Assessment(share, groups, [], failed[0], failed)

    def diagnosed(
        self, assessment: Assessment, cases: Sequence[Case], outcomes: Sequence[Any], keys: Sequence[Any]
    ) -> Assessment:
        if not assessment.failed or len(outcomes) < len(cases):
            return assessment
        from gabarito.exercises.diagnosis import diagnose  # It imports this module, and only wrong answers need it.

        return replace(assessment, mistakes=diagnose(self, cases, outcomes, keys, assessment.failed))


def task(
    *,
    cases: Callable[[Rng], Mapping[str, Sequence[Arguments]]],
    examples: Sequence[Arguments] = (),
    probe: str = "result",
    compare_by: Function | None = None,
    tolerance: float = 1e-6,
    needs: Sequence[Task] = (),
    shortcuts: Sequence[str] = (),
    picture: Function | None = None,
) -> Callable[[Function], Task]:
    """Makes a task of a function that returns the right answer, or an `AnyOf`, `Between` or `Accepts`.

    The student writes a function with the same name and parameters.

    Args:
        cases: `cases(rng)` gives `{group: [arguments, ...]}`. Groups weigh the same, a group passes only whole, and
            nothing is earned unless the first passes: make that one the ordinary cases.
        examples: The arguments of the visible check. By default two cases from a public seed.
        probe: A Python expression over `result`, the parameters and `np`, which the visible check compares in place
            of the result. Use it where several results are right, with examples whose probed value is unique.
        compare_by: `compare_by(value, *arguments)` maps plain data to what must be equal, such as the rows sent left.
        tolerance: Absolute and relative, for numbers.
        needs: Tasks whose functions this one may call, and whose mistakes do not cost again here.
        shortcuts: Library code that does the job, and earns no credit when called: a package such as "sklearn.tree",
            or a function such as "scipy.stats.entropy".
        picture: `picture(value, *arguments)` gives a figure of a returned value, for feedback.

    Example:
        @task(cases=lambda rng: {"ordinary": [(rng.integers(0, 99, size=5),) for _ in range(20)]})
        def spread(values):
            return values.max() - values.min()
    """
    check_options(cases, needs, shortcuts)

    def make(reference: Function) -> Task:
        check_arguments(reference, examples, "each of `examples`")
        return Task(
            reference,
            cases=checked_cases(reference, cases),
            examples=examples,
            probe=probe,
            compare_by=compare_by,
            tolerance=tolerance,
            needs=needs,
            shortcuts=shortcuts,
            picture=picture,
        )

    return make


def copied(argument: Any) -> Any:
    # `deepcopy` takes longer than most reference functions.
    return argument.copy() if isinstance(argument, np.ndarray) else copy.deepcopy(argument)
