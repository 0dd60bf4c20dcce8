"""The CI files that `init` writes: linted, and their commands run in a fresh clone."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest
import yaml

from gabarito.grader.course.create import create_course
from support.courses import BIN, answered, make_course
from support.notebooks import with_answer

ASSIGNMENT = '[[item]]\nuse = "true_false"\ntopic = "impurity"\n[[item]]\nuse = "gini"\npoints = 2\n'
SOURCE = "git+https://example.org/gabarito@v1"
WORKSHEET = """Identifier,Full name,Email address,Grade,Maximum Grade,Last modified (submission),Feedback comments
Participant 7,Simulated s001,s001@example.org,,10.00,"Monday, 15 March 2027, 9:51 PM",
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Simulated", "-c", "user.email=simulated@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Work"]):
        git(folder, *arguments)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("ci"), ASSIGNMENT, students=2)
    for path in (course.root / "assignments").iterdir():
        if path.stem != "hw":
            path.unlink()
    (course.root / "inbox").mkdir()
    (course.root / "inbox/hw.csv").write_text(WORKSHEET)
    with zipfile.ZipFile(course.root / "inbox/hw.zip", "w") as archive:
        archive.writestr("Simulated s001_7_assignsubmission_file/hw.ipynb", json.dumps(answered(course, "s001")))
    commit(course.root)
    return course


def github_commands(path, event, context):
    """Each `run` step of the event, with its environment."""
    (job,) = yaml.safe_load(path.read_text("utf-8"))["jobs"].values()
    for step in job["steps"]:
        if "run" in step and step.get("if") in (None, f"github.event_name == '{event}'"):
            given = step.get("env", {}).items()
            yield step["run"], {name: context.get(re.fullmatch(r"\${{ (\S+) }}", text)[1], "") for name, text in given}


def gitlab_commands(path, job, variables):
    pipeline = yaml.safe_load(path.read_text("utf-8"))
    return [
        (line, variables) for line in [*pipeline.get("default", {}).get("before_script", []), *pipeline[job]["script"]]
    ]


def commands(course, system, role, job, source=SOURCE, visibility="private", secret=""):
    path = course.root / "ci" / role / f"{system}.yml"
    if system == "gitlab":
        variables = {"GABARITO_SOURCE": source, "GABARITO_SECRET": secret, "CI_PROJECT_VISIBILITY": visibility}
        return gitlab_commands(path, job, variables | {"ASSIGNMENT": "hw", "PLATFORM": "moodle"})
    context = {"vars.GABARITO_SOURCE": source, "secrets.GABARITO_SECRET": secret}
    context |= {
        "github.event.repository.visibility": visibility,
        "inputs.assignment": "hw",
        "inputs.platform": "moodle",
    }
    return github_commands(path, "workflow_dispatch" if job == "grade" else "push", context)


def run_job(folder, steps):
    """The exit code and the log. Gabarito is installed already, so installers only say what they were asked."""
    installers = 'pip() { echo "pip $*"; }; apt-get() { echo "apt-get $*"; }\n'
    log = ""
    for command, variables in steps:
        environment = {**os.environ, **variables, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        run = subprocess.run(
            ["bash", "-e", "-c", installers + command], cwd=folder, env=environment, capture_output=True, text=True
        )
        log += run.stdout + run.stderr
        if run.returncode:
            return run.returncode, log
    return 0, log


@pytest.fixture
def clone(course, tmp_path):
    git(tmp_path, "clone", str(course.root), "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize("system", ["github", "gitlab"])
class TestEachSystem:
    def test_a_course_is_validated_graded_and_exported_from_what_is_committed(self, course, clone, system):
        assert not (clone / "gradebook.db").exists() and not (clone / ".gabarito-secret").exists()
        status, log = run_job(clone, commands(course, system, "course", "validate"))
        assert status == 0 and f"pip install --quiet {SOURCE}" in log, log
        assert ElementTree.parse(clone / "exports/validate-junit.xml").getroot().get("tests") == "2"

        status, log = run_job(clone, commands(course, system, "course", "grade", secret=course.secret.decode()))
        assert status == 0 and course.secret.decode() not in log, log
        assert re.search(r"s001@example.org,10(\.0+)?,", (clone / "exports/hw-moodle.csv").read_text())
        report = ElementTree.parse(clone / "exports/hw-junit.xml").getroot()
        assert [report.get(name) for name in ("tests", "failures", "skipped")] == ["3", "0", "1"]
        assert (clone / "exports/hw.csv").exists() and any((clone / "feedback/s001/hw").glob("*.html"))

    def test_nothing_is_installed_in_public_or_without_a_source(self, course, tmp_path, system):
        for role, job, setting, message in [
            ("course", "grade", {"visibility": "internal"}, "private"),
            ("course", "validate", {"source": ""}, "GABARITO_SOURCE"),
            ("student", "check", {"source": ""}, "GABARITO_SOURCE"),
        ]:
            status, log = run_job(tmp_path, commands(course, system, role, job, **setting))
            assert status and message in log and "pip install" not in log

    def test_a_students_job_checks_their_notebooks_with_no_secret(self, course, tmp_path, system):
        assert "SECRET" not in (course.root / "ci/student" / f"{system}.yml").read_text()
        notebook = answered(course, "s001")
        (tmp_path / "minha lição.ipynb").write_text(json.dumps(notebook))
        (tmp_path / "scratch.ipynb").write_text('{"cells": []}')
        commit(tmp_path)
        status, log = run_job(tmp_path, commands(course, system, "student", "check"))
        assert status == 0 and "every example passes" in log, log
        with_answer("gini", "def gini(counts):\n    return 2")(notebook)
        (tmp_path / "minha lição.ipynb").write_text(json.dumps(notebook))
        status, log = run_job(tmp_path, commands(course, system, "student", "check"))
        assert status and "✗" in log


def test_a_fault_fails_the_job_after_exporting_and_a_wrong_secret_stops_it(course, clone):
    status, log = run_job(clone, commands(course, "github", "course", "grade", secret="another"))
    assert status == 2 and "another secret" in log and not (clone / "exports").exists()
    # An item that was never handed out cannot be graded.
    (clone / "assignments/hw.toml").write_text(f'{ASSIGNMENT}[[item]]\nuse = "entropy"\n')
    status, log = run_job(clone, commands(course, "github", "course", "grade", secret=course.secret.decode()))
    assert status == 1 and "s001@example.org,," in (clone / "exports/hw-moodle.csv").read_text(), log


@pytest.mark.parametrize("language", ["en", "pt-BR"])
@pytest.mark.parametrize(("linter", "files"), [("actionlint", "*/github.yml"), ("shellcheck", "*.sh")])
def test_linters_find_nothing(tmp_path, language, linter, files):
    if not shutil.which(linter):
        pytest.skip(f"{linter} is not on PATH")
    paths = sorted((create_course(tmp_path, language).root / "ci").glob(files))
    assert paths
    run = subprocess.run([linter, *paths], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
