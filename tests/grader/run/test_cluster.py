"""A real Dask scheduler and two workers, as processes on loopback."""

import json
import shutil
import subprocess
import time

from gabarito.grader.simulation import simulate_class
from support.courses import BIN, answered, hand_in, make_course, result_of, run_cli
from support.notebooks import MIXED, with_cell
from support.plain_course import gradebook

OWN = {
    "items/own.py": "from gabarito.exercises import *\n@exercise\ndef same(rng):\n"
    "    return Numeric(n := rng.integers(99), 0, show={'n': n})",
    "items/own.toml": '[same.en]\ntitle = "Same"\nstatement = "Type << n >>."',
}


def test_scores_equal_the_local_ones_even_when_a_worker_is_killed(tmp_path):
    course = make_course(tmp_path, MIXED + '[[item]]\nuse = "same"', 60, files=OWN)
    simulate_class(course, course.assignment("hw"))
    curious = answered(course, "s060")
    with_cell(f"open('{tmp_path}/escaped', 'w')")(curious)
    hand_in(course, "s060", curious)
    local = shutil.copytree(course.root, tmp_path / "local")
    assert run_cli(local, "grade", "hw").returncode == 0
    file = tmp_path / "scheduler.json"

    def start(*arguments):
        common = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        ]
        return subprocess.Popen([BIN / "dask", *arguments, *common], cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    try:
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        processes.append(
            run := subprocess.Popen([BIN / "gabarito", "grade", "hw", "--scheduler", address], cwd=course.root)
        )
        while (
            len(list(course.root.glob("autograded/*/*/result.json"))) < 15
            and run.poll() is None
            and time.monotonic() < deadline
        ):
            time.sleep(0.01)
        assert run.poll() is None
        processes[1].kill()
        assert run.wait(120) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert gradebook(course.root / "gradebook.db") == gradebook(local / "gradebook.db")
    assert result_of(course, "s060").score == 8
    assert not (tmp_path / "escaped").exists()
