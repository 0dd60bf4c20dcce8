"""Runs the zip's `run_autograder` in Gradescope's layout."""

import io
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from gabarito.errors import InputError
from gabarito.grader.course.cells import cell, nbgrader_metadata, notebook_bytes
from gabarito.grader.course.course import Course
from gabarito.grader.publish.export.gradescope import build_autograder
from gabarito.grader.publish.export.gradescope.memory import container_megabytes
from gabarito.grader.run.grade import grade_class
from support.courses import EXERCISE_AND_BLOCK, answered, hand_in, make_course, questions_of, run_cli, run_program
from support.gradescope import autograde, install, peak_megabytes
from support.hosts import on
from support.notebooks import together, with_answer, with_cell

ASSIGNMENT = f"""
due = 2027-03-15T12:00:00-03:00
groups = [["s003", "s004"]]
late.steps = [{{ after_hours = 0, percent = 50 }}]
extensions.s002 = 2027-03-20T12:00:00-03:00
{EXERCISE_AND_BLOCK}
[[item]]
use = "entropy"
[[item]]
use = "gini"
[[item]]
use = "essay_error_rate"
"""
LATE = "2027-03-15T08:00:01.000000-07:00"
UNRELATED = {"items/exam.toml": '[secret_essay.en]\ntitle = "Exam"\nstatement = "Why?"\nrubric = ["Because"]\n'}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("gradescope"), ASSIGNMENT, students=4, files=UNRELATED)


@pytest.fixture(scope="module")
def archive(course):
    assert run_cli(course, "export", "hw", "--to", "gradescope").returncode == 0
    return (course.root / "exports" / "hw-gradescope.zip").read_bytes()


@pytest.fixture(scope="module")
def root(archive, tmp_path_factory):
    return install(archive, tmp_path_factory.mktemp("autograder"))


def notebook_of(course, student, *edits):
    notebook = answered(course, student)
    together(*edits)(notebook)
    return {"hw.ipynb": json.dumps(notebook)}


def by_item(results):
    return {test["name"].partition(":")[0]: test for test in results["tests"]}


def on_show(results):
    return results["output"], [test for test in results["tests"] if test["visibility"] == "visible"]


def assert_withheld(results, reason):
    assert not any("score" in each for each in (results, *results["tests"]))
    assert "not a zero" in results["output"] and reason in results["output"]


