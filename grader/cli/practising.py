"""The command that writes the practice site."""

from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.shared import counted
from gabarito.templates import LANGUAGES


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--language", type=click.Choice(LANGUAGES), help="By default the course's, or English.")
@click.option("--variants", type=click.IntRange(1, 200), default=12, show_default=True, help="How many of each item.")
@click.option("--private", is_flag=True, help="Also publish the course's own exercises and statements.")
def practice(folder: Path, language: str | None, variants: int, private: bool) -> None:
    """Write a static practice site, with nothing in it that the course grades."""
    from gabarito.grader.publish.practice.site import INDEX

    site = grader.write_practice_site(
        grader.Course.around(), folder, language=language, variants=variants, private=private
    )
    exercises = counted(sum(map(len, site.exercises.values())), "exercise")
    click.echo(f"Wrote {exercises}, {counted(len(site.blocks), 'true/false topic')} and the simulators.")
    if site.withheld:
        click.echo(f"Left out, with too little that the course does not grade: {', '.join(site.withheld)}.")
    if site.courses:
        click.echo(f"It has nothing that is graded in {' or '.join(map(str, site.courses))}.")
        click.echo("Run this again whenever an assignment or a student is added.")
    else:
        click.echo(
            f"Warning: neither this folder nor {folder} is inside a course. The site has no statement that can be "
            "graded, but an exercise may have the answers of a student's. For a class, run this inside its course.",
            err=True,
        )
    click.echo(f"Open {folder / INDEX}")
