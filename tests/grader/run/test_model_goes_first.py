"""The model solution is judged before any student, and a plain nbgrader course is graded as its author meant."""

import json
import shutil

import pytest

from gabarito.grader.assign.notebook import right_answers
from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli
from support.notebooks import code
from support.plain_course import graded, nbgrader, released_with, solution, write_notebook


def solved(source):
    return f"### BEGIN SOLUTION\n{source}\n### END SOLUTION"


def skipped(cell):
    return cell | {"metadata": cell["metadata"] | {"tags": ["skip-execution"]}}


AREA = "def area(r):\n    return 3 * r * r"
READ = "n = int(open('../../../datasets/n.txt').read())"
FIRST = [
    code(f"# A worked example\n{AREA}"),
    solution("area", "def area(r):\n    ### BEGIN SOLUTION\n    return 3 * r * r\n    ### END SOLUTION"),
    skipped(code("area = None")),
    graded("area_test", "assert area(2) == 12"),
    graded("own_file", "import json; assert json.load(open('a.ipynb'))['cells']; open('passed_on', 'w').close()"),
]
SECOND = [
    solution("read", solved(READ)),
    graded("read_test", "assert n == 7"),
    graded("passed_on", "open('passed_on').close()"),
]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("model") / "released"
    write_notebook(root / "source/ps/a.ipynb", FIRST)
    write_notebook(root / "source/ps/b.ipynb", SECOND)
    (root / "datasets").mkdir()
    (root / "datasets/n.txt").write_text("7")
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.Gabarito.readable_folders = ['datasets']\n")
    nbgrader(root, "generate_assignment", "ps")
    submit(root, "right", {"area": AREA, "read": READ})
    return root


def submit(root, student, answers, edit=lambda cells: cells):
    for name in "ab":
        cells = released_with(root / f"release/ps/{name}.ipynb", answers)
        write_notebook(root / f"submitted/{student}/ps/{name}.ipynb", edit(cells))


@pytest.fixture
def root(released, tmp_path):
    return shutil.copytree(released, tmp_path / "course")


def scores(run):
    students = json.loads(run.stdout)["students"]
    return {each["id"]: {item["id"]: item["score"] for item in each["items"]} for each in students}


@pytest.mark.parametrize("options", [[], ["--unconfined"]])
def test_listed_folders_tags_and_files_passed_between_notebooks(root, options):
    assert set(scores(run_cli(root, "grade", "ps", "--json", *options))["right"].values()) == {1}


def test_neither_an_untouched_handout_nor_its_worked_example_earns_a_point(root):
    submit(root, "untouched", {})
    submit(root, "only_adds_a_print", {}, lambda cells: [code(f"{AREA}\nprint(area(1))"), *cells[1:]])
    submit(root, "skips_the_tests", {"area": "area = len"}, lambda cells: [*map(skipped, cells)])
    run = run_cli(root, "grade", "ps", "--json")
    assert set(scores(run)["untouched"].values()) == {0}
    assert scores(run)["only_adds_a_print"]["a/area_test"] == scores(run)["skips_the_tests"]["a/area_test"] == 0
    assert "earns no points" in run_cli(root, "grade", "ps").stdout


def test_what_the_model_loses_to_the_sandbox_is_a_fault_for_everybody_until_it_is_mended(root):
    config = root / "nbgrader_config.py"
    allowing = config.read_text()
    config.write_text("c = get_config()")
    submit(root, "guessed", {"area": AREA, "read": "n = 7"})
    for command in (["validate"], ["grade", "ps"]):
        run = run_cli(root, *command)
        assert run.returncode == 1
        assert all(words in run.stdout + run.stderr for words in ("b/read_test", "datasets/n.txt", "readable_folders"))
    run = run_cli(root, "grade", "ps", "--json")
    assert scores(run)["right"] == scores(run)["guessed"]
    assert scores(run)["right"] == {"a/area_test": 1, "a/own_file": 1, "b/read_test": None, "b/passed_on": 1}
    config.write_text(allowing)
    assert scores(run_cli(root, "grade", "ps", "--json"))["right"]["b/read_test"] == 1
    (root / "datasets/n.txt").write_text("80")
    run = run_cli(root, "grade", "ps", "--json")
    assert (run.returncode, scores(run)["right"]["b/read_test"]) == (0, 0)
    assert "b/read_test: the model solution scores 0 of 1" in run.stderr


