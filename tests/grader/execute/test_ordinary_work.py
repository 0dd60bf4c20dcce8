"""What runs in a Jupyter kernel runs in the sandbox, on every version of Landlock, and within one set of limits."""

import shutil

import pytest

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.notebook_runner import Code
from gabarito.grader.execute.refusals import Refusal
from support.sandbox import PATIENT, run_cells, trouble

IMPORTS = "import asyncio, multiprocessing, os, pathlib, shutil, signal, socket, subprocess, sys, time"
SYSTEM = {
    "own process": "assert 'python' in open('/proc/self/maps').read() and os.listdir('/proc/self/fd')",
    "a child's own process": "assert b'cat' in subprocess.check_output(['cat', '/proc/self/status'])",
    "process pool": "from concurrent.futures import ProcessPoolExecutor\n"
    "def double(x): return 2 * x\n"
    "with ProcessPoolExecutor() as pool: assert list(pool.map(double, [1, 2])) == [2, 4]",
    "cores": "os.sched_setaffinity(0, {int(open('/proc/self/stat').read().split()[38])})\n"
    "assert len(os.sched_getaffinity(0)) == os.cpu_count()",
    "manager": "with multiprocessing.Manager() as manager: assert manager.list([1, 2])[:] == [1, 2]",
    "shared value": "assert multiprocessing.Value('i', 3).value == 3",
    "many short threads": "from threading import Thread\nfor _ in range(1200): (t := Thread()).start(); t.join()",
    "copy2": "open('a', 'w').close(); os.chmod('a', 0o640); os.utime('a', (5, 7)); shutil.copy2('a', 'b')\n"
    "assert (os.stat('b').st_mode & 0o777, os.stat('b').st_mtime) == (0o640, 7)",
    "own script": "pathlib.Path('s.sh').write_text('#!/bin/sh\\necho hi'); os.chmod('s.sh', 0o755)\n"
    "assert subprocess.check_output('./s.sh') == b'hi\\n'",
    "move and link between folders": "os.makedirs('d/e'); os.rename('b', 'd/e/b'); os.link('d/e/b', 'c')\n"
    "os.symlink('d/e/b', 'l'); os.truncate('l', 3); assert os.path.getsize('c') == 3",
    "timeout": "try: subprocess.run(['sleep', '60'], timeout=0.05)\nexcept subprocess.TimeoutExpired: pass",
    "a session of its own": "p = subprocess.Popen(['sleep', '60'], start_new_session=True)\n"
    "os.killpg(p.pid, signal.SIGTERM); assert p.wait() == -signal.SIGTERM",
    "pipelines": "for _ in range(25): subprocess.run('true | true | true | true > out', shell=True, check=True)",
    "named pipe": "os.mkfifo('p')\n"
    "assert subprocess.getoutput('echo a > p & cat p; cat p & echo b > p; wait') == 'a\\nb'",
    "streams by name": "assert subprocess.getoutput('echo a | cat /dev/stdin > /dev/stdout') == 'a'",
    "umask": "os.system('umask 027; mkdir u; touch u/f')\n"
    "assert [os.stat(n).st_mode & 0o777 for n in ('u', 'u/f')] == [0o750, 0o640]",
    "an array past the limit": "import numpy\ntry: numpy.empty(2**28); assert False\nexcept MemoryError: pass",
    "signal a child that has ended": "p = subprocess.Popen('true'); time.sleep(0.3); os.kill(p.pid, 15); p.wait()",
    "stop and go on": "p = subprocess.Popen(['sleep', '0.2']); p.send_signal(signal.SIGSTOP)\n"
    "os.waitpid(p.pid, os.WUNTRACED); p.send_signal(signal.SIGCONT); assert p.wait() == 0",
    "user": "import getpass; assert subprocess.getoutput('whoami') == getpass.getuser()",
    "git": "subprocess.run('git init -qb m r; git -C r -c user.name=s -c user.email=s commit -q --allow-empty -m x',"
    " shell=True, check=True)",
    "gcc": "pathlib.Path('m.c').write_text('#include <stdio.h>\\nint main() { return 0; }')\n"
    "subprocess.run('gcc m.c && ./a.out', shell=True, check=True)",
}
NOTEBOOK = {
    "history": "assert In[1].startswith('import asyncio') and get_ipython().execution_count == 3",
    "a result": "6 * 7",
    "earlier results": "assert _ == Out[3] == 42",
    "autoreload": "%load_ext autoreload\n%autoreload 2",
    "cleared stderr": "from IPython.display import clear_output\nprint('x', file=sys.stderr); clear_output()",
    "future import": "from __future__ import annotations",
    "unknown annotation": "def f(x: Unknown): pass",
    "a task is created": "task = asyncio.get_running_loop().create_task(asyncio.sleep(0.01, 5))",
    "and awaited later": "assert await task == 5",
    "a magic without its sign": "pwd",
    "a notebook is detected": "assert type(get_ipython()).__name__ == 'ZMQInteractiveShell'",
    "k-nearest neighbours": "import numpy as np\nfrom sklearn.neighbors import KNeighborsClassifier as K\n"
    "X, y = np.eye(20), np.arange(20) % 2\nassert K(1).fit(X, y).score(X, y) == 1",
    "joblib's workers": "from sklearn.model_selection import cross_val_score\n"
    "assert len(cross_val_score(K(1), X, y, cv=2, n_jobs=-1, error_score='raise')) == 2",
}