def test_the_zip_has_gabarito_and_no_more_of_the_course_than_it_needs(course, archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        files = {name: opened.read(name) for name in opened.namelist()}
        assert opened.getinfo("run_autograder").external_attr >> 16 & 0o111 == 0o111
    top = {"setup.sh", "run_autograder", "assignment.json", "python-version", "requirements.txt", "gabarito"}
    assert {name.partition("/")[0] for name in files} == top
    for private in (course.secret, str(course.root).encode(), course.roster["s001"].name.encode()):
        assert private not in files["assignment.json"]
    assert b"\nnumpy==" in files["requirements.txt"] and b"gabarito" not in files["requirements.txt"]


def test_it_scores_as_grade_does_and_shows_nothing_that_depends_on_a_typed_answer(course, root):
    slip = with_answer(
        "entropy",
        "def entropy(counts):\n p = np.array(counts) / sum(counts)\n p = p[p > 0]\n return -(p * np.log2(p)).sum()",
    )
    right = autograde(root, notebook_of(course, "s001", slip), "S001@Example.org")
    assert right["score"] == 4
    tests = by_item(right)
    assert [name for name, test in tests.items() if test["visibility"] == "after_published"] == [
        "split_diagnostic",
        "true_false",
    ]
    assert "likely mistake" in tests["entropy"]["output"] and "score" not in tests["essay_error_rate"]

    block = questions_of(course, "s001")[1]
    flipped = "\n".join(f'{name} = "{"F" if truth else "T"}"' for name, truth in zip("abcd", block.truths, strict=True))
    files = notebook_of(course, "s001", slip, with_answer("true_false", flipped))
    wrong = autograde(root, files, "s001@example.org")
    hand_in(course, "s001", files["hw.ipynb"])
    assert wrong["score"] == grade_class(course, course.assignment("hw")).standings[0].so_far == 3
    assert on_show(wrong) == on_show(right)


def test_lateness_comes_from_gradescope_and_a_group_shares_a_variant_and_an_extension(course, root):
    files = notebook_of(course, "s002") | {"timestamp.txt": "2027-01-01 00:00:00 UTC"}
    assert autograde(root, files, "s001@example.org", "s002@example.org", at=LATE)["score"] == 5
    zipped = {f"my work/{name}": text for name, text in notebook_of(course, "s004").items()}
    late = autograde(root, zipped, "s003@example.org", at=LATE)
    assert late["score"] == sum(test.get("score", 0) for test in late["tests"]) == 5 - 3
    assert "50% of 6" in late["output"] and "graded as" not in late["output"]


def test_a_classmates_notebook_is_graded_on_the_senders_questions(course, root):
    results = autograde(root, notebook_of(course, "s002"), "s001@example.org", at=LATE)
    assert by_item(results)["split_diagnostic"]["score"] < 2 and "made for s002" in results["output"]
    adjustment = results["tests"][-1]
    assert results["score"] == 0 and adjustment["visibility"] == "after_published"
    assert "deducted from the points marked by hand" in adjustment["output"]


def test_what_cannot_be_graded_gets_a_reason_and_no_score(course, root):
    files = notebook_of(course, "s001")
    assert_withheld(autograde(root, files, "s001@example.org", "stranger@example.org"), "stranger@example.org")
    assert_withheld(autograde(root, files), "whose submission")
    assert_withheld(autograde(root, {"hw.ipynb": "%PDF-1.7"}, "s001@example.org"), "is a PDF")
    assert_withheld(autograde(root, files, "s001@example.org", at="yesterday", status=1), "stopped before")


def test_students_cannot_read_the_zip_and_the_greediest_fit_the_default_memory(course, root):
    paths = [str(root / "source" / name) for name in ("assignment.json", "gabarito/reference/__init__.py")]
    looking = f"seen = []\nfor path in {paths}:\n"
    looking += "    try: open(path).close()\n    except PermissionError: seen.append('refused')"
    libraries = "import pandas, scipy.stats, sklearn.ensemble\nimport matplotlib.pyplot as plt"
    edits = [
        with_cell(f"{libraries}\nplt.plot(np.ones((300, 300)) @ np.ones(300))\nplt.show()\nheld = b'x' * (150 << 20)"),
        with_cell(looking),
        with_answer("entropy", "def entropy(counts):\n    raise ValueError(seen, len(held) >> 20)"),
        with_answer("gini", "def gini(counts):\n    return [b'x' * (size << 20) for size in [8] * 120]"),
    ]
    with peak_megabytes(root) as peak:
        tests = by_item(autograde(root, notebook_of(course, "s001", *edits), "s001@example.org"))
    assert "(['refused', 'refused'], 150)" in tests["entropy"]["output"]
    assert tests["split_diagnostic"]["score"] == 2
    if container_megabytes() == 768:
        assert "240 MB of memory" in tests["gini"]["output"]
        assert 300 < peak() < 768 or not Path("/proc/self/smaps_rollup").exists()  # gVisor cannot tell.


def test_a_larger_container_is_noticed(tmp_path, monkeypatch):
    machine = {"SC_PAGE_SIZE": 2**20, "SC_PHYS_PAGES": 2048}
    monkeypatch.setattr("os.sysconf", machine.get)
    assert container_megabytes([]) == 2048
    machine["SC_PHYS_PAGES"] = 32_000
    limits = {"second": "max\n", "first": f"{2**63 - 4096}\n", "large": f"{3 << 30}\n"}
    for name, text in limits.items():
        (tmp_path / name).write_text(text)
    assert container_megabytes([tmp_path / name for name in ("absent", "second", "first")]) == 768
    assert container_megabytes([tmp_path / "large"]) == 3072


def test_without_confinement_the_score_is_withheld_unless_the_zip_allows_it(course, root, tmp_path):
    files, old_kernel = notebook_of(course, "s001"), on("bare")
    assert_withheld(autograde(root, files, "s001@example.org", through=old_kernel), "no Landlock")
    allowing = install(build_autograder(course, course.assignment("hw"), unconfined=True), tmp_path)
    assert autograde(allowing, files, "s001@example.org", through=old_kernel)["score"] == 5


def test_a_courses_own_items_travel_and_their_faults_are_not_zeros(tmp_path):
    files = {
        "items/own.toml": '[why.pt-BR]\ntitle = "Por quê"\nstatement = "Explique."\nrubric = ["Explica"]\n',
        "assignments/hw.toml": '[[item]]\nuse = "why"\n[[item]]\nuse = "split_diagnostic"\n',
    }
    course = make_course(tmp_path, "", students=1, language="pt-BR", files=files)
    root = install(build_autograder(course, course.assignment("hw")), tmp_path / "autograder")
    results = autograde(root, notebook_of(course, "s001"), "s001@example.org")
    assert results["score"] == 1 and results["tests"][0]["name"] == "why: Por quê"
    # This also shows that the zip's copy of Gabarito is the one that runs.
    with (root / "source/gabarito/grader/kinds/exercise.py").open("a") as file:
        file.write("ExerciseQuestion.judge_fields = lambda *_: {}['the key is 42']\n")
    results = autograde(root, notebook_of(course, "s001"), "s001@example.org")
    assert "score" not in results and "falhou em split_diagnostic" in results["output"]
    assert "the key" not in json.dumps(results)


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("s001,,a@example.org\ns002,,\n", "none for s002"),
        ("s001,,a@example.org\ns002,,A@example.org\n", "s001 and s002 both have"),
        ("s001,,a@example.org\ns009,,b@example.org\n", "for s009.*gabarito generate hw"),
    ],
)
def test_a_roster_that_would_fail_later_is_refused_now(course, tmp_path, roster, message):
    shutil.copytree(course.root, tmp_path / "copy")
    (tmp_path / "copy/roster.csv").write_text(f"id,name,email\n{roster}")
    copy = Course(tmp_path / "copy")
    with pytest.raises(InputError, match=message):
        build_autograder(copy, copy.assignment("hw"))


