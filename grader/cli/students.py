"""Commands about students."""

import click

from gabarito import grader


@click.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Change a student's id. They keep their numbers, work, marks and grades."""
    course = grader.rename_student(grader.Course.find(), old, new)
    click.echo(f"{old} is now {new}, with the same numbers, work, marks and grades.")
    if not course.plain:
        click.echo("Commit the roster, assignments/ and records/. Notebooks that were handed out stay valid.")
