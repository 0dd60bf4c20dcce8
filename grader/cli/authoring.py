"""Commands about items. They also work outside a course."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gabarito.grader.cli.shared import counted, shown
from gabarito.templates import LANGUAGES

if TYPE_CHECKING:
    from gabarito.grader.assign.library import Library
    from gabarito.grader.course.settings import Settings


def _surroundings() -> "tuple[Library, Settings]":
    from gabarito.grader.assign.library import Library
    from gabarito.grader.course.course import Course
    from gabarito.grader.course.settings import Settings

    course = Course.around()
    return (Library(course.items_folder), course.settings) if course else (Library(), Settings())


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_items(as_json: bool) -> None:
    """Show the catalogue, and the course's own items."""
    library, settings = _surroundings()
    language = settings.language
    rows = [(item.id, item.kind, item.topic, item.text(language).title) for item in library.catalogue.items()]
    rows.sort(key=lambda row: (row[2], row[1]))
    rows += [(topic, "topic", topic, library.bank.title(topic, language)) for topic in library.bank.topics()]
    if as_json:
        click.echo(
            json.dumps([dict(zip(("id", "kind", "topic", "title"), row, strict=True)) for row in rows], indent=1)
        )
        return
    width = max(len(row[0]) for row in rows)
    for id, kind, topic, title in rows:
        click.echo(f"{id:{width}}  {kind:8}  {'true_false' if kind == 'topic' else topic:17}  {title}")
    click.echo('\nIn an assignment: use = "ID", or use = "true_false" with topic = "ID".')


@click.command()
@click.argument("item")
@click.option("--language", type=click.Choice(LANGUAGES, case_sensitive=False), help="By default, the course's.")
@click.option("--seed", default=0, help="Another number gives another variant.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write a typeset HTML page.")
def preview(item: str, language: str | None, seed: int, output: Path | None) -> None:
    """Show a variant of an item or true/false topic, with its solution."""
    import msgspec

    from gabarito.grader.assign.preview import preview
    from gabarito.grader.course.files import write_file

    library, settings = _surroundings()
    settings = msgspec.structs.replace(settings, language=language or settings.language)
    text = preview(library, settings, item, seed, html=bool(output))
    if not output:
        click.echo(text)
        return
    write_file(output, text)
    click.echo(f"Wrote {shown(output)}")


@click.command()
@click.argument("items", nargs=-1)
@click.option("--seeds", type=click.IntRange(min=1), default=100, show_default=True, help="Variants to try for each.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write a JUnit XML file.")
def validate(items: tuple[str, ...], seeds: int, as_json: bool, junit: Path | None) -> None:
    """Stress items over many seeds. Exits with 1 if any has a problem.

    By default: in a course, its own items and all that its assignments use; elsewhere, the whole catalogue.
    """
    from dataclasses import asdict

    from gabarito.grader.assign.stress import names_to_validate, validate
    from gabarito.grader.course.course import Course

    library, _ = _surroundings()
    everything = []
    for found in validate(library, names_to_validate(Course.around(), library, items), seeds):
        everything.append(found)
        if not as_json:
            figures = [f"{found.distinct} distinct in {seeds}"] if found.distinct is not None else []
            figures += [f"commonest answer scores {found.commonest:.1%}"] if found.commonest is not None else []
            figures += [f"a classmate's {found.copied:.1%}"] if found.copied is not None else []
            click.echo(f"{'FAIL' if found.problems else 'ok':4}  {found.id:36}  {', '.join(figures)}".rstrip())
            click.echo("".join(f"      {problem}\n" for problem in found.problems), nl=False)
    failed = sum(bool(found.problems) for found in everything)
    click.echo(
        json.dumps([*map(asdict, everything)], indent=1)
        if as_json
        else f"{counted(len(everything), 'item')}, {failed} with problems."
    )
    if junit:
        from gabarito.grader.course.files import write_file
        from gabarito.grader.publish.export.junit import findings_junit

        write_file(junit, findings_junit(everything))
    sys.exit(1 if failed else 0)
