"""Says whose grades other settings would change. It judges with the one engine, and stores nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from gabarito.grader.course.cores import cores
from gabarito.grader.course.data_folders import hidden_paths
from gabarito.grader.course.result import StoredResult
from gabarito.grader.judge.submission import Judge
from gabarito.grader.keep.holds import unsettled
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, standing_with, standings_in
from gabarito.grader.run.changes import Change, Earlier
from gabarito.grader.run.grade import Grading
from gabarito.grader.run.local import judge_locally
from gabarito.grader.run.plan import Jobs, make_plan


@dataclass
class Forecast:
    changes: list[Change]
    ungraded: int  # submissions that have no grade yet to compare with
    needs_grading: bool  # whether what is stored would be out of date


def forecast(now: AssignmentSnapshot, then: AssignmentSnapshot, progress: Callable[[int, int], None]) -> Forecast:
    """Both snapshots are of the same students: under today's settings, and under the proposed ones."""
    standings = [each for each in standings_in(now) if each.student.id in then.students]
    results = {each.student.id: each.result for each in standings if each.result}
    outdated = [id for id, result in results.items() if id in then.submissions and not then.is_unchanged(result)]
    results |= _judged(then, outdated, progress) if outdated else {}
    found = (
        _change(now, each, standing_with(then, each.student.id, results.get(each.student.id))) for each in standings
    )
    changes = [change for change in found if change]
    is_stale = bool(outdated) or any(change.student in results for change in changes)
    return Forecast(changes, sum(each.status == "ungraded" for each in standings), is_stale)


def _judged(
    snapshot: AssignmentSnapshot, students: list[str], progress: Callable[[int, int], None]
) -> dict[str, StoredResult]:
    course, plan = snapshot.course, make_plan(snapshot, confined=True)
    grading = Grading(snapshot, plan, Jobs(snapshot, plan))

    def work(judge: Judge, student: str) -> StoredResult:
        job = grading.job(student)
        return grading.to_store(job, judge.judge(job))

    results = {}
    progress(0, len(students))
    for result in judge_locally(
        students, partial(Judge, plan, course.items_folder, hidden_paths(course)), work, cores()
    ):
        results[result.student] = result
        progress(len(results), len(students))
    return results


def _change(snapshot: AssignmentSnapshot, before: Standing, after: Standing) -> Change | None:
    if before.result:
        today = replace(before.result, rulings=before.breakdown.rulings, unsettled=unsettled(snapshot, before.result))
        return Earlier(snapshot, today).change_to(after)
    if before.total == after.total:
        return None
    reason = f"total override: {after.override_reason or 'removed'}"
    finals = before.total is not None, after.total is not None
    return Change(before.student.id, before.so_far, after.so_far, [reason], *finals)
