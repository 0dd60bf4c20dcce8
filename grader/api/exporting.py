"""Grades, feedback and handouts as files that other systems take."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.outputs import write_output
from gabarito.grader.desk.links import links_csv
from gabarito.grader.keep.standings import standings
from gabarito.grader.publish.export import gradebooks, spreadsheet, zips
from gabarito.grader.publish.export.formats import EXPORT_FORMATS
from gabarito.grader.publish.export.junit import grades_junit
from gabarito.grader.publish.export.marks_sheet import marks_sheet
from gabarito.grader.publish.export.totals import Exported
from gabarito.grader.run.changes import changed_since_grading
from gabarito.templates.causes import nearest


@dataclass
class ExportFile:
    content: bytes
    warnings: list[str]  # such as who has no grade yet, and why
    default_path: Path  # in the course's `exports/`
    course: Course = field(repr=False)
    private: bool = False

    def save(self, path: Path | str | None = None) -> Path:
        """Writes the file to `path`, or else to `default_path`, and returns where it went.

        A path among the course's own files raises `InputError`.
        """
        target = Path(path or self.default_path)
        write_output(target, self.content, self.course)
        if self.private:
            target.chmod(0o600)
        return target


def export(
    course: Course,
    assignment: Assignment | None,
    to: str,
    *,
    worksheet: Path | str | None = None,
    column: str | None = None,
    scale: float | None = None,
    missing_as_zero: bool = False,
    hidden_there: bool = False,
    decimal_comma: bool = False,
    translated: bool = False,
    unconfined: bool = False,
    variants: int | None = None,
    moodle_only: bool = False,
) -> ExportFile:
    """Makes a file for another system, in memory. Call its `save` to write it.

    Args:
        course: The course.
        assignment: One of its assignments, or None for the whole term's grades.
        to: The format. `EXPORT_FORMATS` lists them, with the options below that each takes.
        worksheet: The platform's table to fill in. By default, the one that was collected with the submissions.
        column: The assignment's column in Canvas, if it has another title there.
        scale: Also give the grade from 0 to this, such as 10.
        missing_as_zero: Write 0 for students who handed in nothing.
        hidden_there: The platform hides these grades from students, so also write those that are under embargo.
        decimal_comma: Write 7,5 and semicolons, for a Brazilian spreadsheet.
        translated: Write the headers and statuses of a CSV file in the course's language.
        unconfined: Let Gradescope grade where it cannot confine students' code.
        variants: How many variants of each item a Moodle quiz gets. By default, 20.
        moodle_only: The assignment is not graded here, so a Moodle quiz may have its fixed questions and statements.

    Example:
        grades = export(course, assignment, "csv", scale=10)
        print(grades.save(), grades.warnings)
    """
    if to not in EXPORT_FORMATS:
        raise InputError(f"there is no export format '{to}'. {nearest(to, EXPORT_FORMATS)}")
    form = EXPORT_FORMATS[to]
    options = {
        "worksheet": Path(worksheet) if worksheet else None,
        "column": column,
        "scale": scale,
        "missing_as_zero": missing_as_zero,
        "hidden_there": hidden_there,
        "decimal_comma": decimal_comma,
        "translated": translated,
        "unconfined": unconfined,
        "variants": variants,
        "moodle_only": moodle_only,
    }
    given = {option: value for option, value in options.items() if value is not None and value is not False}
    if unused := [option for option in given if option not in form.options]:
        raise InputError(f"--to {to} does not take --{unused[0].replace('_', '-')}.")
    if scale is not None and not 0 < scale <= 1e6:
        raise InputError("--scale takes a number above 0, such as 10.")
    if assignment is None and not form.whole_term:
        raise InputError(f"--to {to} needs an ASSIGNMENT.")
    exported = _WRITERS[to](course, assignment, **given)
    if form.has_totals:
        for each in [assignment] if assignment else map(course.assignment, course.assignment_names()):
            exported.warnings += changed_since_grading(course, each)
    name = f"{assignment.name if assignment else 'whole-term'}{form.ending}"
    return ExportFile(exported.content, exported.warnings, course.root / "exports" / name, course, form.private)


def _csv(course: Course, assignment: Assignment | None, **options: Any) -> Exported:
    if assignment is None:
        return spreadsheet.term_csv(course, **options)
    return spreadsheet.assignment_csv(course, assignment, **options)


def _junit(course: Course, assignment: Assignment) -> Exported:
    return Exported(grades_junit(assignment.name, standings(course, assignment)))


def _readings(course: Course, assignment: Assignment) -> Exported:
    from gabarito.grader.collect.scans.readings_sheet import readings_workbook  # It is slow to load.

    return Exported(*readings_workbook(course, assignment))


def _gradescope(course: Course, assignment: Assignment, unconfined: bool = False) -> Exported:
    # It is imported here because it loads NumPy and the catalogue, which the other formats do not need.
    from gabarito.grader.publish.export.gradescope import build_autograder

    return Exported(build_autograder(course, assignment, unconfined))


def _moodle_quiz(course: Course, assignment: Assignment, **options: Any) -> Exported:
    # It is imported here for the same reason.
    from gabarito.grader.publish.export.moodle_quiz import moodle_quiz

    return moodle_quiz(course, assignment, **options)


_WRITERS: dict[str, Callable[..., Exported]] = {
    "csv": _csv,
    "moodle": gradebooks.moodle_worksheet,
    "canvas": gradebooks.canvas_gradebook,
    "moodle-feedback": zips.moodle_feedback,
    "canvas-feedback": zips.canvas_feedback,
    "moodle-handouts": zips.moodle_handouts,
    "moodle-quiz": _moodle_quiz,
    "links": lambda course, assignment: links_csv(course),
    "marks": marks_sheet,
    "readings": _readings,
    "junit": _junit,
    "gradescope": _gradescope,
}
