"""One student's work on one assignment, and what the instructor can arrange for them."""

from typing import Any

from flask import abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.course.editing import Changes
from gabarito.grader.course.embargo import Embargo
from gabarito.grader.desk.rules import Position
from gabarito.grader.desk.seen import own_standing
from gabarito.grader.publish.feedback import FeedbackPages
from gabarito.grader.web.staff import forms
from gabarito.grader.web.staff.collecting import download_all
from gabarito.grader.web.staff.common import VIEWING_POLICY, begin, edit_of, generated, get, page, post, words
from gabarito.grader.web.visit import download, visit
from gabarito.grader.web.work import Amendment


@get("/assignments/<name>/students/<student>")
def student(name: str, student: str) -> ResponseReturnValue:
    current, at = visit(), _position(name, student)
    receipts, (snapshot, standing) = current.desk.receipts, own_standing(at)
    attempts = [
        (each, current.view.present_id(each.sender), receipts.names(each), receipts.result(each))
        for each in at.attempts
    ]
    return page(
        "student",
        at.offered,
        at=at,
        standing=standing,
        submission=snapshot.submissions.get(student),
        attempts=attempts,
        items=list(snapshot.points),
        is_enrolled=student in current.view.roster,
        overrides=[(index, each) for index, each in enumerate(at.assignment.overrides) if each.student == student],
    )


@get("/assignments/<name>/students/<student>/feedback")
def student_feedback(name: str, student: str) -> ResponseReturnValue:
    """With the keys. The student is not told anything, so nothing is noted as shown."""
    at = _position(name, student)
    snapshot, standing = own_standing(at)
    pages = (
        FeedbackPages(snapshot, at.offered.sheets).render(standing, Embargo(False, False)) if standing.result else {}
    )
    html = pages.get(request.args.get("notebook", next(iter(pages), ""))) or abort(404)
    return html, {"Content-Security-Policy": VIEWING_POLICY}


@get("/assignments/<name>/students/<student>/files")
def student_files(name: str, student: str) -> ResponseReturnValue:
    snapshot, _ = own_standing(_position(name, student))
    files = (snapshot.submissions.get(student) or abort(404)).read([*snapshot.course.layout.ignore, "timestamp.txt"])
    return download_all(f"{name}-{student}", files.contents)


@get("/receipts/<id>/files/<file>")
def handed_in(id: str, file: str) -> ResponseReturnValue:
    receipts = visit().desk.receipts
    files = receipts.files(receipts.get(id) or abort(404))
    return download(file, files[file]) if file in files else abort(404)


@post("/assignments/<name>/students/<student>/reopen")
def reopen(name: str, student: str) -> ResponseReturnValue:
    visit().desk.reopen(_position(name, student))
    return redirect(url_for(".student", name=name, student=student), 303)


@post("/assignments/<name>/reopen")
def reopen_barred(name: str) -> ResponseReturnValue:
    current = visit()
    current.desk.reopen_barred(current.offered(name), current.now)
    return redirect(url_for(".assignment", name=name), 303)


@post("/assignments/<name>/students/<student>/extend")
def extend(name: str, student: str) -> ResponseReturnValue:
    at, assignment = _position(name, student), generated(name).assignment
    changes: dict[tuple[str | int, ...], Any] = {}
    if assignment.due:
        changes |= forms.new_moment("until", ("extensions", student), assignment.extensions.get(student))
        until = changes.get(("extensions", student))
        if until and until.replace(tzinfo=assignment.due.tzinfo) < assignment.due.replace(second=0):
            raise forms.refusal("too_early", moment=visit().when(assignment.due))
    if (minutes := forms.number("minutes") or None) != assignment.extra_minutes.get(student):
        changes["extra_minutes", student] = minutes
    excused = assignment.excused
    if "excused" in request.form and student not in excused:
        changes["excused", len(excused)] = student
    elif "excused" not in request.form:
        changes |= {("excused", index): None for index in reversed(range(len(excused))) if excused[index] == student}
    return _amend(at, "extend", changes, words("did_extend", student=student))


@post("/assignments/<name>/students/<student>/override")
def override(name: str, student: str) -> ResponseReturnValue:
    at, overrides, form = _position(name, student), generated(name).assignment.overrides, request.form
    if "remove" in form:
        index = form.get("remove", -1, int)
        if index not in range(len(overrides)) or overrides[index].student != student:
            raise InputError(f"{at.assignment.path} was changed meanwhile. Reload the page, and try again.")
        return _amend(at, "override", {("override", index): None}, words("did_unset", student=student))
    score, reason = forms.number("score"), " ".join(form.get("reason", "").split())
    if score is None or not reason:
        raise forms.refusal("no_reason")
    table = {
        "student": student,
        **({"item": item} if (item := form.get("item")) else {}),
        "score": score,
        "reason": reason,
    }
    return _amend(at, "override", {("override", len(overrides)): table}, words("did_set", student=student, score=score))


def _position(name: str, student: str) -> Position:
    """Of somebody who is enrolled, or who has work in the assignment."""
    current = visit()
    offered = current.offered(name)
    if student not in current.view.roster and student not in offered.course.layout.students_in("submitted", name):
        abort(404)
    return current.desk.position(offered, student, current.now)


def _amend(at: Position, title: str, changes: Changes, description: str) -> ResponseReturnValue:
    name = at.offered.name
    known = [id for id in at.group if id in visit().view.roster or id == at.student]
    amendment = Amendment(edit_of(at.offered, changes), description, students=known)
    return begin(name, title, amendment=amendment, back=url_for(".student", name=name, student=at.student))
