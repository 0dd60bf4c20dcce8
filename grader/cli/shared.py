"""What several commands need."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gabarito.grader.course.assignment import Assignment
    from gabarito.grader.course.course import Course


def open_assignment(name: str) -> "tuple[Course, Assignment]":
    from gabarito.grader.course.course import Course

    course = Course.find()
    return course, course.assignment(name)


def shown(path: Path) -> str:
    """A path as the user would type it from where they are."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
