"""A personal link becomes a session."""

from flask import Blueprint, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.desk.links import ROLES
from gabarito.grader.web.visit import open_to, visit

blueprint = Blueprint("signing_in", __name__)


@blueprint.get("/")
@open_to(*ROLES)
def home() -> ResponseReturnValue:
    holder, homes = visit().holder, {"student": "students.assignments", "marker": "marking.home"}
    return redirect(url_for(homes.get(holder.role if holder else "", "staff.overview")))


@blueprint.get("/signin")
@open_to(None)
def form() -> ResponseReturnValue:
    return visit().page("sign_in", failed=False)


@blueprint.post("/signin")
@open_to(None)
def sign_in() -> ResponseReturnValue:
    current, token = visit(), request.form.get("token", "").rpartition("#")[2].strip()
    before, current.holder = current.holder, None
    current.admit(current.links.holder_of(token))
    if not current.holder:
        return current.page("sign_in", failed=True), 401
    start_session(token, same_person=before == current.holder)
    return redirect(url_for(".home"), 303)


def start_session(token: str, same_person: bool) -> None:
    # Opening one's link again must not break a quiz that is open in another tab.
    forms = {"csrf_token": session["csrf_token"]} if same_person and "csrf_token" in session else {}
    if "id" in session:
        visit().links.end_session(session["id"])
    session.clear()
    session.update(forms, id=visit().links.start_session(token))


@blueprint.post("/signout")
@open_to(*ROLES)
def sign_out() -> ResponseReturnValue:
    visit().links.end_session(session["id"])
    session.clear()
    return redirect(url_for(".form"), 303)
