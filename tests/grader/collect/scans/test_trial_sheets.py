"""The filled sheets try a printer and a scanner, and are never a student's."""

import cv2
import numpy as np
import pytest

from gabarito import grader
from gabarito.errors import InputError
from gabarito.grader.publish.export.term import read_term
from gabarito.grader.publish.export.totals import totals
from support import scans
from support.scanned_exam import ESSAY, EXAM, area
from support.server import Site


def test_trial_sheets_are_compared_with_what_was_printed(paper):
    filled = paper.course.solution_folder("hw") / "hw-filled.pdf"
    told = " ".join(grader.collect_scans(paper.course, paper.hw, filled))
    assert "scanner passed" in told and "Trial pages: 4. Boxes read as they were printed: 16 of 16." in told

    spoilt, unknown, key = scans.blank_page(filled, 0), scans.blank_page(filled, 1), paper.places["2a"]
    spoilt[area(key.rect)] = paper.page("s001", acts={"2a": "wrong"})[area(key.rect)]
    spoilt[area(paper.places["1a"].rect)] = 255
    for corner in paper.layout[0].codes:
        unknown[area(corner)] = 255
    two_tone = cv2.imencode(".png", np.uint8(255 * (scans.blank_page(filled, 1) > 160)))[1].tobytes()
    told = paper.collect(spoilt, unknown, two_tone)
    assert "scanner failed" in told and "0.jpg: not read as printed: 1a, 2a." in told
    assert "No code could be read in: 1.jpg." in told and "black and white" in told

    # One that strays into the real pile is not its student's either.
    assert "1 of trial sheets" in paper.collect(scans.blank_page(filled, 2), paper.page("s001"))
    assert paper.scores() == {"s001": [None, 1, None], "s002": "missing"}


def test_trial_sheets_are_graded_for_the_staff_alone(paper):
    course = paper.course
    grader.collect_scans(course, paper.hw, course.solution_folder("hw") / "hw-filled.pdf")
    paper.read({"1a": "*", "1c": "*"})
    paper.scores()
    for id in course.roster:
        grader.set_mark(course, paper.hw, id, ESSAY, 1, by="marker 1")
    assert paper.exported() == ["7", "7"]
    assert "no student's: s001, s002" in grader.export(course, paper.hw, "csv").warnings[-1]

    # Platforms, LTI and the zips of feedback all start from these totals.
    assert {(each.status, each.total, each.result) for each in totals(course, paper.hw)} == {("missing", None, None)}
    assert read_term(course, missing_as_zero=True).assignments == {}
    assert grader.write_feedback(course, paper.hw) == []
    with pytest.raises(InputError, match="hw has only trial sheets"):
        grader.export(course, paper.hw, "moodle-feedback")
    assert "This is a rehearsal" in Site(course).visitor("instructor").get("/staff/assignments/hw").text
    paper.hw.path.write_text(f"opens = 2020-01-01T00:00:00\n{EXAM}")
    assert Site(course).visitor("s001").get("/assignments/hw/feedback").status_code == 302
    assert paper.scores() == {"s001": "missing", "s002": "missing"}
    assert read_term(course, missing_as_zero=True).assignments == {}


def test_nothing_that_was_said_in_a_rehearsal_counts_for_the_real_exam(paper):
    course, filled = paper.course, paper.course.solution_folder("hw") / "hw-filled.pdf"
    paper.collect(scans.blank_page(filled, 0), scans.blank_page(filled, 2))
    paper.read({"1a": "*", "1c": "*", "is missing": "-"})
    paper.scores()
    for item in ("true_false", ESSAY):
        grader.set_mark(course, paper.hw, "s001", item, 0.5, by="marker 1")
    assert paper.exported() == ["6", "6"]

    # The student gives the trial's own answers, and the feeder skips the page that the trial lacked.
    assert "Missing pages: s001 page 2." in paper.collect(paper.page("s001"))
    run = grader.grade_class(course, paper.hw, jobs=1)
    assert run.changes == [] and not any(item.held for item in run.standings[0].items)
    assert paper.scores() == {"s001": [None, 1, None], "s002": "missing"}
    paper.read({"1a": "*", "1c": "*", "is missing": "-"})
    assert paper.scores()["s001"] == [5, 1, 0]
