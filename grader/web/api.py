"""The HTTP API, for a student's scripts and CI."""

from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.desk.receipts import Receipt
from gabarito.grader.desk.seen import seen_attempt
from gabarito.grader.web.visit import open_to, uploads, visit

blueprint = Blueprint("api", __name__, url_prefix="/api")


@blueprint.post("/assignments/<name>/submissions")
@open_to("student")
def hand_in(name: str) -> ResponseReturnValue:
    current = visit()
    receipt = current.desk.upload(current.position(name), uploads())
    return _described(receipt), 201, {"Location": url_for(".submission", id=receipt.id)}


@blueprint.get("/submissions/<id>")
@open_to("student")
def submission(id: str) -> ResponseReturnValue:
    at, receipt = visit().own_receipt(id)
    if not (seen := seen_attempt(visit().desk, at, receipt)):
        return _described(receipt) | {"status": "queued", "items": []}
    items = [{"id": i.id, "score": i.score, "max_score": i.max_score, "warnings": i.warnings} for i in seen.items]
    totals = {"score": seen.score, "max_score": seen.max_score, "notices": seen.notices}
    return _described(receipt) | {"status": "judged", "items": items} | totals


def _described(receipt: Receipt) -> dict[str, Any]:
    return {"id": receipt.id, "received_at": receipt.received_at.isoformat()}
