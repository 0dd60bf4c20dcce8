"""A simulated course in mid-term, for `gabarito demo --serve`."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from pathlib import Path

import tomlkit

from gabarito.grader.api.demo import demo_course, make_room
from gabarito.grader.assign.generate import generate
from gabarito.grader.course.course import Course
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.keep.marking import set_mark
from gabarito.grader.keep.standings import standings
from gabarito.grader.run.grade import grade_class
from gabarito.grader.simulation import simulate_class

SHOWN_STUDENT = "s004"
_QUIZ = """title = "Quiz"
time_limit_minutes = 15
attempts = 1
item = [{ use = "split_diagnostic", points = 2 }, { use = "true_false", topic = "entropy" }]
"""


def mid_term_course(folder: Path, language: str, tell: Callable[[str], None]) -> Course:
    """One assignment is graded and has its keys out, one is open, one is a timed quiz, and one has yet to open."""
    make_room(folder, tell)
    course = demo_course(folder, language)
    tonight = datetime.combine(datetime.now(course.settings.zone), time(23, 59))
    (folder / "assignments/quiz.toml").write_text(_QUIZ, "utf-8")
    term: dict[str, dict[str, object]] = {
        "information": {"due": tonight - timedelta(days=7), "release_keys": True},
        "trees": {"due": tonight + timedelta(days=5), "attempts": 10},
        "quiz": {"due": tonight + timedelta(days=2)},
        "pruning": {"opens": tonight + timedelta(days=7), "due": tonight + timedelta(days=21)},
    }
    for path in (folder / "assignments").glob("*.toml"):
        if path.stem not in term:
            path.unlink()
    tell(f"Generating {len(term)} assignments for {len(course.roster)} simulated students.")
    for name, settings in term.items():
        path = folder / "assignments" / f"{name}.toml"
        document = tomlkit.parse(path.read_text("utf-8"))
        document.update(settings)
        path.write_text(tomlkit.dumps(document), "utf-8")
        generate(course, course.assignment(name), solutions=name == "trees")
    tell("Grading the first.")
    past = course.assignment("information")
    simulate_class(course, past)
    try:
        grade_class(course, past)
    except CannotConfine as reason:
        tell(f"Not confining the demo's own code: {reason}. The server will run no code that is handed in.")
        grade_class(course, past, confined=False)
    # Half of the class has had its essays marked.
    for each in standings(course, past)[: len(course.roster) // 2]:
        for item in each.breakdown.waiting:
            set_mark(course, past, each.student.id, item.result.id, item.result.max_score * 0.75)
    return course
