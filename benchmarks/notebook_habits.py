"""Grades the cells in habits/ with stock nbgrader and with Gabarito, and lists those whose scores differ.

Usage: notebook_habits.py [THEME ...] [--recorded]. With --recorded, nbgrader's scores are taken from the files.
"""

import sys
import tempfile
import tomllib
from pathlib import Path

from beside_nbgrader import Exercise, grade_with_gabarito, grade_with_nbgrader, write_course

HABITS = Path(__file__).with_name("habits")


def main() -> None:
    themes = [argument for argument in sys.argv[1:] if not argument.startswith("--")]
    paths = [HABITS / f"{theme}.toml" for theme in themes] or sorted(HABITS.glob("*.toml"))
    habits = {path.stem: tomllib.loads(path.read_text("utf-8"))["habit"] for path in paths}
    theirs, ours = {}, {}
    for theme, members in habits.items():
        cells = [Exercise(h["name"], h["answer"], h["test"], h.get("answer_tags"), h.get("test_tags")) for h in members]
        recorded = {habit["name"]: habit.get("score", 1) for habit in members}
        with tempfile.TemporaryDirectory() as folder:
            course = write_course(Path(folder), {theme: cells})
            theirs |= recorded if "--recorded" in sys.argv else grade_with_nbgrader(course)
            ours |= grade_with_gabarito(course)
    different = {name: item for name, item in ours.items() if abs(item["score"] - theirs[name]) > 1e-9}
    for name, item in different.items():
        told = [notice["id"] for notice in item["notices"]]
        print(f"{name}: nbgrader {theirs[name]:g}, Gabarito {item['score']:g}, {', '.join(told) or item['error']}")
    silent = sum(not item["notices"] for item in different.values())
    print(
        f"{len(ours)} tests: {len(ours) - len(different)} equal, {len(different) - silent} announced, {silent} silent"
    )


if __name__ == "__main__":
    main()
