"""A student's appeal, from their feedback page."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.desk.marking.appeals import appeal
from gabarito.grader.desk.seen import own_standing
from gabarito.grader.web.visit import open_to, visit

blueprint = Blueprint("appeals", __name__)


@blueprint.post("/assignments/<name>/appeal")
@open_to("student")
def send(name: str) -> ResponseReturnValue:
    at, item = visit().position(name), request.form.get("item", "")
    _, standing = own_standing(at)
    appeal(visit().desk.store, at, standing, item, request.form.get("text", ""))
    number, notebook = next(
        (n, each.result.notebook) for n, each in enumerate(standing.items, 1) if each.result.id == item
    )
    return redirect(url_for("students.feedback", name=name, notebook=notebook, _anchor=f"item-{number}"), 303)
