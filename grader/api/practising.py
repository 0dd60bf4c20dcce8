"""Writes the practice site."""

from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.api.languages import known_language
from gabarito.grader.course.course import Course
from gabarito.grader.course.outputs import check_output
from gabarito.grader.publish.practice.site import Site, write_site


def write_practice_site(
    course: Course | None, folder: Path | str, *, language: str | None = None, variants: int = 12, private: bool = False
) -> Site:
    """Writes a static practice site, which opens at `index.html`. Returns what it holds and what was left out.

    Args:
        course: What this course grades is left out, as is what the course around `folder` grades. If there is neither,
            the only statements are those for practice, and the exercises are checked against nobody's.
        folder: Where to write the pages.
        language: By default the course's, or English.
        variants: How many of each item.
        private: Also publish the course's own exercises, blocks and statements.

    Example:
        print(write_practice_site(course, "site", variants=1).withheld)
    """
    if variants < 1:
        raise InputError(f"variants must be 1 or more, not {variants}.")
    language = language and known_language(language)
    check_output(Path(folder, "index.html"), course)
    return write_site(Path(folder), course, language=language, variants=variants, private=private)
