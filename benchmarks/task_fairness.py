"""Measures how fairly tasks are judged, on code written from their statements. Exits with 1 if a target is missed.

Run: python benchmarks/task_fairness.py [solutions] [engine] [mutants] [mistakes] [--students N] [--verbose]
"""

import argparse
import contextlib
import copy
import random
import signal
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from solutions import mistakes_ensembles, mistakes_measures, mistakes_trees, mistakes_tutorials
from solutions.inputs import Inputs
from solutions.styles import STYLES, Mutant, Style

from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.standalone.values import close
from gabarito.exercises.tasks import Arguments, Case, Function, Raised, Task
from gabarito.exercises.validation import outcomes_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))

MISTAKES = (
    mistakes_measures.MISTAKES | mistakes_trees.MISTAKES | mistakes_ensembles.MISTAKES | mistakes_tutorials.MISTAKES
)
MUTANT_TARGET, NAMING_TARGET = 0.99, 0.95
STUDENTS_A_MUTANT = 5
POOL = 400  # inputs on which a mutant is compared with its original, besides those students' cases
SECONDS_A_CALL = 0.3  # of CPU; the solutions take a few milliseconds
report = partial(print, file=sys.stdout, flush=True)  # The solutions' own prints are discarded.


def student(task: Task, seed: str, number: int) -> tuple[Task, list[Case]]:
    """A student's cases, and the task remembering its keys to them, since several solutions are judged on each."""
    judge, keys = copy.copy(task), {}

    def expected(arguments: Arguments, function: Function | None = None) -> Any:
        if (id(arguments), function) not in keys:
            keys[id(arguments), function] = task.expected(arguments, function)
        return keys[id(arguments), function]

    judge.expected = expected
    return judge, task.cases(f"{seed} {task.id} {number}".encode())


def measure_solutions(tasks: Sequence[Task], styles: Sequence[Style], options: argparse.Namespace) -> bool:
    lost: Counter[str] = Counter()
    accused = 0
    for task in tasks:
        functions = {style.name: style.load()[task.id] for style in styles}
        for number in range(options.students):
            judge, cases = student(task, options.seed, number)
            for name, function in functions.items():
                outcomes = outcomes_of(function, cases)
                assessment = judge.assess(cases, outcomes)
                accused += bool(assessment.mistakes)
                if assessment.failing is not None:
                    lost[label := f"{task.id}, {name}"] += 1
                    if lost[label] == 1:
                        call = task.call_text(cases[assessment.failing].arguments)
                        report(f"  {label}: {call} gave {outcomes[assessment.failing]}")
    graded = f"{len(tasks)} tasks × {len(styles)} styles × {options.students} students"
    report(f"Right solutions, {graded}: {lost.total()} lose points, {accused} are told of a mistake", *lost.items())
    return not lost and not accused


def measure_engine(tasks: Sequence[Task], styles: Sequence[Style], options: argparse.Namespace) -> bool:
    from gabarito.grader.run.grade import grade_class
    from support.courses import make_course, result_of, submit

    settings = 'title = "Every task"\n' + "".join(f'[[item]]\nuse = "{task.id}"\npoints = 1\n' for task in tasks)
    with tempfile.TemporaryDirectory() as folder:
        course = make_course(folder, settings, students=2 * len(styles))
        style_of = dict(zip(course.roster, [*styles, *styles], strict=True))
        for id, style in style_of.items():
            submit(course, id, {task.id: style.cell(task.id) for task in tasks})
        grade_class(course, course.assignment("hw"), jobs=1)
        items = [(style, item) for id, style in style_of.items() for item in result_of(course, id).items]
    faults = [(style, item) for style, item in items if item.verdict != "correct" or item.mistake]
    for style, item in faults:
        report(f"  {item.id}, {style.name}: {item.verdict} {item.task} {item.notices}")
    report(
        f"The same as notebooks through the grader, {len(style_of)} students: {len(faults)} of {len(items)} lose points"
    )
    return not faults and len(items) == len(style_of) * len(tasks)


def outcome_in_time(function: Function, case: Case) -> Any:
    def stop(*_: Any) -> None:
        raise TimeoutError

    def limited(*arguments: Any) -> Any:
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_A_CALL)
        try:
            return function(*arguments)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    signal.signal(signal.SIGVTALRM, stop)
    return outcomes_of(limited, [case])[0]


