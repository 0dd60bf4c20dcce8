"""The page of a piece of long work: its progress, and then what it did."""

import msgspec
from flask import abort, redirect, request
from flask.typing import ResponseReturnValue

from gabarito.grader.desk.chores import Chore
from gabarito.grader.desk.incoming import Incoming
from gabarito.grader.web.staff.common import get, page, post, start
from gabarito.grader.web.staff.forms import refusal
from gabarito.grader.web.staff.stages import exported_key
from gabarito.grader.web.visit import download, visit
from gabarito.grader.web.work import MADE, Outcome, Request


@get("/work/<int:id>")
def chore(id: int) -> ResponseReturnValue:
    chores = visit().desk.chores
    found, asked, outcome = _read(id)
    if found.status != "running" and not found.seen:
        chores.note(id, seen=True)
    return page(
        "chore",
        chore=found,
        back=asked.form if asked.form and found.status in ("failed", "stopped") else asked.back,
        outcome=outcome,
        has_file=bool(outcome.file) and (chores.folder(id) / MADE / outcome.file).is_file(),
        about=visit().view.offered.get(found.assignment),
    )


@get("/work/<int:id>/file")
def made_file(id: int) -> ResponseReturnValue:
    desk, (found, asked, outcome) = visit().desk, _read(id)
    if found.status != "done" or not (path := desk.chores.folder(id) / MADE / outcome.file).is_file():
        abort(404)
    if asked.grades:
        desk.store.set_setting(exported_key(found.assignment), asked.grades)
    return download(outcome.file, path)


@post("/work/<int:id>")
def answer(id: int) -> ResponseReturnValue:
    chores, (found, asked, outcome) = visit().desk.chores, _read(id)
    if "confirm" not in request.form:
        chores.move_on(id, "asking", "declined")
        return redirect(asked.back, 303)
    if found.status != "asking" or not outcome.proposal:
        raise refusal("answered")
    reply = start(found.assignment, found.title, outcome.proposal)
    chores.move_on(id, "asking", "confirmed")
    return reply


@post("/uploads/<batch>")
def piece(batch: str) -> ResponseReturnValue:
    field, name, offset = (
        request.args.get("field", ""),
        request.args.get("name", ""),
        request.args.get("offset", 0, int),
    )
    Incoming(visit().desk.store, batch).add(field, name, offset, request.get_data())
    return {}


def _read(id: int) -> tuple[Chore, Request, Outcome]:
    chores = visit().desk.chores
    found = (chores.get(id) if id < 2**63 else None) or abort(404)
    return (
        found,
        msgspec.json.decode(chores.request(id), type=Request),
        msgspec.json.decode(chores.outcome(id), type=Outcome),
    )
