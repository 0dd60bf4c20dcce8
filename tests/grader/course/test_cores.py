"""The pool forks only in a process with no other thread, so each case runs in a fresh interpreter."""

import os
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager, suppress

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the pool forks on Linux only")
OPENING = """
import contextlib, os, threading, time
from gabarito.grader.course import cores
cores.cores = lambda: 2

def tell(word):
    os.write(1, f"{word}\\n".encode())

def doing(function):
    @contextlib.contextmanager
    def setup():
        try:
            tell("opened")
            yield function
        finally:
            tell("closed")
    return setup
"""


@contextmanager
def started(script, **environment):
    command = [sys.executable, "-c", OPENING + textwrap.dedent(script)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(script, **environment):
    with started(script, **environment) as process:
        return process.communicate(timeout=120)


def test_outcomes_keep_their_order_and_come_from_forks():
    output, errors = run("""
        def one_is_slow(n):
            time.sleep(0.05 * (n == 3))
            return n, os.getpid()
        outcomes = list(cores.on_all_cores(one_is_slow, range(20), batch=3))
        print([n for n, _ in outcomes] == [*range(20)], outcomes[-1][1] != os.getpid())
    """)
    assert (output, errors) == ("True True\n", "")


def test_each_worker_is_set_up_once_and_closed():
    output, _ = run("tell(sum(cores.in_workers(doing(lambda n: n), range(10), 2)))")
    assert sorted(output.split()) == ["45", "closed", "closed", "opened", "opened"]


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(("workers", "each_has"), [(2, 1), (3, 2)])
def test_workers_stay_on_a_core_only_if_each_can_have_its_own(workers, each_has):
    output, _ = run(f"""
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        allowed = doing(lambda _: len(os.sched_getaffinity(0)))
        tell([*set(cores.in_workers(allowed, range(9), {workers}, pinned=True)), len(os.sched_getaffinity(0))])
    """)
    assert output.splitlines()[-1] == str([each_has, 2])


def test_with_another_thread_running_nothing_is_forked():
    output, _ = run("""
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        tell(set(cores.in_workers(doing(lambda _: os.getpid()), range(10), 2)) == {os.getpid()})
    """)
    assert output.split() == ["opened", "closed", "True"]


@pytest.mark.parametrize(
    ("work", "message"),
    [("1 / 0", "ZeroDivisionError"), ("os.kill(os.getpid(), 9)", "WorkerKilled: A worker process was killed")],
)
def test_the_parent_hears_what_became_of_a_worker(work, message):
    assert message in run(f"list(cores.in_workers(doing(lambda n: n or {work}), range(4), 2))")[1]


@pytest.mark.parametrize(("how", "last_words"), [(signal.SIGINT, ["closed", "closed"]), (signal.SIGKILL, [])])
def test_workers_end_with_their_parent(how, last_words):
    with started("list(cores.in_workers(doing(time.sleep), [600, 600], 2))") as process:
        assert [process.stdout.readline() for _ in range(2)] == ["opened\n"] * 2
        assert len(psutil.Process(process.pid).children()) == 2
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        # The output ends only when every worker has closed it, by ending.
        assert process.communicate(timeout=60)[0].split() == last_words


def test_workers_can_use_scikit_learn_after_the_parent_has():
    script = """
        import numpy as np
        from sklearn.cluster import KMeans
        points = np.random.RandomState(0).rand(2000, 2)
        print(len(list(cores.on_all_cores(lambda k: KMeans(k, random_state=0).fit(points).n_iter_, [2] * 4, batch=1))))
    """
    assert run(script, OMP_NUM_THREADS="2")[0] == "4\n"


def test_a_worker_that_left_a_pool_running_still_ends():
    code = """
from joblib import Parallel, delayed
from gabarito.grader.course.cores import in_workers
from contextlib import nullcontext
print(sum(in_workers(lambda: nullcontext(lambda n: Parallel(2)([delayed(abs)(n)] * 2)[0]), [-1, -2], 2)))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60).stdout == "3\n"
