import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from gabarito.grader.course.course import SECRET_FILE
from gabarito.grader.simulation import simulate_class
from support.courses import BIN, answered, hand_in, make_course, result_of, run_cli
from support.kills import cut_short
from support.notebooks import MIXED
from support.plain_course import gradebook, query


@pytest.fixture(scope="module")
def reference_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    course = make_course(folder, MIXED, 24)
    simulate_class(course, course.assignment("hw"))
    finished = shutil.copytree(course.root, folder / "finished")
    assert run_cli(finished, "grade", "hw").returncode == 0
    return course.root, gradebook(finished / "gradebook.db")


@pytest.fixture
def root(reference_run, tmp_path):
    return shutil.copytree(reference_run[0], tmp_path / "copy")


def finishes_the_same(root, reference_run):
    assert query(root / "gradebook.db", "PRAGMA integrity_check") == [("ok",)]
    assert run_cli(root, "grade", "hw").returncode == 0
    assert not list(root.rglob("*.partial"))
    return gradebook(root / "gradebook.db") == reference_run[1]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_cut_short_is_finished_by_the_next(root, reference_run, how):
    cut = [cut_short(root, "hw", how, after_results=count) for count in (1, 7, 15)]
    assert any(run.returncode for run in cut)
    assert not any("Traceback" in run.stderr for run in cut)
    assert finishes_the_same(root, reference_run)


def test_two_runs_at_once(root, reference_run):
    runs = [subprocess.Popen([BIN / "gabarito", "grade", "hw", "--force"], cwd=root) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert gradebook(root / "gradebook.db") == reference_run[1]


def test_writes_that_fail_lose_nothing(root, reference_run):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 2**40))

    run = subprocess.run(
        [BIN / "gabarito", "grade", "hw"], cwd=root, preexec_fn=small_files, capture_output=True, text=True
    )
    assert run.returncode == 2
    assert "Traceback" not in run.stderr
    assert finishes_the_same(root, reference_run)


def test_a_full_disk_loses_nothing(root, reference_run, tmp_path):
    (tmp_path / "disk").mkdir()
    size = sum(-(-path.stat().st_size // 4096) * 4096 for path in root.rglob("*") if path.is_file()) + 150_000
    script = f"""
        mount -t tmpfs -o size={size} none disk || exit 77
        cp -r {root} disk/course; cd disk/course
        {BIN}/gabarito grade hw; status=$?
        cp -r . {tmp_path}/after; exit $status
    """
    run = subprocess.run(["unshare", "--mount", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    if run.returncode == 77 or run.stderr.startswith("unshare"):
        pytest.skip("mounting a small disk needs root")
    assert run.returncode == 2
    assert "No space left" in run.stderr or "full" in run.stderr
    assert finishes_the_same(tmp_path / "after", reference_run)


def test_a_lost_gradebook_comes_back_from_the_results(root, reference_run):
    run_cli(root, "grade", "hw")
    (root / "gradebook.db").unlink()
    assert "judged 0" in run_cli(root, "grade", "hw").stdout
    assert gradebook(root / "gradebook.db") == reference_run[1]


def test_a_lost_or_changed_secret_stops_everything_first(root):
    secret = (root / SECRET_FILE).read_text()
    for change, words in (
        (lambda path: path.write_text("other"), "another secret"),
        (Path.unlink, "secret is missing"),
    ):
        change(root / SECRET_FILE)
        for command in ("grade", "generate"):
            run = run_cli(root, command, "hw")
            assert (run.returncode, words in run.stderr) == (2, True)
    assert not (root / "autograded").exists()
    assert run_cli(root, "grade", "hw", "--student", "s001", env={"GABARITO_SECRET": secret}).returncode == 0


OWN = {
    "items/own.py": """
from gabarito.exercises import Numeric, exercise, task

@exercise
def doubled(rng):
    n = rng.integers(1, 1000)
    return Numeric(2 * n, places=0, show={"n": n})

@task(cases=lambda rng: {"any": [(n,) for n in rng.integers(1, 99, size=30)]})
def halve(n):
    return n / 2
""",
    "items/own.toml": """
[doubled.en]
title = "Double"
statement = "Double << n >>."
[halve]
code = "def halve(n): return n / 2"
en = { title = "Halve", statement = "Halve it." }
""",
}


@pytest.mark.parametrize(
    ("old", "new", "item"),
    [("return n / 2", "return n / undefined", "halve"), ("(1, 1000)", "(1000, 2000)", "doubled")],
    ids=["a bug", "other numbers than were handed out"],
)
def test_a_fault_of_ours_is_never_a_zero(tmp_path, old, new, item):
    course = make_course(tmp_path, '[[item]]\nuse = "doubled"\n[[item]]\nuse = "halve"', 1, files=OWN)
    hand_in(course, "s001", answered(course, "s001"))
    (course.root / "items/own.py").write_text(OWN["items/own.py"].replace(old, new))
    run = run_cli(course, "grade", "hw", "--json")
    (student,) = json.loads(run.stdout)["students"]
    assert (run.returncode, student["status"], student["score"]) == (1, "fault", None)
    assert item in run.stderr
    assert {each["id"]: each["verdict"] for each in student["items"]} == {
        "doubled": "correct",
        "halve": "correct",
        item: "grader_fault",
    }
    assert gradebook(course.root / "gradebook.db")["s001", "hw", f"{item}_check"] == (None, 1)
    (course.root / "items/own.py").write_text(OWN["items/own.py"])
    assert run_cli(course, "grade", "hw").returncode == 0
    assert result_of(course, "s001").score == 2
