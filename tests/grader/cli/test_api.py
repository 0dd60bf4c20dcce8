"""What `gabarito.grader` exports."""

import ast
import inspect
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from gabarito import grader
from support.courses import answered, hand_in, make_course

# `generate` is shown in docs/reference.md, whose examples run too.
FUNCTIONS = [name for name in grader.__all__ if inspect.isfunction(getattr(grader, name))]
# These are slow or need a filled-in sheet, and the tests of their commands call them.
NOT_RUN_HERE = ("run_demo", "collect_answer_sheet")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    items = '[[item]]\nuse = "split_diagnostic"\n[[item]]\nuse = "essay_error_rate"'
    course = make_course(tmp_path_factory.mktemp("api"), items, 1)
    for path in (course.root / "assignments").iterdir():
        if path.stem != "hw":
            path.unlink()
    with zipfile.ZipFile(course.root / "submissions.zip", "w") as archive:
        archive.write(hand_in(course, "s001", answered(course, "s001")), "s001.ipynb")
    grader.grade_class(course, course.assignment("hw"))
    return course.root


def test_type_checkers_see_the_same_names_and_no_subpackage_hides_one():
    tree = ast.parse(Path(grader.__file__).read_text())
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    declared = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert declared == grader._MODULE_OF
    assert [name for name in declared if find_spec(f"gabarito.grader.{name}")] == []


def test_a_name_is_imported_only_when_it_is_used():
    script = (
        "import sys, gabarito.grader.cli; assert 'msgspec' not in sys.modules\n"
        "from gabarito.grader import Course, export, grade_class, set_mark, standing\n"
        "assert not {'numpy', 'nbgrader'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_each_parameter_and_its_example_runs(name, graded, tmp_path, monkeypatch):
    function = getattr(grader, name)
    description, example = inspect.getdoc(function).split("Example:\n")
    assert re.findall(r"^    (\w+): ", description, re.MULTILINE) == list(inspect.signature(function).parameters)
    assert f"{name}(" in example
    if name not in NOT_RUN_HERE:
        monkeypatch.chdir(shutil.copytree(graded, tmp_path / "course"))
        course = grader.Course(".")
        names = {each: getattr(grader, each) for each in grader.__all__}
        exec(textwrap.dedent(example), names | {"course": course, "assignment": course.assignment("hw")})


def test_the_first_versions_import_paths_give_the_same_objects():
    from gabarito.errors import InputError
    from gabarito.grader.assign.generate import generate
    from gabarito.grader.course.course import Course
    from gabarito.grader.keep.standings import standings
    from gabarito.grader.publish.feedback import write_feedback
    from gabarito.grader.run.grade import grade_class

    for each in (Course, InputError, generate, grade_class, standings, write_feedback):
        assert getattr(grader, each.__name__) is each


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda course: grader.export(course, None, "cvs"), "Did you mean 'csv'"),
        (lambda course: grader.create_course(course.root / "new", "pt"), "Did you mean 'pt-BR'"),
        (lambda course: grader.validate_items(course, seeds=0), "1 or more"),
    ],
)
def test_what_the_command_line_would_refuse_is_refused(graded, call, words):
    with pytest.raises(grader.InputError, match=words):
        call(grader.Course(graded))
