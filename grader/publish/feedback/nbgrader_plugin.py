"""Makes `nbgrader generate_feedback`, and formgrader's Generate Feedback button, write Gabarito's page."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter

from gabarito.errors import InputError
from gabarito.grader.course.course import Course
from gabarito.grader.publish.feedback import write_feedback


class GabaritoFeedback(HTMLExporter):
    """Takes the place of nbgrader's page, which would show every score whatever the embargo hides."""

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        ids, course = resources["nbgrader"], Course(Path.cwd())  # nbgrader works from the course's root.
        try:
            assignment = course.assignment(ids["assignment"])
            if not assignment.is_generated:
                return super().from_filename(filename, resources, **options)
            pages = {path.stem: path for path in write_feedback(course, assignment, students=[ids["student"]])}
        except InputError as error:
            raise RuntimeError(f"Gabarito: {error}") from None
        if ids["notebook"] not in pages:
            raise RuntimeError(f"Gabarito: {ids['student']} has no current result. Run `gabarito grade` first.")
        resources["output_extension"] = ".html"
        return pages[ids["notebook"]].read_text("utf-8"), resources