def troubles(cells, **options):
    ran = run_cells([IMPORTS, *cells.values()], PATIENT, **options)
    return {name: found for name, each in zip(cells, ran[1:], strict=True) if (found := trouble(each) or each.refusals)}


@pytest.mark.parametrize("landlock", [1, 3, 6], ids="landlock{}".format)
def test_files_processes_and_programs(landlock):
    installed = {name: cell for name, cell in SYSTEM.items() if name not in ("git", "gcc") or shutil.which(name)}
    assert troubles(installed, landlock=landlock) == {}


def test_history_magics_the_event_loop_and_scikit_learn():
    assert troubles(NOTEBOOK) == {}


def test_what_other_programs_print_reaches_the_cell():
    (ran,) = run_cells(["import os; os.system('echo out; echo err >&2');"])
    assert [(each.kind, each.text) for each in ran.reply.outputs] == [("stdout", "out\n"), ("stderr", "err\n")]


def in_children(work):
    return (
        f"import os, time\nfor _ in range(4):\n    if not os.fork():\n        {work}; os._exit(0)\n" + "os.wait()\n" * 4
    )


@pytest.mark.parametrize(
    ("work", "stopped"),
    [
        ("[0 for _ in iter(lambda: time.process_time() < 0.9, False)]", "cpu"),
        ("held = b'x' * 150_000_000; time.sleep(5)", "memory"),
        ("time.sleep(0.1)", None),
    ],
    ids=["cpu", "memory", "within"],
)
def test_limits_cover_all_processes_together(work, stopped):
    limits = Limits(cpu_seconds=1 if stopped == "cpu" else 10, wall_seconds=10, memory_mb=200)
    ran = run_cells([Code(in_children(work)), Code("1 + 1")], limits)
    assert [each.stopped for each in ran] == [stopped, None]


@pytest.mark.parametrize(
    ("work", "stopped"), [("time.sleep(0.5)", None), ("held[::4096] = 1; time.sleep(5)", "memory")]
)
def test_memory_that_forks_share_counts_once_until_they_rewrite_it(work, stopped):
    cells = ["import numpy; held = numpy.ones(180_000_000, 'b')", in_children(work)]
    ran = run_cells(cells, Limits(cpu_seconds=30, wall_seconds=10, memory_mb=300))
    assert [each.stopped for each in ran] == [None, stopped]


def test_libraries_that_workers_share_count_once():
    command = "[sys.executable, '-c', 'import numpy, time; time.sleep(1)']"
    cell = (
        f"import subprocess, sys\nassert not any([each.wait() for each in [*map(subprocess.Popen, [{command}] * 4)]])"
    )
    (ran,) = run_cells([cell], Limits(cpu_seconds=30, wall_seconds=10, memory_mb=150))
    assert not (ran.stopped or ran.reply.error)


def test_a_captured_warning_is_not_among_the_outputs():
    warn = "import warnings; warnings.warn('{}')"
    ran = run_cells([warn.format("one"), "%%capture held\n" + warn.format("two"), "assert 'two' in held.stderr"])
    assert [[output.kind for output in each.reply.outputs] for each in ran] == [["warning"], [], []]


def test_a_refusal_is_known_even_when_the_code_hides_it(tmp_path):
    (tmp_path / "outside").write_text("")
    attempts = {
        f"open('{tmp_path}/outside')": Refusal("read", f"{tmp_path}/outside"),
        f"os.system('cat {tmp_path}/outside')": Refusal("read", f"{tmp_path}/outside"),
        f"os.mkdir('{tmp_path}/new')": Refusal("write", f"{tmp_path}/new"),
        "socket.socket()": Refusal("network"),
        "os.chroot('.')": Refusal("call", "chroot"),
        f"open('{tmp_path}/absent')": None,
    }
    ran = run_cells([IMPORTS, *(f"try: {attempt}\nexcept OSError: pass" for attempt in attempts)])
    assert [each.refusals for each in ran[1:]] == [[refusal] if refusal else [] for refusal in attempts.values()]
