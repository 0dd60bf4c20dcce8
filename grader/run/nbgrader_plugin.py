"""Makes nbgrader's own commands right for generated notebooks. The `nbgrader_config.py` of `init` names these."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbconvert.preprocessors import Preprocessor
from traitlets import Bool

from gabarito.errors import InputError
from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.one_link import write_shared_notebook
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo
from gabarito.grader.course.result import read_result
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.run.grade import grade_class


class GabaritoExporter(NotebookExporter):
    """Takes the place of nbgrader's whole pipeline, which cannot even open a damaged notebook."""

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        ids, course = resources["nbgrader"], Course(Path.cwd())  # nbgrader works from the root
        assignment = course.assignment(ids["assignment"])
        if not assignment.is_generated:
            return super().from_filename(filename, resources, **options)
        folder = course.layout.folder("autograded", assignment.name, ids["student"])
        # nbgrader comes here twice for each notebook, and the second time finds nothing changed.
        try:
            grade_class(course, assignment, students=[ids["student"]])
        except (InputError, CannotConfine) as error:
            raise RuntimeError(f"Gabarito: {error}") from None
        result = read_result(folder)
        for item in result.items if result else []:
            if item.verdict == "grader_fault":
                self.log.error("%s: %s", ids["student"], item.notices[0].text)
        resources["output_extension"] = ".ipynb"
        return (folder / Path(filename).name).read_text("utf-8"), resources


class GabaritoRelease(NotebookExporter):
    """Makes `nbgrader generate_assignment`, and formgrader's Generate button, release the class's shared notebook."""

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        ids, course = resources["nbgrader"], Course(Path.cwd())
        assignment = course.assignment(ids["assignment"])
        if not assignment.is_generated or ids["notebook"] != assignment.name:
            return super().from_filename(filename, resources, **options)
        path = write_shared_notebook(course, assignment, generate(course, assignment).sheets)
        resources["output_extension"] = ".ipynb"
        return path.read_text("utf-8"), resources


class Embargo(Preprocessor):
    """Stops `nbgrader generate_feedback`, which prints every score, while typed scores have to stay hidden."""

    enabled = Bool(True)

    def preprocess(self, nb: Any, resources: Any) -> Any:
        name = resources["nbgrader"]["assignment"]
        if embargo(Course(Path.cwd()).assignment(name)).hides_telling_scores:
            raise RuntimeError(f"Students can still hand {name} in: use `gabarito feedback` until keys are released.")
        return nb, resources
