"""Commands that run the server."""

from pathlib import Path

import click

from gabarito import grader


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option("--url", metavar="PUBLIC_URL", help="Where students reach it, such as https://ml.example.edu.")
@click.option("--jobs", type=click.IntRange(min=1), help="Submissions at a time. By default, one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Judge on the Dask cluster at this address.")
def serve(host: str, port: int, url: str | None, jobs: int | None, scheduler: str | None) -> None:
    """Let students hand in, and have feedback, in the browser."""
    from gabarito.grader.web.server import Server

    server = Server(grader.Course.find().root, host, port, url, jobs, scheduler)
    click.echo(f"Serving at {server.url}. Ctrl-C stops it.")
    click.echo(f"Sign in as the instructor: {server.link('instructor')}")
    click.echo("Students' links are on that page, and in `gabarito export --to links`.")
    for warning in server.warnings:
        click.echo(f"Warning: {warning}", err=True)
    server.run()


def serve_demo(directory: Path, language: str, port: int) -> None:
    from gabarito.grader.api.mid_term import SHOWN_STUDENT, mid_term_course
    from gabarito.grader.web.server import Server

    server = Server(mid_term_course(directory, language, click.echo).root, port=port)
    click.echo(f"\nServing at {server.url}. Ctrl-C stops it. Sign in as:")
    click.echo(f"  a student       {server.link('student', SHOWN_STUDENT)}")
    click.echo(f"  a marker        {server.link('marker')}")
    click.echo(f"  the instructor  {server.link('instructor')}")
    click.echo(f"A notebook for that student to hand in: {directory}/solutions/trees/{SHOWN_STUDENT}/trees.ipynb")
    server.run()
