"""Shows a grading run: progress and a table on a terminal, a few plain lines in a log, or JSON."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click
import msgspec

from gabarito.grader import Assignment, ItemStanding, Run, Standing
from gabarito.grader.cli.shared import counted
from gabarito.grader.course.result import Notice
from gabarito.grader.execute.refusals import NOTICE_PREFIX
from gabarito.grader.keep.rounding import half_up

_STATES = {
    "graded": "graded",
    "to_mark": "waiting for a marker",
    "held": "held",
    "fault": "withheld by a grader_fault",
    "unreadable": "unreadable",
    "ungraded": "not graded yet",
    "missing": "missing",
}
_SIGNS = {"correct": ("✓", "green"), "partial": ("◐", "yellow"), "blank": ("·", None), "manual": ("?", "cyan")}
_LONGEST_LIST = 40
_UNLIKE = "unlike_nbgrader_"


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # No refreshing thread: grading forks.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    task = bar.add_task("Grading", total=None)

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
    notices = [(each.student.id, notice) for each in run.standings for notice in each.notices]
    general = [
        f"{each.student.id}: {notice.text}"
        for each in run.standings
        for notice in each.notices
        if each.result and notice in each.result.notices and not notice.id.startswith(_UNLIKE)
    ]
    _print_list("Notices", general)
    _print_list("Refused, where points were then lost", _by_cause(notices, NOTICE_PREFIX))
    _print_list("Stopped at a limit", _by_cause(notices, ("cpu", "wall", "memory", "disk")))
    _print_list("Scored unlike nbgrader", _by_cause(notices, _UNLIKE))
    changes = [
        f"{c.student}: {_total(c.before, c.was_final)} → {_total(c.after, c.is_final)}: {'; '.join(c.reasons)}"
        for c in run.changes
    ]
    _print_list("Changed", changes, None)
    items = [(each.student.id, item) for each in run.standings for item in each.items]
    waiting = [(each.student.id, item) for each in run.standings for item in each.breakdown.waiting]
    _print_list("To be marked again", [f"{id}: {item.result.id}: {item.held}" for id, item in waiting if item.held])
    _print_list("Marks rescaled", _grouped((id, _rescaling(item)) for id, item in items if item.rescaled_from))
    _print_list("Held", _grouped((each.student.id, each.held) for each in run.standings if each.held))
    counts = Counter(each.state for each in run.standings)
    absent = [each.student.id for each in run.standings if each.status == "missing"]
    if missing := [id for id in absent if assignment.is_required_of(id)]:
        click.echo(f"Missing: {', '.join(missing[:_LONGEST_LIST])}{', …' if len(missing) > _LONGEST_LIST else ''}")
    if run.left_to_nbgrader:
        click.echo(f"Skipped {len(run.left_to_nbgrader)} that nbgrader has graded; --force grades them again.")
    unchanged = sum(each.result is not None for each in run.standings) - run.judged
    summary = ", ".join(f"{counts[state]} {words}" for state, words in _STATES.items() if counts[state])
    work = f"judged {counted(run.judged, 'submission')}, {unchanged} unchanged"
    click.echo(f"{assignment.name}: {work}. {summary}.".replace(". .", "."))


def _total(so_far: float, is_final: bool) -> str:
    return f"{half_up(so_far):g}" if is_final else f"withheld ({half_up(so_far):g} so far)"


def _by_cause(notices: list[tuple[str, Notice]], prefix: str | tuple[str, ...]) -> list[str]:
    """A line for each notice whose id starts so."""
    return _grouped((student, notice.text) for student, notice in notices if notice.id.startswith(prefix))


def _rescaling(item: ItemStanding) -> str:
    return f"{item.result.id} was marked out of {item.rescaled_from:g}, and is now worth {item.result.max_score:g}"


def _grouped(texts: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each text, with its students, the commonest first."""
    students: dict[str, dict[str, None]] = {}
    for student, text in texts:
        students.setdefault(text, {})[student] = None
    return [
        f"{counted(len(ids), 'student')} ({', '.join([*ids][:3])}{', …' * (len(ids) > 3)}): {text}"
        for text, ids in sorted(students.items(), key=lambda cause: -len(cause[1]))
    ]


def print_problems(run: Run) -> None:
    for warning in run.warnings:
        click.echo(f"Warning: {_printable(warning)}", err=True)
    results = [each.result for each in run.standings if each.result]
    causes = Counter(item.notices[0].text for r in results for item in r.items if item.verdict == "grader_fault")
    for cause, count in causes.most_common(_LONGEST_LIST):
        click.echo(f"grader_fault ({counted(count, 'student')}): {_printable(cause)}", err=True)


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


def _print_list(title: str, lines: list[str], most: int | None = _LONGEST_LIST) -> None:
    if lines:
        click.echo(f"{title}:\n" + "\n".join(f"  {_printable(line)}" for line in lines[:most]))
        if most and len(lines) > most:
            click.echo(f"  and {len(lines) - most} more, in the report and in --json")


def _printable(text: str) -> str:
    # Notices quote students' files, which could hold terminal escapes.
    return "".join(character if character.isprintable() else " " for character in text)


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
        score, note = "-", _STATES[each.state]
        if each.status in ("graded", "to_mark"):
            score = f"{each.breakdown.shown:.2f} / {half_up(each.max_score):g}"
            note = ", ".join([*["held"] * bool(each.held), *_adjustments(each), *troubles[:2]])
        click.echo(f"{each.student.id:{max(width, 7)}}  {score:>11}  {row}  {_printable(note)}".rstrip())
    click.echo("✓ correct  ◐ partial  ✗ no credit  · blank  ? for a marker, and not in the score yet")
