"""Builds the wheel from a local git URL, checks that it holds every file, and runs the demo from it elsewhere."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ["errors", "reference", "exercises", "question_bank", "templates", "grader"]
# A student's process must not reach an installed Gabarito any more than a checked-out one.
CONFINED = """
from gabarito import reference
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.notebook_runner import Code, NotebookRunner
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.sandbox import Sandbox
import sys
assert reference.__file__.startswith(sys.prefix), reference.__file__
cells = [Code("import numpy"), Code("import gabarito"), Code(f"open({reference.__file__!r})")]
runner = NotebookRunner(Sandbox(Access([])), Limits(), Workspace({}), "", 1)
errors = [ran.reply.error for ran in runner.run(cells)]
assert errors == ["", "ModuleNotFoundError", "PermissionError"], errors
"""


def run(*command: str | Path, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(work: Path) -> None:
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"git+{ROOT.as_uri()}", cwd=work)
    (wheel,) = work.glob("gabarito-*.whl")
    tracked = {
        f"gabarito/{name}"
        for name in run("git", "ls-tree", "-r", "--name-only", "HEAD", *FOLDERS, cwd=ROOT).splitlines()
    }
    if missing := tracked - set(zipfile.ZipFile(wheel).namelist()):
        sys.exit(f"Not in the wheel: {sorted(missing)}")
    home = work / "installed"
    venv.create(home, symlinks=True)
    run(
        sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--quiet", "--no-deps", wheel, cwd=work
    )
    # The libraries are borrowed, to save installing them again. The hook that maps the checkout is not run that way.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    print(run(home / "bin/gabarito", "demo", cwd=work))
    run(home / "bin/python", "-c", CONFINED, cwd=work)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
