"""Uploading what `gabarito collect` takes, and saying whose the files are that matched nobody."""

import difflib
import io
import zipfile
from itertools import islice

from flask import abort, request
from flask.typing import ResponseReturnValue

from gabarito.grader.collect.ledger import NOBODY, NOT_CHOSEN, CollectedAttempt, attempt_folder, read_ledger
from gabarito.grader.collect.placing import digest_of
from gabarito.grader.decode.submission import TIMESTAMP_FILE, Submission, read_files
from gabarito.grader.desk.view import Offered
from gabarito.grader.web.staff.common import ROWS, begin, get, incoming, page, post
from gabarito.grader.web.staff.forms import refusal
from gabarito.grader.web.staff.stages import stage_of
from gabarito.grader.web.visit import download, visit
from gabarito.grader.web.work import Step


@get("/assignments/<name>/collect")
def collect_form(name: str) -> ResponseReturnValue:
    offered = visit().offered(name)
    survey = stage_of(offered).survey
    unmatched, states = (survey.unmatched, survey.states) if survey else ({}, {})
    absent = [each for id, each in visit().view.roster.items() if unmatched and states.get(id) == "missing"]
    return page(
        "collect", offered, unmatched=dict(islice(unmatched.items(), ROWS)), count=len(unmatched), absent=absent
    )


@post("/assignments/<name>/collect")
def collect(name: str) -> ResponseReturnValue:
    name, files = visit().offered(name).name, incoming()
    if not files.files("source") and not files.files("worksheet"):
        raise refusal("no_file")
    return begin(name, "collect", Step("collect"), Step("grade"), files=files)


@post("/assignments/<name>/assign")
def assign(name: str) -> ResponseReturnValue:
    current, form, owners = visit(), request.form, {}
    for index, label in enumerate(form.getlist("label")):
        id = NOBODY if f"leave-{index}" in form else form.get(f"student-{index}", "").strip()
        if id and id != NOBODY and id not in current.view.roster:
            raise refusal(
                "no_such_owner", label=label, id=id, like=difflib.get_close_matches(id, current.view.roster, 1)
            )
        if id:
            owners[label] = id
    if not owners:
        raise refusal("no_owner")
    return begin(current.offered(name).name, "assign", Step("collect", {"assign": owners}), Step("grade"))


@get("/assignments/<name>/collected/<digest>")
def collected(name: str, digest: str) -> ResponseReturnValue:
    folder = visit().offered(name).course.collected_folder(name)
    if not any(each.digest == digest for each in read_ledger(folder).attempts):
        abort(404)
    files = read_files(attempt_folder(folder, digest), ()).contents
    if wanted := request.args.get("file"):
        files = {wanted.removesuffix(NOT_CHOSEN): files[wanted]} if wanted in files else abort(404)
    return download_all(digest[:8], files)


def with_several_notebooks(offered: Offered, submission: Submission | None) -> CollectedAttempt | None:
    """The upload that a submission came from, if there is a choice to make in it."""
    files = submission.read([TIMESTAMP_FILE]).contents if submission else {}
    attempts = read_ledger(offered.course.collected_folder(offered.name)).attempts if len(files) > 1 else []
    digest = digest_of(files)
    return next((each for each in reversed(attempts) if each.files and each.digest == digest), None)


def download_all(name: str, files: dict[str, bytes]) -> ResponseReturnValue:
    """One file as it is, or several in a zip."""
    if len(files) == 1:
        ((path, content),) = files.items()
        return download(path.rpartition("/")[2], content)
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return download(f"{name}.zip", output.getvalue())