class Trial:
    """Tries the mutants of one task."""

    def __init__(self, task: Task, seed: str) -> None:
        self._task = task
        self._students = [student(task, seed, number) for number in range(STUDENTS_A_MUTANT)]
        inputs = Inputs(random.Random(f"{seed} {task.id}").getrandbits(64))
        self._pool = student(task, seed, 0)[0], [Case("pool", inputs.of(task.id)) for _ in range(POOL)]
        self._solution = cache(lambda style: style.load()[task.id])
        self._originals: dict[tuple[Style, int], Any] = {}

    def _changes(self, style: Style, function: Function, judge: Task, cases: Sequence[Case]) -> Iterator[Case | None]:
        """For each case on which the mutant differs from its original: the case if it is now wrong, or else None."""
        for case in cases:
            if (style, id(case)) not in self._originals:
                self._originals[style, id(case)] = outcomes_of(self._solution(style), [case])[0]
            original, outcome = self._originals[style, id(case)], outcome_in_time(function, case)
            if isinstance(original, Raised):
                raise ValueError(f"{style.name} fails on {self._task.call_text(case.arguments)}: {original.message}")
            if isinstance(outcome, Raised) or not (close(outcome, original, 1e-9) and close(original, outcome, 1e-9)):
                yield None if judge.agrees(outcome, judge.expected(case.arguments), case.arguments) else case

    def run(self, mutant: Mutant) -> tuple[str, int, Case | None]:
        """What the mutant is, for how many students it loses points, and a case that it gets wrong."""
        function, differs, failures = mutant.load(), False, []
        for judge, cases in self._students:
            for wrong in self._changes(mutant.style, function, judge, cases):
                differs = True
                if wrong:
                    failures.append(wrong)
                    break
        if failures:
            return "wrong", len(failures), failures[0]
        for wrong in self._changes(mutant.style, function, *self._pool):
            differs = True
            if wrong:
                return "wrong", 0, wrong
        return "valid" if differs else "same", 0, None


def measure_mutants(tasks: Sequence[Task], styles: Sequence[Style], options: argparse.Namespace) -> bool:
    everything = [(task, mutant) for task in tasks for style in styles for mutant in style.mutants(task.id)]
    chosen = random.Random(options.seed).sample(range(len(everything)), min(options.mutants, len(everything)))
    kinds: Counter[str] = Counter()
    caught = []
    for task, pairs in groupby((everything[index] for index in sorted(chosen)), key=lambda pair: pair[0]):
        trial = Trial(task, options.seed)
        for _, mutant in pairs:
            kind, times, case = trial.run(mutant)
            kinds[kind] += 1
            if case:
                caught.append(times)
            if case and times < STUDENTS_A_MUTANT:
                report(f"  caught for {times} of {STUDENTS_A_MUTANT}: {mutant}")
                if options.verbose:
                    report(f"      wrong on {task.call_text(case.arguments)}")
            elif kind == "valid" and options.verbose:
                report(f"  another valid answer: {mutant}")
    share = sum(caught) / (STUDENTS_A_MUTANT * len(caught))
    report(
        f"Mutants, {len(chosen)} of {len(everything)}: {kinds['same']} behave as before, {kinds['valid']} only give "
        f"another valid answer, {kinds['wrong']} are wrong.\nThe wrong ones lose points in {share:.2%} of gradings "
        f"({caught.count(STUDENTS_A_MUTANT)} for all {STUDENTS_A_MUTANT} students, {caught.count(0)} for none)."
    )
    return share >= MUTANT_TARGET


def measure_mistakes(tasks: Sequence[Task], _styles: Sequence[Style], options: argparse.Namespace) -> bool:
    students = min(60, options.students)
    shares = []
    for task in tasks:
        forms = {
            (name, index): (function, Counter[str]())
            for id, name in (key.split("/") for key in MISTAKES)
            if id == task.id
            for index, function in enumerate(MISTAKES[f"{id}/{name}"], 1)
        }
        for number in range(students):
            judge, cases = student(task, options.seed, number)
            for function, told in forms.values():
                assessment = judge.assess(cases, outcomes_of(function, cases))
                told[
                    "+".join(sorted(assessment.mistakes)) or ("unnamed" if assessment.share < 1 else "full marks")
                ] += 1
        for (name, index), (_, told) in forms.items():
            # A form that gives right answers on all of a student's cases has nothing to be named by.
            caught = students - (told["full marks"] if task.rare.intersection(name.split("+")) else 0)
            shares.append(told["+".join(sorted(name.split("+")))] / caught if caught else 1)
            if shares[-1] < 1 or caught < students or options.verbose:
                report(f"  {task.id}/{name}, form {index}: named for {shares[-1]:.0%} {dict(told)}")
    report(
        f"Mistakes, {len(shares)} forms × {students} students: "
        f"{shares.count(1)} forms are always named, {sum(share < NAMING_TARGET for share in shares)} fall below "
        f"{NAMING_TARGET:.0%}, and the lowest is {min(shares):.0%}"
    )
    return min(shares) >= NAMING_TARGET


MEASURES = {
    "solutions": measure_solutions,
    "engine": measure_engine,
    "mutants": measure_mutants,
    "mistakes": measure_mistakes,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(MEASURES), help=f"any of {', '.join(MEASURES)}")
    parser.add_argument("--students", type=int, default=200, help="mistakes use 60 of them at most")
    parser.add_argument("--mutants", type=int, default=1500)
    parser.add_argument("--tasks", nargs="+", help="by default, all")
    parser.add_argument("--seed", default="fairness", help="another gives other students, mutants and inputs")
    parser.add_argument("--verbose", action="store_true", help="also list valid mutants, and every mistake")
    options = parser.parse_args()
    if unknown := set(options.measures) - MEASURES.keys():
        parser.error(f"no such measure: {', '.join(unknown)}")
    tasks = {item.id: item for item in Catalogue().items() if type(item) is Task}
    styles = [Style(name, tasks) for name in STYLES]
    chosen = [tasks[id] for id in options.tasks or tasks]
    warnings.simplefilter("ignore")
    met = []
    with contextlib.redirect_stdout(None):
        for name in options.measures:
            met.append(MEASURES[name](chosen, styles, options))
            report(f"({time.process_time():.0f} s of CPU so far)\n")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
