"""Makes a course."""

from pathlib import Path

from gabarito.grader.api.languages import known_language
from gabarito.grader.course import create
from gabarito.grader.course.course import Course


def create_course(folder: Path | str, language: str = "en") -> Course:
    """Makes a course with a secret, a sample roster and ready assignments. It overwrites no file.

    Args:
        folder: A new folder, or an nbgrader course to add Gabarito to.
        language: What students read: "en" or "pt-BR".

    Example:
        print(create_course("statistics", "pt-BR").assignment_names())
    """
    return create.create_course(Path(folder), known_language(language))
