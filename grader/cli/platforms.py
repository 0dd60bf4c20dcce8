"""Commands that talk to a learning platform."""

from pathlib import Path
from typing import Any

import click

from gabarito import grader
from gabarito.grader.cli.shared import open_assignment, print_account, shown

_TABLE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("source", metavar="[ZIP_OR_FOLDER]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--worksheet", type=_TABLE, help="Moodle's grading worksheet, or Canvas's gradebook.")
@click.option(
    "--assign", multiple=True, metavar="FILE=ID", help="Say whose a file is; '-' leaves it out. Kept in records/."
)
def collect(name: str, source: Path | None, worksheet: Path | None, assign: tuple[str, ...]) -> None:
    """Take in a Moodle or Canvas zip, a folder, a marks sheet, or a paper exam's scans or spreadsheet.

    Without ZIP_OR_FOLDER, match again what was collected before.
    """
    from gabarito.grader.api.accounts.collecting import collect_anything
    from gabarito.grader.cli.results import progress_bar

    pairs = [pair.rpartition("=") for pair in assign]
    if not all(file and id for file, _, id in pairs):
        raise click.UsageError("--assign takes FILE=ID, as in --assign 'Untitled0.ipynb=s017'.")
    course, assignment = open_assignment(name)
    owners = {file: id for file, _, id in pairs}
    with progress_bar("Reading") as progress:
        account = collect_anything(course, assignment, source, worksheet, owners, progress=progress)
    print_account(account)
    click.echo(f"Next: gabarito grade {assignment.name}")


@click.command()
@click.argument("name", metavar="[ASSIGNMENT]", required=False)
@click.option("--to", required=True, type=click.Choice(list(grader.EXPORT_FORMATS)))
@click.option("--output", type=click.Path(dir_okay=False, allow_dash=True), help="By default, a file in exports/.")
@click.option("--worksheet", type=_TABLE, help="The platform's table; by default, the one that collect was given.")
@click.option("--column", help="The assignment's column in Canvas, if it has another title there.")
@click.option("--scale", type=float, help="Also give the grade from 0 to this, such as 10.")
@click.option("--missing-as-zero", is_flag=True, help="Write 0 for students who handed in nothing.")
@click.option("--hidden-there", is_flag=True, help="The platform hides these grades: also write those under embargo.")
@click.option("--decimal-comma", is_flag=True, help="Write 7,5 and semicolons, for a Brazilian spreadsheet.")
@click.option("--translated", is_flag=True, help="Write headers and statuses in the course's language.")
@click.option("--unconfined", is_flag=True, help="Let Gradescope grade where it cannot confine students' code.")
@click.option("--variants", type=int, help="How many variants of each item a Moodle quiz gets; by default, 20.")
@click.option("--moodle-only", is_flag=True, help="It is not graded here, so a quiz may have its fixed questions.")
def export(name: str | None, to: str, output: str | None, **options: Any) -> None:
    """Write grades, feedback, handouts or a quiz for another system.

    Without ASSIGNMENT, --to csv, moodle or canvas writes the whole term.
    """
    course = grader.Course.find()
    exported = grader.export(course, None if name is None else course.assignment(name), to, **options)
    if output == "-":
        click.echo(exported.content, nl=False)
    else:
        click.echo(f"Wrote {shown(exported.save(output))}")
    for warning in exported.warnings:
        click.echo(warning, err=True)
    if advice := grader.EXPORT_FORMATS[to].advice:
        from gabarito.templates.causes import cause  # Imported late, so that `gabarito --help` stays instant.

        click.echo(cause(advice), err=output == "-")