def test_hidden_tests_of_a_plain_nbgrader_course_stay_hidden(tmp_path):
    def marked(id, source, **role):
        return cell("code", id, source, nbgrader=nbgrader_metadata(id, **role))

    source = tmp_path / "source/ps1/squares.ipynb"
    source.parent.mkdir(parents=True)
    hidden = "### BEGIN HIDDEN TESTS\nassert square(-123) == 15129, 15129\n### END HIDDEN TESTS"
    cells = [
        marked(
            "square", "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION", solution=True
        ),
        marked("shown", "assert square(2) == 4", solution=False, points=1),
        marked("kept", hidden, solution=False, points=2),
    ]
    source.write_bytes(notebook_bytes(cells))
    (tmp_path / "nbgrader_config.py").write_text("")
    assert run_program(tmp_path, "nbgrader", "generate_assignment", "ps1").returncode == 0
    course = Course(tmp_path)
    root = install(build_autograder(course, course.assignment("ps1")), tmp_path / "autograder")
    work = (tmp_path / "release/ps1/squares.ipynb").read_text().replace("raise NotImplementedError()", "return x + x")
    results = autograde(root, {"squares.ipynb": work}, "anybody@example.org")
    assert [(test["name"], test["score"], test["visibility"]) for test in results["tests"]] == [
        ("squares/shown", 1, "visible"),
        ("squares/kept", 0, "after_published"),
    ]
    assert "15129" not in json.dumps(results)


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not on PATH")
def test_the_scripts_pass_shellcheck(root):
    run = subprocess.run(["shellcheck", "setup.sh", "run_autograder"], cwd=root / "source", capture_output=True)
    assert run.returncode == 0, run.stdout.decode()
