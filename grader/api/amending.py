"""Tries an edit of an assignment's file, or of an item's, before it is saved."""

import copy
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment, read_assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.editing import Edit
from gabarito.grader.course.files import write_file
from gabarito.grader.course.term import categories_of
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.run.forecast import Forecast, forecast
from gabarito.templates.causes import worded


def check_edit(course: Course, assignment: Assignment, edit: Edit) -> None:
    """Raises if any command would refuse the edited file."""
    with _as_edited(course, assignment, edit) as (edited_course, edited):
        ItemStore(edited_course.items_folder).check(edited)
        # A snapshot checks the students and items that the file names.
        AssignmentSnapshot(edited_course, edited, list(course.roster)[:1])
        if edited.replaces != assignment.replaces:
            others = {name: course.assignment(name) for name in course.assignment_names()}
            categories_of(course, others | {edited.name: edited})


def forecast_edit(
    course: Course,
    assignment: Assignment,
    edit: Edit,
    students: Collection[str] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Forecast]:
    """Whose grades it would change, by assignment. An item's file may serve several assignments."""
    affected = [assignment]
    if not _is_own_file(course, assignment, edit):
        others = (course.assignment(name) for name in course.assignment_names() if name != assignment.name)
        affected += [each for each in others if any(use.encode() in edit.content for use in each.uses)]
    forecasts = {}
    for each in affected:
        with _as_edited(course, each, edit) as edited:
            snapshots = AssignmentSnapshot(course, each, students), AssignmentSnapshot(*edited, students)
            forecasts[each.name] = forecast(*snapshots, progress)
    return forecasts


def _is_own_file(course: Course, assignment: Assignment, edit: Edit) -> bool:
    return course.root / edit.file == assignment.path


@contextmanager
def _as_edited(course: Course, assignment: Assignment, edit: Edit) -> Iterator[tuple[Course, Assignment]]:
    """The course and the assignment as they would be. The edited file is in a temporary folder.

    A fault is for a page, so it is in the course's language and names files by their place in the course.
    """
    with TemporaryDirectory() as folder:
        try:
            if _is_own_file(course, assignment, edit):
                write_file(path := Path(folder, edit.file), edit.content)
                yield course, replace(read_assignment(path, course.settings), is_served=assignment.is_served)
            else:
                edited = copy.copy(course)
                edited.items_folder = Path(shutil.copytree(course.items_folder, Path(folder, "items")))
                write_file(Path(folder, edit.file), edit.content)
                yield edited, assignment
        except InputError as error:
            problem = worded(error, course.settings.language).replace(folder, str(course.root))
            raise InputError(problem.replace(f"{course.root}{os.sep}", "")) from None
