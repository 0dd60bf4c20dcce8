"""The instructor's pages."""

import subprocess
import sys
import threading

from flask import Blueprint, Response, abort, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.course.roster import Student
from gabarito.grader.course.tables import fold
from gabarito.grader.desk.links import INSTRUCTOR, MARKER, links_csv
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import standings_in
from gabarito.grader.web.visit import download, open_to, visit

blueprint = Blueprint("staff", __name__, url_prefix="/staff")
_ROWS = 25
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_reporting = threading.Lock()


@blueprint.get("")
@open_to("instructor")
def overview() -> ResponseReturnValue:
    current = visit()
    rows = [
        (each.assignment, each.state(current.now), len(current.desk.receipts.senders(name)))
        for name, each in current.view.offered.items()
    ]
    rows.sort(key=lambda row: (row[1] == "not_generated", row[0].due.timestamp() if row[0].due else float("inf")))
    problems = [*current.view.problems, *(f"{name}: {why}" for name, why in dict(current.queue.problems).items())]
    return current.page(
        "staff", rows=rows, problems=problems, waiting=len(current.queue), size=len(current.view.roster)
    )


@blueprint.get("/assignments/<name>")
@open_to("instructor")
def assignment(name: str) -> ResponseReturnValue:
    current = visit()
    offered = current.offered(name)
    students, paging = _page_of_students()
    ids = [each.id for each in students]
    standings = standings_in(AssignmentSnapshot(offered.course, offered.assignment, ids)) if ids else []
    rows = [(each, current.desk.position(offered, each.student.id, current.now)) for each in standings]
    return current.page("staff_assignment", assignment=offered.assignment, rows=rows, paging=paging)


@blueprint.get("/assignments/<name>/report")
@open_to("instructor")
def report(name: str) -> ResponseReturnValue:
    root = visit().offered(name).course.root
    if not _reporting.acquire(blocking=False):
        raise InputError("Another report is being written. Try again in a moment.")
    try:
        # It takes seconds for a large class, and in this process it would slow every receipt.
        command = [sys.executable, "-P", "-m", "gabarito.grader", "report", "--", name]
        run = subprocess.run(command, cwd=root, capture_output=True, text=True)
    finally:
        _reporting.release()
    if run.returncode:
        raise InputError(run.stderr.strip()[-1000:])
    html = (root / "reports" / f"{name}.html").read_bytes()
    return Response(html, headers={"Content-Security-Policy": _REPORT_POLICY}, mimetype="text/html")


@blueprint.get("/receipts/<id>/files/<file>")
@open_to("instructor")
def handed_in(id: str, file: str) -> ResponseReturnValue:
    receipts = visit().desk.receipts
    files = receipts.files(receipts.get(id) or abort(404))
    return download(file, files[file]) if file in files else abort(404)


@blueprint.get("/assignments/<name>/students/<student>")
@open_to("instructor")
def student(name: str, student: str) -> ResponseReturnValue:
    current = visit()
    offered, receipts = current.offered(name), current.desk.receipts
    at = current.desk.position(offered, _enrolled(student), current.now)
    (standing,) = standings_in(AssignmentSnapshot(offered.course, offered.assignment, [student]))
    attempts = [
        (each, current.view.present_id(each.sender), receipts.names(each), receipts.result(each))
        for each in at.attempts
    ]
    return current.page("staff_student", at=at, standing=standing, attempts=attempts)


@blueprint.post("/assignments/<name>/students/<student>/reopen")
@open_to("instructor")
def reopen(name: str, student: str) -> ResponseReturnValue:
    current = visit()
    current.desk.reopen(current.desk.position(current.offered(name), _enrolled(student), current.now))
    return redirect(url_for(".student", name=name, student=student), 303)


@blueprint.get("/links")
@open_to("instructor")
def links() -> ResponseReturnValue:
    links = visit().links
    students, paging = _page_of_students()
    holders = [INSTRUCTOR, MARKER, *(links.of_student(each.id) for each in students)]
    instructor, marker, *others = map(links.address, links.tokens(holders))
    rows = list(zip(students, others, strict=True))
    staff = {"instructor": instructor, "marker": marker}
    return visit().page("links", staff=staff, rows=rows, paging=paging, revoked="revoked" in request.args)


@blueprint.get("/links.csv")
@open_to("instructor")
def all_links() -> ResponseReturnValue:
    return download("links.csv", links_csv(visit().view.course, visit().desk.store).content)


@blueprint.post("/links/revoke")
@open_to("instructor")
def revoke() -> ResponseReturnValue:
    current, id = visit(), request.form.get("student", "")
    staff = {each.role: each for each in (INSTRUCTOR, MARKER)}
    own = next((each for role, each in staff.items() if role == request.form.get("role")), None)
    holder = own or current.links.of_student(_enrolled(id))
    current.links.revoke(holder)
    if holder == current.holder:  # Their own session ended with the link.
        session["id"] = current.links.start_session(current.links.token(holder))
    return redirect(url_for(".links", q=id or None, revoked=1), 303)


def _enrolled(id: str) -> str:
    return id if id in visit().view.roster else abort(404)


def _page_of_students() -> tuple[list[Student], dict[str, object]]:
    query, students = request.args.get("q", "").strip(), list(visit().view.roster.values())
    if wanted := fold(query):
        students = [each for each in students if wanted in fold(f"{each.id} {each.name}")]
    last = max(-(-len(students) // _ROWS), 1)
    number = min(max(request.args.get("page", 1, int), 1), last)
    return students[(number - 1) * _ROWS : number * _ROWS], {"query": query, "number": number, "last": last}
