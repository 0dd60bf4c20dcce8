"""Runs the tests of guards, runaways and scores on each kind of host, and prints the table of guards by host.

Usage: hosts.py [HOST...]. It needs root, setpriv and runsc. `tests/support/hosts.py` says what each host is.
"""

import re
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.hosts import HERE, HOSTS, pytest_on, why_not

FILES = [f"tests/grader/execute/test_{name}.py" for name in ("hosts", "confinement", "ordinary_work", "runaway")]
FILES += ["tests/grader/publish/export/test_gradescope.py", "tests/grader/run/test_model_goes_first.py"]
# Each row, with a pattern for the names of its tests.
ROWS = {
    "the course, the secret and other files cannot be read": r"guard_holds.*reading|among_the_libraries|forged_results",
    "nothing outside can be changed": r"guard_holds.*writing|evaluate_a_notebooks",
    "the judge cannot be read, signalled or traced": r"guard_holds.*judge",
    "no network, and no other program's socket": r"guard_holds.*network",
    "submissions that run at once are apart": r"guard_holds.*others",
    "nothing is left for the next": r"leaves_nothing|outlives",
    "a refusal is told": r"refusal_is_known|refusal_reaches",
    "limits cover all processes": r"limits_cover|forks_share|workers_share",
    "runaways and hostile values get the expected scores": r"test_runaway",
    "model solutions and right answers get the expected scores": r"model_goes_first",
    "ordinary code runs": r"ordinary_work",
    "`doctor` passes": r"doctor",
    "the Gradescope autograder scores": r"test_gradescope",
}
# Left out are older versions of Landlock, and the tests that choose a host for themselves.
SELECTED = (
    "not (landlock1 or landlock3 or user-landlock or simulated_host or without_confinement or needs_no_confinement)"
    " and (not test_gradescope or it_scores_as_grade_does or cannot_read_the_zip)"
)


def outcomes(host: str) -> dict[str, list[bool]]:
    """Whether each test passed, by row."""
    with tempfile.TemporaryDirectory() as folder:
        run = pytest_on(host, *FILES, "-k", SELECTED, folder=folder)
    if run.returncode:
        print(run.stdout, run.stderr, file=sys.stderr)
    rows: dict[str, list[bool]] = {row: [] for row in ROWS}
    for test, outcome in re.findall(r"^(tests/.*) (PASSED|FAILED|ERROR|SKIPPED)\b", run.stdout, re.MULTILINE):
        rows[next(row for row, pattern in ROWS.items() if re.search(pattern, test))].append(outcome == "PASSED")
    return rows


def main() -> None:
    hosts = sys.argv[1:] or [HERE, *HOSTS]
    if reasons := [f"{host}: {reason}" for host in hosts if (reason := why_not(host))]:
        sys.exit("\n".join(reasons))
    found = [outcomes(host) for host in hosts]
    print(f"| Tests passed | {' | '.join(hosts)} |\n|---|{'---|' * len(hosts)}")
    for row in ROWS:
        print(f"| {row} | {' | '.join(f'{sum(each[row])}/{len(each[row])}' for each in found)} |")
    sys.exit(not all(passed and all(passed) for each in found for passed in each.values()))


if __name__ == "__main__":
    main()
