"""The instructor's pages about platforms: registering, linking, settling doubts, and what has not arrived."""

from typing import get_args

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.course.identity import identity_of
from gabarito.grader.course.tables import fold
from gabarito.grader.lti import contexts
from gabarito.grader.lti.errors import LtiError
from gabarito.grader.lti.following import known_students
from gabarito.grader.lti.grades import written
from gabarito.grader.lti.matching import student_of
from gabarito.grader.lti.overview import Overview
from gabarito.grader.lti.records import Decision
from gabarito.grader.lti.registration import INVITATION_LIFE, drop_mistyped, invite, save_platform
from gabarito.grader.web.lti import tool
from gabarito.grader.web.visit import open_to, visit

blueprint = Blueprint("platforms", __name__, url_prefix="/staff/platforms")
_MOST_PEOPLE = 50


@blueprint.get("")
@open_to("instructor")
def overview() -> ResponseReturnValue:
    return _overview()


@blueprint.post("/invite")
@open_to("instructor")
def new_address() -> ResponseReturnValue:
    if request.form.get("key", "") != _invitation_key():  # A reload must not end the address that was just sent.
        return _back()
    path = url_for("lti.registration", token=invite(tool().records, visit().now))
    return _overview(address=tool().addresses.site + path)


@blueprint.post("/register")
@open_to("instructor")
def by_hand() -> ResponseReturnValue:
    names = ("issuer", "client_id", "login_url", "token_url", "keys_url", "deployments")
    issuer, client, login, token, keys, deployments = (request.form.get(name, "").strip() for name in names)
    ids = deployments.replace(",", " ").split()
    records = tool().records
    with records.transaction():
        drop_mistyped(records, save_platform(records, tool().addresses, issuer, client, login, token, keys, ids))
    return _back()


@blueprint.post("/remove")
@open_to("instructor")
def remove() -> ResponseReturnValue:
    """A platform with all its courses, or one course."""
    records, key = tool().records, request.form.get("key")
    with records.transaction():
        contexts.unlink(
            records, visit().links, [each for each in records.contexts.all() if key in (each.key, each.platform)]
        )
        records.platforms.delete([each for each in records.platforms.all() if each.key == key])
    return _back()


@blueprint.post("/link")
@open_to("instructor")
def link() -> ResponseReturnValue:
    records, launch = tool().records, request.form.get("launch")
    records.contexts.update(request.form.get("key", ""), linked=True, asked_at=visit().now)
    return redirect(url_for("lti.enter", id=launch), 303) if launch else _back()


@blueprint.post("/again")
@open_to("instructor")
def again() -> ResponseReturnValue:
    records = tool().records
    with records.transaction():
        for grade in records.grades.all():
            records.grades.put(grade.to_send_again())
    return _after_a_decision()


@blueprint.get("/people")
@open_to("instructor")
def people() -> ResponseReturnValue:
    view, query, linked = visit().view, request.args.get("q", "").strip(), tool().records.linked().keys()
    rows = [(each, student_of(each, view)) for each in tool().records.people.all() if each.listed.keys() & linked]
    rows = [(each, id) for each, id in rows if fold(query) in fold(f"{id} {each.name} {each.email}")]
    rows.sort(key=lambda row: fold(row[0].name))
    return visit().page(
        "platform_people", rows=rows[:_MOST_PEOPLE], count=len(rows), paging={"query": query, "arguments": {}}
    )


@blueprint.post("/people")
@open_to("instructor")
def decide() -> ResponseReturnValue:
    records, course, form = tool().records, visit().view.course, request.form
    decision, id = form.get("decision", ""), form.get("student", "").strip()
    changes: dict[str, object] = {"decision": decision, "waits_for": "", "problem": ""}
    if decision not in get_args(Decision):
        abort(400)
    if decision == "new":
        changes["student"] = ""
    elif not decision:
        if not (student := known_students(records, course).get(id)):
            raise LtiError("no_student", id=id[:80])
        changes |= {"student": course.first_id(id), "identity": identity_of(student)}
    with records.transaction():
        for key in form.getlist("person"):
            records.people.update(key, **changes)
    return _after_a_decision()


@blueprint.errorhandler(LtiError)
def refuse(error: LtiError) -> ResponseReturnValue:
    return _overview(error=error.told(visit().view.course.settings.language)), 422


def _overview(address: str = "", error: str = "") -> str:
    current = visit()
    return current.page(
        "platforms",
        state=Overview(tool().records, current.view),
        ours=tool().addresses,
        address=address,
        invitation=_invitation_key(),
        expires=current.now + INVITATION_LIFE,
        error=error,
        typed=request.form if error else {},
        written=written,
    )


def _invitation_key() -> str:
    return "".join(each.key for each in tool().records.invitations.all())


def _after_a_decision() -> ResponseReturnValue:
    tool().records.ask_for_reading(tool().records.linked(), visit().now)
    return _back()


def _back() -> ResponseReturnValue:
    return redirect(url_for(".overview"), 303)
