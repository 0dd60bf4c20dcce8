"""Everybody's personal links."""

from urllib.parse import urlsplit

from flask import redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.desk.links import INSTRUCTOR, links_csv
from gabarito.grader.web.staff.common import enrolled, get, page_of_students, post
from gabarito.grader.web.visit import download, visit


@get("/links")
def links() -> ResponseReturnValue:
    links = visit().links
    students, paging = page_of_students()
    holders = [INSTRUCTOR, *(links.of_student(each.id) for each in students)]
    instructor, *others = map(links.address, links.tokens(holders))
    rows = list(zip(students, others, strict=True))
    staff = {"instructor": instructor}
    is_local = urlsplit(instructor).hostname in ("127.0.0.1", "::1", "localhost")
    return visit().page(
        "links", staff=staff, rows=rows, paging=paging, revoked="revoked" in request.args, is_local=is_local
    )


@get("/links.csv")
def all_links() -> ResponseReturnValue:
    return download("links.csv", links_csv(visit().view.course, visit().desk.store).content)


@post("/links/revoke")
def revoke() -> ResponseReturnValue:
    current, id = visit(), request.form.get("student", "")
    holder = INSTRUCTOR if request.form.get("role") == INSTRUCTOR.role else current.links.of_student(enrolled(id))
    current.links.revoke(holder)
    if holder == current.holder:  # Their own session ended with the link.
        session["id"] = current.links.start_session(current.links.token(holder))
    return redirect(url_for(".links", q=id or None, revoked=1), 303)
