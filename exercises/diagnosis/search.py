"""Finds the simplest explanation of all the results.

An explanation is a known solution (the reference, or one with the task's own mistakes), seen through a view of the
results and a distortion of their numbers. One more mistake may account for the cases that are left.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gabarito.exercises.diagnosis.arithmetic import Distortion, Numbers
from gabarito.exercises.diagnosis.data import with_numbers
from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.diagnosis.explanation import Explanation
from gabarito.exercises.diagnosis.inspections import inspected
from gabarito.exercises.diagnosis.views import View, all_views, corrected, untouched
from gabarito.exercises.tasks import Function

# An assumption is named only if the wrong cases would fall outside it by chance less often than this.
_LARGEST_CHANCE = 0.01


class Candidate(NamedTuple):
    explanation: Explanation
    solution: Function
    view: View
    distortion: Distortion


def single_mistakes(evidence: Evidence) -> list[str]:
    """Each of the task's own mistakes that accounts for every result alone."""
    task = evidence.task
    suspects = [(name, solution, untouched(evidence)) for name, solution in task.wrong_solutions()]
    if not evidence.is_oversized:
        suspects += [(view.undone.own[0], task.reference, view) for view in corrected(evidence, untouched(evidence), 1)]
    fitting = (
        name
        for name, solution, view in suspects
        if all(evidence.gives(solution, index, view.values[index]) for index in evidence.order)
    )
    return list(dict.fromkeys(fitting))


def combined_mistakes(evidence: Evidence) -> list[str]:
    """The mistakes of the best explanation, or of all those that are equally good."""
    if not evidence.usable or evidence.is_oversized:
        return []
    views = list(all_views(evidence))
    search = _Search(evidence, views)
    found = [explanation for explanation, _ in search.simplest(evidence.order, pairs=True)]
    if not found and (proven := inspected(evidence, views)):
        return proven
    if all(explanation.rank().vague for explanation in found):
        for name, holds in evidence.task.assumptions.items():
            found += search.assuming(name, holds)
    best = min((explanation.rank() for explanation in found), default=None)
    return list(dict.fromkeys(name for each in found if each.rank() == best for name in (*each.own, *each.general)))


class _Search:
    def __init__(self, evidence: Evidence, views: Sequence[View]) -> None:
        self._evidence = evidence
        self._wrong_solutions = evidence.task.wrong_solutions()
        self._views = [(view, Numbers(evidence, view.values)) for view in views]

    def simplest(self, indices: Sequence[int], pairs: bool) -> list[tuple[Explanation, Candidate]]:
        """The best explanations of these cases. `pairs` also tries the solutions that make two mistakes."""
        task = self._evidence.task
        solutions = [((), task.reference), *(((name,), solution) for name, solution in self._wrong_solutions)]
        solutions += [variation for variation in task.variations if pairs and len(variation[0]) > 1]
        found: list[tuple[Explanation, Candidate]] = []
        for names, solution in solutions:
            for view, numbers in self._views:
                start = view.undone.adding(names)
                if found and start.rank() > found[0][0].rank():
                    continue
                for distortion in (Distortion(), *numbers.distortions(solution)):
                    candidate = Candidate(start.adding(general=distortion.names), solution, view, distortion)
                    if found and candidate.explanation.rank() > found[0][0].rank():
                        continue
                    named = (self._with_factors(each, distortion) for each in self._completions(candidate, indices))
                    found += [(each, candidate) for each in named if self._evidence.may_name(each.general)]
                found.sort(key=lambda each: each[0].rank())
        return [each for each in found if each[0].rank() == found[0][0].rank()]

    def _completions(self, candidate: Candidate, indices: Sequence[int]) -> Iterator[Explanation]:
        """The candidate if it accounts for every case, or else with what accounts for the edge cases that are left."""
        evidence, gives = self._evidence, partial(self._gives, candidate)
        left: list[int] = []
        suspects = self._wrong_solutions
        for index in indices:
            if gives(candidate.solution, index):
                continue
            if evidence.is_ordinary(index):
                return
            left.append(index)
            # What two mistakes give when both act on one case is unknown, unless one of them makes the call fail.
            acts_alone = evidence.failures[index] or evidence.is_harmless(candidate.solution, index)
            suspects = [(name, other) for name, other in suspects if acts_alone and gives(other, index)]
            if not suspects and not all(evidence.failures[each] for each in left):
                return
        if not left:
            yield candidate.explanation
            return
        for name, other in suspects:
            if all(gives(other, index) or evidence.is_harmless(other, index) for index in indices):
                yield candidate.explanation.adding([name])
        if all(evidence.failures[index] for index in left):
            yield candidate.explanation.adding(general=self._failures_by_group(left))

    def assuming(self, name: str, holds: Function) -> list[Explanation]:
        """Explanations that fit wherever an assumption holds, and fail too often elsewhere for that to be chance."""
        evidence = self._evidence
        inside = [index for index in evidence.order if holds(*evidence.cases[index].arguments)]
        outside = [index for index in evidence.order if index not in inside]
        if any(evidence.failures[index] for index in inside):  # Then failures have another cause, and prove nothing.
            outside = [index for index in outside if not evidence.failures[index]]

        def is_significant(candidate: Candidate) -> bool:
            fitting = sum(self._gives(candidate, candidate.solution, index) for index in inside)
            misses = sum(not self._gives(candidate, candidate.solution, index) for index in outside)
            return math.comb(len(outside), misses) / math.comb(len(outside) + fitting, misses) < _LARGEST_CHANCE

        if set(outside).isdisjoint(evidence.wrong):  # Then the assumption would explain no wrong result.
            return []
        # Where every other case fails outright, the assumption leaves no result unexplained.
        unexplained = sum(not evidence.failures[index] for index in outside)
        return [
            each._replace(assumes=True, unexplained=unexplained).adding([name])
            for each, candidate in self.simplest(inside, pairs=False)
            if is_significant(candidate)
        ]

    def _gives(self, candidate: Candidate, solution: Function, index: int) -> bool:
        return candidate.distortion.gives(self._evidence, solution, index, candidate.view.values[index])

    def _failures_by_group(self, indices: Sequence[int]) -> list[str]:
        """Ids such as "raises_on:zero_counts:ties"."""
        groups: dict[str, dict[str, None]] = {}
        for index in sorted(indices):
            groups.setdefault(str(self._evidence.failures[index]), {})[self._evidence.cases[index].group] = None
        return [":".join([failure, *names]) for failure, names in groups.items()]

    def _with_factors(self, explanation: Explanation, distortion: Distortion) -> Explanation:
        """Names each factor after the task's own mistakes that have just that effect, or else in general."""
        evidence = self._evidence
        for general, factor in distortion.factors.items():
            scaled = [with_numbers(right, float(factor).__mul__) for right in evidence.right]
            own = [
                name
                for name, solution in self._wrong_solutions
                if all(evidence.gives(solution, index, scaled[index]) for index in evidence.order)
            ]
            explanation = explanation.adding(own, [] if own else [general])
        return explanation
