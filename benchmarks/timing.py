"""Times commands as whole processes, as users run them."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from gabarito.grader.execute.access import package_folders

BIN = Path(sys.executable).parent
ENVIRONMENT = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

# An installed wheel has its bytecode, as nbgrader does; a checkout may not.
for folder in package_folders():
    compileall.compile_dir(folder, quiet=2)


def start(root: Path, command: str) -> subprocess.Popen[bytes]:
    program, *arguments = command.split()
    quiet = subprocess.DEVNULL
    return subprocess.Popen([BIN / program, *arguments], cwd=root, env=ENVIRONMENT, stdout=quiet, stderr=quiet)


def seconds(root: Path, *commands: str) -> float:
    """Runs the commands side by side."""
    began = time.perf_counter()
    for run in [start(root, command) for command in commands]:
        if run.wait():
            raise SystemExit(f"{run.args} exited with {run.returncode} in {root}")
    return time.perf_counter() - began


def peak_megabytes(root: Path, command: str) -> float:
    return measured(lambda: [start(root, command)], with_memory=True).megabytes


class Cost(NamedTuple):
    wall: float
    cpu: float  # user and system time, of all descendants too
    megabytes: float  # the largest sum of proportional set sizes


def measured(
    begin: Callable[[], list[subprocess.Popen[bytes]]], helpers: Sequence[int] = (), with_memory: bool = False
) -> Cost:
    """Of the commands that `begin` starts, with the `helpers` that already run. Sampling memory slows them."""

    def cpu() -> float:
        finished = os.times()
        return finished.children_user + finished.children_system + _total(helpers, lambda p: sum(p.cpu_times()[:4]))

    used, began, peak = cpu(), time.perf_counter(), 0.0
    runs = begin()
    for run in runs:
        while with_memory and run.poll() is None:
            peak = max(peak, _total([*helpers, *(each.pid for each in runs)], lambda p: p.memory_full_info().pss))
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.2)
        if run.wait():
            raise SystemExit(f"{run.args} exited with {run.returncode}")
    return Cost(time.perf_counter() - began, cpu() - used, peak / 2**20)


def _total(pids: Sequence[int], measure: Callable[[psutil.Process], float]) -> float:
    """Over these processes and their descendants."""
    total = 0.0
    for pid in pids:
        with suppress(psutil.Error):
            for process in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True)):
                with suppress(psutil.Error):
                    total += measure(process)
    return total
