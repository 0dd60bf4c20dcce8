"""Judges the generated notebook of one submission."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import NamedTuple

from gabarito.grader.assign.item_store import ItemStore
from gabarito.grader.assign.questions import (
    BlockQuestion,
    EssayQuestion,
    ExerciseQuestion,
    LostQuestion,
    Question,
    TaskQuestion,
)
from gabarito.grader.assign.sheet import rebuild
from gabarito.grader.course.cells import edition_name, grade_cell_name
from gabarito.grader.course.result import ItemResult, Result, Verdict, notice
from gabarito.grader.decode.answers import Answers, code_cells, find_answers
from gabarito.grader.decode.notebook import Notebook
from gabarito.grader.decode.pictures import missing_pictures
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.program import Program
from gabarito.grader.execute.sandbox import CannotConfine, Sandbox
from gabarito.grader.judge.generated_notebook import Autograded
from gabarito.grader.judge.job import Job, Plan
from gabarito.grader.judge.tasks import MissingLibrary, judge_tasks
from gabarito.grader.judge.typed import item_result, judge_block, judge_exercise

_SETTLED = ("correct", "manual", "grader_fault")  # verdicts that hold whichever handout was answered


class _Reading(NamedTuple):
    file: str
    notebook: Notebook
    owner: str  # whose variant it is graded on
    questions: list[Question]
    answers: Answers


def judge_generated(
    plan: Plan,
    store: ItemStore,
    sandbox: Sandbox,
    job: Job,
    notebooks: dict[str, Notebook],
    workspace: Workspace,
    result: Result,
    faults: Mapping[str, str],
) -> bytes:
    """Adds the items and notices to `result`, and returns the autograded notebook."""
    assignment, language = plan.assignment, plan.assignment.language
    expected = f"{assignment.name}.ipynb"
    readings = [_read(plan, store, job, file, notebook) for file, notebook in notebooks.items()]
    # Assignments share items, so a notebook that names another is refused however well it fits.
    ours = [
        r
        for r in readings
        if r.notebook.assignment == assignment.name or (not r.notebook.assignment and r.answers.recognised)
    ]
    if not ours:
        result.readable = False
        result.notices += [
            notice("other_assignment", language, file=r.file, other=r.notebook.assignment) for r in readings
        ]
        return unjudged_generated(plan, store, job, result, "error")
    reading = max(ours, key=lambda r: (_effort(r), r.file == expected)) if len(ours) > 1 else ours[0]
    questions, answers = reading.questions, reading.answers
    result.variant_of = reading.owner
    if len(ours) > 1:
        result.notices.append(notice("several_notebooks", language, file=reading.file))
    elif reading.file != expected:
        result.notices.append(notice("renamed", language, file=reading.file, expected=expected))
    if (named := reading.notebook.student) and named.casefold() != reading.owner.casefold():
        result.notices.append(notice("other_student", language, other=named, student=job.student))
    result.notices += [notice(id, language, item=item) for item, id in answers.chosen.items()]
    autograded = Autograded(assignment, questions, answers)
    tasks = [question for question in questions if isinstance(question, TaskQuestion) and job.paper_marks is None]
    judged = _run_tasks(plan, sandbox, tasks, answers, workspace, result) if tasks else {}
    for question in questions:
        own_cells = any(placed.section == question.id or placed.cell.type != "code" for placed in autograded.added)
        item = judged.get(question.id) or guarded(
            assignment.name, question, partial(_judge, question, assignment.name, answers, job, own_cells)
        )
        if question.id in answers.unread and item.verdict not in _SETTLED:
            item.score, item.verdict = 0, "manual"
            item.notices.append(notice("needs_reading", language, item=item.id))
            result.notices.append(item.notices[-1])
        if lost := missing_pictures(answers.own(question.id), workspace.files):
            item.notices.append(notice("missing_picture", language, item=item.id, files=lost))
            result.notices.append(item.notices[-1])
        if question.use in faults and job.paper_marks is None:
            item = _fault(question, assignment.name, faults[question.use])
        editions = reading.notebook.editions
        if editions and edition_name(item.id, question.edition) not in editions and item.verdict not in _SETTLED:
            item = item_result(question, assignment.name, 0, "manual")
            item.notices = [notice("older_handout", language, item=item.id)]
            result.notices += item.notices
        if question.slot.settings.annul:
            item = item_result(question, assignment.name, 1)
            item.notices = [notice("annulled", language)]
        result.items.append(item)
        result.unanswered += (
            [(assignment.name, item.id)] if item.verdict == "blank" and item.kind != "true_false" else []
        )
    _name_cells(result.items, plan, store)
    return autograded.notebook(result)


def unjudged_generated(plan: Plan, store: ItemStore, job: Job, result: Result, verdict: Verdict) -> bytes:
    """Gives every item this verdict, and returns a notebook in which a person can mark them."""
    questions = rebuild(plan.assignment, store, *job.variants[job.student])
    result.items += [item_result(question, plan.assignment.name, 0, verdict) for question in questions]
    _name_cells(result.items, plan, store)
    return Autograded(plan.assignment, questions, Answers([], False)).notebook(result)


def _name_cells(items: list[ItemResult], plan: Plan, store: ItemStore) -> None:
    # A question that could not be rebuilt does not know whether it was an essay.
    for item, slot in zip(items, plan.assignment.slots, strict=True):
        item.cell = grade_cell_name(slot.id, store.is_essay(slot))


def _read(plan: Plan, store: ItemStore, job: Job, file: str, notebook: Notebook) -> _Reading:
    named = (notebook.student or "").casefold()
    owner = next((id for id in job.variants if id.casefold() == named), job.sender or job.student)
    questions = rebuild(plan.assignment, store, *job.variants[owner])
    return _Reading(
        file, notebook, owner, questions, find_answers(notebook, [question.asked() for question in questions])
    )


def _effort(reading: _Reading) -> tuple[int, bool]:
    """Picks the notebook that was worked in, when a blank copy or a scratch one was handed in beside it."""
    return reading.answers.count([each.asked() for each in reading.questions]), bool(reading.notebook.assignment)


def _run_tasks(
    plan: Plan, sandbox: Sandbox, tasks: list[TaskQuestion], answers: Answers, workspace: Workspace, result: Result
) -> dict[str, ItemResult]:
    name, course = plan.assignment.name, plan.assignment.course_settings
    most_memory = max(task.slot.limits.memory_mb for task in tasks)
    cells = code_cells(answers, [task.asked() for task in tasks])
    own_cells = {
        task.id: [n for n, source in enumerate(cells) if any(own.source in source for own in answers.own(task.id))]
        for task in tasks
    }
    program = Program(sandbox, cells, workspace, [task.use for task in tasks], course.limits, most_memory)
    with closing(program):
        judged = judge_tasks(tasks, program, own_cells, name, course.libraries, guarded)
    result.notices += program.notices(course.language)
    return judged


def _judge(question: Question, notebook: str, answers: Answers, job: Job, own_cells: bool) -> ItemResult:
    if isinstance(question, LostQuestion):
        return _fault(question, notebook, question.cause)
    if isinstance(question, ExerciseQuestion):
        return judge_exercise(question, notebook, answers.typed[question.id])
    if isinstance(question, BlockQuestion):
        return judge_block(question, notebook, answers.typed[question.id])
    if job.paper_marks is not None:
        mark, points = job.paper_marks.get(question.id), question.slot.points
        return item_result(question, notebook, (mark or 0) / (points or 1), "manual" if mark is None else None)
    assert isinstance(question, EssayQuestion)
    # The essay may be in a cell of the student's own, and only a person can tell.
    result = item_result(question, notebook, 0, "manual" if answers.texts[question.id] or own_cells else "blank")
    result.answer = answers.texts[question.id][:100_000]
    return result


def guarded(notebook: str, question: Question, judge: Callable[[], ItemResult]) -> ItemResult:
    try:
        return judge()
    except (CannotConfine, OSError):  # the machine's trouble, which stops the run
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, MissingLibrary) else f"{type(error).__name__}: {error}"
        return _fault(question, notebook, cause)


def _fault(question: Question, notebook: str, cause: str) -> ItemResult:
    result = item_result(question, notebook, 0, "grader_fault")
    result.notices = [notice("grader_fault", question.language, item=question.id, cause=cause[:1000])]
    return result
