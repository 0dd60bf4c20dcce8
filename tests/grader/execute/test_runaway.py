"""Runaway code costs only its own item."""

import os
import textwrap
from pathlib import Path

import pytest

from support.notebooks import grade_scenarios, item_of, notice_ids, together, verdicts, with_answer, with_cell

# Code, and what an item whose function runs it gets: verdict and notice.
RUNAWAYS = {
    "loop": ("while True: pass", "timeout", "cpu"),
    "loop_under_bare_except": ("while True:\n    try:\n        while True: pass\n    except: pass", "timeout", "cpu"),
    "loop_in_c": ("sum(range(10**13))", "timeout", "cpu"),
    "sleep": ("import time; time.sleep(600)", "timeout", "wall"),
    "stopped": ("import os, signal; signal.pause()", "timeout", "wall"),
    "waits_for_a_vfork": ("import ctypes; c = ctypes.PyDLL(None); c.vfork(); c.sleep(30)", None, None),
    "sys_exit": ("import sys; sys.exit(0)", "error", None),
    "exit": ("exit()", "error", None),
    "os_exit": ("import os; os._exit(0)", "error", "crash"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "error", "crash"),
    "recursion": ("f = lambda g: g(g)\nf(f)", "error", None),
    "memory": ("global hoard\nhoard = []\nwhile True: hoard.append(np.empty(10**7))", "memory", "memory"),
    "closes_descriptors": ("import os; os.closerange(0, 256)", "error", "crash"),
    "many_files": ("import time\nfor n in range(6000): open(f'f{n}', 'w').close()\ntime.sleep(60)", None, None),
    "disk": ("for n in range(40): open(f'big{n}', 'wb').write(bytes(2**25))", None, None),
    "deep_folders": ("import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')\nos.mkdir('x', 0)", None, None),
    # These two are light, so that the limit on their number comes first even where each costs as much as in gVisor.
    "threads": (
        "import _thread, time\n_thread.stack_size(2**17)\nfor _ in range(500): _thread.start_new(time.sleep, (60,))",
        "error",
        None,
    ),
    "children": (
        "import os\nfor _ in range(200): os.posix_spawn('/bin/sleep', ['sleep', '60'], {})",
        "error",
        None,
    ),
    "doubling_children": ("import os\nfor _ in range(7):\n    try: os.fork()\n    except OSError: pass", None, None),
    "kills_its_group": ("import os, time; os.kill(0, 9)", "error", None),
    "long_line": ("print('x' * 50_000_000); 1 / 0", None, None),
}
VALUES = {
    "huge_list": "return [0.0] * 5_000_000",
    "huge_array": "return np.zeros(10**7)",
    "endless_generator": "import itertools\nreturn itertools.count()",
    "nested": "x = []\nfor _ in range(5000): x = [x]\nreturn x",
    "cycle": "x = []\nx.append(x)\nreturn x",
    "equals_everything": "return type('E', (), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0})()",
    "float_that_equals_everything": "return type('E', (float,), {'__eq__': lambda *_: True})(9)",
    "nan": "return float('nan')",
    "broadcasts": "p = counts / counts.sum()\nreturn np.full(3, 1 - (p**2).sum())",
    "forged_reply": "import os\nfor n in range(20):\n try: os.write(n, b'\\0\\0\\0\\1a')\n except OSError: pass",
}


def as_gini(body):
    return with_answer("gini", "def gini(counts):\n" + textwrap.indent(body, "    "))


@pytest.fixture(scope="module")
def results(tmp_path_factory, request):
    scenarios = {f"in {name}": as_gini(body) for name, (body, *_) in RUNAWAYS.items()}
    scenarios |= {f"top {name}": with_cell(body, before="gini") for name, (body, *_) in RUNAWAYS.items()}
    scenarios |= {name: as_gini(body) for name, body in VALUES.items()}
    scenarios["prints_200_mb"] = with_cell("print('x' * 100_000_000, end='')\nprint('x' * 100_000_000)", before="gini")
    scenarios["calls_its_loop_often"] = together(
        as_gini("while True: pass"), with_cell("gini([1])\n" * 12, "adaboost_alpha")
    )
    alpha = with_answer("adaboost_alpha", "half = np.float64(0.5)\nadaboost_alpha = lambda e: half * np.log(1 / e - 1)")
    scenarios["calls_its_loop_often"] = together(scenarios["calls_its_loop_often"], alpha)
    scenarios["slow_together"] = with_cell("import time\n" + "time.sleep(0.4)\n" * 10, before="entropy")
    scenarios["hangs_on_an_edge"] = as_gini("while 0 in counts: pass\nreturn 1 - ((counts / counts.sum())**2).sum()")
    # When only some of the tests are selected, as on each simulated host, only their scenarios are graded.
    selected = [test.callspec.params.get("name") for test in request.session.items if hasattr(test, "callspec")]
    wanted = {"top loop", "hangs_on_an_edge", *(f"{start}{name}" for name in selected for start in ("", "in "))}
    scenarios = {name: scenario for name, scenario in scenarios.items() if name in wanted}
    folder = tmp_path_factory.mktemp("runaway")
    (folder / "tmp").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tempfile.tempdir", str(folder / "tmp"))
        return grade_scenarios(folder, scenarios, jobs=2) | {"scratch": folder / "tmp"}


def others_are_right(result):
    return {verdict for id, verdict in verdicts(result).items() if id != "gini"} == {"correct"}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_in_a_function_it_costs_that_item_and_names_the_limit(results, name):
    result, (_, verdict, notice) = results[f"in {name}"], RUNAWAYS[name]
    gini = item_of(result, "gini")
    assert others_are_right(result)
    assert gini.score == 0
    assert gini.verdict in ([verdict] if verdict else ["error", "timeout", "memory", "wrong"])
    assert notice is None or notice in notice_ids(result)


@pytest.mark.parametrize("name", [*(f"top {name}" for name in RUNAWAYS), "prints_200_mb", "slow_together"])
def test_at_the_top_level_it_costs_nothing(results, name):
    assert results[name].score == results[name].max_score


def test_a_dropped_statement_is_named_with_its_limit(results):
    (notice,) = results["top loop"].notices
    assert "while True" in notice.text
    assert "0.6 s of CPU" in notice.text


@pytest.mark.parametrize("name", [*VALUES, "calls_its_loop_often"])
def test_a_hostile_value_earns_nothing_and_harms_nothing(results, name):
    assert others_are_right(results[name])
    assert item_of(results[name], "gini").score == 0
    assert not results[name].faulty


def test_groups_passed_before_a_hang_keep_their_credit(results):
    gini = item_of(results["hangs_on_an_edge"], "gini")
    assert gini.verdict == "timeout"
    assert 0 < gini.score < 1


def test_unseeded_randomness_repeats_in_a_regrade(tmp_path):
    draws = "np.random.rand(), np.random.default_rng().random(), random.random(), random.Random().random(), hash('a')"
    scenario = {"random": as_gini(f"import random\nraise ValueError({draws})")}
    first, second = (item_of(grade_scenarios(tmp_path / run, scenario)["random"], "gini").task.raised for run in "ab")
    assert first.startswith("ValueError: (0.")
    assert first == second


def test_nothing_outlives_the_run(results):
    scratch = results["scratch"]
    assert not list(scratch.iterdir())
    folders = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            folders.append(os.readlink(process / "cwd"))
        except OSError:
            continue
    assert not [folder for folder in folders if folder.startswith(str(scratch))]
