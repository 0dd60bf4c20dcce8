"""Commands that write pages."""

from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.shared import counted, open_assignment, shown


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
def feedback(name: str) -> None:
    """Write each graded student's feedback page."""
    from gabarito.grader.course.embargo import embargo

    course, assignment = open_assignment(name)
    pages = grader.write_feedback(course, assignment)
    if not pages:
        click.echo(f"No feedback to write: nobody has a current result. Run `gabarito grade {assignment.name}` first.")
        return
    click.echo(f"Wrote {counted(len(pages), 'feedback page')}, such as {shown(pages[0])}.")
    if left := grader.without_feedback(course, assignment, pages):
        click.echo(f"No page for {counted(len(left), 'submission')}: run `gabarito grade {assignment.name}` first.")
    if not embargo(assignment).hides_keys:
        click.echo("They hold the keys and worked solutions.")
    elif assignment.is_generated:
        click.echo(f"They hold no keys. To add them, set release_keys in {shown(assignment.path)} and run this again.")


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the page.  [default: reports/ASSIGNMENT.html]",
)
def report(name: str, output: Path | None) -> None:
    """Write the class report: what to teach again, and whom to look at."""
    path = grader.write_report(*open_assignment(name), output)
    click.echo(f"Wrote {shown(path)}. It holds keys and students' names, so keep it to the teaching staff.")
