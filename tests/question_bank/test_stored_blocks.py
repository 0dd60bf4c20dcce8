"""The bank still draws the blocks that release 0.1.0 drew, so statements that were added since change none."""

from pathlib import Path

from gabarito.grader.assign.record import read_record, student_seed
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.store import ItemStore

STORED = Path(__file__).parents[1] / "grader/assign/format_1"


def test_drawing_afresh_gives_the_recorded_block_of_every_topic(monkeypatch):
    monkeypatch.setenv("GABARITO_SECRET", "a secret for tests")
    course, drawn = Course(STORED), {}
    issue(course.assignment("everything"), ItemStore(None), student_seed(course, "everything", "s001"), drawn)
    recorded = read_record(course, "everything").students["s001"]
    blocks = {id: each for id, each in recorded.items() if each.statements}
    assert len(blocks) == 23 and {id: drawn[id] for id in blocks} == blocks
