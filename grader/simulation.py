"""Simulated students, for the demo, tests and benchmarks. Their notebooks are graded like anybody's."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from gabarito.exercises.randomness import Rng, stream
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.decode.submission import TIMESTAMP_FILE
from gabarito.grader.kinds.question import Answer, Question


def write_simulated_roster(course_root: Path, size: int) -> None:
    ids = (f"s{number:03}" for number in range(1, size + 1))
    write_file(
        course_root / "roster.csv", "id,name,email\n" + "".join(f"{id},Simulated {id},{id}@example.org\n" for id in ids)
    )


def simulate_class(course: Course, assignment: Assignment, *, runaway: bool = False) -> None:
    """Hands in a notebook for everybody. The first is right and the second blank; with `runaway`, the third loops."""
    sheets = Sheets(course, assignment)
    on_time = (assignment.due or datetime(2027, 3, 1, tzinfo=UTC)) - timedelta(hours=1)
    for index, student in enumerate(course.roster.values()):
        rng = stream(b"simulation", assignment.name, student.id)
        questions = sheets.of(student.id)
        right = right_answers(questions)
        ability = 1.0 if index == 0 else stream(b"ability", student.id).beta(5, 2)
        answers = {} if index == 1 else {each.id: _answer(each, right[each.id], ability, rng) for each in questions}
        if runaway and index == 2:
            answers |= next(({each.id: endless} for each in questions if (endless := each.runaway_answer())), {})
        folder = course.layout.folder("submitted", assignment.name, student.id)
        write_file(folder / f"{assignment.name}.ipynb", handout(assignment, student, questions, answers))
        write_file(folder / TIMESTAMP_FILE, f"{on_time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")


def _answer(question: Question, right: Answer, ability: float, rng: Rng) -> Answer:
    return "" if rng.random() < (1 - ability) / 6 else question.simulated_answer(right, ability, rng)
