"""`gabarito grade` beside release 0.1.0, a Dask cluster on this machine, and Otter. All must give the same scores.

Run: python benchmarks/beside_release.py CHECKOUT_OF_7942b16 [--otter PYTHON_THAT_HAS_OTTER]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import ordinary_course
from beside_otter import otter_for_the_class
from distributed import Client
from grading import fresh, scores
from timing import BIN, ENVIRONMENT, Cost, measured

from gabarito.grader.course.cores import cores

HERE = Path(__file__).resolve().parents[1]
Scores = list[tuple[object, ...]]


def python_of(checkout: Path, *arguments: object, folder: Path) -> subprocess.Popen[bytes]:
    environment = ENVIRONMENT | {"PYTHONPATH": str(checkout / ".namespace")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)


def grade(
    checkout: Path, template: Path, *options: str, helpers: Sequence[int] = (), with_memory: bool = False
) -> tuple[Cost, Scores]:
    root = fresh(template)
    command = ("-m", "gabarito.grader", "grade", "ps1", *options)
    return measured(lambda: [python_of(checkout, *command, folder=root)], helpers, with_memory), scores(root)


@contextmanager
def cluster(folder: Path) -> Iterator[tuple[str, list[int]]]:
    """The address of a scheduler with a worker for each core, and their process ids."""
    file = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    environment = ENVIRONMENT | {"PYTHONPATH": str(HERE / ".namespace")}
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * cores()]
    members = [
        subprocess.Popen([BIN / "dask", *role, *common], cwd=folder, env=environment, stderr=subprocess.DEVNULL)
        for role in roles
    ]
    try:
        with Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(cores(), timeout=120)
        yield json.loads(file.read_text())["address"], [member.pid for member in members]
    finally:
        for member in members:
            member.kill()
            member.wait()


def report(label: str, cost: Cost, release: Cost) -> None:
    ratios = f"{cost.wall / release.wall:.2f} | {cost.cpu / release.cpu:.2f}"
    print(f"| {label} | {cost.wall:.1f} s | {cost.cpu:.1f} s | {cost.megabytes:.0f} MB | {ratios} |", flush=True)


def compare(label: str, template: Path, release: Path, repeats: int) -> tuple[Cost, Scores]:
    """Prints a row for each way to grade. Returns the release's cost, and the scores."""
    # Watching memory slows a run, so that has a run of its own. The timed ones take turns, and the quickest counts.
    watched = [grade(checkout, template, with_memory=True) for checkout in (release, HERE)]
    timed = [grade(checkout, template) for _ in range(repeats) for checkout in (release, HERE)]
    theirs, ours = (min(cost for cost, _ in timed[n::2])._replace(megabytes=watched[n][0].megabytes) for n in (0, 1))
    report(f"{label}, 0.1.0", theirs, theirs)
    report(label, ours, theirs)
    with cluster(Path(tempfile.mkdtemp(dir=template.parent))) as (address, members):
        on_dask = grade(HERE, template, "--scheduler", address, helpers=members, with_memory=True)
    report(f"{label}, on Dask", on_dask[0], theirs)
    if not on_dask[1] or any(found != on_dask[1] for _, found in (*watched, *timed)):
        raise SystemExit(f"{label}: the scores differ")
    return theirs, on_dask[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=lambda name: Path(name).resolve())
    parser.add_argument("--otter", type=lambda name: Path(name).absolute())
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--functions", nargs="+", default=ordinary_course.FUNCTIONS, help="the generated one's tasks")
    options = parser.parse_args()
    print(f"{options.size} submissions on {cores()} cores. The ratios are to 0.1.0, and Otter is scaled from a sample.")
    print("Dask's wall time leaves out starting the cluster, and is taken while its memory is watched.")
    print("| | Wall | CPU | Peak memory | Wall ratio | CPU ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ordinary, generated = folder / "ordinary", folder / "generated"
        python_of(options.release, "-m", "compileall", "-q", options.release, folder=folder).wait()
        # The release hands out, since it cannot read all that a later version records.
        script = (HERE / "benchmarks/generated_course.py", generated, options.size, *options.functions)
        making = python_of(options.release, *script, folder=folder)
        ordinary_course.make_course(ordinary, ordinary_course.LIGHT)
        ordinary_course.hand_in(ordinary, options.size)
        if making.wait():
            raise SystemExit(f"{options.release} could not make the generated course")
        theirs, found = compare("Ordinary", ordinary, options.release, repeats=3)
        if options.otter:
            cost, totals = otter_for_the_class(options.otter, ordinary, folder / "otter", 4 * cores())
            report("Ordinary, Otter without Docker", cost, theirs)
            ours = Counter[object]()
            for student, _, score in found:
                ours[student] += score
            if not totals or any(ours[student] != total for student, total in totals.items()):
                raise SystemExit("Otter's scores differ")
        compare("Generated", generated, options.release, repeats=1)
    print("The scores are equal.")


if __name__ == "__main__":
    main()
