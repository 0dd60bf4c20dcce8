"""Shows markers each essay's rubric in formgrader. The `nbgrader_config.py` of `init` names it.

The autograded notebook does not hold the rubric, because nbgrader can copy that notebook to its student.
"""

from pathlib import Path
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import from_dict
from traitlets import Bool

from gabarito.errors import InputError
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.cells import cell
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import read_result
from gabarito.templates.markup import literal
from gabarito.templates.notebook_markdown import notebook_markdown
from gabarito.templates.phrases import say

_ID = "gabarito-rubric-"


class ShowRubrics(Preprocessor):
    enabled = Bool(True)

    def preprocess(self, nb: Any, resources: Any) -> Any:
        # nbgrader's feedback is made by the same exporter, and only formgrader passes this id.
        if "submission_id" not in resources or resources["notebook_id"] != resources["assignment_id"]:
            return nb, resources
        try:
            rubrics = _rubrics(Path(resources["metadata"]["path"]), resources["assignment_id"])
        except InputError as error:  # Marking goes on while the course's files are being edited.
            rubrics = {"gabarito-heading": literal(f"Gabarito cannot show the rubrics: {error}")}
        # Formgrader runs each preprocessor twice.
        nb.cells = [each for each in nb.cells if not each.get("id", "").startswith(_ID)]
        for place, each in reversed(list(enumerate(nb.cells))):
            if text := rubrics.get(each.get("id", "")):
                nb.cells.insert(place + 1, from_dict(cell("markdown", f"{_ID}{place}", text)))  # type: ignore[no-untyped-call]
        return nb, resources


def _rubrics(folder: Path, name: str) -> dict[str, str]:
    """The model answer and rubric of each question that people mark, by the id of its answer cell."""
    course, result = Course.around(folder), read_result(folder)
    if not course or not result:
        return {}
    questions = Sheets(course, course.assignment(name)).of(result.variant_of)
    return {
        f"{each.id}-answer": notebook_markdown(
            f"#### {say('report.for_markers', each.language)} {each.title}\n\n{each.solution_for_marker()}"
        )
        for each in questions
        if each.marked_by_hand and each.solution_for_marker()
    }
