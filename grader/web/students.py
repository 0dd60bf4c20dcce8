"""A student's pages. No address names a student: each page is of whoever is signed in."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.course.term import categories_of
from gabarito.grader.desk.answer_sheet import LONGEST_FIELD, LONGEST_TEXT, AnswerSheet, box_names
from gabarito.grader.desk.desk import log
from gabarito.grader.desk.marking.appeals import appeals_of
from gabarito.grader.desk.marking.notes import LONGEST_NOTE
from gabarito.grader.desk.receipts import Receipt
from gabarito.grader.desk.rules import Position, Refused
from gabarito.grader.desk.seen import Seen, embargo_on, own_standing, seen_attempt, seen_standing
from gabarito.grader.desk.uploads import MOST_MEGABYTES
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.term_total import term_total
from gabarito.grader.publish.export.term import calculation, has_taken_place
from gabarito.grader.publish.export.totals import as_exported
from gabarito.grader.publish.feedback import FeedbackPages
from gabarito.grader.web.visit import download, open_to, uploads, visit

blueprint = Blueprint("students", __name__)


@dataclass
class Progress:
    at: Position
    due: datetime | None
    status: str  # names the phrase `web.status_<status>`
    seen: Seen | None = None
    standing: Standing | None = None  # Only `seen` may be shown.


@blueprint.get("/assignments")
@open_to("student")
def assignments() -> ResponseReturnValue:
    rows = _all_progress()
    return visit().page(
        "assignments", open=[row for row in rows if not row.at.closed], closed=[row for row in rows if row.at.closed]
    )


@blueprint.get("/term")
@open_to("student")
def term() -> ResponseReturnValue:
    """The total is of the work that the student has a settled standing in, so it holds no score that is hidden."""
    view, rows, counted = visit().view, _all_progress(), {}
    for row in rows:
        assignment, standing = row.at.assignment, row.standing
        if not standing or (row.seen and row.seen.hidden):
            continue
        is_over = row.at.closed or row.at.is_late
        if standing.status != "missing" or (is_over and has_taken_place(view.course, assignment, [standing])):
            counted[assignment.name] = as_exported(standing, assignment, missing_as_zero=True)
    try:
        categories = categories_of(view.course, {name: each.assignment for name, each in view.offered.items()})
    except InputError as error:  # The list is of use without its total.
        log.warning("%s", error)
        categories = []
    working = term_total(categories, counted)
    sums = calculation(working, view.course.settings.language)
    parts = {part.name for category in working.categories for part in category.parts}
    return visit().page("term", rows=rows, known=counted, counted=parts, working=working, calculation=sums)


@blueprint.get("/assignments/<name>")
@open_to("student")
def assignment(name: str) -> ResponseReturnValue:
    current = visit()
    at = current.position(name)
    files = [] if _is_sealed(at) else list(at.offered.files_for(at.student))
    files = [f"{name}.ipynb"] * (at.assignment.is_generated and not _is_sealed(at)) + files
    sheet = None if at.must_start else AnswerSheet(current.desk.store, at)
    return current.page("assignment", at=at, row=_progress(at), sheet=sheet, files=files, megabytes=MOST_MEGABYTES)


@blueprint.post("/assignments/<name>/start")
@open_to("student")
def start(name: str) -> ResponseReturnValue:
    visit().desk.start(visit().position(name))
    return redirect(url_for(".answers", name=name), 303)


@blueprint.get("/assignments/<name>/files/<path:file>")
@open_to("student")
def handout(name: str, file: str) -> ResponseReturnValue:
    at = visit().position(name)
    if _is_sealed(at):
        raise Refused("not_started")
    if at.assignment.is_generated and file == f"{name}.ipynb":
        return download(file, AnswerSheet(visit().desk.store, at).notebook())
    path = at.offered.files_for(at.student).get(file) or abort(404)
    return download(PurePosixPath(file).name, path.read_bytes())


@blueprint.post("/assignments/<name>/upload")
@open_to("student")
def upload(name: str) -> ResponseReturnValue:
    return _to_receipt(visit().desk.upload(visit().position(name), uploads()))


@blueprint.get("/assignments/<name>/answers")
@open_to("student")
def answers(name: str) -> ResponseReturnValue:
    at = visit().position(name)
    if at.closed or at.must_start or not (sheet := AnswerSheet(visit().desk.store, at)).is_usable:
        return redirect(url_for(".assignment", name=name))
    lengths = {"longest_field": LONGEST_FIELD, "longest_text": LONGEST_TEXT}
    return visit().page("answers", at=at, sheet=sheet, box_names=box_names, **lengths)


@blueprint.post("/assignments/<name>/answers")
@open_to("student")
def save(name: str) -> ResponseReturnValue:
    """The page's script sends the boxes that changed. Its buttons send them all, and work without the script."""
    desk, at, form = visit().desk, visit().position(name), request.form
    # An item's id has no colon, so no box is named like these.
    owner, action = form.get(":owner", ""), form.get(":action")
    if action == "hand_in":
        return _to_receipt(desk.hand_in_answers(at, owner, form))
    sheet = desk.save_answers(at, owner, form)
    if action == "save":
        return redirect(url_for(".answers", name=name), 303)
    left = (at.ends - at.now).total_seconds() if at.ends else None
    return {"readings": {box: sheet.reading(box) for box in form if box in sheet.texts}, "seconds_left": left}


