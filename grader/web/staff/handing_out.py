"""Previewing an assignment, setting its dates, handing it out, and downloading what was made."""

import os
from pathlib import Path
from typing import Any

from flask import Response, abort, request
from flask.typing import ResponseReturnValue

from gabarito import grader
from gabarito.grader.assign.one_link import shared_notebook_path
from gabarito.grader.desk.view import Offered
from gabarito.grader.web.staff import forms
from gabarito.grader.web.staff.common import VIEWING_POLICY, begin, edit_of, generated, get, page, post, words
from gabarito.grader.web.staff.roster import needs_roster
from gabarito.grader.web.visit import download, visit
from gabarito.grader.web.work import Amendment, Step


@get("/assignments/<name>/preview")
def preview(name: str) -> ResponseReturnValue:
    html = grader.preview_item(generated(name).course, f"{name}.toml", seed=request.args.get("seed", 0, int), html=True)
    return Response(html, headers={"Content-Security-Policy": VIEWING_POLICY}, mimetype="text/html")


@get("/assignments/<name>/hand-out")
def hand_out_form(name: str) -> ResponseReturnValue:
    offered = visit().offered(name)
    course = offered.course
    return page(
        "hand_out",
        offered,
        files=_files(offered),
        is_shared=shared_notebook_path(course, offered.assignment).exists(),
        is_printed=course.is_printed(name),
        needs_roster=needs_roster(),
        zone=course.settings.timezone,
    )


@post("/assignments/<name>/hand-out")
def hand_out(name: str) -> ResponseReturnValue:
    offered, form = visit().offered(name), request.form
    assignment = offered.assignment
    if not assignment.is_generated and not offered.notebooks():
        return begin(name, "hand_out", Step("release_written"), back=request.path)
    if not assignment.is_generated:
        opens = forms.moment("opens") or forms.present_moment()
        edit = edit_of(offered, {("nbgrader_opens", name): opens})
        return begin(name, "hand_out", amendment=Amendment(edit, words("new_dates"), "never"))
    changes: dict[tuple[str | int, ...], Any] = forms.new_moment("due", ("due",), assignment.due)
    changes |= forms.new_moment("opens", ("opens",), assignment.opens)
    for setting in ("attempts", "time_limit_minutes"):
        if (value := forms.number(setting)) != getattr(assignment, setting):
            changes[setting,] = value
    # Only a deadline can change a grade.
    amendment = Amendment(
        edit_of(offered, changes), words("new_dates"), "if_grades_change" if ("due",) in changes else "never"
    )
    options: dict[str, Any] = {option: option in form for option in ("solutions", "one_link", "pdf")}
    redraw = form.getlist("redraw")
    steps = [Step("hand_out", options | {"redraw": redraw}), *[Step("grade")] * bool(redraw)]
    return begin(name, "hand_out", *steps, amendment=amendment)


@post("/assignments/<name>/handouts")
def pack(name: str) -> ResponseReturnValue:
    return begin(generated(name).name, "pack", Step("pack"))


@get("/assignments/<name>/handouts/<path:file>")
def handout(name: str, file: str) -> ResponseReturnValue:
    found = (path for files in _files(visit().offered(name)).values() for key, path in files.items() if key == file)
    path = next(found, None) or abort(404)
    return download(path.name, path)


def _files(offered: Offered) -> dict[str, dict[str, Path]]:
    """Those that are for the whole class, by what they are for, and then by their address."""
    course, name = offered.course, offered.name
    release = course.layout.folder("release", name)
    found = {
        "to_post": {path.relative_to(release).as_posix(): path for path in release.rglob("*") if path.is_file()},
        "to_print": _directly_in(course.handout_folder(name)),
        "to_keep": _directly_in(course.solution_folder(name)),
        "to_fill": {path.name: path for path in course.collected_folder(name).glob("answers*.xlsx")},
    }
    return {
        purpose: {f"{purpose}/{file}": files[file] for file in sorted(files) if "/." not in f"/{file}"}
        for purpose, files in found.items()
    }


def _directly_in(folder: Path) -> dict[str, Path]:
    return {each.name: Path(each) for each in os.scandir(folder) if each.is_file()} if folder.is_dir() else {}
