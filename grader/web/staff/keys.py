"""Correcting and annulling keys. The instructor always sees first whose grades it changes."""

from flask import abort, request
from flask.typing import ResponseReturnValue

from gabarito.grader.api import correcting
from gabarito.grader.api.correcting import ItemKeys
from gabarito.grader.course.editing import Edit
from gabarito.grader.course.tables import fold
from gabarito.grader.desk.view import Offered
from gabarito.grader.web.staff import forms
from gabarito.grader.web.staff.common import begin, checked, edit_of, generated, get, page, paged, post, words
from gabarito.grader.web.work import Amendment


@get("/assignments/<name>/keys")
def keys(name: str) -> ResponseReturnValue:
    offered = generated(name)
    return page("keys", offered, items=correcting.item_keys(offered.assignment, offered.sheets.store))


@get("/assignments/<name>/keys/<item>")
def item_keys(name: str, item: str) -> ResponseReturnValue:
    offered = generated(name)
    found, language, wanted = _item(offered, item), offered.assignment.language, fold(request.args.get("q", ""))
    statements = [
        each for each in found.statements if wanted in fold(each.statement.id + each.statement.text(language))
    ]
    statements.sort(key=lambda each: not (each.annulled or each.key != each.statement.truth))
    rows, paging = paged(statements)
    return page("item_keys", offered, item=found, rows=rows, paging=paging)


@post("/assignments/<name>/keys/<item>")
def correct(name: str, item: str) -> ResponseReturnValue:
    offered = generated(name)
    return begin(name, "correct", amendment=Amendment(*_correction(offered, _item(offered, item)), "always"))


def _item(offered: Offered, id: str) -> ItemKeys:
    items = correcting.item_keys(offered.assignment, offered.sheets.store)
    return next((each for each in items if each.id == id), None) or abort(404)


def _correction(offered: Offered, item: ItemKeys) -> tuple[Edit, str]:
    """The edit that the form asks for, and a sentence that describes it."""
    form, action = request.form, request.form.get("action", "")
    if action == "answer":
        key = next((each for each in item.answers if each.use == form.get("use")), None) or abort(404)
        if (answer := forms.number("answer")) is None:
            raise forms.refusal("bad_number", text="")
        edit = correcting.setting_answer(offered.course, offered.sheets.store, key, form.get("version", ""), answer)
        new = key.options[int(answer)] if key.options else answer
        return checked(offered, edit), words("did_answer", item=key.use, old=key.answer, new=new)
    if action not in ("annul", "restore", "true", "false"):
        abort(400)
    if "statement" not in form:
        changes = correcting.annulling_item(item, action == "annul")
        return edit_of(offered, changes), words("did_annul" if action == "annul" else "did_restore", what=item.id)
    statement = next((e.statement for e in item.statements if e.statement.id == form["statement"]), None) or abort(404)
    if action in ("true", "false"):
        changes = correcting.setting_key(item, statement, action == "true")
    else:
        changes = correcting.annulling_statement(item, statement, action == "annul")
    return edit_of(offered, changes), words(f"did_{action}", what=f"{item.id}: {statement.id}")
