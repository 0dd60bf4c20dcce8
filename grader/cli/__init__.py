"""The command line. A command imports what it needs when it runs, so that `--help` is instant."""

import os
from typing import Any

import click

from gabarito.grader.cli import authoring, grading, handing_out, platforms, practising, publishing

BAD_INPUT = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # Grading forks, and a BLAS thread pool would only slow down start-up and our many small arrays.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except Exception as error:
            from gabarito.exercises.errors import InputError

            if not isinstance(error, InputError):
                raise
            message = str(error).rstrip()
        failure = click.ClickException(message)
        failure.exit_code = BAD_INPUT
        raise failure


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        handing_out.demo,
        handing_out.init,
        authoring.list_items,
        authoring.preview,
        authoring.validate,
        handing_out.generate,
        platforms.collect,
        grading.grade,
        publishing.feedback,
        publishing.report,
        platforms.export,
        grading.check,
        practising.practice,
    ],
)
@click.version_option(package_name="gabarito")
def main() -> None:
    """Personal exercises and auto-grading for notebooks. Start with `gabarito demo`."""
