"""Finds a few students' submissions without listing the folders of the whole class."""

import os
from collections.abc import Collection
from copy import copy
from pathlib import Path

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.layout import Step
from gabarito.grader.decode.submission import Submission, find_submissions


def submissions_of(
    students: Collection[str], course: Course, assignment: Assignment, groups: dict[str, list[str]]
) -> dict[str, Submission]:
    """What `find_submissions` gives for these students, who must include the members of their groups."""
    # An id may come from a web address, so it must not lead out of the students' folders.
    names = sorted(id for id in students if id and id == Path(id).name and not id.startswith("."))

    def students_in(step: Step, assignment: str) -> list[str]:
        return [id for id in names if os.path.isdir(course.layout.folder(step, assignment, id))]

    narrowed = copy(course)
    narrowed.layout = copy(course.layout)
    narrowed.layout.students_in = students_in  # type: ignore[method-assign]
    return find_submissions(narrowed, assignment, {id: groups[id] for id in students if id in groups})
