"""Releasing the keys, and writing the feedback pages that go to a platform."""

from datetime import datetime, timedelta

from flask import abort, request
from flask.typing import ResponseReturnValue

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.embargo import embargo
from gabarito.grader.web.staff import forms
from gabarito.grader.web.staff.common import begin, edit_of, generated, get, page, post, words
from gabarito.grader.web.staff.stages import stage_of
from gabarito.grader.web.visit import visit
from gabarito.grader.web.work import Amendment, Step


@get("/assignments/<name>/release")
def release_form(name: str) -> ResponseReturnValue:
    offered, now = visit().offered(name), visit().now
    extended = sorted(id for id, due in offered.assignment.extensions.items() if due > now)
    return page(
        "release",
        offered,
        stage=stage_of(offered),
        extended=extended,
        extended_until=_end_of_extensions(offered.assignment, now),
        shared=offered.embargoes.shared(),
    )


def _end_of_extensions(assignment: Assignment, now: datetime) -> datetime | None:
    """When the last student can hand in no more, if that is still to come and is after the class's deadline."""
    everybody, usual = embargo(assignment, now=now).open_until, embargo(assignment, [], now=now).open_until
    return forms.with_offset(everybody) if everybody and everybody != usual else None


@post("/assignments/<name>/release")
def release(name: str) -> ResponseReturnValue:
    current, action = visit(), request.form.get("action")
    if action == "pages":
        return begin(current.offered(name).name, "release", Step("feedback"))
    offered = generated(name)
    zone, due = offered.course.settings.zone, offered.assignment.due
    now = forms.present_moment()
    changes: dict[tuple[str | int, ...], datetime | bool]
    if action in ("now", "after_extensions", "later"):
        last = _end_of_extensions(offered.assignment, now) if action == "after_extensions" else None
        # It is a time and not `true`, with which an assignment that has no deadline would go on taking work.
        if not (moment := forms.moment("release_keys") if action == "later" else last or now):
            raise forms.refusal("bad_moment", text="")
        changes = {("release_keys",): moment}
        description = words("did_release", moment=current.when(moment.replace(tzinfo=moment.tzinfo or zone)))
    elif action == "withhold":
        changes, description = {("release_keys",): False}, words("did_withhold")
    elif action == "show" and not embargo(offered.assignment, now=now).hides_keys:
        # Whoever missed a printed exam must not be able to hand it in here, which a time for the keys ensures.
        changes = {("opens",): min(now, due - timedelta(minutes=1)) if due else now, ("release_keys",): now}
        description = words("did_show")
    else:
        abort(400)
    return begin(
        name, "release", Step("feedback"), amendment=Amendment(edit_of(offered, changes), description, "never")
    )