@blueprint.get("/receipts/<id>")
@open_to("student")
def receipt(id: str) -> ResponseReturnValue:
    current = visit()
    at, receipt = current.own_receipt(id)
    if request.accept_mimetypes.best == "application/json":
        return {"judged": receipt.judged}
    sheet = AnswerSheet(current.desk.store, at)
    counts = receipt == at.attempts[-1]
    return current.page(
        "receipt",
        at=at,
        receipt=receipt,
        seen=seen_attempt(current.desk, at, receipt),
        counts=counts,
        titles={each.id: each.title for each in sheet.questions if not each.fault},
        unsent=sheet.unsent if counts and not at.closed else [],
        files=current.desk.receipts.names(receipt),
    )


@blueprint.get("/receipts/<id>/files/<file>")
@open_to("student")
def handed_in(id: str, file: str) -> ResponseReturnValue:
    files = visit().desk.receipts.files(visit().own_receipt(id)[1])
    return download(file, files[file]) if file in files else abort(404)


@blueprint.get("/assignments/<name>/feedback")
@open_to("student")
def feedback(name: str) -> ResponseReturnValue:
    current = visit()
    at = current.position(name)
    snapshot, standing = own_standing(at)
    if not standing.result or _is_sealed(at):
        return redirect(url_for(".assignment", name=name))
    hidden, values = embargo_on(current.desk, at, standing.result), current.frame()
    if at.closed:
        values["why_withheld"] = current.say("withheld", moment=hidden.open_until and current.when(hidden.open_until))
    values |= {"appeals": appeals_of(current.desk.store, at, standing), "longest_appeal": LONGEST_NOTE}
    notebooks = [each.removesuffix(".ipynb") for each in at.offered.notebooks()]
    pages = FeedbackPages(snapshot, at.offered.sheets).render(
        standing, hidden, "web/feedback.html", notebooks=notebooks, **values
    )
    return pages.get(request.args.get("notebook", next(iter(pages), ""))) or abort(404)


def _to_receipt(receipt: Receipt) -> ResponseReturnValue:
    return redirect(url_for(".receipt", id=receipt.id), 303)


def _is_sealed(at: Position) -> bool:
    """A timed quiz's questions stay unseen for as long as the student could still start it."""
    return at.must_start and not at.closed


def _all_progress() -> list[Progress]:
    current = visit()
    names = [name for name, each in current.view.offered.items() if each.is_open_to(current.student, current.now)]
    rows = [_progress(current.position(name)) for name in names]
    return sorted(rows, key=lambda row: row.due.timestamp() if row.due else float("inf"))


def _progress(at: Position) -> Progress:
    desk = visit().desk
    try:
        snapshot, standing = own_standing(at)
    except InputError as error:  # One assignment's faulty file must not hide the others.
        log.warning("%s", error)
        return Progress(at, at.due, "ungraded" if at.handed_in else "missing")
    progress = Progress(at, snapshot.rulebook.deadlines.due_for(at.student, at.group), standing.status, None, standing)
    if standing.result or standing.total is not None:
        progress.seen = seen_standing(desk, at, standing)
        # Whether a typed answer waits for a person depends on whether it is right.
        progress.status = "handed_in" if progress.seen.hidden else standing.status
    elif standing.status == "missing" and not at.closed:
        progress.status = "saved" if desk.has_saved_answers(at) else "to_do"
    return progress
