"""Simulated students, for the demo, tests and benchmarks. Their notebooks are graded like anybody's."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gabarito.exercises.randomness import Rng, stream
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.questions import BlockQuestion, ExerciseQuestion, Question, TaskQuestion
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.decode.submission import TIMESTAMP_FILE

Answer = Mapping[str, str] | str
_SLIPS = [
    ("np.log(", "np.log2("),
    ("0.5 * ", ""),
    ("1 - ", ""),
    ("-np.sum", "np.sum"),
    ("median", "mean"),
    (" < best", " > best"),
]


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
        if runaway and index == 2 and (task := next((q for q in questions if isinstance(q, TaskQuestion)), None)):
            answers[task.id] = task.stub().replace("raise NotImplementedError", "while True:\n        pass")
        folder = course.layout.folder("submitted", assignment.name, student.id)
        write_file(folder / f"{assignment.name}.ipynb", handout(assignment, student, questions, answers))
        write_file(folder / TIMESTAMP_FILE, f"{on_time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")


def slips_of(code: str) -> list[str]:
    """Wrong versions of a model solution."""
    return [code.replace(old, new) for old, new in _SLIPS if old in code]


def _answer(question: Question, right: Answer, ability: float, rng: Rng) -> Answer:
    if rng.random() < (1 - ability) / 6:
        return ""
    if isinstance(right, str):
        slips = slips_of(right) if isinstance(question, TaskQuestion) else []
        return str(rng.pick(slips)) if slips and rng.random() > ability else right
    typed = dict(right)
    for field in question.fields():
        if rng.random() < ability**0.5:
            continue
        wrong = [option for option in field.options if option != right[field.name]]
        if isinstance(question, ExerciseQuestion):
            part = question.variant.parts[field.name]
            wrong = [part.typed(value, question.item, question.language) for value in part.mistakes.values()] or wrong
        blank = isinstance(question, BlockQuestion) and rng.random() < 0.2
        typed[field.name] = rng.pick(wrong) if wrong and not blank else ""
    return typed
