"""Every format of `gabarito export`, for an assignment or the whole term."""

from typing import Any, get_args, get_type_hints

from flask import abort, request, url_for
from flask.typing import ResponseReturnValue

from gabarito import grader
from gabarito.grader.collect.people import Platform
from gabarito.grader.collect.worksheet import kept_worksheet
from gabarito.grader.publish.export.formats import EXPORT_FORMATS, Format
from gabarito.grader.web.staff import forms
from gabarito.grader.web.staff.common import begin, get, incoming, page, post, words
from gabarito.grader.web.staff.stages import stage_of
from gabarito.grader.web.visit import visit
from gabarito.grader.web.work import Step
from gabarito.templates.phrases import phrases_of

# The box that each option gets, which follows from its type in the API.
_BOXES = {
    option: "tick" if kind is bool else "number" if {int, float} & set(get_args(kind)) else "text"
    for option, kind in get_type_hints(grader.export).items()
}


@get("/assignments/<name>/export")
@get("/export")
def export_form(name: str = "") -> ResponseReturnValue:
    offered = visit().offered(name) if name else None
    folder = visit().view.course.collected_folder(name)
    kept = [platform for platform in get_args(Platform) if name and kept_worksheet(folder, platform).exists()]
    values = {"kept": kept, "chosen": request.args.get("to", ""), "is_term": not name, "boxes": _BOXES, "named": _named}
    return page("export", offered, formats=_formats(name), **values)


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
    if _BOXES[option] == "number":
        return forms.number(option)
    text = request.form.get(option, "").strip()
    return (text if _BOXES[option] == "text" else bool(text)) or None


def _named(phrase: str, otherwise: str = "", **values: object) -> str:
    """A format or an option that has no words of its own yet goes by its name on the command line."""
    return words(phrase, **values) if phrase in phrases_of("staff") else otherwise
