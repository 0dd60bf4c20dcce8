"""Collects whatever file it is given, and gives the account of that."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.api.accounts import Section, Tone, telling
from gabarito.grader.api.collecting import (
    are_scans,
    collect_answer_sheet,
    collect_marks_sheet,
    collect_scans,
    collect_submissions,
    is_answer_sheet,
)
from gabarito.grader.collect.intake import Report
from gabarito.grader.collect.marks_sheet import MarksReport, is_marks_sheet
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.templates.causes import cause, worded


def collect_anything(
    course: Course,
    assignment: Assignment,
    source: Path | None,
    worksheet: Path | None,
    assign: Mapping[str, str],
    language: str = "en",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Section]:
    """All that `gabarito collect` does. The staff's upload page calls it too, so it takes the same files."""
    if source and is_answer_sheet(source):
        if worksheet or assign:
            raise InputError(cause("faults.sheet_alone"))
        if is_marks_sheet(course, assignment, source):
            return _marks_account(collect_marks_sheet(course, assignment, source), language)
        return _in_words(collect_answer_sheet(course, assignment, source), language)
    if source and not (worksheet or assign) and are_scans(course, assignment, source):
        return _in_words(collect_scans(course, assignment, source, progress=progress), language)
    return _account(collect_submissions(course, assignment, source, worksheet=worksheet, assign=assign), language)


def _in_words(lines: list[str], language: str) -> list[Section]:
    return [Section([worded(each, language) for each in lines])]


def _marks_account(report: MarksReport, language: str) -> list[Section]:
    tell = telling(language)
    lists: dict[str, tuple[list[str], Tone]] = {
        "marks_replaced": (report.replaced, "change"),
        "marks_conflicts": (report.conflicts, "warning"),
        "marks_both_comments": (report.both_comments, "warning"),
        "marks_changed_answers": (report.changed_answers, "warning"),
        "marks_would_not_count": (report.would_not_count, "warning"),
        "marks_ignored_columns": (report.ignored_columns, "warning"),
    }
    taken = Section([tell("marks_taken", marks=report.marks, comments=report.comments)])
    return [taken, *(Section(lines, f"{tell(name)} ({len(lines)})", tone) for name, (lines, tone) in lists.items())]


def _account(report: Report, language: str) -> list[Section]:
    tell = telling(language)

    def listed(phrase: str, lines: list[str], tone: Tone, advice: str = "") -> Section:
        return Section(lines, f"{tell(phrase)} ({len(lines)})", tone, advice)

    example = shlex.quote(f"{next(iter(report.unmatched), '')}=ID")
    advice = f"To say whose one is, run this again with --assign {example}; '-' for ID leaves it out."
    return [
        Section([tell("collected", count=len(report.handed_in), changed=len(report.changed))]),
        listed("absent", [f"{student.id}  {student.name}".rstrip() for student in report.missing], "plain"),
        listed("replaced", [f"{id}: {worded(reason, language)}" for id, reason in report.replaced.items()], "change"),
        listed("worth_a_look", [worded(each, language) for each in report.warnings], "warning"),
        listed(
            "unmatched",
            [f"{label}: {worded(reason, language)}" for label, reason in report.unmatched.items()],
            "warning",
            advice,
        ),
    ]
