"""Kills at random moments, and a class in which a tenth misbehave: python benchmarks/robustness.py

It uses the tests' own helpers and their list of runaway code.
"""

import random
import runpy
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path.insert(0, str(TESTS))

from gabarito.grader.simulation import simulate_class  # noqa: E402
from support.courses import answered, hand_in, make_course, run_cli  # noqa: E402
from support.kills import cut_short  # noqa: E402
from support.notebooks import MIXED, with_cell  # noqa: E402
from support.plain_course import gradebook, query  # noqa: E402

KILLS, CLASS = 50, 300


def graded(root: Path) -> dict[tuple[str, ...], object]:
    if query(root / "gradebook.db", "PRAGMA integrity_check") != [("ok",)] or run_cli(root, "grade", "hw").returncode:
        raise SystemExit(f"{root} is unsound, or could not be graded")
    return gradebook(root / "gradebook.db")


def kills(folder: Path) -> None:
    course = make_course(folder, MIXED, 40)
    simulate_class(course, course.assignment("hw"))
    began = time.perf_counter()
    expected = graded(shutil.copytree(course.root, folder / "whole"))
    length, rng, killed, different = time.perf_counter() - began, random.Random(0), 0, 0
    while killed < KILLS:
        root = shutil.copytree(course.root, folder / "cut")
        if cut_short(root, "hw", signal.SIGKILL, after_seconds=rng.uniform(0, length)).returncode:
            killed += 1
            different += graded(root) != expected
        shutil.rmtree(root)
    print(f"{KILLS} runs killed at a random moment and run again: {different} final gradebooks differ")


def misbehaviour(folder: Path) -> None:
    course = make_course(folder, MIXED, CLASS)
    simulate_class(course, course.assignment("hw"))
    unruly = list(course.roster)[5::10]
    for student in unruly:
        shutil.rmtree(course.root / "submitted" / student)
    alone = graded(shutil.copytree(course.root, folder / "alone"))
    catalogue = runpy.run_path(str(TESTS / "grader/execute/test_runaway.py"))
    bodies = [body for body, *_ in catalogue["RUNAWAYS"].values()]
    edits = [*map(catalogue["as_gini"], bodies), *(with_cell(body, before="gini") for body in bodies)]
    for student, edit in zip(unruly, edits, strict=False):
        edit(notebook := answered(course, student))
        hand_in(course, student, notebook)
    began = time.perf_counter()
    together = graded(course.root)
    changed = {key[0] for key in alone if together[key] != alone[key]}
    others = [(key, value) for key, value in together.items() if key[0] in unruly and key[-1].endswith("_check")]
    harmed = sum(key[-1] != "gini_check" and not value[0] for key, value in others)
    print(f"{len(unruly)} of {CLASS} misbehave, graded in {time.perf_counter() - began:.0f} s under default limits:")
    print(f"  {len(changed)} of the others score differently than alone; the unruly lose {harmed} other items")


if __name__ == "__main__":
    for measure in (kills, misbehaviour):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name))
