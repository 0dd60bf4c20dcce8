"""Has formgrader check typed marks, and save them in files. The `nbgrader_config.py` of `init` names it."""

from pathlib import Path
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat.v4 import new_markdown_cell
from traitlets import Bool

from gabarito.grader.run.formgrader_saving import follow_marks


class CheckTypedMarks(Preprocessor):
    enabled = Bool(True)

    def preprocess(self, nb: Any, resources: Any) -> Any:
        # nbgrader's feedback is made by the same exporter, and only formgrader passes this id.
        if "submission_id" in resources:
            follow_marks()
            script = Path(__file__).with_name("formgrader_marks.js").read_text("utf-8")
            # nbconvert would print a raw cell's script as text.
            cell = new_markdown_cell(f"<script>\n{script}</script>")  # type: ignore[no-untyped-call]
            # Cells have ids only from this version of the format on.
            if nb.nbformat_minor < 5:
                del cell["id"]
            nb.cells.append(cell)
        return nb, resources
