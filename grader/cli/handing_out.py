"""Commands that make a course and hand assignments out."""

import sys
from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.serving import serve_demo
from gabarito.grader.cli.shared import open_assignment, print_account, shown
from gabarito.templates import LANGUAGES

_folder = click.Path(file_okay=False, path_type=Path)
_language = click.option(
    "--language", type=click.Choice(LANGUAGES, case_sensitive=False), default="en", help="What students read."
)


@click.command()
@click.argument("directory", type=_folder)
@_language
def init(directory: Path, language: str) -> None:
    """Make a course, with a sample roster and ready assignments."""
    from gabarito.grader.course.course import SECRET_FILE

    course = grader.create_course(directory, language)
    click.echo(f"Made a course in {directory}, in the time zone {course.settings.timezone}.")
    click.echo(f"Assignments: {', '.join(course.assignment_names())}.")
    click.echo(f"Back up {directory / SECRET_FILE}: without it, what you hand out cannot be graded.")
    click.echo(f"Next: cd {directory}, put your students in roster.csv, and run: gabarito generate sample")


@click.command()
@click.argument("assignment")
@click.option("--solutions", is_flag=True, help="Also write each handout rightly answered.")
@click.option("--one-link", is_flag=True, help="Also write one notebook for the whole class.")
@click.option("--pdf", is_flag=True, help="Also write paper exams, their keys and an answer spreadsheet.")
@click.option("--spares", type=click.IntRange(0, 1000), default=3, show_default=True, help="Unnamed exams, with --pdf.")
@click.option("--redraw", metavar="ITEM", multiple=True, help="Replace an item that was already handed out.")
def generate(assignment: str, solutions: bool, one_link: bool, pdf: bool, spares: int, redraw: tuple[str, ...]) -> None:
    """Write each student's notebook. Running it again changes nobody's numbers.

    Exits with 1 if a model solution cannot pass in this machine's sandbox.
    """
    from gabarito.grader.api.accounts.handing_out import handout_account

    course, opened = open_assignment(assignment)
    made = grader.hand_out(
        course, opened, solutions=solutions, one_link=one_link, pdf=pdf, spares=spares, redraw=redraw
    )
    print_account(handout_account(course, opened.name, made, solutions))
    sys.exit(1 if made.faults else 0)


@click.command()
@click.argument("directory", type=_folder, default="gabarito-demo")
@_language
@click.option("--serve", is_flag=True, help="Open a course in mid-term in the browser, as `gabarito serve` does.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="With --serve.")
def demo(directory: Path, language: str, serve: bool, port: int) -> None:
    """Run the whole job on a simulated class."""
    if serve:
        return serve_demo(directory, language, port)
    from gabarito.grader.cli.results import print_run, progress_bar

    with progress_bar() as progress:
        made = grader.run_demo(directory, language, tell=click.echo, progress=progress)
    print_run(made.run, made.assignment, table=True)
    click.echo("\nOpen these:")
    click.echo(f"  a handout     {shown(made.handout)}")
    click.echo(f"  its feedback  {shown(made.feedback)}")
    click.echo(f"  class report  {shown(made.report)}")
