"""The steps of a chore. Each calls the API as its command does, and tells what that command prints."""

import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gabarito import grader
from gabarito.grader.api.accounts import Section
from gabarito.grader.api.accounts.collecting import collect_anything
from gabarito.grader.api.accounts.feedback import feedback_account
from gabarito.grader.api.accounts.grading import run_account, run_problems
from gabarito.grader.api.accounts.handing_out import handout_account
from gabarito.grader.assign.master import generate_with_nbgrader
from gabarito.grader.course.files import exclusive
from gabarito.grader.web.work.amending import propose_roster
from gabarito.grader.web.work.doing import Work
from gabarito.templates.causes import cause


def hand_out(work: Work, **options: Any) -> None:
    course, assignment = work.opened()
    made = grader.hand_out(course, assignment, progress=work.progress, **options)
    work.tell(handout_account(course, assignment.name, made, options["solutions"], assignment.language))


def release_written(work: Work) -> None:
    """The students' version of a plain nbgrader assignment, which they see only once it is handed out."""
    course, assignment = work.opened()
    with exclusive(course.root):
        generate_with_nbgrader(course, assignment, course.layout.folder("source", work.name))
    work.tell_line(work.say("plain_made"))


def pack(work: Work) -> None:
    """A zip with a folder for each student."""
    course, _ = work.opened()
    folder = course.handout_folder(work.name)
    with zipfile.ZipFile(work.to_offer(f"{work.name}-handouts.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for done, id in enumerate(course.roster):
            work.progress(done, len(course.roster))
            for path in sorted(each for each in (folder / id).rglob("*") if each.is_file()):
                archive.write(path, path.relative_to(folder))


def collect(work: Work, assign: Mapping[str, str] | None = None) -> None:
    (course, assignment), worksheet = work.opened(), next(iter(work.given("worksheet")), None)
    for source in _sources(work.given("source")):
        work.tell(
            collect_anything(course, assignment, source, worksheet, assign or {}, assignment.language, work.progress)
        )


def _sources(files: list[Path]) -> Iterator[Path | None]:
    """Each zip and each sheet is collected by itself. Other files, such as notebooks or pictures, make one folder."""
    if len(files) < 2:
        yield files[0] if files else None
        return
    for each in files:
        if each.suffix.lower() == ".zip" or grader.is_answer_sheet(each):
            yield each
            each.unlink()
    if any(each.exists() for each in files):
        yield files[0].parent


def grade(work: Work, name: str = "", students: Sequence[str] = (), force: bool = False) -> None:
    course = grader.Course(work.root)
    assignment = course.assignment(name or work.name)
    run = grader.grade_class(course, assignment, students=students, force=force, progress=work.progress)
    work.tell([*run_problems(run, assignment.language), *run_account(run, assignment, assignment.language)])


def feedback(work: Work) -> None:
    course, assignment = work.opened()
    pages = grader.write_feedback(course, assignment, progress=work.progress)
    work.tell(feedback_account(course, assignment, pages, assignment.language))


def report(work: Work) -> None:
    grader.write_report(*work.opened())


def export(work: Work, to: str, options: dict[str, Any]) -> None:
    course = grader.Course(work.root)
    assignment = course.assignment(work.name) if work.name else None
    exported = grader.export(course, assignment, to, worksheet=next(iter(work.given("worksheet")), None), **options)
    work.offer(exported.default_path.name, exported.content)
    advice = grader.EXPORT_FORMATS[to].advice
    work.tell(
        [Section(exported.warnings, work.say("export_warnings"), "warning"), Section([cause(advice)] if advice else [])]
    )


def rename(work: Work, old: str, new: str) -> None:
    grader.rename_student(grader.Course(work.root), old, new)
    work.tell_line(work.say("renamed", old=old, new=new))


ACTIONS: dict[str, Callable[..., None]] = {
    each.__name__: each
    for each in (hand_out, release_written, pack, collect, grade, feedback, report, export, rename, propose_roster)
}
