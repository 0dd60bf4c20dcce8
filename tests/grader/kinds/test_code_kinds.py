"""A class, a scored model and an output to mark, from their skeletons through the real engine."""

import html
import json
import re
from datetime import UTC, datetime

import nbformat
import numpy as np
import pytest

from gabarito.grader import set_mark, standings, write_feedback
from gabarito.grader.assign.generate import generate
from gabarito.grader.course.new_item import write_item
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.publish.export.gradescope.results import results_of
from gabarito.grader.publish.feedback.own_cells import own_cells
from gabarito.grader.run.check import check_notebook
from gabarito.grader.run.formgrader_rubrics import ShowRubrics
from gabarito.grader.run.grade import grade_class
from gabarito.grader.run.plan import make_plan
from support.courses import make_course, questions_of, result_of, submit
from support.notebooks import item_of

ITEMS = {"Centre": "class_task", "zone": "scored_model", "waits": "marked_output"}
CENTRE = (
    "class Centre:\n{body}    def fit(self, X):\n        {fit}\n    def transform(self, X):\n        return {gives}"
)
ZONE = "def zone(X_train, y_train, X_test):\n    "
CIRCLE = "np.where(np.hypot(X_test.east, X_test.north) < {}, 'inner', 'outer')"
PLOT = "import matplotlib.pyplot as plt\ndef waits(minutes, bins):\n    "
PICTURE = "from IPython.display import HTML, SVG, display\n" + PLOT
ANSWERS = {
    "right": {
        "Centre": "from sklearn.base import BaseEstimator\n"
        "class Means:\n    def __init__(self, X):\n        self.values = X.mean(0)\n"
        + CENTRE.format(body="", fit="self.m = Means(X); return self", gives="X - self.m.values").replace(
            "Centre:", "Centre(BaseEstimator):"
        ),
        "zone": ZONE + f"return pd.Series({CIRCLE.format(1.2)}).sample(frac=1)",
        "waits": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\ndef waits(minutes, bins):\n"
        "    figure, axes = plt.subplots(); axes.hist(minutes, bins); plt.show()\n"
        "    return figure, pd.DataFrame({'n': range(70)})",
    },
    "blank": {},
    "slips": {
        "Centre": CENTRE.format(body="    seen = []\n", fit="self.seen.append(X.mean(0))", gives="X - self.seen[0]"),
        "zone": ZONE + f"return {CIRCLE.format(0.8)}",
        "waits": PLOT + "plt.hist(minutes)\n    raise ValueError('<b>late</b>')",
    },
    "global": {
        "Centre": CENTRE.format(body="", fit="pass", gives="data - X.mean(0)").replace(
            "transform(self, X)", "transform(self, data)"
        ),
        "zone": ZONE + "raise ValueError(X_test.east.tolist())",
        "waits": PICTURE + "display(HTML('<script>1</script>'), SVG('<svg onload=\"1\"/>'))\n"
        "    display({'image/png': '\"><script>2</script>'}, raw=True)",
    },
    "library": {
        "Centre": "from sklearn.preprocessing import StandardScaler\n"
        "class Centre(StandardScaler):\n    def __init__(self):\n        super().__init__(with_std=False)",
        "zone": ZONE
        + "if len(X_train) == 3000:\n        X_test.to_csv('kept.csv')\n        open(f'/root/{X_test.east[0]}')\n"
        "    raise ValueError(open('kept.csv').read())",
        "waits": "plt.hist([1, 2, 3])",
    },
    "word": {"Centre": "WORD = 'one'", "waits": "def waits(minutes, bins):\n    return WORD"},
    "broken": {
        "Centre": "class Centre:\n    def fit(self, X)\n        pass",
        "zone": ZONE + "return y_train",
        "waits": "def waits(minutes, bins:\n    pass",
    },
}
STUDENTS = {name: f"s{number:03}" for number, name in enumerate(ANSWERS, 1)}


def assign(course, heading):
    (course.root / "assignments/hw.toml").write_text(heading + "".join(f'\n[[item]]\nuse = "{id}"' for id in ITEMS))
    return course.assignment("hw")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("kinds"), '[[item]]\nuse = "gini"', len(ANSWERS))
    for name, kind in ITEMS.items():
        write_item(course, kind, name)
    generate(course, assignment := assign(course, ""))
    for name, answers in ANSWERS.items():
        submit(course, STUDENTS[name], answers)
    grade_class(course, assignment)
    write_feedback(course, assignment)
    return course


def item(course, name, id):
    return item_of(result_of(course, STUDENTS[name]), id)


def page(course, name):
    return (course.root / "feedback" / STUDENTS[name] / "hw/hw.html").read_text()


def outputs(course, name):
    cells = json.loads((course.root / "autograded" / STUDENTS[name] / "hw/hw.ipynb").read_text())["cells"]
    return next(cell["outputs"] for cell in cells if cell["id"] == "waits-answer")


