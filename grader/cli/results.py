"""Shows a grading run: progress and a table on a terminal, a few plain lines in a log, or JSON."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click
import msgspec

from gabarito.grader import Assignment, Run, Standing
from gabarito.grader.api.accounts import telling
from gabarito.grader.api.accounts.grading import run_account, run_problems
from gabarito.grader.cli.shared import print_account, printable
from gabarito.grader.keep.rounding import half_up

_SIGNS = {"correct": ("✓", "green"), "partial": ("◐", "yellow"), "blank": ("·", None), "manual": ("?", "cyan")}
_LONGEST_LIST = 40


@contextmanager
def progress_bar(doing: str = "Grading") -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # No refreshing thread: grading forks.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    task = bar.add_task(doing, total=None)

    def update(done: int, total: int) -> None:
        if not done:
            bar.start()
        bar.update(task, completed=done, total=total, refresh=done % (total // 100 + 1) == 0)

    try:
        yield update
    finally:
        bar.stop()


def print_run(run: Run, assignment: Assignment, *, table: bool) -> None:
    if table:
        _print_table(run.standings)
    print_account(run_account(run, assignment), _LONGEST_LIST)


def print_problems(run: Run) -> None:
    print_account(run_problems(run))


def run_as_data(run: Run, assignment: Assignment) -> dict[str, Any]:
    students = [
        {
            "id": each.student.id,
            "status": each.status,
            "held": each.held,
            "score": each.total,
            "max_score": each.max_score,
            "notices": msgspec.to_builtins(each.result.notices) if each.result else [],
            "items": [
                {
                    "id": i.result.id,
                    "score": i.score,
                    "max_score": i.result.max_score,
                    "verdict": i.result.verdict,
                    "held": i.held,
                    "rescaled_from": i.rescaled_from,
                    "mistake": i.result.mistake,
                    "other_mistakes": i.result.other_mistakes,
                    "notices": msgspec.to_builtins(i.result.notices),
                }
                for i in each.items
            ],
        }
        for each in run.standings
    ]
    return {
        "assignment": assignment.name,
        "judged": run.judged,
        "students": students,
        "changes": [*map(asdict, run.changes)],
        "warnings": run.warnings,
    }


def _unusual(verdict: str) -> str:
    return "" if verdict in (*_SIGNS, "wrong") else verdict


def _adjustments(standing: Standing) -> list[str]:
    """Why the score is not what the items earned."""
    lines = standing.breakdown.lines
    return [f"{line.kind} {line.shown:+g}" for line in lines if line.kind in ("late", "override")]


def _print_table(standings: list[Standing]) -> None:
    width = max((len(each.student.id) for each in standings), default=0)
    click.secho(f"{'student':{width}}  {'score':>11}  items", bold=True)
    for each in standings:
        row = "".join(click.style(*_SIGNS.get(item.verdict, ("✗", "red"))) for item in each.items)
        troubles = [
            f"{item.result.id}: {why}"
            for item in each.items
            if not item.set_by_hand and (why := " / ".join(item.result.mistakes) or _unusual(item.result.verdict))
        ]
        score, note = "-", telling("en")(f"state_{each.state}")
        if each.status in ("graded", "to_mark"):
            score = f"{each.breakdown.shown:.2f} / {half_up(each.max_score):g}"
            note = ", ".join([*["held"] * bool(each.held), *_adjustments(each), *troubles[:2]])
        click.echo(f"{each.student.id:{max(width, 7)}}  {score:>11}  {row}  {printable(note)}".rstrip())
    click.echo("✓ correct  ◐ partial  ✗ no credit  · blank  ? for a marker, and not in the score yet")
