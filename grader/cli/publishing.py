"""Commands that write pages."""

from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.shared import counted, open_assignment, shown


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
def feedback(name: str) -> None:
    """Write each graded student's feedback page."""
    course, assignment = open_assignment(name)
    pages = grader.write_feedback(course, assignment)
    if not pages:
        click.echo(f"No feedback to write: nobody has a current result. Run `gabarito grade {assignment.name}` first.")
        return
    click.echo(f"Wrote {counted(len(pages), 'feedback page')}, such as {shown(pages[0])}.")
    if left := grader.without_feedback(course, assignment, pages):
        click.echo(f"No page for {counted(len(left), 'submission')}: run `gabarito grade {assignment.name}` first.")
    _tell_of_keys(course, assignment, pages)


def _tell_of_keys(course: "grader.Course", assignment: "grader.Assignment", pages: list[Path]) -> None:
    from gabarito.grader.course.embargo import embargo
    from gabarito.grader.publish.feedback import held_back

    waiting = held_back(course, assignment)
    for until in sorted(set(waiting.values())):
        ids = [id for id in waiting if waiting[id] == until]
        whose = ", ".join(ids[:20]) + (f" and {len(ids) - 20} more" if ids[20:] else "")
        click.echo(f"Keys and typed answers' scores are held back until {until:%Y-%m-%d %H:%M %Z} for {whose}.")
    if waiting:
        click.echo("They can still hand in until then. Run this again afterwards.")
    hidden = embargo(assignment, [])  # from a student who has no extension
    held = {course.layout.folder("feedback", assignment.name, id) for id in waiting}
    if not hidden.hides_keys and any(page.parent not in held for page in pages):
        click.echo(f"{'The other pages' if waiting else 'They'} hold the keys and worked solutions.")
    elif hidden.hides_keys and not hidden.open_until and assignment.is_generated:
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
