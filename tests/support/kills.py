"""Cutting a grading run short."""

import os
import subprocess
import time

from support.courses import BIN


def cut_short(root, assignment, how, *, after_results=0, after_seconds=0.0):
    """Signals the run's process group, as a terminal does, once that many results exist and that long has passed."""
    command = [BIN / "gabarito", "grade", assignment]
    run = subprocess.Popen(
        command, cwd=root, start_new_session=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    while run.poll() is None and len(list(root.glob("autograded/*/*/result.json"))) < after_results:
        time.sleep(0.005)
    time.sleep(after_seconds)
    if run.poll() is None:
        os.killpg(run.pid, how)
    return subprocess.CompletedProcess(command, run.wait(), *run.communicate())
