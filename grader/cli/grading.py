"""Commands that run students' code."""

import json
import sys
from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.shared import open_assignment, save

FAULT, CANNOT_CONFINE = 1, 3
_LONGEST_TABLE = 60


@click.command()
@click.argument("assignment")
@click.option("--student", "students", metavar="ID", multiple=True, help="Only this student. May be repeated.")
@click.option("--jobs", type=click.IntRange(min=1), help="Submissions at a time. By default, one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option("--force", is_flag=True, help="Also judge what has not changed.")
@click.option(
    "--unconfined", is_flag=True, help="Let students' code do all that you can. Only for code that you trust."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write a JUnit XML file.")
def grade(
    assignment: str,
    students: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    unconfined: bool,
    as_json: bool,
    junit: Path | None,
) -> None:
    """Grade what was handed in, into the gradebook.

    Exits with 0 when done, 1 on a grader_fault, 2 on bad input, and 3 where students' code cannot be confined.
    """
    from gabarito.grader.cli.results import print_problems, print_run, progress_bar, run_as_data
    from gabarito.grader.course.outputs import check_output

    course, opened = open_assignment(assignment)
    if junit:
        check_output(junit, course)  # before the grading, which may take long
    try:
        with progress_bar() as progress:
            run = grader.grade_class(
                course,
                opened,
                students=students,
                jobs=jobs,
                scheduler=scheduler,
                force=force,
                confined=not unconfined,
                progress=progress,
            )
    except grader.CannotConfine as reason:
        click.echo(f"Error: {reason.explained()}", err=True)
        sys.exit(CANNOT_CONFINE)
    if as_json:
        click.echo(json.dumps(run_as_data(run, opened), indent=1))
    else:
        print_run(run, opened, table=bool(students) or (sys.stdout.isatty() and len(run.standings) <= _LONGEST_TABLE))
    if junit:
        save(junit, grader.grades_junit(opened.name, run.standings))
    print_problems(run)
    sys.exit(FAULT if any(each.status == "fault" for each in run.standings) else 0)


@click.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def check(notebook: Path) -> None:
    """Run a notebook's visible checks from a clean state. Exits with 1 if any fails."""
    checked = grader.check_notebook(notebook)
    for id, text in checked.items.items():
        click.secho(id, bold=True)
        click.echo(text + "\n")
    click.echo("\n".join(checked.remarks))
    sys.exit(0 if checked.passed else 1)


@click.command()
def doctor() -> None:
    """Say how this machine confines students' code, and try it. Exits with 3 if it cannot."""
    report = grader.check_machine()
    click.echo(f"Confinement: {report.confinement or 'none'}")
    for promise, holds in report.guards.items():
        click.echo(f"  {'ok    ' if holds else 'FAILED'}  {promise}")
    click.echo(report.problem or "This machine can grade students' code.")
    sys.exit(CANNOT_CONFINE if report.problem else 0)
