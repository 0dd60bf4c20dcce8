"""Scores a student's function. It runs in the student's process, and its answers are compared here."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from gabarito.exercises.standalone.values import portable
from gabarito.exercises.tasks import Assessment, Case, Raised, Task
from gabarito.grader.course.result import ItemResult, TaskResult, notice
from gabarito.grader.execute.inside.wire import Prerequisite, Way
from gabarito.grader.execute.oracles import Oracles
from gabarito.grader.execute.program import Calls, Program, Version
from gabarito.grader.kinds.code import VERDICT_WHEN_STOPPED, CodeQuestion
from gabarito.grader.kinds.task.failure import input_digest
from gabarito.grader.kinds.task.prerequisites import answer_for_student

_OPENING_CASES = 6
_ANSWERING = 16  # how many times a task's CPU time the judge spends on answering its calls, at most


@dataclass
class Trial:
    version: Version
    calls: Calls
    assessment: Assessment
    is_opening: bool = False  # It has the score, and too few cases to name a mistake.


class Failing(NamedTuple):
    case: int
    outcome: Any
    mistakes: list[str]
    after: int | None = None


class FunctionJudge:
    way: Way = "function"

    def __init__(
        self, question: CodeQuestion, task: Task, cases: list[Case], shortcuts: Sequence[str], program: Program
    ) -> None:
        self._question, self._task, self._cases, self._shortcuts, self._program = (
            question,
            task,
            cases,
            shortcuts,
            program,
        )

    def judge(self, versions: list[Version], wrong_needs: list[Task]) -> ItemResult:
        question, program, needs = self._question, self._program, [need.id for need in wrong_needs]
        trials = self._trials(versions, self._opening_or_whole if wrong_needs else self._trial)
        best, obstacles = max(trials, key=lambda trial: trial.assessment.share), []
        helped = self._helped(trials, wrong_needs) if best.assessment.share < 1 else None
        if best.is_opening and not (helped and helped.verdict == "correct"):
            best = self._trial(best.version)
        if best.assessment.share < 1:
            errors = [each.message for each in best.calls.outcomes if isinstance(each, Raised)]
            obstacles = question.obstacles(program, best.calls, errors)
        if helped and helped.score > question.result(best.assessment.share).score:
            result = helped
            result.notices = [notice("helped", question.language, item=question.use, needs=needs)]
        else:
            result = self._result(best)
            if helped:
                result.notices.append(notice("helped_in_vain", question.language, item=question.use, needs=needs))
        result.answer = program.source_of(best.version)
        result.notices += obstacles if result.verdict != "correct" else []
        return result

    def failing(self, trial: Trial) -> Failing:
        """The case to show to the student, of those that gave a wrong outcome."""
        index, mistakes = trial.assessment.failed[0], trial.assessment.mistakes
        if index and not mistakes:
            alone = self._call(trial.version, [index]).outcomes
            mistakes = ["keeps_state"] if alone and self._is_right(index, alone[0]) else []
        return Failing(index, trial.calls.outcomes[index], mistakes)

    @cached_property
    def _keys(self) -> list[Any]:
        return [self._task.expected(case.arguments) for case in self._cases]

    def _helped(self, trials: list[Trial], wrong_needs: list[Task]) -> ItemResult | None:
        """The result with right prerequisites, if the function calls a wrong one."""
        needs = [need.id for need in wrong_needs]
        versions = [
            each.version for each in trials if each.calls.names is None or not each.calls.names.isdisjoint(needs)
        ]
        if not (needs and versions):
            return None
        types = self._program.returned_types
        oracles = Oracles(
            [Prerequisite(need.id, need.parameters, types.get(need.id, "")) for need in wrong_needs],
            {need.id: partial(answer_for_student, need) for need in wrong_needs},
            _ANSWERING * self._question.limits.cpu_seconds,
        )
        helped = self._trials(versions, partial(self._helped_trial, oracles))
        if not oracles.have_answered:
            return None
        # Return only the score: the student's code could leak reference answers through its output.
        return self._question.result(max(trial.assessment.share for trial in helped))

    def _helped_trial(self, oracles: Oracles, version: Version) -> Trial:
        """Taking over the names is quick and usually enough. Otherwise the notebook is loaded with them taken over."""
        trial = self._trial(version, oracles=oracles)
        if trial.assessment.share == 1 or (trial.calls.stopped and oracles.have_answered):
            return trial
        with closing(self._program.loaded_with(oracles)) as program:
            again = self._trial(version, oracles=oracles, program=program)
        return max(trial, again, key=lambda each: each.assessment.share)

    @staticmethod
    def _trials(versions: list[Version], trial_of: Callable[[Version], Trial]) -> list[Trial]:
        """Tries the versions until one is right."""
        trials = []
        for version in versions:
            trials.append(trial := trial_of(version))
            if trial.assessment.share == 1:
                break
        return trials

    def _opening_or_whole(self, version: Version) -> Trial:
        """A wrong prerequisite usually shows at once, and one failure in the first group settles the score at 0."""
        count = sum(case.group == self._cases[0].group for case in self._cases[:_OPENING_CASES])
        trial = self._trial(version, count)
        if trial.calls.stopped or trial.calls.shortcut or count == len(self._cases):
            return trial  # The whole would have ended here too.
        return replace(trial, is_opening=True) if trial.assessment.failed else self._trial(version)

    def _trial(self, version: Version, count: int | None = None, **options: Any) -> Trial:
        """On the first `count` cases, or on all."""
        calls = self._call(version, range(count or len(self._cases)), meanwhile=lambda: self._keys, **options)
        return Trial(
            version, calls, self._task.score(self._cases, [] if calls.shortcut else calls.outcomes, self._keys)
        )

    def _call(self, version: Version, which: Sequence[int], program: Program | None = None, **options: Any) -> Calls:
        question, arguments = self._question, [self._cases[index].arguments for index in which]
        return (program or self._program).call(
            version, arguments, question.limits, shortcuts=self._shortcuts, way=self.way, **options
        )

    def _result(self, trial: Trial) -> ItemResult:
        question, calls = self._question, trial.calls
        assessment = trial.assessment = self._task.diagnosed(trial.assessment, self._cases, calls.outcomes, self._keys)
        if calls.shortcut:
            result = question.result(0)
            result.mistake = "library_shortcut"
            result.notices = [notice("shortcut", question.language, item=question.use, library=calls.shortcut)]
            return result
        detail, mistakes = TaskResult(assessment.groups, assessment.failing), assessment.mistakes
        if assessment.failing is not None:
            detail.draw = self._program.digest
        if assessment.failed:
            first = assessment.failed[0]
            detail.failing, outcome, mistakes, detail.after = (
                Failing(first, calls.outcomes[first], mistakes) if calls.stopped else self.failing(trial)
            )
            if isinstance(outcome, Raised):
                detail.raised = outcome.message
            else:
                detail.returned = json.dumps(portable(outcome))[:20_000]
        if detail.failing is not None:
            detail.input_digest = input_digest(self._task, self._cases, detail)
        raised = assessment.share == 0 and detail.raised and not mistakes
        verdict = VERDICT_WHEN_STOPPED[calls.stopped] if calls.stopped else "error" if raised else None
        result = question.result(assessment.share, verdict)
        result.task = detail
        result.name_mistakes(mistakes)
        if not self._program.runs_all_cells(trial.version):
            result.notices.append(notice("earlier_state", question.language, item=question.use))
        if calls.stopped:
            result.notices.append(notice(calls.stopped, question.language, limits=question.limits))
        return result

    def _is_right(self, case: int, outcome: Any) -> bool:
        return self._task.agrees(outcome, self._keys[case], self._cases[case].arguments)
