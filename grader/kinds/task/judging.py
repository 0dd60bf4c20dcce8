"""Scores a student's function. It runs in the student's process, and its answers are compared here."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gabarito.exercises.standalone.values import portable
from gabarito.exercises.tasks import Assessment, Case, Raised, Task
from gabarito.grader.course.libraries import install_command
from gabarito.grader.course.result import ItemResult, TaskResult, Verdict, notice
from gabarito.grader.execute.program import Calls, Program, Version
from gabarito.grader.execute.refusals import refusal_notices
from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.task.prerequisites import answer_for_student
from gabarito.grader.kinds.work import MissingLibrary

_VERDICTS: dict[str, Verdict] = {
    "cpu": "timeout",
    "wall": "timeout",
    "memory": "memory",
    "disk": "error",
    "crash": "error",
}


@dataclass
class _Trial:
    version: Version
    calls: Calls
    assessment: Assessment


class FunctionJudge:
    def __init__(
        self, question: Question, task: Task, cases: list[Case], shortcuts: Sequence[str], program: Program
    ) -> None:
        self._question, self._task, self._cases, self._shortcuts, self._program = (
            question,
            task,
            cases,
            shortcuts,
            program,
        )

    def judge(self, own_cells: Sequence[int], wrong_needs: list[Task]) -> ItemResult:
        question, program = self._question, self._program
        versions = program.versions(question.use, own_cells)
        if not versions:
            return self._undefined()
        best = self._best_of(versions)
        raised = [each.message for each in best.calls.outcomes if isinstance(each, Raised)]
        # The name that it lacks may be one that another task's cell failed to import.
        unresolved = any(message.startswith("NameError") for message in raised)
        if best.assessment.share < 1 and raised:
            self._raise_if_missing(best.calls.missing | (program.missing if unresolved else set()))
        result = self._result(best)
        if result.verdict != "correct" and wrong_needs:
            oracles = {need.id: (need.parameters, partial(answer_for_student, need)) for need in wrong_needs}
            share = self._best_of(versions, oracles=oracles).assessment.share
            # Return only the score: the student's code could leak reference answers through its output.
            if (helped := question.result(share)).score > result.score:
                result = helped
                result.notices = [notice("helped", question.language, item=question.use, needs=list(oracles))]
        result.answer = program.source_of(best.version)
        if len({version.cell for version in versions}) > 1:
            result.notices.append(notice("several_definitions", question.language, item=question.use))
        if result.verdict != "correct":
            loading = program.refusals(None if unresolved else question.use)
            result.notices += refusal_notices([*loading, *best.calls.refusals], question.language)
        return result

    def _undefined(self) -> ItemResult:
        question, program = self._question, self._program
        if not (error := program.error_of(question.use)):
            return question.result(0, "timeout" if program.gave_up else "blank")
        self._raise_if_missing(program.missing)
        result = question.result(0, "error")
        result.answer = program.broken_source_of(question.use)
        result.notices = [notice("not_defined", question.language, item=question.use, error=error)]
        result.notices += refusal_notices(program.refusals(), question.language)
        return result

    def _best_of(self, versions: list[Version], **options: Any) -> _Trial:
        trials = []
        for version in versions:
            calls = self._call(version, slice(None), **options)
            assessment = self._task.assess(self._cases, [] if calls.shortcut else calls.outcomes)
            trials.append(_Trial(version, calls, assessment))
            if assessment.share == 1:
                break
        return max(trials, key=lambda trial: trial.assessment.share)

    def _call(self, version: Version, which: slice, **options: Any) -> Calls:
        question, arguments = self._question, [case.arguments for case in self._cases[which]]
        return self._program.call(version, arguments, question.slot.limits, shortcuts=self._shortcuts, **options)

    def _raise_if_missing(self, modules: set[str]) -> None:
        for module in sorted(modules):
            if command := install_command(module, self._question.origin.assignment.course_settings.libraries):
                raise MissingLibrary(
                    f"the course allows {module}, which this machine lacks. Run `{command}` and grade again"
                )

    def _result(self, trial: _Trial) -> ItemResult:
        question, calls, assessment = self._question, trial.calls, trial.assessment
        if calls.shortcut:
            result = question.result(0)
            result.mistake = "library_shortcut"
            result.notices = [notice("shortcut", question.language, item=question.use, library=calls.shortcut)]
            return result
        detail, mistakes = TaskResult(assessment.groups, assessment.failing), assessment.mistakes
        if assessment.failing is not None:
            detail.draw = self._program.digest
        if assessment.failing is not None and assessment.failing < len(calls.outcomes):
            outcome = calls.outcomes[assessment.failing]
            if isinstance(outcome, Raised):
                detail.raised = outcome.message
            else:
                detail.returned = json.dumps(portable(outcome))[:20_000]
            if not mistakes and not calls.stopped and self._passes_alone(trial.version, assessment.failing):
                mistakes = ["keeps_state"]
        raised = assessment.share == 0 and detail.raised and not mistakes
        verdict = _VERDICTS[calls.stopped] if calls.stopped else "error" if raised else None
        result = question.result(assessment.share, verdict)
        result.task = detail
        result.name_mistakes(mistakes)
        if not self._program.runs_all_cells(trial.version):
            result.notices.append(notice("earlier_state", question.language, item=question.use))
        if calls.stopped:
            result.notices.append(notice(calls.stopped, question.language, limits=question.slot.limits))
        return result

    def _passes_alone(self, version: Version, case: int) -> bool:
        """Whether the function gets a case right when no other call came before it."""
        task, arguments = self._task, self._cases[case].arguments
        outcomes = self._call(version, slice(case, case + 1)).outcomes if case else []
        return bool(outcomes) and task.agrees(outcomes[0], task.expected(arguments), arguments)
