"""The command line. Each command calls the API, which imports what it needs only then, so `--help` is instant."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from gabarito import grader
from gabarito.grader.cli.authoring import list_items, new, preview, validate
from gabarito.grader.cli.grading import check, doctor, grade
from gabarito.grader.cli.handing_out import demo, generate, init
from gabarito.grader.cli.platforms import collect, export
from gabarito.grader.cli.practising import practice
from gabarito.grader.cli.publishing import feedback, report
from gabarito.grader.cli.serving import serve
from gabarito.grader.cli.students import rename


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # Grading forks, and a BLAS thread pool would only slow down start-up and our many small arrays.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Searching for cycles is otherwise a twentieth of a command's time, at its start and again at its exit.
        gc.set_threshold(50_000, 20, 100)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a Windows pipe has no ✓
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except Exception as error:
            if not isinstance(error, grader.InputError):
                raise
            message = str(error).rstrip()
        raise _BadInput(message)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        demo,
        init,
        list_items,
        new,
        preview,
        validate,
        generate,
        serve,
        collect,
        grade,
        feedback,
        report,
        export,
        rename,
        check,
        practice,
        doctor,
    ],
)
@click.version_option(package_name="gabarito")
def main() -> None:
    """Personal exercises and auto-grading for notebooks. Start with `gabarito demo`."""
