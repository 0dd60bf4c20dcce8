"""Gradescope's `/autograder`, under any folder."""

import io
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

ON_TIME = "2027-03-15T08:00:00.000000-07:00"


def install(archive, root):
    """As Gradescope builds its image, with this interpreter in place of the one that setup.sh installs."""
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        opened.extractall(root / "source")
    Path(shutil.copy(root / "source/run_autograder", root)).chmod(0o755)
    (root / "results").mkdir()
    (root / "venv").symlink_to(sys.prefix)
    return root


def autograde(root, files, *emails, at=ON_TIME, through=(), status=0):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "results/results.json").unlink(missing_ok=True)
    for name, text in files.items():
        (root / "submission" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "submission" / name).write_text(text, "utf-8")
    users = [{"email": email, "id": number, "name": "Simulated"} for number, email in enumerate(emails)]
    metadata = {"id": 1, "created_at": at, "users": users, "assignment": {"title": "hw"}, "previous_submissions": []}
    (root / "submission_metadata.json").write_text(json.dumps(metadata))
    environment = {name: value for name, value in os.environ.items() if name == "PATH" or name.startswith("OPENBLAS")}
    command = [*through, root / "run_autograder"]
    run = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=300)
    assert run.returncode == status, run.stderr
    return json.loads((root / "results/results.json").read_text())


@contextmanager
def peak_megabytes(root):
    """Samples the memory of the processes that run on this autograder's Python, counting what they share once."""
    samples, done = [0], threading.Event()

    def sample():
        while not done.wait(0.02):
            samples.append(sum(_kilobytes(process, bytes(root / "venv")) for process in Path("/proc").glob("[0-9]*")))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield lambda: max(samples) / 1024
    finally:
        done.set()
        thread.join()


def _kilobytes(process, interpreter):
    with suppress(OSError, IndexError):
        if (process / "cmdline").read_bytes().startswith(interpreter):
            return int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return 0
