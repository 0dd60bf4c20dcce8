"""The term's totals, and one student's whole term."""

from flask import request, url_for
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.course.roster import id_problem
from gabarito.grader.keep.standings import standing
from gabarito.grader.publish.export.term import calculation, read_term
from gabarito.grader.web.staff.common import begin, enrolled, get, page, page_of_students, post
from gabarito.grader.web.visit import visit
from gabarito.grader.web.work import Step


@get("/term")
def term() -> ResponseReturnValue:
    (students, paging), view, zero = page_of_students(), visit().view, "zero" in request.args
    found = read_term(view.course, zero, [each.id for each in students]) if students else None
    unlisted = found.unlisted if found else []
    return page("term", term=found, paging=paging, zero=zero, unlisted=unlisted)


@get("/students/<student>")
def student_term(student: str) -> ResponseReturnValue:
    current, zero = visit(), "zero" in request.args
    course, links = current.view.course, current.links
    found = read_term(course, zero, [enrolled(student)])
    working = found.workings.get(student)
    out = [each for each in current.view.offered.values() if each.state(current.now) != "not_generated"]
    rows = [(each.assignment, standing(course, each.assignment, student)) for each in out]
    rows.sort(key=lambda row: row[0].due.timestamp() if row[0].due else float("inf"))
    return page(
        "student_term",
        student=course.roster[student],
        rows=rows,
        working=working,
        calculation=working and calculation(working, course.settings.language),
        zero=zero,
        link=links.address(links.token(links.of_student(student))),
    )


@post("/students/<student>/rename")
def rename(student: str) -> ResponseReturnValue:
    if problem := id_problem(new := request.form.get("id", "").strip()):
        raise InputError(problem)
    return begin("", "rename", Step("rename", {"old": enrolled(student), "new": new}), back=url_for(".roster"))
