"""Writes each mark into `marks/` as formgrader saves it, so that no mark is only in the gradebook."""

import logging
from functools import cache
from pathlib import Path
from typing import Any

from nbgrader.api import Comment, Grade
from sqlalchemy import event
from sqlalchemy.orm import Session

from gabarito.errors import InputError
from gabarito.grader.course.course import Course
from gabarito.grader.keep.snapshot import AssignmentSnapshot

_MARKED = "gabarito_marked"


@cache
def follow_marks() -> None:
    """Call it in formgrader's process."""
    event.listen(Session, "before_flush", _note_marked)
    event.listen(Session, "after_commit", _copy_marks)


def _note_marked(session: Session, *_: Any) -> None:
    for row in session.dirty:
        if isinstance(row, Grade | Comment):
            submission = row.notebook.assignment
            session.info.setdefault(_MARKED, set()).add((submission.name, submission.student_id))


def _copy_marks(session: Session) -> None:
    for assignment, student in session.info.pop(_MARKED, ()):
        url = session.get_bind().engine.url
        try:
            beside = Path(url.database).parent if url.database and url.get_backend_name() == "sqlite" else None
            course = Course.around(beside) or Course.find()
            AssignmentSnapshot(course, course.assignment(assignment), [student])  # Reading the marks copies them.
        except (InputError, OSError) as error:
            # The mark is safe in the gradebook, so a slip in the course's files must not stop the marking.
            logging.getLogger(__name__).warning("The mark reaches marks/ with the next gabarito command: %s", error)
