"""Right answers, written with habits that our own solutions do not have, lose nothing. Refusals are told."""

import json

import pytest

from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli
from support.notebooks import grade_scenarios, item_of, notice_ids, together, verdicts, with_answer, with_cell

ASSIGNMENT = "".join(f'[[item]]\nuse = "{use}"\n' for use in ("gini", "weighted_gini", "best_split"))
GINI = "1 - ((counts / counts.sum()) ** 2).sum()"
SPLIT_WITH_ITS_OWN_GINI = """
def gini(labels):
    return 1 - sum((np.sum(labels == label) / len(labels)) ** 2 for label in set(labels))

def best_split(X, y):
    cuts = [(j, t) for j in range(X.shape[1]) for t in np.unique(X[:, j])[:-1]]
    sides = lambda j, t: (X[:, j] <= t, X[:, j] > t)
    return min(cuts, key=lambda cut: sum(side.sum() * gini(y[side]) for side in sides(*cut)))
"""
LOG = "".join(f"[{n:05}] INFO epoch {n}: loss=0.{n} (lr 1e-3, it's 50% done\n" for n in range(3000))


def gini_after(preamble, body=f"return {GINI}"):
    return with_answer("gini", f"{preamble}\ndef gini(counts):\n    {body}")


RIGHT = {
    "a later helper takes its name": with_answer("best_split", SPLIT_WITH_ITS_OWN_GINI),
    "a later draft is wrong": with_cell("def gini(counts):\n    return 0"),
    "mended in a later cell": together(gini_after("", "return 0"), with_cell(f"def gini(counts):\n    return {GINI}")),
    "what scikit-learn installs": gini_after("from joblib import Parallel, delayed", f"Parallel; return {GINI}"),
    "future annotations": with_answer(
        "gini", f"from __future__ import annotations\ndef gini(counts: Counts) -> Share:\n    return {GINI}"
    ),
    "a pasted log": gini_after(LOG),
    "a pool that stays open": gini_after(
        "from multiprocessing import Pool\npool = Pool(2)", f"counts = np.array(pool.map(abs, counts)); return {GINI}"
    ),
    "threads that stay open": gini_after(
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()",
        f"return pool.submit(lambda: {GINI}).result()",
    ),
    "a module of its own": together(
        with_cell(f"%%writefile mine.py\ndef impurity(counts):\n    return {GINI}", before="gini"),
        gini_after("import mine", "return mine.impurity(counts)"),
    ),
}
WRONG = {
    "refused library": gini_after("from tqdm import tqdm", f"return [{GINI} for _ in tqdm(range(1))][0]"),
    "refused network": gini_after("import socket", "socket.socket()"),
    "keeps state": with_answer(
        "gini", f"def gini(counts, seen=[]):\n    seen.append({GINI})\n    return np.mean(seen)"
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return grade_scenarios(tmp_path_factory.mktemp("habits"), RIGHT | WRONG, ASSIGNMENT, {"course.toml": ""})


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_function_gets_full_marks(results, name):
    assert set(verdicts(results[name]).values()) == {"correct"}


def test_the_function_in_its_own_cell_is_the_one_that_is_shown(results):
    assert "labels" not in item_of(results["a later helper takes its name"], "gini").answer


@pytest.mark.parametrize(("name", "words"), [("refused library", "import tqdm"), ("refused network", "the network")])
def test_a_refusal_is_named_on_the_item_that_lost_points(results, name, words):
    assert [words in notice.text for notice in item_of(results[name], "gini").notices] == [True]
    assert [notice.id for notice in item_of(results[name], "best_split").notices] == ["helped"]


def test_state_kept_between_calls_is_named(results):
    assert item_of(results["keeps state"], "gini").mistakes == ["keeps_state"]


def test_memorising_the_cases_of_an_earlier_attempt_gains_nothing(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "gini"', 1)
    (question,) = questions_of(course, "s001")

    def grade(source):
        hand_in(course, "s001", answered(course, "s001", {"gini": source}))
        run_cli(course, "grade", "hw")
        return result_of(course, "s001").items[0]

    first = grade("def gini(counts):\n    return 0")
    # Far more than feedback shows: every case of that attempt.
    known = {
        tuple(c.arguments[0].tolist()): question.item.right_answer(c.arguments) for c in question.cases(first.task.draw)
    }
    assert grade(f"def gini(counts):\n    return {known}.get(tuple(counts), 0)").score == 0


def test_grade_groups_refusals_by_cause(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "gini"', 3)
    for student in ("s001", "s002"):
        hand_in(course, student, answered(course, student, {"gini": "import tqdm\ngini = lambda c: tqdm.trange(1)"}))
    hand_in(course, "s003", answered(course, "s003"))
    run = run_cli(course, "grade", "hw")
    assert run.returncode == 0
    assert "2 students" in next(line for line in run.stdout.splitlines() if "refused to import tqdm" in line)
    assert notice_ids(result_of(course, "s003")) == set()
    students = json.loads(run_cli(course, "grade", "hw", "--json").stdout)["students"]
    assert students[0]["items"][0]["notices"][0]["id"] == "refused_import"


def test_work_that_only_a_person_can_read_is_not_a_zero(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "gini"\n[[item]]\nuse = "essay_error_rate"', 1)
    essay = "See ![a](tree.png), ![b](plots/my%20plot.png) and ![c](attachment:gone.png)."
    answers = {"gini": f"def gini_index(counts):\n    return {GINI}", "essay_error_rate": essay}
    (hand_in(course, "s001", answered(course, "s001", answers)).parent / "tree.png").write_bytes(b"picture")
    run_cli(course, "grade", "hw")
    result = result_of(course, "s001")
    assert verdicts(result) == {"gini": "manual", "essay_error_rate": "manual"}
    assert [notice.id for notice in result.notices] == ["no_such_function", "missing_picture"]
    assert ": plots/my plot.png, attachment:gone.png." in result.notices[1].text
