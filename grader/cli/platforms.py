"""Commands that talk to a learning platform."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gabarito.grader.cli.shared import counted, open_assignment, shown

if TYPE_CHECKING:
    from gabarito.grader.collect.intake import Report
    from gabarito.grader.course.assignment import Assignment
    from gabarito.grader.course.course import Course
    from gabarito.grader.publish.export.totals import Exported

# What each export's file name ends in, and the options that it takes.
_EXPORTS = {
    "csv": (".csv", ("scale", "missing_as_zero", "decimal_comma")),
    "moodle": ("-moodle.csv", ("worksheet", "missing_as_zero")),
    "canvas": ("-canvas.csv", ("worksheet", "column", "missing_as_zero")),
    "moodle-feedback": ("-moodle-feedback.zip", ("worksheet",)),
    "canvas-feedback": ("-canvas-feedback.zip", ()),
    "moodle-handouts": ("-moodle-handouts.zip", ("worksheet",)),
    "junit": ("-junit.xml", ()),
    "gradescope": ("-gradescope.zip", ("unconfined",)),
}
_TABLE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("source", metavar="[ZIP_OR_FOLDER]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--worksheet", type=_TABLE, help="Moodle's grading worksheet, or Canvas's gradebook.")
@click.option("--assign", multiple=True, metavar="FILE=ID", help="Say whose a file is; '-' leaves it out. Remembered.")
def collect(name: str, source: Path | None, worksheet: Path | None, assign: tuple[str, ...]) -> None:
    """Take in a Moodle or Canvas zip, a folder, or a paper exam's answer sheet.

    Without ZIP_OR_FOLDER, match again what was collected before.
    """
    from gabarito.grader.collect import intake
    from gabarito.grader.course.tables import TABLE_SUFFIXES

    pairs = [pair.rpartition("=") for pair in assign]
    if not all(file and id for file, _, id in pairs):
        raise click.UsageError("--assign takes FILE=ID, as in --assign 'Untitled0.ipynb=s017'.")
    course, assignment = open_assignment(name)
    if source and source.is_file() and source.suffix.lower() in TABLE_SUFFIXES:
        from gabarito.grader.collect.paper import collect_paper

        if worksheet or assign:
            raise click.UsageError("A paper exam's answer sheet takes neither --worksheet nor --assign.")
        if not any(course.handout_folder(assignment.name).glob("*.pdf")) and _is_worksheet(source):
            raise click.UsageError(
                f"{source} is a platform's worksheet: give its zip here, and this after --worksheet."
            )
        click.echo("\n".join(collect_paper(course, assignment, source)))
    else:
        _show(intake.collect(course, assignment, source, worksheet=worksheet, assign={a: id for a, _, id in pairs}))
    click.echo(f"Next: gabarito grade {assignment.name}")


def _is_worksheet(path: Path) -> bool:
    from gabarito.exercises.errors import InputError
    from gabarito.grader.collect.worksheet import read_worksheet

    try:
        return bool(read_worksheet(path))
    except InputError:
        return False


def _show(report: "Report") -> None:
    click.echo(f"{counted(len(report.handed_in), 'student')} handed in; {len(report.changed)} new or changed.")
    sections = {
        "Missing": [f"{student.id}  {student.name}".rstrip() for student in report.missing],
        "Worth a look": report.warnings,
        "Not matched": [f"{label}: {reason}" for label, reason in report.unmatched.items()],
    }
    for title, lines in sections.items():
        if lines:
            click.echo("\n  ".join([f"{title} ({len(lines)}):", *lines]))
    if report.unmatched:
        import shlex

        example = shlex.quote(f"{next(iter(report.unmatched))}=ID")
        click.echo(f"To say whose one is, run this again with --assign {example}; '-' for ID leaves it out.")


@click.command()
@click.argument("name", metavar="[ASSIGNMENT]", required=False)
@click.option("--to", required=True, type=click.Choice(list(_EXPORTS)))
@click.option("--output", type=click.Path(dir_okay=False, allow_dash=True), help="By default, a file in exports/.")
@click.option("--worksheet", type=_TABLE, help="The platform's table; by default, the one that collect was given.")
@click.option("--column", help="The assignment's column in Canvas, if it has another title there.")
@click.option("--scale", type=float, help="Also give the grade from 0 to this, such as 10.")
@click.option("--missing-as-zero", is_flag=True, help="Write 0 for students who handed in nothing.")
@click.option("--decimal-comma", is_flag=True, help="Write 7,5 and semicolons, for a Brazilian spreadsheet.")
@click.option("--unconfined", is_flag=True, help="Let Gradescope grade where it cannot confine students' code.")
def export(name: str | None, to: str, output: str | None, **options: Any) -> None:
    """Write grades, feedback or handouts for another system.

    Without ASSIGNMENT, --to csv, moodle or canvas writes the whole term.
    """
    from gabarito.grader.course.course import Course
    from gabarito.grader.course.files import write_file
    from gabarito.grader.publish.export.gradebooks import canvas_gradebook, moodle_worksheet
    from gabarito.grader.publish.export.spreadsheet import term_csv

    ending, taken = _EXPORTS[to]
    given = {option: value for option, value in options.items() if value is not None and value is not False}
    if unused := [option for option in given if option not in taken]:
        raise click.UsageError(f"--to {to} does not take --{unused[0].replace('_', '-')}.")
    if not 0 < given.get("scale", 1) <= 1e6:
        raise click.UsageError("--scale takes a number above 0, such as 10.")
    if name is not None:
        course, assignment = open_assignment(name)
        exported, stem = _exported(course, assignment, to, given), assignment.name
    elif to in ("csv", "moodle", "canvas"):
        course, stem = Course.find(), "whole-term"
        fill = moodle_worksheet if to == "moodle" else canvas_gradebook
        exported = term_csv(course, **given) if to == "csv" else fill(course, None, **given)
    else:
        raise click.UsageError(f"--to {to} needs an ASSIGNMENT.")
    if output == "-":
        click.echo(exported.content, nl=False)
    else:
        path = Path(output) if output else course.root / "exports" / f"{stem}{ending}"
        write_file(path, exported.content)
        click.echo(f"Wrote {shown(path)}")
    for warning in exported.warnings:
        click.echo(warning, err=True)


def _exported(course: "Course", assignment: "Assignment", to: str, options: dict[str, Any]) -> "Exported":
    from gabarito.grader.keep.standings import standings
    from gabarito.grader.publish.export import gradebooks, spreadsheet, zips
    from gabarito.grader.publish.export.totals import Exported

    if to == "junit":
        from gabarito.grader.publish.export.junit import grades_junit

        return Exported(grades_junit(assignment.name, standings(course, assignment)))
    if to == "gradescope":
        from gabarito.grader.publish.export.gradescope import build_autograder

        return Exported(build_autograder(course, assignment, **options))
    writers: dict[str, Callable[..., Exported]] = {
        "csv": spreadsheet.assignment_csv,
        "moodle": gradebooks.moodle_worksheet,
        "canvas": gradebooks.canvas_gradebook,
        "moodle-feedback": zips.moodle_feedback,
        "canvas-feedback": zips.canvas_feedback,
        "moodle-handouts": zips.moodle_handouts,
    }
    return writers[to](course, assignment, **options)
