"""What several commands need."""

from pathlib import Path

from gabarito import grader


def open_assignment(name: str) -> "tuple[grader.Course, grader.Assignment]":
    course = grader.Course.find()
    return course, course.assignment(name)


def save(path: Path, content: bytes | str) -> None:
    from gabarito.grader.course.outputs import write_output

    write_output(path, content, grader.Course.around())


def shown(path: Path) -> str:
    """A path as the user would type it from where they are."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
