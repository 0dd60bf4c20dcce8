"""What the instructor's routes share."""

import secrets
import subprocess
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from flask import Blueprint, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.api.amending import check_edit
from gabarito.grader.course.editing import Changes, Edit, version_of, with_changes
from gabarito.grader.course.roster import Student
from gabarito.grader.course.tables import fold
from gabarito.grader.desk.chores import start_process
from gabarito.grader.desk.incoming import MOST_GIGABYTES, Incoming
from gabarito.grader.desk.uploads import MOST_MEGABYTES
from gabarito.grader.desk.view import Offered
from gabarito.grader.web import work
from gabarito.grader.web.staff.forms import shown_moment
from gabarito.grader.web.visit import Route, open_to, visit
from gabarito.grader.web.work import GIVEN, Amendment, Request, Step
from gabarito.grader.web.work.surveys import Surveys
from gabarito.templates.phrases import say

blueprint = Blueprint("staff", __name__, url_prefix="/staff")
ROWS = 25
VIEWING_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def get(rule: str) -> Callable[[Route], Route]:
    return lambda route: blueprint.get(rule)(open_to("instructor")(route))


def post(rule: str) -> Callable[[Route], Route]:
    return lambda route: blueprint.post(rule)(open_to("instructor")(route))


def words(phrase: str, /, **values: Any) -> str:
    return say(f"staff.{phrase}", visit().view.course.settings.language, **values)


def page(template: str, offered: Offered | None = None, /, **values: Any) -> str:
    if offered:
        assignment = offered.assignment
        values |= {"assignment": assignment, "name": offered.name, "state": offered.state(visit().now)}
        values.setdefault("version", version_of(settings_file(offered)))
    limits = {"megabytes": MOST_MEGABYTES, "gigabytes": MOST_GIGABYTES}
    return visit().page(f"staff/{template}", s=words, in_box=shown_moment, limits=limits, now=visit().now, **values)


def settings_file(offered: Offered) -> Path:
    """A plain nbgrader assignment has no file of its own."""
    return offered.assignment.path if offered.assignment.is_generated else offered.course.root / "course.toml"


def generated(name: str) -> Offered:
    offered = visit().offered(name)
    return offered if offered.assignment.is_generated else abort(404)


def enrolled(id: str) -> str:
    return id if id in visit().view.roster else abort(404)


def surveys() -> Surveys:
    kept: Surveys = current_app.extensions.setdefault("surveys", Surveys(visit().desk.store))
    return kept


def paged(rows: Sequence[Any]) -> tuple[Sequence[Any], dict[str, object]]:
    last = max(-(-len(rows) // ROWS), 1)
    number = min(max(request.args.get("page", 1, int), 1), last)
    paging = {"query": request.args.get("q", "").strip(), "number": number, "last": last}
    return rows[(number - 1) * ROWS : number * ROWS], paging | {"arguments": request.args.to_dict()}


def page_of_students(among: Collection[str] | None = None) -> tuple[Sequence[Student], dict[str, object]]:
    """Of the roster, or of the ids in `among`, those that the search finds."""
    roster = visit().view.roster
    students = [roster.get(id) or Student(id) for id in (roster if among is None else among)]
    if wanted := fold(request.args.get("q", "")):
        students = [each for each in students if wanted in fold(f"{each.id} {each.name} {each.email}")]
    return paged(students)


def home_of(name: str) -> str:
    return url_for(".assignment", name=name)


def edit_of(offered: Offered, changes: Changes) -> Edit:
    """The form says which version of the file it showed. An edit that makes the file invalid raises."""
    edit = with_changes(offered.course.root, settings_file(offered), request.form.get("version", ""), changes)
    return checked(offered, edit)


def checked(offered: Offered, edit: Edit) -> Edit:
    if offered.assignment.is_generated:
        check_edit(offered.course, offered.assignment, edit)
    return edit


def incoming() -> Incoming:
    """The form's files, whether its script sent them ahead in pieces or they came with it."""
    files = Incoming(visit().desk.store, request.form.get("batch") or secrets.token_hex(16))
    for field, each in request.files.items(multi=True):
        if each.filename:
            files.add(field, each.filename, 0, each.read())
    return files


def begin(
    name: str,
    title: str,
    *steps: Step,
    amendment: Amendment | None = None,
    files: Incoming | None = None,
    back: str = "",
    grades: str = "",
) -> ResponseReturnValue:
    """Starts a chore for the assignment `name`, or for the course if that is empty, and leads to its page."""
    batch = files.folder.name if files and files.folder.exists() else ""
    form = urlsplit(request.referrer or "").path
    form = form if form.startswith("/staff/") else ""
    return start(name, title, Request([*steps], back or home_of(name), amendment, batch, form, grades), files)


def start(name: str, title: str, asked: Request, files: Incoming | None = None) -> ResponseReturnValue:
    chores, root = visit().desk.chores, visit().view.course.root

    def launch(id: int) -> "subprocess.Popen[bytes]":
        if files and asked.batch:
            files.folder.rename(chores.folder(id) / GIVEN)
        return start_process(work.__name__, root, str(id))

    return redirect(url_for(".chore", id=chores.start(name, title, msgspec.json.encode(asked), launch)), 303)
