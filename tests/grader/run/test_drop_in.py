"""`gabarito grade` in place of `nbgrader autograde`, compared with the real thing."""

import importlib.util
import json
import shutil
from pathlib import Path

import nbformat
import pytest

from support.courses import answered, hand_in, make_course, result_of, run_cli
from support.notebooks import code, markdown
from support.plain_course import (
    essay,
    gradebook,
    graded,
    locked,
    nbgrader,
    query,
    released_with,
    solution,
    task,
    write_notebook,
)

CONFIG = """
c = get_config()
c.CourseDirectory.submitted_directory = "entregas"
c.CourseDirectory.db_url = "sqlite:///notas.db"
c.CourseDirectory.ignore.append("*.tmp")
c.Execute.timeout = 2
c.Execute.shutdown_kernel = "immediate"
c.LateSubmissionPlugin.penalty_method = "zero"
"""
SAME = {
    "visible_and_hidden": "assert square(2) == 4\n"
    "### BEGIN HIDDEN TESTS\nassert square(-31) == 961\n### END HIDDEN TESTS",
    "partial": "0.25 * (square(1) == 1) + 0.5 * (square(3) == 9)",
    "true": "square(2) == square(2)",
    "text": "'0.5'",
    "silenced": "0.5;",
    "stderr": "import sys; print('oh', file=sys.stderr)",
    "files": "import os, helper\nassert open('data/table.csv').read() == helper.TEXT\n"
    "assert not os.path.exists('junk.tmp')",
    "source": "import inspect; assert 'x' in inspect.getsource(square)",
    "magic": "%time assert square(5) == 25\nlines = !echo hello\nassert lines == ['hello']",
    "environment": "import os; assert os.environ['NBGRADER_EXECUTION'] == 'autograde'",
    "not_colab": "try:\n    import google.colab\n    raise SystemError\nexcept ImportError:\n    pass",
    "display": "display({'a': 1}); print('fine')",
    "writes": "open('for_the_next', 'w').write('x'); None",
}
# What nbgrader gives, and what we do.
DIFFERENT = {
    "numpy_zero": ("np.float64(0.0)", 1, 0),
    "numpy_half": ("np.float32(0.5)", 1, 0.5),
    "false": ("False", 1, 0),
    "negative": ("-1", 1, 0),
    "nan": ("float('nan')", 1, 0),
    "warning": ("import warnings; warnings.warn('old')", 0, 1),
}
RIGHT = "def square(x):\n    return x * x"
STUDENTS = {
    "right": {"square": RIGHT, "why": "Because."},
    "fits_the_visible": {"square": "def square(x):\n    return 2 * x"},
    "blank": {},
    "syntax": {"square": "def square(x)\n    return x * x"},
    "loops_at_the_end": {"square": f"{RIGHT}\nwhile True: pass"},
    "edits_tests": {"square": "def square(x):\n    return 0", "visible_and_hidden": "pass"},
    "late": {"square": RIGHT},
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("plain") / "released"
    cells = [
        markdown("# Squares"),
        locked("imports", "import numpy as np"),
        solution("square", "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"),
        *(graded(id, source) for id, source in SAME.items()),
        *(graded(id, source) for id, (source, *_) in DIFFERENT.items()),
        essay("why"),
        task("plot"),
    ]
    write_notebook(root / "source/ps1/a.ipynb", cells)
    write_notebook(root / "source/ps1/b.ipynb", [solution("free", "x = 1"), graded("other", "assert x == 1")])
    (root / "source/ps1/data").mkdir()
    (root / "source/ps1/data/table.csv").write_text("1,2")
    (root / "source/ps1/helper.py").write_text("TEXT = '1,2'")
    (root / "nbgrader_config.py").write_text(CONFIG)
    nbgrader(root, "generate_assignment", "ps1")
    query(root / "notas.db", "UPDATE assignment SET duedate = '2027-03-01 12:00:00.000000'")
    return root


def hand_in_plain(root, student, cells, name="a.ipynb"):
    write_notebook(root / "entregas" / student / "ps1" / name, cells)


@pytest.fixture
def root(released, tmp_path):
    return shutil.copytree(released, tmp_path / "ours")


def test_scores_equal_nbgraders_except_where_it_is_wrong(root, tmp_path):
    for student, answers in STUDENTS.items():
        hand_in_plain(root, student, released_with(root / "release/ps1/a.ipynb", answers))
        folder = root / "entregas" / student / "ps1"
        hour = "10:00:01" if student == "late" else "08:59:59"
        (folder / "timestamp.txt").write_text(f"2027-03-01 {hour}.000001 America/Sao_Paulo")
        (folder / "helper.py").write_text("TEXT = 'forged'")
        (folder / "junk.tmp").touch()
    hand_in_plain(root, "right", released_with(root / "release/ps1/b.ipynb", {"free": "x = 1"}), "b.ipynb")
    theirs = shutil.copytree(root, tmp_path / "theirs")
    nbgrader(theirs, "autograde", "ps1")
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.name != "notas.db"}
    run = run_cli(root / "source", "grade", "ps1")
    assert run.returncode == 0, run.stderr
    assert {path: path.read_bytes() for path in before} == before
    ours, expected = gradebook(root / "notas.db"), gradebook(theirs / "notas.db")
    # nbgrader pays an untouched handout for the tests that need no answer.
    tests = [("blank", "a", id) for id in (*SAME, *DIFFERENT)]
    assert sum(expected.pop(key)[0] for key in tests) > 0 == sum(ours.pop(key)[0] for key in tests)
    for cause in ("earns no points", "numpy_half scores the value", "warning showed a Python warning"):
        assert cause in run.stdout.partition("Scored unlike nbgrader")[2]
    for student in STUDENTS.keys() - {"blank"}:
        for id, (_, nbgraders, right) in DIFFERENT.items():
            assert (expected.pop((student, "a", id))[0], ours.pop((student, "a", id))[0]) == (nbgraders, right)
    # The whole score is lost, whatever it is; and nbgrader leaves no comment on a notebook that is missing.
    assert ours.pop(("late", "a"))[1] > 0
    assert expected.pop(("late", "a"))[1] > 0
    for student in STUDENTS.keys() - {"right"}:
        for book in (ours, expected):
            del book[student, "b", "free", "comment"], book[student, "b"]
    assert ours == expected
    nbgrader(root, "generate_feedback", "ps1")
    assert (root / "feedback/right/ps1/timestamp.txt").exists()
    assert "fine" in (root / "feedback/right/ps1/a.html").read_text()
    nbformat.validate(nbformat.read(root / "autograded/syntax/ps1/a.ipynb", 4))
    assert "Skipped 7" in run_cli(theirs, "grade", "ps1").stdout
    assert "judged 7" in run_cli(theirs, "grade", "ps1", "--force").stdout
    assert "judged 0" in run_cli(root, "grade", "ps1").stdout


