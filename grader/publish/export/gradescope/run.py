"""Grades the one submission in a Gradescope container. Its argument is the container's `/autograder`."""

import json
import sys
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec

from gabarito.grader.assign.sheet import rebuild
from gabarito.grader.course.files import write_file
from gabarito.grader.decode.submission import Files, read_files
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.judge.job import Job, Judged
from gabarito.grader.judge.submission import Judge
from gabarito.grader.keep.rulebook import Rulebook
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.publish.export.gradescope.bundle import ITEMS_FOLDER, Bundle, email_key, read_bundle
from gabarito.grader.publish.export.gradescope.memory import container_megabytes, fitted
from gabarito.grader.publish.export.gradescope.results import results_of, withheld
from gabarito.grader.publish.feedback.outputs import outputs_by_question
from gabarito.templates.phrases import say

_CLUTTER = ("__MACOSX", ".DS_Store", ".git")


class _User(msgspec.Struct):
    email: str


class _Metadata(msgspec.Struct):
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]
    users: list[_User]


def main(root: Path) -> None:
    bundle = read_bundle(root / "source")
    language, path = bundle.assignment.language, root / "results" / "results.json"
    # What stays if we crash or are killed.
    write_file(path, json.dumps(withheld(language, say("gradescope.unfinished", language))))
    results = _grade(root, bundle)
    write_file(path, json.dumps(results, indent=1))
    print(results["output"])


def _grade(root: Path, bundle: Bundle) -> dict[str, Any]:
    assignment, language = bundle.assignment, bundle.assignment.language
    metadata = msgspec.json.decode((root / "submission_metadata.json").read_bytes(), type=_Metadata)
    emails = [email_key(user.email) for user in metadata.users]
    unknown = [email for email in emails if email not in bundle.students]
    if assignment.is_generated and (unknown or not emails):
        phrase = "gradescope.unknown_student" if unknown else "gradescope.no_student"
        return withheld(language, say(phrase, language, emails=unknown))
    # Hand-written notebooks are the same for everybody, so a stranger's can be graded too.
    senders = [bundle.students.get(email, email) for email in emails] or [""]
    declared = [id for group in assignment.groups if set(group) & set(senders) for id in group]
    members = list(dict.fromkeys([*senders, *declared]))
    variants = {id: bundle.variants[id] for id in members if id in bundle.variants}
    bundle.plan = fitted(bundle.plan, container_megabytes())
    try:
        judged = _judge(root, bundle, Job(members[0], _submitted(root / "submission", bundle.ignore), variants))
    except CannotConfine as reason:
        return withheld(language, say("gradescope.cannot_confine", language, reason=str(reason)))
    result, rulebook = judged.result, Rulebook(assignment, bundle.deadlines, dict.fromkeys(members, members))
    total = rulebook.add_up(result, metadata.created_at, marks={})
    # Only staff see what is printed, and the cause of a fault may quote a key.
    for item in result.items:
        if item.verdict == "grader_fault":
            print(*(notice.text for notice in item.notices))
    variant = variants.get(result.variant_of)
    questions = rebuild(assignment, ItemStore(root / "source" / ITEMS_FOLDER), *variant) if variant else []
    notebook = judged.notebooks.get(f"{assignment.name}.ipynb") if questions else None
    outputs = outputs_by_question(json.loads(notebook)["cells"]) if notebook else {}
    return results_of(result, total, metadata.created_at, bundle.plan, questions, outputs)


def _submitted(folder: Path, ignore: list[str]) -> Files:
    files = read_files(folder, [*ignore, *_CLUTTER])
    # Whoever zipped their folder still has their data files beside their notebook.
    while files.contents:
        top = next(iter(files.contents)).partition("/")[0] + "/"
        if not all(name.startswith(top) for name in files.contents):
            break
        files.contents = {name.removeprefix(top): content for name, content in files.contents.items()}
    return files


def _judge(root: Path, bundle: Bundle, job: Job) -> Judged:
    def attempt(confined: bool) -> Judged:
        source = root / "source"
        hidden = [source, root / "submission", root / "results"]
        with closing(Judge(replace(bundle.plan, confined=confined), source / ITEMS_FOLDER, hidden)) as judge:
            return judge.judge(job)

    try:
        return attempt(confined=True)
    except CannotConfine as reason:
        if not bundle.allow_unconfined:
            raise
        print(f"Grading unconfined, as the zip allows: {reason}.")
        return attempt(confined=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
