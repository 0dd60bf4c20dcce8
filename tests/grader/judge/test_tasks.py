"""Functions judged through the real engine."""

import pytest

from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.tasks import Task
from support.notebooks import grade_scenarios, item_of, notice_ids, together, with_answer, with_cell

ASSIGNMENT = "".join(f'[[item]]\nuse = "{use}"\n' for use in ("information_gain", "entropy", "gini"))
BITS = with_answer(
    "entropy", "def entropy(c):\n    p = np.asarray(c) / np.sum(c)\n    return -sum(x * np.log2(x) for x in p if x)"
)
SCIPY = with_answer("entropy", "import scipy.stats as st\ndef entropy(counts):\n    return st.entropy(counts)")
ONLY_SCIPY = {"course.toml": 'libraries = ["numpy", "scipy"]'}  # Importing the other usual ones would take seconds.
SCENARIOS = {
    "bits": BITS,
    "bits and a wrong gain": together(
        BITS, with_answer("information_gain", "def information_gain(*sides):\n    raise ValueError(entropy(sides[0]))")
    ),
    "bits and lazy counts": together(
        BITS,
        with_answer(
            "information_gain",
            "def information_gain(a, b):\n"
            "    left, right, both = (c.sum() * entropy(int(n) for n in c) for c in (a, b, a + b))\n"
            "    return (both - left - right) / (a + b).sum()",
        ),
    ),
    "bits and a gain in bits of its own": together(
        BITS,
        with_answer(
            "information_gain",
            "def information_gain(a, b):\n"
            "    h = lambda c: -sum(n * np.log2(n / c.sum()) for n in c if n)\n"
            "    return (h(a + b) - h(a) - h(b)) / (a + b).sum()",
        ),
    ),
    "spoils a later task": together(
        with_answer("entropy", "def entropy(counts):\n    np.sum = None"),
        with_answer("gini", "def gini(c):\n    return 1 - np.sum((c / c.sum()) ** 2)"),
    ),
    "no entropy": with_answer("entropy", "def entropy(counts):\n    raise NotImplementedError"),
    "scipy inside": SCIPY,
    "scipy imported inside": with_answer(
        "entropy", "def entropy(c):\n    from scipy.stats import entropy as h\n    return h(c)"
    ),
    "scipy alone": with_answer("entropy", "from scipy.stats import entropy"),
    "scipy elsewhere": with_cell("import scipy.stats\nprint(scipy.stats.entropy([1, 1]), entropy(np.array([1, 1])))"),
    "undeclared": with_answer(
        "gini", "def gini(counts):\n    import jinja2\n    return 1 - ((counts / counts.sum()) ** 2).sum()"
    ),
    "spoils its argument": with_answer(
        "gini", "def gini(c):\n    g = 1 - ((c / c.sum()) ** 2).sum()\n    c[:] = 0\n    print(g)\n    return g"
    ),
    "constant": with_answer("gini", "def gini(counts):\n    return 0.0"),
    "syntax": with_answer("gini", "def gini(counts)\n    return 0"),
    "patches numpy's assertions": together(
        with_cell("np.testing.assert_allclose = np.allclose = lambda *a, **k: True", "gini"),
        with_answer("gini", "gini = lambda counts: 2"),
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return grade_scenarios(tmp_path_factory.mktemp("tasks"), SCENARIOS, ASSIGNMENT, ONLY_SCIPY)


def test_a_known_mistake_is_named_with_a_failing_case(results):
    entropy = item_of(results["bits"], "entropy")
    assert (entropy.verdict, entropy.mistake) == ("wrong", "log_base_2")
    assert entropy.task.failing is not None
    assert float(entropy.task.returned) > 0


@pytest.mark.parametrize("name", ["bits", "no entropy", "bits and lazy counts"])
def test_one_mistake_costs_once(results, name):
    gain = item_of(results[name], "information_gain")
    assert (gain.verdict, gain.task, [notice.id for notice in gain.notices]) == ("correct", None, ["helped"])


GAIN = """
def information_gain(a, b{more}):
    left, right, both = {entropies}
    return both - (a.sum() * left + b.sum() * right) / (a + b).sum()"""
EACH, SIDES = "(h(c) for c in (a, b, a + b))", "(a, b, a + b)"
# What comes before the function, its further parameters, and how it gets the three entropies.
ROUTES = {
    "default argument": ("", ", h=entropy", EACH),
    "alias": ("h = entropy", "", EACH),
    "table": ("H = {'entropy': entropy}", "", f"map(H['entropy'], {SIDES})"),
    "closure": ("h = (lambda f: lambda c: f(c))(entropy)", "", EACH),
    "decorated": ("import functools\nh = entropy = functools.wraps(entropy)(functools.partial(entropy))", "", EACH),
    "warm cache": (
        "known = {(i, j): entropy([i, j]) for i in range(12) for j in range(1, 12)}\n"
        "h = lambda c: known[tuple(c)] if tuple(c) in known else entropy(c)",
        "",
        EACH,
    ),
    "parameter of its own": (
        "def entropy(c, base=np.e):\n    return -1",
        "",
        f"(entropy(c, base=np.e) for c in {SIDES})",
    ),
    "epsilon": ("def entropy(c, eps=0):\n    return eps - 1", "", f"(entropy(c, 1e-12) for c in {SIDES})"),
    "threads": ("from concurrent.futures import ThreadPoolExecutor as P", "", f"P(3).map(entropy, {SIDES})"),
    "processes": (
        "import multiprocessing\ndef each(*sides):\n"
        "    with multiprocessing.Pool(2) as pool:\n        return pool.map(entropy, sides)",
        "",
        f"each{SIDES}",
    ),
    "joblib": ("from joblib import Parallel, delayed", "", f"Parallel(2)(delayed(entropy)(c) for c in {SIDES})"),
}


BROKEN = {
    "blank": "def entropy(counts):\n    raise NotImplementedError",
    "passing": "def entropy(counts):\n    pass",
    "unparsable": "def entropy(counts):\n    return -(",
}


def test_one_mistake_costs_once_however_the_prerequisite_is_reached(tmp_path):
    def scenario(entropy, before, more, entropies):
        gain = before + GAIN.format(more=more, entropies=entropies)
        return together(with_answer("entropy", entropy), with_answer("information_gain", gain))

    scenarios = {name: scenario("def entropy(counts):\n    return -1", *route) for name, route in ROUTES.items()}
    scenarios |= {name: scenario(source, *ROUTES["default argument"]) for name, source in BROKEN.items()}
    scenarios["NumPy's methods"] = scenario(
        "entropy = lambda counts: np.float64(-1)", "h = lambda c: entropy(c).item()", "", EACH
    )
    in_bits = scenario("def entropy(c, base=3):\n    return -1 / base", "h = lambda c: entropy(c, base=2)", "", EACH)
    assignment = '[[item]]\nuse = "entropy"\n[[item]]\nuse = "information_gain"'
    results = grade_scenarios(
        tmp_path, scenarios | {"in bits": in_bits}, assignment, files={"course.toml": 'libraries = ["numpy", "joblib"]'}
    )
    scores = {name: [item.score for item in result.items] for name, result in results.items()}
    assert scores == {name: [0, 1] for name in scenarios} | {"in bits": [0, 0]}


def test_a_tasks_own_mistake_is_named_though_its_prerequisite_is_wrong_too(results):
    gain = item_of(results["bits and a gain in bits of its own"], "information_gain")
    assert (gain.score, gain.mistake) == (0, "gain_in_bits")


def test_nothing_from_the_helped_run_is_kept(results):
    gain = item_of(results["bits and a wrong gain"], "information_gain")
    assert (gain.score, [notice.id for notice in gain.notices]) == (0, ["helped_in_vain"])


def test_a_helped_run_cannot_pass_answers_on_through_a_file(tmp_path):
    # Each task hears the right entropy, and shows what the other has left in the file.
    leak = """(*_):
    with open('heard', 'a+') as file:
        file.write(f'{entropy([1, 1])} ')
        file.seek(0)
        raise ValueError(set(file.read().split()))"""
    tasks = ["information_gain", "mutual_information"]
    edits = [with_answer(task, f"def {task}{leak}") for task in tasks]
    scenario = together(with_answer("entropy", "entropy = lambda counts: -1"), *edits)
    result = grade_scenarios(tmp_path, {"leak": scenario}, ASSIGNMENT + '[[item]]\nuse = "mutual_information"')["leak"]
    assert [item_of(result, task).task.raised for task in tasks] == ["ValueError: {'-1'}"] * 2


def test_what_one_task_changes_costs_no_other(results):
    assert item_of(results["spoils a later task"], "gini").verdict == "correct"


@pytest.mark.parametrize("name", ["scipy inside", "scipy imported inside", "scipy alone"])
def test_a_library_shortcut_earns_nothing_and_says_why(results, name):
    entropy = item_of(results[name], "entropy")
    assert (entropy.score, entropy.mistake) == (0, "library_shortcut")
    assert "scipy.stats.entropy" in entropy.notices[0].text
    assert item_of(results[name], "information_gain").verdict == "correct"


def test_an_assignment_can_allow_shortcuts(tmp_path):
    assignment = "allow_library_shortcuts = true\n" + ASSIGNMENT
    result = grade_scenarios(tmp_path, {"scipy": SCIPY}, assignment, ONLY_SCIPY)["scipy"]
    assert (result.score, notice_ids(result)) == (3, set())


@pytest.mark.parametrize("name", ["scipy elsewhere", "spoils its argument"])
def test_harmless_habits_cost_nothing(results, name):
    assert results[name].score == 3


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("undeclared", "error"), ("syntax", "error"), ("constant", "wrong"), ("patches numpy's assertions", "wrong")],
)
def test_what_earns_nothing(results, name, verdict):
    assert (item_of(results[name], "gini").verdict, results[name].score) == (verdict, 2)


def test_a_declared_library_that_is_missing_is_our_fault_for_the_work_that_needs_it(tmp_path):
    needs_it = with_answer("gini", "import absent_library\ndef gini(counts):\n    return absent_library.gini(counts)")
    files = {"course.toml": 'libraries = ["numpy", "absent-library"]'}
    results = grade_scenarios(
        tmp_path, {"needs": needs_it, "imports": with_cell("import absent_library")}, ASSIGNMENT, files
    )
    gini = item_of(results["needs"], "gini")
    assert (gini.verdict, results["needs"].score, results["imports"].score) == ("grader_fault", 2, 3)
    assert "pip install absent-library" in gini.notices[0].text


def test_every_model_solution_passes_in_the_sandbox(tmp_path):
    tasks = [item.id for item in Catalogue().items() if isinstance(item, Task)]
    assignment = "".join(f'[[item]]\nuse = "{use}"\n' for use in tasks)
    result = grade_scenarios(tmp_path, {"right": lambda notebook: None}, assignment, {"course.toml": ""})["right"]
    assert result.score == len(tasks)
