"""Feedback and the report in a plain nbgrader course."""

import json

import pytest

from gabarito.grader.course.cells import cell, nbgrader_metadata, notebook_bytes
from gabarito.grader.course.course import Course
from gabarito.grader.keep.database import transaction
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.publish.report import analyse, write_report
from gabarito.grader.run.grade import grade_class
from support.browser import PHONE, chromium, opened, overflows
from support.courses import hand_in, run_program

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
WRONG = f"""
def square(x):
    total = 0
    for step in range(abs(int(x))):
        total = total + abs(x) if step < 50 else total - min(step, len(str(x)))
    return max(total, 0) if isinstance(x, int) else float(total)
from IPython.display import HTML, display
display({{"image/png": "{PNG}"}}, raw=True)
display(HTML("<script>alert(1)</script>"))
print("<b>printed</b>")
"""
HIDDEN = """assert square(2) == 4
### START SECRET
def helper():
    raise ValueError(str(31337)[:0])
print(7700 + 77)
assert square(123) == 15129
### STOP SECRET"""


def marked(type, id, source, **role):
    return cell(type, id, source, nbgrader=nbgrader_metadata(id, **role))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("plain")
    (root / "nbgrader_config.py").write_text(
        'c.CourseDirectory.feedback_directory = "returned"\n'
        'c.ClearHiddenTests.begin_test_delimeter = "START SECRET"\n'
        'c.ClearHiddenTests.end_test_delimeter = "STOP SECRET"\n'
    )
    task = cell(
        "markdown",
        "neat",
        "Be neat.\n=== BEGIN MARK SCHEME ===\nOne point for docstrings\n=== END MARK SCHEME ===",
        nbgrader=nbgrader_metadata("neat", solution=False, points=1) | {"grade": False, "task": True},
    )
    solution = "def square(x):\n    ### BEGIN SOLUTION\n    return pow(x, 2)\n    ### END SOLUTION"
    first = [
        cell("markdown", "intro", "# Squares\n\nCompute $x^2$."),
        cell("markdown", "odd", r"Only MathJax knows $\bbox[red]{x}$."),
        marked("code", "square", solution, solution=True),
        marked("code", "visible", "assert square(60) == 3600, 'sixty'", solution=False, points=1),
        marked("code", "hidden", HIDDEN, solution=False, points=2),
        cell("code", "after", "helper()"),
        marked("markdown", "why", "Because.", solution=True, points=1),
        task,
    ]
    source = root / "source" / "ps1"
    source.mkdir(parents=True)
    (source / "one.ipynb").write_bytes(notebook_bytes(first))
    (source / "two.ipynb").write_bytes(notebook_bytes([marked("code", "free", "pass", solution=False, points=4)]))
    released = run_program(root, "nbgrader", "generate_assignment", "ps1")
    assert released.returncode == 0, released.stderr
    course = Course(root)
    for student, code in {"a": WRONG, "b": WRONG.replace("total", "acc"), "c": "square = lambda x: x * x"}.items():
        notebook = json.loads((root / "release/ps1/one.ipynb").read_text())
        notebook["cells"][2]["source"] = code
        notebook["cells"][6]["source"] = "```svg\n<script>alert(2)</script>\n```"
        hand_in(course, student, notebook, "one.ipynb", "ps1")
        hand_in(course, student, (root / "release/ps1/two.ipynb").read_bytes(), "two.ipynb", "ps1")
    grade_class(course, course.assignment("ps1"))
    with transaction(course.layout, write=True) as database:
        statement = (
            "UPDATE comment SET manual_comment = :text WHERE cell_id IN (SELECT id FROM base_cell WHERE name = :cell)"
        )
        database.run(statement, [{"text": "No loop is needed.", "cell": "square"}])
    write_feedback(course, course.assignment("ps1"))
    return course


def test_each_notebook_has_a_page_with_the_whole_score(course):
    folder = course.root / "returned/c/ps1"
    assert sorted(path.name for path in folder.iterdir()) == ["one.html", "two.html"]
    assert "<strong>7</strong> / 9" in (folder / "two.html").read_text()


def test_hidden_tests_their_output_and_mark_schemes_stay_hidden(course):
    secrets = ["15129", "7777", "31337", "docstrings", "SECRET"]
    autograded = (course.root / "autograded/a/ps1/one.ipynb").read_text()
    page = (course.root / "returned/a/ps1/one.html").read_text()
    assert [secret for secret in secrets if secret not in autograded] == []
    assert [secret for secret in [*secrets, "pow(x"] if secret in page] == []
    assert "assert square(2) == 4" in page
    assert "AssertionError: sixty" in page


def test_cells_outputs_and_comments_are_shown_and_inert(course):
    with chromium() as browser, opened(browser, course.root / "returned/a/ps1/one.html", PHONE) as page:
        text = page.locator("main").inner_text()
        for expected in ("<b>printed</b>", "<script>alert(2)</script>", "No loop is needed.", "Only MathJax"):
            assert expected in text
        assert page.locator("script").count() == 0
        assert page.locator("math").count() == 1
        assert page.locator("img").evaluate("picture => picture.decode().then(() => picture.naturalWidth)") == 1
        assert not overflows(page)


def test_the_report_compares_answer_cells(course):
    assignment = course.assignment("ps1")
    assert [(each.id, list(each.code)) for each in analyse(course, assignment).likenesses] == [
        ("one/square", ["a", "b"])
    ]
    assert "one/hidden" in write_report(course, assignment).read_text()