def test_verdicts(course):
    assert {name: [item(course, name, id).verdict for id in ITEMS] for name in ANSWERS} == {
        "right": ["correct", "correct", "manual"],
        "blank": ["blank", "blank", "blank"],
        "slips": ["wrong", "partial", "manual"],
        "global": ["error", "error", "manual"],
        "library": ["wrong", "error", "manual"],
        "word": ["manual", "blank", "manual"],
        "broken": ["error", "error", "manual"],
    }
    assert [item(course, name, "Centre").mistake for name in ("slips", "library")] == [
        "shares_state",
        "library_shortcut",
    ]


@pytest.mark.parametrize("name", ["slips", "global"])
def test_the_failing_calls_fail_when_pasted(course, name):
    pasted = html.unescape(re.search(r'class="wrap call"><code>(.*?)</code>', page(course, name), re.DOTALL)[1])
    definition, _, call = pasted.rpartition("\n")

    def outcome(answer):
        exec(f"{answer}\n{definition}", names := {"np": np})
        try:
            return eval(call, names).tolist()
        except NameError as error:
            return str(error)

    assert outcome(ANSWERS[name]["Centre"]) != outcome(ANSWERS["right"]["Centre"])


def test_a_models_credit_follows_its_metric_on_the_students_own_rows(course):
    question, result = questions_of(course, STUDENTS["slips"])[1], item(course, "slips", "zone")
    X_test, labels = question.item.tables.hidden.at(question.item.sample_of(question.origin.seed))
    accuracy = np.mean(eval(CIRCLE.format(0.8), {"np": np, "X_test": X_test}) == labels)
    assert (result.task.metric, result.score) == pytest.approx((accuracy, (accuracy - 0.6) / 0.25))
    assert f"accuracy: {accuracy:.4f}" in page(course, "slips")


def test_errors_quote_only_rows_of_the_handout(course):
    training = questions_of(course, "s001")[1].item.tables.training
    assert (
        item(course, "global", "zone").task.raised[:200]
        == f"ValueError: {training.features.east[2250:].tolist()}"[:200]
    )
    saved = item(course, "library", "zone")
    assert (saved.task.raised.partition(":")[0], saved.notices) == ("FileNotFoundError", [])
    assert len((course.handout_folder("hw", "s001") / "zone.csv").read_text().splitlines()) == 3001


def test_the_marker_and_the_student_see_pictures_and_text_alone(course):
    table, picture = sorted(outputs(course, "right"), key=lambda each: "data" in each)
    assert (list(picture["data"]), len(table["text"].splitlines())) == (["image/png"], 71)
    assert picture["data"]["image/png"] in page(course, "right")
    assert [each["output_type"] for each in outputs(course, "slips")] == ["display_data", "stream"]
    assert "&lt;b&gt;late" in page(course, "slips")
    assert {each["output_type"] for each in outputs(course, "global")} == {"stream"}
    assert "<script" not in page(course, "global") + str(outputs(course, "global"))


def test_formgrader_alone_adds_the_rubric(course):
    folder = course.root / "autograded/s001/hw"
    assert "axes are labelled" not in (folder / "hw.ipynb").read_text() + page(course, "right")
    resources = {"submission_id": "1", "notebook_id": "hw", "assignment_id": "hw", "metadata": {"path": folder}}
    shown, _ = ShowRubrics().preprocess(nbformat.read(folder / "hw.ipynb", 4), resources)
    assert sum("axes are labelled" in cell.source for cell in shown.cells) == 1


def test_gradescopes_marker_sees_the_outputs_and_nobody_the_metric(course):
    assignment, student = course.assignment("hw"), STUDENTS["slips"]
    standing = next(each for each in standings(course, assignment) if each.student.id == student)
    plan = make_plan(AssignmentSnapshot(course, assignment), confined=True)
    shown = own_cells(course.root / "autograded" / student / "hw/hw.ipynb").outputs
    results = results_of(
        standing.result, standing.breakdown, datetime.now(UTC), plan, questions_of(course, student), shown
    )
    _, zone, waits = results["tests"]
    assert (zone["visibility"], "accuracy" in zone["output"]) == ("after_published", True)
    assert ("score" in waits, waits["output"].count("<img"), "&lt;b&gt;late" in waits["output"]) == (False, 1, True)


def test_the_visible_checks_run_from_the_handouts_folder(course):
    path = course.handout_folder("hw", "s001") / "answered.ipynb"
    path.write_bytes((course.root / "submitted/s001/hw/hw.ipynb").read_bytes())
    checked = check_notebook(path)
    assert checked.passed
    assert checked.items["zone"][0][1].startswith("accuracy on 750 held-out rows: 0.")


def test_a_mark_lasts_until_the_output_changes_and_the_metric_waits_for_the_keys(course):
    assignment, student = assign(course, "resubmission = true"), STUDENTS["word"]

    def score_after(helper, zone):
        submit(course, student, {"Centre": helper, "zone": zone, "waits": "def waits(minutes, bins):\n    return WORD"})
        grade_class(course, assignment, students=[student])
        return next(each for each in standings(course, assignment) if each.student.id == student).items[2].score

    set_mark(course, assignment, student, "waits", 0.5)
    assert score_after("WORD = 'one'", ANSWERS["slips"]["zone"]) == 0.5
    write_feedback(course, assignment, students=[student])
    assert f"{item(course, 'word', 'zone').task.metric:.4f}" not in page(course, "word")
    assert score_after("WORD = 'two'", "") is None
