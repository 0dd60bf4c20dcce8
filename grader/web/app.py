"""The Flask application: who gets in, what every reply carries, and how a refusal is told."""

import hashlib
import time
from datetime import UTC, datetime
from pathlib import Path

from flask import Flask, Response, abort, g, jsonify, make_response, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException

from gabarito import templates
from gabarito.errors import InputError
from gabarito.grader.desk.desk import Desk, log
from gabarito.grader.desk.links import SESSION_LENGTH
from gabarito.grader.desk.queue import Queue
from gabarito.grader.desk.rules import Refused
from gabarito.grader.desk.store import CannotStore
from gabarito.grader.desk.uploads import MOST_FILES, MOST_MEGABYTES
from gabarito.grader.web import api, appeals, lti, lti_staff, markers, signing_in, staff, students
from gabarito.grader.web.rates import RateLimit
from gabarito.grader.web.visit import ARRIVAL, Visit, visit
from gabarito.templates.causes import worded

MOST_BYTES = MOST_MEGABYTES * 2**20
PAGES_A_MINUTE, CALLS_A_MINUTE = 300, 3000  # for one person; calls are the API's and the saving of answers
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'self'"
)
_STATUS = dict.fromkeys(["wrong_file", "missing_notebook", "no_file", "file_names", "long_answer", "appeal_text"], 422)
_STATUS |= {"too_often": 429, "too_much": 413, "page_changed": 409, "busy": 429}


def create_app(desk: Desk, queue: Queue, url: str) -> Flask:
    app = Flask(__name__, static_folder=Path(templates.__file__).parent / "pages/web/static")
    key, is_secure = desk.links.cookie_key(), url.startswith("https:")
    # Servers on one machine share their cookies, whatever their ports.
    cookie = f"{'__Host-' if is_secure else ''}gabarito-{hashlib.sha256(key).hexdigest()[:8]}"
    app.config.update(
        SECRET_KEY=key,
        SESSION_COOKIE_NAME=cookie,
        SESSION_COOKIE_SECURE=is_secure,
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=SESSION_LENGTH,
        MAX_CONTENT_LENGTH=MOST_BYTES,
        MAX_FORM_MEMORY_SIZE=4 * 2**20,
        WTF_CSRF_CHECK_DEFAULT=False,  # `admit` checks, once it knows who is asking.
        WTF_CSRF_TIME_LIMIT=None,  # A form lasts as long as its session.
    )
    csrf, pages, calls = CSRFProtect(app), RateLimit(PAGES_A_MINUTE), RateLimit(CALLS_A_MINUTE)
    lti.set_up(app, desk, url)
    for routes in (signing_in, students, staff, api, markers, appeals, lti, lti_staff):
        app.register_blueprint(routes.blueprint)

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        if request.endpoint == "static":
            return None
        arrived = datetime.fromtimestamp(float(request.environ.get(f"HTTP_{ARRIVAL}") or time.time()), UTC)
        g.visit = current = Visit(desk, queue, desk.live.view(), arrived)
        # The API takes only a token and pages only a cookie, so no other site can make a browser call the API.
        if not _is_api():
            current.admit(current.links.holder_in(session.get("id", "")))
        elif request.authorization and request.authorization.type == "bearer":
            current.admit(current.links.holder_of(request.authorization.token or ""))
        if not request.endpoint:
            return None
        roles = getattr(app.view_functions[request.endpoint], "roles", ())
        if None not in roles and not current.holder:
            return redirect(url_for("signing_in.form")) if request.method == "GET" and not _wants_json() else abort(401)
        if None not in roles and current.holder and current.holder.role not in roles:
            abort(403)
        if current.holder and not (limit := calls if _wants_json() else pages).allows(current.holder):
            raise Refused("too_often", times=limit.most)
        if not _is_api() and request.endpoint not in lti.POSTED_BY_PLATFORMS:
            csrf.protect()
        if len(request.files.getlist("file")) > MOST_FILES:
            abort(413)
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        headers = response.headers
        headers.setdefault("Content-Security-Policy", f"{POLICY}; frame-ancestors 'none'")
        headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
        if request.endpoint != "static":
            headers["Cache-Control"] = "no-store"
        if is_secure:
            headers["Strict-Transport-Security"] = "max-age=31536000"
        return response

    app.register_error_handler(Exception, _explain)
    return app


def _is_api() -> bool:
    return request.path.startswith("/api/")


def _wants_json() -> bool:
    return _is_api() or request.accept_mimetypes.best == "application/json"


def _explain(error: Exception) -> ResponseReturnValue:
    values: dict[str, object] = {"megabytes": MOST_MEGABYTES, "most_files": MOST_FILES}
    detail = ""
    if isinstance(error, Refused):
        reason, status, values = error.reason, _STATUS.get(error.reason, 403), error.values
    elif isinstance(error, CSRFError):
        reason, status = "stale_form", 400
    elif isinstance(error, HTTPException):
        status = error.code or 500
        reason = {401: "signed_out", 403: "forbidden", 404: "not_found", 413: "too_large"}.get(status, "bad_request")
    elif isinstance(error, InputError) and not isinstance(error, CannotStore) and request.blueprint == "staff":
        reason, status, detail = "bad_input", 422, worded(error, visit().view.course.settings.language)
    elif isinstance(error, InputError | OSError):
        log.warning("%s %s: %s", request.method, request.endpoint, error)
        reason, status = ("not_stored", 507) if isinstance(error, CannotStore | OSError) else ("unavailable", 503)
        detail = str(error)
    else:
        log.error("%s %s failed.", request.method, request.endpoint, exc_info=error)
        reason, status = "unavailable", 500
    if "visit" not in g:
        return Response(status=status)
    current = visit()
    message = current.say(f"refused_{reason}", **values)
    if _wants_json():
        response = make_response(jsonify(error=reason, message=detail if reason == "bad_input" else message), status)
    else:
        # A fault's cause may quote a key or a name, so only the instructor reads it.
        is_staff = current.holder and current.holder.role == "instructor"
        name = (request.view_args or {}).get("name") if isinstance(error, Refused) and not is_staff else None
        html = current.page("refusal", message=message, detail=detail if is_staff else "", name=name)
        response = make_response(html, status)
    response.headers.update({401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}}.get(status, {}))
    return response
