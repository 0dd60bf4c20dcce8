"""Times commands as whole processes, as users run them."""

import compileall
import os
import subprocess
import sys
import time
from pathlib import Path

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
    """The largest sum of proportional set sizes over the command and all its descendants. Sampling slows it."""
    run, peak = start(root, command), 0
    while run.poll() is None:
        total = 0
        try:
            family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        except psutil.Error:
            break
        for process in family:
            try:
                total += process.memory_full_info().pss
            except psutil.Error:
                continue
        peak = max(peak, total)
        time.sleep(0.2)
    return peak / 2**20
