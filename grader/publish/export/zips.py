"""Zips that a platform hands on to each student: feedback pages, or personal handouts."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect.worksheet import kept_worksheet
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.result import RESULT_FILE
from gabarito.grader.decode.submission import read_files
from gabarito.grader.publish.export.moodle_groups import GroupFolder, group_folders, is_for_groups
from gabarito.grader.publish.export.recipients import matcher_for, recipients
from gabarito.grader.publish.export.spreadsheet import remarks
from gabarito.grader.publish.export.totals import Exported, some, totals
from gabarito.templates.causes import cause

Parcels = Mapping[str, Mapping[str, bytes]]  # each student's files
Addresses = Iterable[tuple[str, str]]  # a student, and what their files' names start with


def moodle_feedback(course: Course, assignment: Assignment, worksheet: Path | None = None) -> Exported:
    pages, warnings = _feedback_pages(course, assignment)
    groups = course.groups(assignment)
    grades = {
        each.student.id: (groups.get(each.student.id, [each.student.id]), each.total, remarks(each))
        for each in totals(course, assignment)
    }

    def can_share(members: list[str]) -> bool:
        return all(grades.get(id) == grades.get(members[0]) for id in members)

    return _for_moodle(course, assignment, worksheet, pages, warnings, can_share)


def moodle_handouts(course: Course, assignment: Assignment, worksheet: Path | None = None) -> Exported:
    folders = {id: course.handout_folder(assignment.name, id) for id in course.roster}
    found = {id: read_files(folder, course.layout.ignore, trusted=True).contents for id, folder in folders.items()}
    if not any(found.values()):
        raise InputError(f"{course.handout_folder(assignment.name)}: no handouts yet. Run `gabarito generate` first.")
    lacking = [id for id, files in found.items() if not files]
    warnings = [f"No handout for {some(lacking)}. Run `gabarito generate` again."] if lacking else []
    return _for_moodle(course, assignment, worksheet, {id: files for id, files in found.items() if files}, warnings)


def canvas_feedback(course: Course, assignment: Assignment) -> Exported:
    """Canvas attaches each file to the submission whose ids its name carries."""
    pages, warnings = _feedback_pages(course, assignment)
    matcher = matcher_for(course, assignment)
    addresses = {
        student: f"{attempt.label}_{attempt.attachment}_"
        for attempt in sorted(matcher.matches, key=lambda attempt: attempt.attachment)
        if attempt.attachment and (student := matcher.matches[attempt].student)
    }
    if not addresses:
        raise InputError(f"No Canvas download was collected for {assignment.name}, so Canvas could place no file.")
    return _zipped(addresses.items(), pages, warnings)


def _for_moodle(
    course: Course,
    assignment: Assignment,
    worksheet: Path | None,
    parcels: Parcels,
    warnings: list[str],
    can_share: Callable[[list[str]], bool] = lambda members: True,
) -> Exported:
    matcher = matcher_for(course, assignment)
    # Without a worksheet, only the name shows that an id in the download is a participant's and not a group's.
    people = [
        (match.student, attempt.sender)
        for attempt, match in matcher.matches.items()
        if attempt.sender and attempt.sender.platform == "moodle" and attempt.sender.id
        if match.student and match.student in matcher.directory.by_name(attempt.sender.name)
    ]
    if worksheet or not people or kept_worksheet(course.collected_folder(assignment.name), "moodle").exists():
        to = recipients(course, assignment, "moodle", worksheet)
        if is_for_groups(to):
            return _for_groups(group_folders(course, assignment, to), parcels, warnings, can_share)
        people = [(student, to.sheet.people[row]) for row, student in to.students.items()]
    addresses = {(student, _moodle_folder(person.name, person.id)) for student, person in people}
    return _zipped(sorted(addresses), parcels, warnings)


def _for_groups(
    folders: list[GroupFolder], parcels: Parcels, warnings: list[str], can_share: Callable[[list[str]], bool]
) -> Exported:
    """Moodle gives a folder's files to the whole group, so each group gets those of one member."""
    addresses, left = [], dict(parcels)
    for folder in folders:
        if not (members := [id for id in folder.members if id in parcels]):
            continue
        if can_share(folder.members):
            addresses.append((members[0], _moodle_folder(folder.name, folder.id)))
            members = members[1:]
        else:
            warnings = [
                *warnings,
                f"Left out, because Moodle shows a file to all of {folder.name}, and their work, grades or comments "
                f"differ: {some(members)}.",
            ]
        for id in members:
            del left[id]
    return _zipped(addresses, left, warnings, "they are in no group, or no download has shown their group's id")


def _moodle_folder(name: str, id: str) -> str:
    """Moodle splits the name at underscores. The last one suits versions both before and after 4.1."""
    name = " ".join(re.findall(r"[^\W_]+", name)) or "Participant"
    return f"{name}_{id}_assignsubmission_file_/"


def _feedback_pages(course: Course, assignment: Assignment) -> tuple[Parcels, list[str]]:
    # It is imported here because it loads NumPy and the catalogue, which grades do not need.
    from gabarito.grader.publish.feedback import refresh_feedback

    refresh_feedback(course, assignment)
    pages, lacking, older = {}, [], []
    for standing in totals(course, assignment):
        id = standing.student.id
        paths = sorted(course.layout.folder("feedback", assignment.name, id).glob("*.html"))
        # Without a current result, a page describes work that has since been replaced.
        if paths and standing.result:
            pages[id] = {path.name: path.read_bytes() for path in paths}
            graded = (course.layout.folder("autograded", assignment.name, id) / RESULT_FILE).stat().st_mtime
            older += [id] if min(path.stat().st_mtime for path in paths) < graded else []
        elif standing.result or standing.status == "ungraded":
            lacking.append(id)
    if not pages and course.is_in_rehearsal(assignment.name):
        raise InputError(cause("told.no_trial_feedback", name=assignment.name))
    if not pages:
        raise InputError(f"No feedback for {assignment.name} yet. Run `gabarito grade`, then `gabarito feedback`.")
    warnings = [f"No page for {some(lacking)}. Run `gabarito grade`, then `gabarito feedback`."] if lacking else []
    if older:
        warnings.append(f"The page is older than the grade for {some(older)}. Run `gabarito feedback` again.")
    return pages, warnings


def _zipped(
    addresses: Addresses, parcels: Parcels, warnings: list[str], why: str = "their id on the platform is unknown"
) -> Exported:
    output, reached = io.BytesIO(), set()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, prefix in addresses:
            reached.add(student)
            for name, content in parcels.get(student, {}).items():
                archive.writestr(prefix + name, content)
    if unreached := [id for id in parcels if id not in reached]:
        warnings = [*warnings, f"Left out, because {why}: {some(unreached)}."]
    return Exported(output.getvalue(), warnings)
