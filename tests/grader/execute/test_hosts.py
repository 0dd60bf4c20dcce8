"""A few of the other files' tests, on each simulated host. `benchmarks/hosts.py` runs them all, and under gVisor."""

import os
import tempfile

import pytest

from support.courses import run_cli
from support.hosts import HOSTS, SIMULATED, pytest_on, why_not

GUARDS = "test_confinement.py", "here-landlock6"
REFUSALS = "test_ordinary_work.py", "a_refusal_is_known"
RUNAWAYS = "test_runaway.py", "(costs_that_item and (sleep or children or threads)) or outlives"
DOCTOR = "test_hosts.py", "doctor"
# The first two hosts get the same confinement, so they share its tests out.
SELECTION = {"container": [GUARDS, RUNAWAYS], "cluster": [DOCTOR, REFUSALS], "wsl": [GUARDS, REFUSALS]}


def test_doctor_names_the_confinement_and_every_guard_holds(tmp_path):
    run = run_cli(tmp_path, "doctor")
    expected = HOSTS.get(os.environ.get("SIMULATED_HOST"), "Landlock with seccomp's notifications")
    assert run.stdout.startswith(f"Confinement: {expected}\n")
    assert (run.returncode, run.stdout.count("  ok  ")) == (0, 12), run.stdout


@pytest.mark.parametrize("host", SIMULATED)
def test_on_a_simulated_host(host):
    if reason := why_not(host):
        pytest.skip(reason)
    files = [f"tests/grader/execute/{file}" for file, _ in SELECTION[host]]
    with tempfile.TemporaryDirectory() as folder:
        run = pytest_on(host, *files, "-k", " or ".join(f"({tests})" for _, tests in SELECTION[host]), folder=folder)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "SKIPPED" not in run.stdout