@pytest.mark.parametrize("folder", [".", "..", "source", "source/ps", "submitted/right", "absent"])
def test_a_folder_that_holds_keys_or_work_cannot_be_listed(root, folder):
    (root / "nbgrader_config.py").write_text(f"c = get_config()\nc.Gabarito.readable_folders = ['{folder}']")
    run = run_cli(root, "grade", "ps")
    assert (run.returncode, f"lists '{folder}'" in run.stderr, "nbgrader_config.py" in run.stderr) == (2, True, True)


def test_tests_that_changed_after_release_are_named(root):
    assert "changed after" not in run_cli(root, "grade", "ps").stderr
    write_notebook(root / "source/ps/b.ipynb", [*SECOND[:1], graded("read_test", "assert n"), graded("new", "pass")])
    message = run_cli(root, "grade", "ps").stderr
    assert "read_test, new, passed_on" in message
    assert "generate_assignment ps --force" in message


ITEMS = """
import numpy as np
from gabarito.exercises import task

def tables(rng):
    return {"all": [(rng.normal(size=(30, 20)), rng.integers(0, 2, 30)) for _ in range(4)]}
"""
# Importing the other usual libraries would take seconds in every command.
ONLY_SCIKIT_LEARN = {"course.toml": 'libraries = ["numpy", "scikit-learn"]'}
MODELS = {
    "neighbours": "from sklearn.neighbors import KNeighborsClassifier as M\n    return M(3).fit(X, y).predict(X)",
    "clusters": "from sklearn.cluster import KMeans as M\n    return M(2, random_state=0).fit(X).inertia_",
    "boosted": "from sklearn.ensemble import HistGradientBoostingRegressor as M\n"
    "    return M(max_iter=2, min_samples_leaf=2).fit(X, y).predict(X)",
    "undeclared": "import jinja2\n    return X.sum()",
}


def test_tasks_with_threaded_estimators_pass_and_one_with_a_refused_library_is_a_fault(tmp_path):
    functions = {name: f"def {name}(X, y):\n    {body}\n" for name, body in MODELS.items()}
    files = ONLY_SCIKIT_LEARN | {
        "items/own.py": ITEMS + "".join(f"\n@task(cases=tables)\n{function}" for function in functions.values()),
        "items/own.toml": "".join(
            f"[{name}]\ncode = '''\n{function}'''\n[{name}.en]\ntitle = 'T'\nstatement = 'S'\n"
            for name, function in functions.items()
        ),
    }
    course = make_course(tmp_path, "".join(f'[[item]]\nuse = "{name}"\n' for name in MODELS), 1, files=files)
    findings = json.loads(run_cli(course, "validate", *MODELS, "--seeds", "2", "--json").stdout)
    assert [each["id"] for each in findings if each["problems"]] == ["undeclared"]
    generated = run_cli(course, "generate", "hw")
    assert (generated.returncode, "refused to import jinja2" in generated.stderr) == (1, True)
    hand_in(course, "s001", answered(course, "s001", {"undeclared": "undeclared = lambda X, y: X.sum()"}))
    assert run_cli(course, "grade", "hw").returncode == 1
    assert [item.verdict for item in result_of(course, "s001").items] == [*["correct"] * 3, "grader_fault"]


def test_a_refusal_is_told_on_the_task_that_met_it_and_many_joblib_workers_fit_in_the_time(tmp_path):
    assignment = "".join(f'[[item]]\nuse = "{use}"\n' for use in ("gini", "entropy", "surprise"))
    course = make_course(tmp_path, assignment, 1, files=ONLY_SCIKIT_LEARN)
    model = right_answers(questions_of(course, "s001"))["surprise"]
    pool = "from sklearn.utils.parallel import Parallel, delayed\npool = Parallel(12, batch_size=1)\n"
    answers = {
        "gini": "import tqdm\ndef gini(counts):\n    return tqdm.tqdm(counts)",
        "entropy": "def entropy(*p):\n    return 7",
        "surprise": pool + model.replace(":\n", ":\n    pool([delayed(abs)(1)] * 12)\n", 1),
    }
    hand_in(course, "s001", answered(course, "s001", answers))
    run_cli(course, "grade", "hw")
    result = result_of(course, "s001")
    assert [[notice.id for notice in item.notices] for item in result.items] == [["refused_import"], [], []]
    assert (result.items[2].verdict, result.notices) == ("correct", [])


def test_generate_names_a_task_that_has_no_model_solution(tmp_path):
    files = {
        "items/own.py": f"{ITEMS}\n@task(cases=tables)\ndef total(X, y):\n    return X.sum()\n",
        "items/own.toml": "[total.en]\ntitle = 'T'\nstatement = 'S'\n",
    }
    course = make_course(tmp_path, '[[item]]\nuse = "total"', 1, files=files)
    assert "'total' has no model solution" in run_cli(course, "generate", "hw").stderr
