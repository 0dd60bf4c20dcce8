"""One course is printed, and each test works on a copy of it."""

import pytest

from gabarito import grader
from gabarito.grader.assign.paper.printed import read_printed
from support import scans
from support.courses import make_course
from support.scanned_exam import EXAM, SPARE, Paper


@pytest.fixture(scope="session")
def printed(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("printed"), EXAM, students=2)
    grader.hand_out(course, course.assignment("hw"), pdf=True, solutions=True, spares=1)
    handouts = course.handout_folder("hw")
    pdfs = {"s001": handouts / "s001/hw.pdf", "s002": handouts / "s002/hw.pdf", SPARE: handouts / "hw-spares.pdf"}
    # A spare has a blank back after its one page of questions.
    blanks = {id: [scans.blank_page(pdf, index + (id == SPARE)) for index in (1, 2)] for id, pdf in pdfs.items()}
    (layout,) = read_printed(course, "hw").layouts.values()
    return course, blanks, layout


@pytest.fixture
def paper(printed, tmp_path):
    return Paper(printed, tmp_path)
