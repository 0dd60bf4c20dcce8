"""Commands that write pages."""

from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.shared import open_assignment, print_account, shown


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
def feedback(name: str) -> None:
    """Write each graded student's feedback page."""
    from gabarito.grader.api.accounts.feedback import feedback_account

    course, assignment = open_assignment(name)
    print_account(feedback_account(course, assignment, grader.write_feedback(course, assignment)))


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
