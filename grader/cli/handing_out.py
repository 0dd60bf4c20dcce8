"""Commands that make a course and hand assignments out."""

from pathlib import Path

import click

from gabarito.grader.cli.shared import counted, open_assignment, shown
from gabarito.templates import LANGUAGES

_DEMO_MARK = ".gabarito-demo"
_DEMO_STUDENTS = 30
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
    from gabarito.grader.course.create import create_course

    course = create_course(directory, language)
    click.echo(f"Made a course in {directory}, in the time zone {course.settings.timezone}.")
    click.echo(f"Assignments: {', '.join(course.assignment_names())}.")
    click.echo(f"Back up {directory / SECRET_FILE}: without it, what you hand out cannot be graded.")
    click.echo(f"Next: cd {directory}, put your students in roster.csv, and run: gabarito generate sample")


@click.command()
@click.argument("assignment")
@click.option("--solutions", is_flag=True, help="Also write each handout rightly answered.")
@click.option("--one-link", is_flag=True, help="Also write one notebook for the whole class.")
@click.option("--pdf", is_flag=True, help="Also write paper exams, their keys and an answer spreadsheet.")
@click.option("--redraw", metavar="ITEM", multiple=True, help="Replace an item that was already handed out.")
def generate(assignment: str, solutions: bool, one_link: bool, pdf: bool, redraw: tuple[str, ...]) -> None:
    """Write each student's notebook. Running it again changes nobody's numbers."""
    from gabarito.grader.assign.generate import generate
    from gabarito.grader.assign.one_link import shared_notebook_path, write_shared_notebook

    course, opened = open_assignment(assignment)
    made = generate(course, opened, solutions=solutions, redraw=redraw)
    new = f" ({len(made.newcomers)} new)" if len(made.newcomers) < len(course.roster) else ""
    click.echo(f"{counted(len(course.roster), 'handout')}{new} in {shown(course.handout_folder(opened.name))}")
    if solutions:
        click.echo(f"Solutions in {shown(course.solution_folder(opened.name))}")
    shared = shared_notebook_path(course, opened)
    posted = shared.read_bytes() if shared.exists() else None
    if one_link or posted:
        changed = write_shared_notebook(course, opened, made.sheets).read_bytes() != posted
        click.echo(f"The notebook to post{' again, as it has changed' if posted and changed else ''}: {shown(shared)}")
    if pdf:
        from gabarito.grader.assign.paper import write_exams

        for path in write_exams(course, opened, made.sheets):
            click.echo(f"Wrote {shown(path)}")


@click.command()
@click.argument("directory", type=_folder, default="gabarito-demo")
@_language
def demo(directory: Path, language: str) -> None:
    """Run the whole job on a simulated class."""
    import shutil

    from gabarito.grader.assign.generate import generate
    from gabarito.grader.cli.results import print_run, progress_bar
    from gabarito.grader.course.course import SETTINGS_FILE, Course
    from gabarito.grader.course.create import create_course
    from gabarito.grader.execute.sandbox import CannotConfine
    from gabarito.grader.publish.feedback import write_feedback
    from gabarito.grader.publish.report import write_report
    from gabarito.grader.run.grade import grade_class
    from gabarito.grader.simulation import simulate_class, write_simulated_roster

    if directory.exists() and any(directory.iterdir()):
        # Somebody may have gone on to use a demo as their course, so it is set aside and never deleted.
        if not (directory / _DEMO_MARK).exists():
            raise click.UsageError(f"{directory} is not empty. Name a new folder for the demo.")
        backup = next(path for n in range(1, 10**6) if not (path := Path(f"{directory.resolve()}.{n}")).exists())
        shutil.move(directory, backup)
        click.echo(f"Moved the last demo to {shown(backup)}")
    create_course(directory, language)
    (directory / _DEMO_MARK).touch()
    write_simulated_roster(directory, _DEMO_STUDENTS)
    for name, old, new in (
        (SETTINGS_FILE, "cpu_seconds = 5", "cpu_seconds = 2"),
        ("assignments/sample.toml", "release_keys = false", "release_keys = true"),
    ):
        (directory / name).write_text((directory / name).read_text("utf-8").replace(old, new), "utf-8")
    course = Course(directory)
    assignment = course.assignment("sample")
    click.echo(f"Generating a notebook for each of {_DEMO_STUDENTS} simulated students.")
    generate(course, assignment, solutions=True)
    click.echo("Answering them: rightly, with known mistakes, not at all (s002) and with an endless loop (s003).")
    simulate_class(course, assignment, runaway=True)
    with progress_bar() as progress:
        try:
            run = grade_class(course, assignment, progress=progress)
        except CannotConfine as reason:
            click.echo(f"Not confining the demo's own code: {reason}.")
            run = grade_class(course, assignment, confined=False, progress=progress)
    print_run(run, assignment, table=True)
    pages = write_feedback(course, assignment)
    click.echo("\nOpen these:")
    click.echo(f"  a handout     {shown(course.handout_folder('sample', 's004') / 'sample.ipynb')}")
    click.echo(f"  its feedback  {shown(next(page for page in pages if 's004' in page.parts))}")
    click.echo(f"  class report  {shown(write_report(course, assignment))}")
