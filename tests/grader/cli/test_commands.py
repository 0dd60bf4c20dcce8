import json
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gabarito.grader.cli import main
from support.courses import make_course, run_cli

GINI = '[[item]]\nuse = "gini"\n'


@pytest.fixture
def invoke(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("assignments/hw.toml", '[[item]]\nuse = "entropi"', "Did you mean 'entropy'"),
        ("assignments/hw.toml", GINI + "ponits = 2", "Did you mean 'points'"),
        ("assignments/hw.toml", GINI + 'points = "two"', "line 3: `item.points`"),
        ("assignments/hw.toml", GINI + "points = nan", "points"),
        ("assignments/hw.toml", GINI + "due = 2027-03-15", "before the first one"),
        ("assignments/hw.toml", GINI + "points = 0,5", "Decimals take a dot"),
        ("roster.csv", "id\nS001", "'S001' was 's001'"),
        ("assignments/hw.toml", GINI * 2, "two items have the id 'gini'"),
        ("assignments/hw.toml", '[[item]]\nuse = "true_false"\ntopic = "impurty"', "Did you mean 'impurity'"),
        ("assignments/hw.toml", 'due = "04/09/2027"\n' + GINI, "year first"),
        ("assignments/hw.toml", "title = Trees", "line 1"),
        ("assignments/hw.toml", "", "no items"),
        ("course.toml", 'language = "pt"', "Did you mean 'pt-BR'"),
        ("course.toml", 'timezone = "America/Sao Paulo"', "America/Sao_Paulo"),
        ("course.toml", "[limits]\ncpu_second = 1", "Did you mean 'cpu_seconds'"),
        ("nbgrader_config.py", "c = (", "SyntaxError"),
        ("records/hw.json", "{", "damaged"),
        ("gradebook.db", "not a database at all, though long enough to be taken for one" * 9, "not a database"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, monkeypatch, invoke, file, text, words):
    course = make_course(tmp_path, GINI, 1)
    (course.root / file).write_text(text)
    monkeypatch.chdir(course.root / "assignments")
    for command in ("generate", "grade"):
        run = invoke(command, "hw")
        assert (run.exit_code, file in run.stderr, words in run.stderr) == (2, True, True), run.stderr


def test_init_keeps_the_secret_private_and_overwrites_nothing(tmp_path, invoke):
    (tmp_path / "course").mkdir()
    (tmp_path / "course/roster.csv").write_text("id\n7\n")
    assert invoke("init", "course").exit_code == 0
    assert stat.S_IMODE((tmp_path / "course/.gabarito-secret").stat().st_mode) == 0o600
    assert (tmp_path / "course/roster.csv").read_text() == "id\n7\n" and (tmp_path / "course/items").is_dir()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path / "course", check=True)
    assert subprocess.run(["git", "check-ignore", "-q", ".gabarito-secret"], cwd=tmp_path / "course").returncode == 0
    assert "already" in invoke("init", "course").stderr
    assert "not inside a course" in invoke("grade", "sample").stderr


def test_list_and_preview_work_outside_a_course(invoke):
    kinds = [row["kind"] for row in json.loads(invoke("list", "--json").stdout)]
    assert all(
        kinds.count(kind) >= least for kind, least in {"exercise": 28, "task": 28, "topic": 20, "essay": 12}.items()
    )
    for name in ("split_diagnostic", "true_false", "impurity", "best_split", "essay_error_rate"):
        assert "### Solução" in invoke("preview", name, "--language", "pt-br").stdout
    assert "Did you mean 'gini'" in invoke("preview", "gimi").stderr


def test_the_whole_catalogue_validates(tmp_path):
    run = run_cli(tmp_path, "validate", "--seeds", "5", "--json")
    assert [(each["id"], each["problems"]) for each in json.loads(run.stdout) if each["problems"]] == []
    assert run.returncode == 0


def test_validate_fails_for_a_broken_item_of_ones_own(tmp_path):
    source = (
        "from gabarito.exercises import *\n@exercise\ndef own(rng):\n    return Numeric(1, mistakes={'near': 1.0001})"
    )
    course = make_course(
        tmp_path, GINI, 1, files={"items/a.py": source, "items/a.toml": '[own.en]\ntitle = ""\nstatement = ""'}
    )
    run = run_cli(course, "validate", "own", "gini", "--seeds", "2")
    assert (run.returncode, "mistake near its key" in run.stdout, "1 with problems" in run.stdout) == (1, True, True)


def test_the_demo_grades_a_class_and_names_files_that_exist(tmp_path):
    run = run_cli(tmp_path, "demo", "--language", "pt-BR")  # `.ci/check_wheel.py` runs it in English
    assert run.returncode == 0, run.stderr
    assert all(
        words in run.stdout
        for words in ("9.00 / 10", "entropy: timeout", "missing_complement", "judged 30 submissions")
    )
    named = [line.split()[-1] for line in run.stdout.partition("Open these:")[2].strip().splitlines()]
    assert [(tmp_path / name).is_file() for name in named] == [True] * 3


def test_help_imports_nothing_heavy():
    script = (
        "import sys, gabarito.grader.cli; sys.exit(bool({'numpy', 'jinja2', 'nbgrader', 'rich'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_slip_in_an_items_text_is_a_message(tmp_path, monkeypatch, invoke):
    source = "from gabarito.exercises import *\n@exercise\ndef own(rng):\n    return Numeric(1)"
    files = {"items/a.py": source, "items/a.toml": '[own.en]\ntitle = ""\nstatement = "<< absent >>"'}
    course = make_course(tmp_path, GINI, 1, files=files | {"assignments/own.toml": '[[item]]\nuse = "own"'})
    monkeypatch.chdir(course.root)
    for command in ("preview", "generate"):
        run = invoke(command, "own")
        assert (run.exit_code, "line 3: there is no value 'absent'" in run.stderr) == (2, True)
    assert not course.record_path("own").exists()
