"""A new kind of item is one class. Every stage handles it, and its score is hidden until it says otherwise."""

from datetime import UTC, datetime, timedelta

import pytest

from gabarito.grader import export, grade_class, standings, validate_items, write_feedback, write_report
from gabarito.grader.course.embargo import embargo
from support.courses import answered, hand_in, make_course

ITEMS = """
from gabarito.exercises.text import Item
from gabarito.grader.kinds.question import CatalogueQuestion, Field
from gabarito.grader.kinds.typed import TypedQuestion


class Echo(Item):
    kind = "echo"


class EchoQuestion(CatalogueQuestion, TypedQuestion):
    kind = "echo"

    @classmethod
    def rebuild(cls, origin, issued):
        return cls(origin, origin.store.catalogue.get(issued.use))

    def statement(self):
        return f"Type {self.origin.seed[0]}."

    def solution(self):
        return "Copy the number."

    def forms(self):
        return {"echo": {"kind": "number"}}

    def fields(self):
        return [Field("echo", "The number.", "", self.forms()["echo"], [])]

    def key(self):
        return {"echo": str(self.origin.seed[0])}

    def judge_fields(self, typed):
        return self.result(typed == self.key())


parrot = Echo("parrot")
"""
FILES = {"items/own.py": ITEMS, "items/own.toml": "[parrot.en]\ntitle = 'Parrot'\nstatement = ''"}


@pytest.mark.parametrize("resubmission", ["true", "false"])
def test_it_is_handed_out_judged_and_published(tmp_path, resubmission):
    course = make_course(tmp_path, f'resubmission = {resubmission}\n[[item]]\nuse = "parrot"', 2, files=FILES)
    assignment = course.assignment("hw")
    hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s002", answered(course, "s002", {"parrot": {"echo": "-1"}}))
    grade_class(course, assignment)
    assert [each.total for each in standings(course, assignment)] == [1, 0]
    assert b"s001" in export(course, assignment, "csv").content
    assert "Parrot" in write_report(course, assignment).read_text()
    page = write_feedback(course, assignment)[0].read_text()
    autograded = (course.root / "autograded/s001/hw/hw.ipynb").read_text()
    assert ("Correct" in page, "Correct" in autograded) == (resubmission == "false",) * 2
    assert "Copy the number" not in page
    assert "The number." in page


@pytest.mark.parametrize(("judged", "problems"), [("typed == self.key()", []), ("1", ["a blank earns credit"])])
def test_it_is_validated_through_its_own_methods(tmp_path, judged, problems):
    files = {**FILES, "items/own.py": ITEMS.replace("typed == self.key()", judged)}
    course = make_course(tmp_path, '[[item]]\nuse = "parrot"', 1, files=files)
    (found,) = validate_items(course, ["parrot"], seeds=2)
    assert [problem.rpartition(": ")[2].partition(" (")[0] for problem in found.problems] == problems


EXTENDED = "release_keys = true\ndue = 2020-01-01\nextensions.s001 = 2999-01-01"
JUST_DUE = "release_keys = true\ndue = AN_HOUR_AGO"


@pytest.mark.parametrize(
    ("settings", "options", "hidden"),
    [
        ("", {}, (True, False)),
        ("release_keys = true\ndue = 2999-01-01", {"group": ["s001"]}, (True, True)),
        ("due = 2999-01-01", {"group": ["s001"]}, (True, True)),
        ("due = 2999-01-01", {"lasting": True}, (True, False)),
        (EXTENDED, {"group": ["s002"]}, (False, False)),
        (EXTENDED, {"group": ["s002", "s001"]}, (True, True)),
        (EXTENDED, {}, (True, True)),
        (f"{JUST_DUE}\nlate.grace_minutes = 600", {"group": ["s001"]}, (True, True)),
        (f"{JUST_DUE}\nlate.grace_minutes = 30", {"group": ["s001"]}, (False, False)),
        ("resubmission = true", {}, (True, True)),
        ("resubmission = true\nrelease_keys = 2020-01-01", {}, (False, False)),
        ("resubmission = true\nrelease_keys = 2999-01-01", {}, (True, True)),
        ("resubmission = true\nrelease_keys = true", {"lasting": True}, (True, True)),
        ("release_keys = true", {"lasting": True, "can_always_resubmit": True}, (True, True)),
    ],
)
def test_what_the_embargo_hides(tmp_path, settings, options, hidden):
    settings = settings.replace("AN_HOUR_AGO", (datetime.now(UTC) - timedelta(hours=1)).isoformat())
    course = make_course(tmp_path, f'{settings}\n[[item]]\nuse = "essay_error_rate"', 1)
    assert embargo(course.assignment("hw"), **options)[:2] == hidden
