"""The roster. A new one is shown to the instructor before it replaces the old."""

from flask import url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.course.create import is_sample_roster
from gabarito.grader.web.staff.common import begin, get, incoming, page, page_of_students, post
from gabarito.grader.web.staff.forms import refusal
from gabarito.grader.web.visit import visit
from gabarito.grader.web.work import Step


def needs_roster() -> bool:
    course = visit().view.course
    return not course.roster or is_sample_roster(course)


@get("/roster")
def roster() -> ResponseReturnValue:
    students, paging = page_of_students()
    return page("roster", students=students, paging=paging, size=len(visit().view.roster), needs_roster=needs_roster())


@post("/roster")
def upload_roster() -> ResponseReturnValue:
    if len((files := incoming()).files("roster")) != 1:
        raise refusal("no_file")
    return begin("", "roster", Step("propose_roster"), files=files, back=url_for(".overview"))
