"""Scores a notebook's functions. They run in the student's process; their answers are compared here."""

import json
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import msgspec
import numpy as np

from gabarito.exercises.tasks import Assessment, Raised, Task
from gabarito.grader.assign.questions import TaskQuestion
from gabarito.grader.course.result import ItemResult, Notice, TaskResult, Verdict, notice
from gabarito.grader.execute.access import install_command
from gabarito.grader.execute.program import Calls, Program
from gabarito.grader.judge.typed import item_result

_VERDICTS: dict[str, Verdict] = {
    "cpu": "timeout",
    "wall": "timeout",
    "memory": "memory",
    "disk": "error",
    "crash": "error",
}
_LONGEST_QUESTION = 50_000  # bytes of the arguments that a student's code may have the judge work on
_SHORT_QUESTION = 100
_LARGEST_COUNT = 1000


class MissingLibrary(Exception):
    pass


@dataclass
class Attempt:
    calls: Calls
    assessment: Assessment
    notices: list[Notice] = field(default_factory=list)


def judge_tasks(
    questions: list[TaskQuestion],
    program: Program,
    notebook: str,
    libraries: Sequence[str],
    guarded: Callable[[TaskQuestion, Callable[[], ItemResult]], ItemResult],
) -> dict[str, ItemResult]:
    """By question. `guarded(question, judge)` turns a failure of ours into that question's `grader_fault`."""
    results: dict[str, ItemResult] = {}
    lost: set[str] = set()

    def judge(question: TaskQuestion) -> ItemResult:
        program.load()
        wrong_needs = [need for need in question.item.prerequisites() if need.id in lost]
        return _judge_task(question, program, notebook, libraries, wrong_needs)

    # A task has more prerequisites than any of them has, so this puts them first.
    for question in sorted(questions, key=lambda each: len(each.item.prerequisites())):
        result = results[question.id] = guarded(question, partial(judge, question))
        lost |= set() if result.verdict == "correct" else {question.use}
    return results


def _judge_task(
    question: TaskQuestion, program: Program, notebook: str, libraries: Sequence[str], wrong_needs: list[Task]
) -> ItemResult:
    name, language = question.use, question.language
    cells = program.definitions(name)
    if not cells:
        error = program.error_of(name)
        if error:
            _raise_if_missing(program.missing, libraries)
        result = item_result(question, notebook, 0, "error" if error else "timeout" if program.gave_up else "blank")
        result.answer = program.source_of(name)
        result.notices = [notice("not_defined", language, item=name, error=error)] if error else []
        return result

    cases = question.cases()

    def attempt(**options: Any) -> Attempt:
        arguments = [case.arguments for case in cases]
        calls = program.call(name, arguments, question.slot.limits, shortcuts=question.shortcuts, **options)
        return Attempt(calls, question.item.assess(cases, [] if calls.shortcut else calls.outcomes))

    best = attempt()
    states = [None, *([cells[-1]] if program.disturbed_after(cells[-1]) else [])]
    if best.assessment.share < 1 and len(states) > 1:
        earlier = attempt(after_cell=cells[-1])
        earlier.notices = [notice("earlier_state", language, item=name)]
        best = max(best, earlier, key=lambda each: each.assessment.share)
    if best.assessment.share < 1 and any(isinstance(outcome, Raised) for outcome in best.calls.outcomes):
        unresolved = any(
            isinstance(each, Raised) and each.message.startswith("NameError") for each in best.calls.outcomes
        )
        _raise_if_missing(best.calls.missing | (program.missing if unresolved else set()), libraries)
    result = _result(question, notebook, best)
    oracles = {need.id: (need.parameters, partial(_answer_for_student, need)) for need in wrong_needs}
    for state in states if oracles else []:
        if result.verdict == "correct":
            break
        share = attempt(after_cell=state, oracles=oracles).assessment.share
        # That run could have asked us anything, so only its score goes back.
        if (helped := item_result(question, notebook, share)).score > result.score:
            result = helped
            result.notices = [notice("helped", language, item=name, needs=list(oracles))]
    result.answer = program.source_of(name)
    if len(cells) > 1:
        result.notices.append(notice("several_definitions", language, item=name))
    return result


def _raise_if_missing(modules: set[str], libraries: Sequence[str]) -> None:
    for module in sorted(modules):
        if command := install_command(module, libraries):
            raise MissingLibrary(
                f"the course allows {module}, which this machine lacks. Run `{command}` and grade again"
            )


def _result(question: TaskQuestion, notebook: str, attempt: Attempt) -> ItemResult:
    calls, assessment = attempt.calls, attempt.assessment
    if calls.shortcut:
        result = item_result(question, notebook, 0)
        result.mistake = "library_shortcut"
        result.notices = [notice("shortcut", question.language, item=question.use, library=calls.shortcut)]
        return result
    detail = TaskResult(assessment.groups, assessment.failing)
    if assessment.failing is not None and assessment.failing < len(calls.outcomes):
        outcome = calls.outcomes[assessment.failing]
        if isinstance(outcome, Raised):
            detail.raised = outcome.message
        else:
            detail.returned = json.dumps(outcome)[:20_000]
    raised = assessment.share == 0 and detail.raised and not assessment.mistakes
    verdict = _VERDICTS[calls.stopped] if calls.stopped else "error" if raised else None
    result = item_result(question, notebook, assessment.share, verdict)
    result.task, result.notices = detail, list(attempt.notices)
    result.name_mistakes(assessment.mistakes)
    if calls.stopped:
        result.notices.append(notice(calls.stopped, question.language, limits=question.slot.limits))
    return result


def _answer_for_student(task: Task, arguments: list[Any]) -> bytes:
    """The right answer to a call that the student's code made, or nothing if that call is out of bounds."""
    question = msgspec.msgpack.encode(arguments)
    if len(question) > _LONGEST_QUESTION or any(type(a) is int and abs(a) > _LARGEST_COUNT for a in arguments):
        return b""
    return (_remembered_answer if len(question) < _SHORT_QUESTION else _pickled_answer)(task, question)


def _pickled_answer(task: Task, question: bytes) -> bytes:
    try:
        return pickle.dumps(_portable(task.right_answer(tuple(map(_as_array, msgspec.msgpack.decode(question))))))
    except Exception:
        return b""


_remembered_answer = lru_cache(maxsize=20_000)(_pickled_answer)


def _as_array(value: Any) -> Any:
    """Arrays cross as lists, and the reference wants them back."""
    if not isinstance(value, list) or any(isinstance(entry, dict) for entry in value):
        return value
    try:
        return np.array(value)
    except ValueError:
        return value


def _portable(value: Any) -> Any:
    """Without our own classes, which the student's process cannot import."""
    if isinstance(value, dict):
        return {key: _portable(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_portable, value))
    return value
