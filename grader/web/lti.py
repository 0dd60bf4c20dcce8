"""The addresses that a learning platform sends browsers to.

A launch always leaves the platform's frame for a window of its own, where our cookies are first-party ones.
"""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, Flask, Response, current_app, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.desk.desk import Desk
from gabarito.grader.desk.links import Holder
from gabarito.grader.lti.admission import admit
from gabarito.grader.lti.calls import checked_origin, origin
from gabarito.grader.lti.contexts import context_of
from gabarito.grader.lti.deep_linking import choices
from gabarito.grader.lti.errors import LtiError
from gabarito.grader.lti.keys import ToolKey
from gabarito.grader.lti.launching import LOGIN_LIFE, Launches
from gabarito.grader.lti.records import Records
from gabarito.grader.lti.registration import Addresses, invitation, register
from gabarito.grader.web.signing_in import start_session
from gabarito.grader.web.visit import open_to, visit

blueprint = Blueprint("lti", __name__, url_prefix="/lti")
POSTED_BY_PLATFORMS = ("lti.login", "lti.launch")  # They have no form token, and sign nobody in.
_LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint")
_STATUS = {"malformed": 400, "busy": 503, "no_list": 503, "unreachable": 502, "status": 502}


class Tool(NamedTuple):
    records: Records
    launches: Launches
    addresses: Addresses


def set_up(app: Flask, desk: Desk, url: str) -> None:
    records, addresses = Records(desk.store), Addresses(url, *(f"{url}/lti/{each}" for each in Addresses._fields[1:]))
    app.extensions["lti"] = Tool(records, Launches(records, app.config["SECRET_KEY"]), addresses)


def tool() -> Tool:
    found: Tool = current_app.extensions["lti"]
    return found


@blueprint.get("/keys")
@open_to(None)
def keys() -> ResponseReturnValue:
    return _key().public()


@blueprint.get("/register/<token>")
@open_to(None)
def registration(token: str) -> ResponseReturnValue:
    current, (records, _, addresses) = visit(), tool()
    if not (url := request.args.get("openid_configuration")):  # A person, or their mail program, has opened it.
        invitation(records, token, current.now)
        return _in_any_frame("lti_notice", notice="paste_address")
    theirs, title = request.args.get("registration_token", ""), current.view.course.settings.title
    register(records, addresses, title, token, url, theirs, current.now)
    return _in_any_frame("lti_notice", notice="registered")


@blueprint.route("/login", methods=["GET", "POST"])
@open_to(None)
def login() -> ResponseReturnValue:
    _, launches, addresses = tool()
    asked = {name: request.values[name] for name in _LOGIN_FIELDS if name in request.values}
    if request.headers.get("Sec-Fetch-Dest") != "document" and "window" not in request.args:
        # This page also passes on the reply of a teacher who picks an assignment in that window.
        returns_to = f"https: {origin(launches.platform_for(asked).issuer)}"
        return _in_any_frame("lti_leave", returns_to, address=f"{request.path}?window&{urlencode(asked)}")
    begun = launches.begin(asked, addresses.launch, visit().now)
    response = redirect(begun.url, 303)
    response.set_cookie(_cookie(begun.nonce), begun.secret, 2 * LOGIN_LIFE, **_cookie_options())
    return response


@blueprint.post("/launch")
@open_to(None)
def launch() -> ResponseReturnValue:
    if error := request.form.get("error"):
        raise LtiError("by_platform", detail=error[:60])
    nonce = tool().launches.verify(request.form.get("state", ""), request.form.get("id_token", ""), visit().now)
    # A browser sends our cookies with a redirect, and not with another site's form.
    return redirect(url_for(".enter", id=nonce), 303)


@blueprint.get("/enter/<id>")
@open_to(None)
def enter(id: str) -> ResponseReturnValue:
    current, (records, launches, addresses) = visit(), tool()
    secret = request.cookies.get(_cookie(id), "")
    launch, message = launches.waiting(id, secret, current.now)
    if not (platform := records.platforms.get(launch.platform)):
        raise LtiError("issuer")
    if not (context := context_of(records, platform, message, addresses.site)):
        raise LtiError("not_linked")
    if not context.linked:
        return current.page("lti_unlinked", course=context, platform=platform, launch=id), 403
    if not (holder := admit(records, current.view, platform, context, message, launch.at)):
        return current.page("lti_wait"), 202, {"Refresh": "1"}
    launches.use_up(launch, secret, current.now)
    if not message.picking:
        response = _signed_in(holder, message.assignment)
    elif holder.role == "student":
        raise LtiError("role")
    else:
        action, options = message.picking.deep_link_return_url, choices(current.view, _key(), platform, message)
        response = _with_policy("lti_pick", checked_origin(action, addresses.site), action=action, choices=options)
    response.delete_cookie(_cookie(id), **_cookie_options())
    return response


@blueprint.errorhandler(LtiError)
def refuse(error: LtiError) -> ResponseReturnValue:
    message = error.told(visit().view.course.settings.language)
    return _in_any_frame("lti_refusal", message=message, reason=error.reason), _STATUS.get(error.reason, 403)


def _signed_in(holder: Holder, name: str) -> Response:
    current = visit()
    start_session(current.links.token(holder), same_person=holder == current.holder)
    current.holder, offered = holder, current.view.offered.get(name)
    if holder.role == "instructor" and offered and offered.state(current.now) != "not_generated":
        address = url_for("staff.assignment", name=name)
    elif holder.role != "student" or not name:
        address = url_for("signing_in.home")
    elif offered and offered.is_open_to(current.student, current.now):
        address = url_for("students.assignment", name=name)
    else:
        return make_response(current.page("lti_not_open"))
    return make_response(redirect(address, 303))


def _key() -> ToolKey:
    return ToolKey(visit().desk.store, visit().view.course.secret)


def _cookie(nonce: str) -> str:
    """One for each login, so that two tabs can launch at once."""
    return f"{current_app.config['SESSION_COOKIE_NAME']}-{nonce[:8]}"


def _cookie_options() -> dict[str, Any]:
    return {"secure": current_app.config["SESSION_COOKIE_SECURE"], "httponly": True, "samesite": "Lax"}


def _in_any_frame(template: str, forms_to: str = "'none'", **values: Any) -> Response:
    """Only for a page that shows nobody's data, and on which no click changes anything."""
    visit().holder = None
    return _with_policy(template, forms_to, "*", **values)


def _with_policy(template: str, forms_to: str, frames: str = "'none'", **values: Any) -> Response:
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
        f"form-action {forms_to}"
    )
    response = make_response(visit().page(template, policy=policy, **values))
    response.headers["Content-Security-Policy"] = f"{policy}; frame-ancestors {frames}"
    return response
