"""Tries model solutions in the sandbox, for `validate` and `generate`, before any student depends on them."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.course import Course
from gabarito.grader.course.data_folders import hidden_paths
from gabarito.grader.decode.submission import shipped_files
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.judge.model import ModelCheck
from gabarito.grader.judge.submission import Judge
from gabarito.grader.keep.snapshot import own_item_files
from gabarito.grader.run.plan import plan_for, source_notebooks


def check_models(course: Course, assignment: Assignment, *, tasks: bool = True, written: bool = True) -> ModelCheck:
    """Of the assignment's `tasks`, and of its `written` notebooks as they now stand in `source/`.

    Finds nothing on a machine that cannot confine code, where `grade` refuses to run anyway.
    """
    masters = [source.as_master() for source in source_notebooks(course, assignment).values() if written]
    python = [master for master in masters if master.is_python]
    assignment = assignment if tasks else replace(assignment, slots=[])
    plan = plan_for(course, assignment, python, shipped_files(course, assignment), own_item_files(course), True)
    try:
        with closing(Judge(plan, course.items_folder, hidden_paths(course))) as judge:
            return judge.model_check
    except CannotConfine:
        return ModelCheck()


def check_task_models(course: Course, tasks: Iterable[str]) -> ModelCheck:
    """Each task is tried with the files and limits of every assignment that uses it, or else with the course's."""
    wanted, found = dict.fromkeys(tasks), ModelCheck()
    assignments = [course.assignment(name) for name in course.assignment_names()] if wanted else []
    used = {use for assignment in assignments for slot in assignment.slots for use in slot.uses}
    spare = [Slot(use, ItemSettings(use=use), course.settings.limits) for use in wanted if use not in used]
    for assignment in [*assignments, Assignment("-", Path("-"), "", course.settings, spare)]:
        if slots := [slot for slot in assignment.slots if wanted.keys() & slot.uses]:
            check = check_models(course, replace(assignment, slots=slots), written=False)
            found.faults |= check.faults
            found.doubts |= check.doubts
    return found