def test_the_example_course_that_ships_with_nbgrader(tmp_path):
    guide = Path(importlib.util.find_spec("nbgrader").origin).parent / "docs/source/user_guide"
    ours = tmp_path / "ours"
    for folder in ("source", "submitted"):
        shutil.copytree(guide / folder, ours / folder)
    shutil.copy(guide / "autotests.yml", ours)
    (ours / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.shutdown_kernel = 'immediate'")
    for name in ("ps1", "ps1_autotest"):
        nbgrader(ours, "generate_assignment", name)
    for student, folder in (("solved", "source"), ("untouched", "release")):
        shutil.copytree(ours / folder / "ps1_autotest", ours / "submitted" / student / "ps1_autotest")
    theirs = shutil.copytree(ours, tmp_path / "theirs")
    for name in ("ps1", "ps1_autotest"):
        nbgrader(theirs, "autograde", name)
        assert run_cli(ours, "grade", name).returncode == 0
    expected = gradebook(theirs / "gradebook.db")
    assert sum(value[0] or 0 for key, value in expected.items() if len(key) == 3 and key[0] == "solved") > 0
    assert gradebook(ours / "gradebook.db") == expected


def test_damaged_and_runaway_notebooks_score_as_the_clean_one(root):
    def cells():
        return released_with(root / "release/ps1/a.ipynb", STUDENTS["right"])

    stub = released_with(root / "release/ps1/a.ipynb", {})
    versions = {
        "clean": cells(),
        "stripped": [markdown("Name: simulated"), *(cell | {"metadata": {}} for cell in cells())],
        "tests_deleted": [cell for cell in cells() if cell["cell_type"] != "code" or "def square" in cell["source"]],
        "reversed": cells()[::-1],
        "doubled": [*cells()[:3], stub[2], *cells()[2:]],
        "stub_copied_after": [*cells()[:3], stub[2], *cells()[3:]],
        "retyped": [cell | {"cell_type": "raw"} for cell in cells()],
        "new_cell_before_stub": [*stub[:2], code(RIGHT), *stub[2:-2], *cells()[-2:]],
        "colab": [code("from google.colab import drive\ndrive.mount('x')\n!pip install x\ninput()"), *cells()],
    }
    for name, source in {
        "dies": "import os; os._exit(1)",
        "deaf": "sum(range(10**13))",
        "eats": "hoard = [bytes(2**30) for _ in range(99)]",
        "floods": "for _ in range(200): print('x' * 10**6, end='')",
    }.items():
        versions[name] = [*cells()[:3], code(source), *cells()[3:]]
    for student, version in versions.items():
        hand_in_plain(root, student, version)
    hand_in_plain(root, "renamed", cells(), "Cópia de a.ipynb")
    (root / "entregas/pdf/ps1").mkdir(parents=True)
    (root / "entregas/pdf/ps1/a.ipynb").write_text("%PDF-1.4")
    students = {each["id"]: each for each in json.loads(run_cli(root, "grade", "ps1", "--json").stdout)["students"]}
    assert students.pop("pdf")["status"] == "unreadable"
    scores = {id: [(item["id"], item["score"]) for item in each["items"]] for id, each in students.items()}
    assert {id: found for id, found in scores.items() if found != scores["clean"]} == {}
    assert ("a/visible_and_hidden", 1) in scores["clean"]
    assert (root / "autograded/floods/ps1/a.ipynb").stat().st_size < 500_000


def test_other_kernels_and_unreleased_assignments_are_refused(root):
    query(root / "notas.db", "UPDATE notebook SET kernelspec = ?", '{"name": "ir", "language": "R"}')
    refused = run_cli(root, "grade", "ps1")
    assert (refused.returncode, "only Python" in refused.stderr, "a.ipynb" in refused.stderr) == (2, True, True)
    (root / "source/ps2").mkdir()
    assert "nbgrader generate_assignment ps2" in run_cli(root, "grade", "ps2").stderr


def test_a_hand_written_notebook_beside_generated_items(tmp_path):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"
    cells = [
        solution("free", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
        graded("over", "2.5", 2),
        graded("x", "assert x == 1"),
        code(plot),
    ]
    write_notebook(tmp_path / "course/source/hw/extra.ipynb", cells)
    course = make_course(tmp_path, '[[item]]\nuse = "gini"\npoints = 4', 1)
    given = course.handout_folder("hw", "s001") / "extra.ipynb"
    assert "BEGIN SOLUTION" not in given.read_text()
    hand_in(course, "s001", answered(course, "s001"))
    write_notebook(course.root / "submitted/s001/hw/extra.ipynb", released_with(given, {"free": "x = 1"}))
    assert run_cli(course, "grade", "hw").returncode == 0
    found = [(item.id, item.verdict, item.score) for item in result_of(course, "s001").items]
    assert found == [("gini", "correct", 4), ("extra/over", "manual", 0), ("extra/x", "correct", 1)]
    assert "image/png" in (course.root / "autograded/s001/hw/extra.ipynb").read_text()
    write_notebook(course.root / "source/hw/extra.ipynb", [cells[0], cells[2], graded("added", "assert x", 3)])
    assert json.loads(run_cli(course, "grade", "hw", "--json").stdout)["students"][0]["score"] == 8
    (course.root / "source/hw/extra.ipynb").rename(course.root / "source/hw/hw.ipynb")
    assert "Rename yours" in run_cli(course, "generate", "hw").stderr
    (course.root / "source/hw/hw.ipynb").unlink()
    assert json.loads(run_cli(course, "grade", "hw", "--json").stdout)["students"][0]["max_score"] == 4


def test_another_layout_a_database_driver_a_late_plugin_and_an_extension(root):
    (root / "half.py").write_text(
        "from nbgrader.plugins import BasePlugin\nclass Half(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, total_seconds_late): return score / 2"
    )
    (root / "nbgrader_config.py").write_text(
        f"{CONFIG}c.CourseDirectory.db_url = 'sqlite+pysqlite:///{root}/notas.db'\n"
        "c.CourseDirectory.directory_structure = '{nbgrader_step}/{assignment_id}/{student_id}'\n"
        "c.AssignLatePenalties.plugin_class = 'half.Half'"
    )
    for student in ("late", "extended"):
        write_notebook(
            root / f"entregas/ps1/{student}/b.ipynb", released_with(root / "release/ps1/b.ipynb", {"free": "x = 1"})
        )
        (root / f"entregas/ps1/{student}/timestamp.txt").write_text("2027-03-02 00:00:00.000000 UTC")

    def scores():
        run = run_cli(root, "grade", "ps1", "--json")
        assert run.returncode == 0, run.stderr
        return {each["id"]: each["score"] for each in json.loads(run.stdout)["students"]}

    assert scores() == {"extended": 0.5, "late": 0.5}
    one_day = "1970-01-02 00:00:00.000000"
    query(root / "notas.db", "UPDATE submitted_assignment SET extension = ? WHERE student_id = 'extended'", one_day)
    assert scores() == {"extended": 1, "late": 0.5}
    assert (root / "autograded/ps1/late/b.ipynb").exists()
