"""Judges the model solutions of an assignment's tasks, in the same sandbox and under the same limits as students'."""

from contextlib import closing

from gabarito.exercises.tasks import Task
from gabarito.exercises.validation import model_function, outcomes_of
from gabarito.grader.assign.item_store import ItemStore
from gabarito.grader.assign.questions import TaskQuestion
from gabarito.grader.execute.program import Program
from gabarito.grader.execute.sandbox import Sandbox
from gabarito.grader.judge.generated import guarded
from gabarito.grader.judge.job import Plan
from gabarito.grader.judge.model import ModelCheck, shows_our_doing
from gabarito.grader.judge.tasks import judge_tasks

_SEED = b"model"


def check_tasks(plan: Plan, store: ItemStore, sandbox: Sandbox, check: ModelCheck) -> None:
    assignment, course = plan.assignment, plan.assignment.course_settings
    slots = {use: slot for slot in assignment.slots for use in slot.uses if store.is_task(use)}
    for use, slot in slots.items():
        task = store.catalogue.get(use)
        assert isinstance(task, Task)
        if not task.entry.code:
            continue
        question = TaskQuestion(slot, "en", task, _SEED, shortcuts=())
        cells = [each.entry.code for each in (*task.prerequisites(), task)]
        workspace = plan.workspace("model", plan.shipped)
        with closing(Program(sandbox, cells, workspace, [use], course.limits, slot.limits.memory_mb)) as program:
            (item,) = judge_tasks([question], program, {}, assignment.name, course.libraries, guarded).values()
        if item.verdict != "correct":
            raised = item.task.raised if item.task else None
            check.note(use, item, shows_our_doing(item) or _passes_outside(question, program.digest), raised or "")


def _passes_outside(question: TaskQuestion, draw: str) -> bool:
    """The model solution is the instructor's code, so it may run in this process, like the reference."""
    try:
        cases = question.cases(draw)
        return question.item.assess(cases, outcomes_of(model_function(question.item), cases)).share == 1
    except Exception:
        return False
