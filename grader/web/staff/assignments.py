"""The list of assignments, and the page that says where each stands."""

from pathlib import Path

from flask import Response, abort, request
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.api.accounts.grading import STATES
from gabarito.grader.course.editing import version_of, with_text
from gabarito.grader.desk.view import Offered
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import standings_in
from gabarito.grader.lti.overview import Overview
from gabarito.grader.lti.records import Records
from gabarito.grader.web.staff.common import (
    VIEWING_POLICY,
    begin,
    checked,
    generated,
    get,
    page,
    page_of_students,
    post,
    words,
)
from gabarito.grader.web.staff.roster import needs_roster
from gabarito.grader.web.staff.stages import Stage, stage_of
from gabarito.grader.web.visit import visit
from gabarito.grader.web.work import Amendment, Step
from gabarito.templates.causes import worded

_HISTORY = 10


@get("")
def overview() -> ResponseReturnValue:
    current = visit()
    stages = [stage_of(each, closely=False) for each in current.view.offered.values()]
    stages.sort(key=lambda each: due.timestamp() if (due := each.offered.assignment.due) else float("inf"))
    return page(
        "overview",
        going=[each for each in stages if each.next not in ("hand_out", "done")],
        ready=[each for each in stages if each.next == "hand_out"],
        finished=[each for each in stages if each.next == "done"],
        is_counting=any(each.is_counting for each in stages),
        problems=[*current.view.problems, *(f"{name}: {why}" for name, why in dict(current.queue.problems).items())],
        chores=current.desk.chores.needing_attention(),
        platforms=Overview(Records(current.desk.store), current.view),
        needs_roster=needs_roster(),
        size=len(current.view.roster),
        waiting=len(current.queue),
    )


@get("/assignments/<name>")
def assignment(name: str) -> ResponseReturnValue:
    current = visit()
    offered, chores = current.offered(name), current.desk.chores
    stage = stage_of(offered)
    problems = [each for each in current.view.problems if str(offered.assignment.path) in each]
    return page(
        "assignment",
        offered,
        stage=stage,
        states=[*STATES, "excused"],
        problems=[*problems, *filter(None, [current.queue.problems.get(name)])],
        chores=[each for each in chores.needing_attention() if each.assignment == name],
        has_report=_report_path(offered).exists(),
        history=chores.of(name, _HISTORY),
        needs_roster=needs_roster(),
        size=len(current.view.roster),
        **_table(offered, stage),
    )


@post("/assignments/<name>/grade")
def grade(name: str) -> ResponseReturnValue:
    return begin(visit().offered(name).name, "grade", Step("grade", {"force": "force" in request.form}))


@post("/assignments/<name>/report")
def write_report(name: str) -> ResponseReturnValue:
    return begin(visit().offered(name).name, "report", Step("report"))


@get("/assignments/<name>/report")
def report(name: str) -> ResponseReturnValue:
    path = _report_path(visit().offered(name))
    html = path.read_bytes() if path.is_file() else abort(404)
    return Response(html, headers={"Content-Security-Policy": VIEWING_POLICY}, mimetype="text/html")


@get("/assignments/<name>/settings")
def settings(name: str) -> ResponseReturnValue:
    offered = generated(name)
    path = offered.assignment.path
    # The version is read first, so that an edit between the two readings is noticed.
    return page("settings", offered, version=version_of(path), text=path.read_text("utf-8-sig", "replace"), problem="")


@post("/assignments/<name>/settings")
def save_settings(name: str) -> ResponseReturnValue:
    offered, text, version = generated(name), request.form.get("text", ""), request.form.get("version", "")
    try:
        edit = checked(offered, with_text(offered.course.root, offered.assignment.path, version, text))
    except InputError as error:  # What they typed must not be lost.
        return page(
            "settings", offered, version=version, text=text, problem=worded(error, offered.assignment.language)
        ), 422
    return begin(name, "settings", amendment=Amendment(edit, words("edited", file=edit.file)))


def _report_path(offered: Offered) -> Path:
    return offered.course.root / "reports" / f"{offered.name}.html"


def _table(offered: Offered, stage: Stage) -> dict[str, object]:
    """One page of students. Their rows are read afresh, and only the filter goes by the survey."""
    wanted, survey = request.args.get("state", ""), stage.survey
    states = survey.states if survey else dict.fromkeys(visit().view.roster, "")
    students, paging = page_of_students([id for id, state in states.items() if wanted in ("", state)])
    course = offered.course
    # Somebody who is not enrolled is listed only for as long as they have work here.
    ids = [
        s.id
        for s in students
        if s.id in course.roster or course.layout.folder("submitted", offered.name, s.id).exists()
    ]
    try:
        rows = standings_in(AssignmentSnapshot(course, offered.assignment, ids)) if ids else []
    except InputError:  # The survey tells it, at the top of the page.
        rows = []
    return {"rows": rows, "paging": paging, "wanted": wanted}
