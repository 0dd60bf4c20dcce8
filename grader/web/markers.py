"""The instructor's pages about marking: who marks what, and the queues of appeals and flags."""

from flask import abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.marking.board import Answer
from gabarito.grader.desk.marking.markers import LONGEST_NAME, Markers, Place
from gabarito.grader.desk.marking.notes import Note, Notes
from gabarito.grader.desk.marking.pile import NotSaved
from gabarito.grader.web.marking import blueprint, told
from gabarito.grader.web.visit import open_to, visit

__all__ = ["blueprint"]
_ANSWERED_SHOWN = 50


@blueprint.get("/markers")
@open_to("instructor")
def markers(problem: str = "") -> ResponseReturnValue:
    current = visit()
    everybody, links = Markers(current.desk.store, current.links), current.links
    holders = [Holder("marker", name) for name in everybody.names()]
    rows = [(each.person, links.address(links.token(each)), everybody.limits(each)) for each in holders]
    html = current.page("marking/markers", rows=rows, questions=_questions(), problem=problem, longest=LONGEST_NAME)
    return html, 422 if problem else 200


@blueprint.post("/markers")
@open_to("instructor")
def change_marker() -> ResponseReturnValue:
    current, name, action = visit(), request.form.get("marker", ""), request.form.get("action", "add")
    everybody = Markers(current.desk.store, current.links)
    if action == "add":
        try:
            everybody.add(name)
        except NotSaved as error:
            return markers(told(error))
    elif name not in everybody.names():
        abort(404)
    elif action == "limit":
        everybody.limit(name, None if "everything" in request.form else _places(request.form.getlist("question")))
    else:
        {"renew": everybody.renew, "remove": everybody.remove}.get(action, lambda _: abort(400))(name)
    return redirect(url_for(".markers"), 303)


@blueprint.get("/appeals")
@open_to("instructor")
def appeals() -> ResponseReturnValue:
    current, only = visit(), request.args.get("name")
    offered = {name: each for name, each in current.view.offered.items() if only in (None, name)}
    notes = [each for each in Notes(current.desk.store).every() if each.assignment in offered]
    piles = {name: current.desk.marking.questions(offered[name]) for name in {each.assignment for each in notes}}
    rows: dict[object, tuple[Note, Assignment, str, Answer | None]] = {}
    for note in notes:
        student, questions = current.view.present_id(note.student), piles[note.assignment]
        answer = next((each.board.answer_of(student, note.item) for each in questions.values()), None)
        # Identical answers that were flagged together are one row.
        same = (note.assignment, note.item, note.by, note.text, bool(note.closed_at))
        key = (
            (same, answer and questions[answer.question].first_twin(answer.handle)) if note.kind == "flag" else note.id
        )
        title = questions[answer.question].title if answer else note.item
        rows.setdefault(key, (note, offered[note.assignment].assignment, title, answer))
    return current.page(
        "marking/appeals",
        appeals=[row for row in rows.values() if row[0].kind == "appeal" and not row[0].closed_at],
        flags=[row for row in rows.values() if row[0].kind == "flag" and not row[0].closed_at],
        answered=[row for row in rows.values() if row[0].kind == "appeal" and row[0].closed_at][::-1][:_ANSWERED_SHOWN],
    )


def _places(values: list[str]) -> list[Place]:
    return [(name, key) for name, _, key in (each.partition("/") for each in values)]


def _questions() -> list[tuple[str, str, dict[str, str]]]:
    """Each assignment's name and title, with the titles of what can be marked in it, by key."""
    current, found = visit(), []
    for name, offered in current.view.offered.items():
        # Before anything is graded, only the assignment's own list is known.
        titles = {slot.id: slot.id for slot in offered.assignment.slots}
        try:
            titles |= {key: each.title for key, each in current.desk.marking.piles(offered).items() if ":" not in key}
        except InputError:
            continue
        if offered.state(current.now) != "not_generated":
            found.append((name, offered.assignment.title, titles))
    return found
