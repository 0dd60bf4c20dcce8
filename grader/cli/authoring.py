"""Commands about items. All but `new` also work outside a course."""

import json
import sys
from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.cli.shared import counted, save, shown
from gabarito.templates import LANGUAGES


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_items(as_json: bool) -> None:
    """Show the catalogue, and the course's own items."""
    rows = grader.list_items(grader.Course.around())
    if as_json:
        click.echo(json.dumps([row._asdict() for row in rows], indent=1))
        return
    width = max(len(row.id) for row in rows)
    for id, kind, topic, title in rows:
        click.echo(f"{id:{width}}  {kind:8}  {'true_false' if kind == 'topic' else topic:17}  {title}")
    click.echo('\nIn an assignment: use = "ID", or use = "true_false" with topic = "ID".')


class _WithKinds(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Kinds"):
            formatter.write_dl(list(grader.item_kinds().items()))


@click.command(cls=_WithKinds)
@click.argument("kind")
@click.argument("name")
def new(kind: str, name: str) -> None:
    """Write a working item into items/, for you to edit."""
    for path in grader.new_item(grader.Course.find(), kind, name):
        click.echo(f"Wrote {shown(path)}")
    click.echo(f"Edit it, and try it with `gabarito preview {name}` and `gabarito validate {name}`.")


@click.command()
@click.argument("item")
@click.option("--language", type=click.Choice(LANGUAGES, case_sensitive=False), help="By default, the course's.")
@click.option("--seed", default=0, help="Another number gives another variant.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write a typeset HTML page.")
def preview(item: str, language: str | None, seed: int, output: Path | None) -> None:
    """Show a variant of an item, a true/false topic or an assignment, with its solution."""
    text = grader.preview_item(grader.Course.around(), item, language=language, seed=seed, html=bool(output))
    if not output:
        click.echo(text)
        return
    save(output, text)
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

    everything = []
    for found in grader.validate_items(grader.Course.around(), items, seeds=seeds):
        everything.append(found)
        if not as_json:
            figures = [f"{found.distinct} distinct in {seeds}"] if found.distinct is not None else []
            figures += [f"commonest answer scores {found.commonest:.1%}"] if found.commonest is not None else []
            figures += [f"a classmate's {found.copied:.1%}"] if found.copied is not None else []
            status = "FAIL" if found.problems else "warn" if found.warnings else "ok"
            click.echo(f"{status:4}  {found.id:36}  {', '.join(figures)}".rstrip())
            click.echo("".join(f"      {each}\n" for each in (*found.problems, *found.warnings)), nl=False)
    warned = sum(bool(found.warnings) for found in everything)
    warnings = f", {warned} with warnings" if warned else ""
    failed = sum(bool(found.problems) for found in everything)
    click.echo(
        json.dumps([*map(asdict, everything)], indent=1)
        if as_json
        else f"{counted(len(everything), 'item')}, {failed} with problems{warnings}."
    )
    if junit:
        save(junit, grader.findings_junit(everything))
    sys.exit(1 if failed else 0)
