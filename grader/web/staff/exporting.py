"""Every format of `gabarito export`, for an assignment or the whole term."""

from typing import Any

from flask import abort, request, url_for
from flask.typing import ResponseReturnValue

from gabarito.grader.collect.worksheet import kept_worksheet
from gabarito.grader.publish.export.formats import EXPORT_FORMATS, Format
from gabarito.grader.web.staff import forms
from gabarito.grader.web.staff.common import begin, get, incoming, page, post
from gabarito.grader.web.staff.stages import stage_of
from gabarito.grader.web.visit import visit
from gabarito.grader.web.work import Step


@get("/assignments/<name>/export")
@get("/export")
def export_form(name: str = "") -> ResponseReturnValue:
    offered = visit().offered(name) if name else None
    folder = visit().view.course.collected_folder(name)
    kept = [platform for platform in ("moodle", "canvas") if name and kept_worksheet(folder, platform).exists()]  # type: ignore[arg-type]
    return page(
        "export", offered, formats=_formats(name), kept=kept, chosen=request.args.get("to", ""), is_term=not name
    )


@post("/assignments/<name>/export")
@post("/export")
def export(name: str = "") -> ResponseReturnValue:
    offered, to = visit().offered(name) if name else None, request.form.get("to", "")
    taken = (_formats(name).get(to) or abort(404)).options
    options: dict[str, Any] = {option: _option(option) for option in taken if option != "worksheet"}
    # The zip is made of the pages, so they are written first.
    steps = [*[Step("feedback")] * to.endswith("-feedback"), Step("export", {"to": to, "options": options})]
    survey = stage_of(offered).survey if offered and "missing_as_zero" in taken else None
    back = "" if name else url_for(".term")
    return begin(name, "export", *steps, files=incoming(), back=back, grades=survey.grades if survey else "")


def _formats(name: str) -> dict[str, Format]:
    """The students' links have a page of their own."""
    return {to: each for to, each in EXPORT_FORMATS.items() if to != "links" and (name or each.whole_term)}


def _option(option: str) -> float | str | bool | None:
    if option == "scale":
        return forms.number(option)
    text = request.form.get(option, "").strip()
    return (text if option == "column" else bool(text)) or None
