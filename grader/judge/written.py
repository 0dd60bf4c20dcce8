"""Judges hand-written nbgrader notebooks, as nbgrader does except where it awards what was not earned."""

import math
import re

from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.course.result import ItemResult, Result, Verdict, notice
from gabarito.grader.decode.written import Lined, Lineup
from gabarito.grader.execute.access import install_command
from gabarito.grader.execute.kernel import Code, Kernel, Ran
from gabarito.grader.judge.job import Plan
from gabarito.grader.judge.written_notebook import written_notebook


def judge_written(plan: Plan, master: MasterNotebook, lineup: Lineup, kernel: Kernel, result: Result) -> bytes:
    """Adds the items and notices to `result`, and returns the autograded notebook."""
    language, file = plan.assignment.language, f"{master.name}.ipynb"
    if lineup.restored:
        result.notices.append(notice("cells_restored", language, file=file, cells=lineup.restored))
    if lineup.reordered:
        result.notices.append(notice("cells_reordered", language, file=file))
    result.notices += [notice("several_answers", language, item=name) for name in dict.fromkeys(lineup.repeated)]
    code = {
        i: Code(each.cell.source, each.untouched, not each.master) for i, each in enumerate(lineup.cells) if _runs(each)
    }
    ran = dict(zip(code, kernel.run(list(code.values())), strict=True))
    lacking = None
    for index, lined in enumerate(lineup.cells):
        outcome = ran.get(index)
        if outcome and outcome.reply.missing:
            lacking = lacking or install_command(outcome.reply.missing, plan.assignment.course.libraries)
        if outcome and outcome.stopped and not (lined.master and lined.master.is_test):
            why = notice(outcome.stopped, language, limits=plan.cell_limits).text
            result.notices.append(
                notice("dropped_statement", language, code=lined.cell.source.strip()[:60], reason=why)
            )
        if not lined.master:
            continue
        if lined.untouched:
            result.unanswered.append((master.name, lined.master.name))
        if lined.master.points is not None:
            item = _judge_cell(plan, master, lined.master, lined, outcome)
            if lacking and item.verdict == "error":
                item.verdict = "grader_fault"
                item.notices = [
                    notice("grader_fault", language, item=item.id, cause=f"run `{lacking}` and grade again")
                ]
            result.items.append(item)
    return written_notebook(master, lineup.cells, ran)


def _runs(lined: Lined) -> bool:
    return lined.cell.type == "code" and bool(lined.cell.source.strip())


def unjudged_items(master: MasterNotebook, verdict: Verdict) -> list[ItemResult]:
    return [_item(master, cell, 0, verdict) for cell in master.cells if cell.points is not None]


def _item(master: MasterNotebook, cell: MasterCell, score: float, verdict: Verdict) -> ItemResult:
    return ItemResult(
        id=f"{master.name}/{cell.name}",
        score=score,
        max_score=cell.points or 0,
        verdict=verdict,
        kind="cell",
        notebook=master.name,
        cell=cell.name,
    )


def _judge_cell(plan: Plan, master: MasterNotebook, cell: MasterCell, lined: Lined, ran: Ran | None) -> ItemResult:
    points, language = cell.points or 0, plan.assignment.language
    if not cell.is_test or cell.cell_type != "code":
        return _item(master, cell, 0, "blank" if lined.untouched else "manual")
    if ran and ran.stopped:
        verdict: Verdict = (
            "timeout" if ran.stopped in ("cpu", "wall") else "memory" if ran.stopped == "memory" else "error"
        )
        item = _item(master, cell, 0, verdict)
        item.notices = [notice(ran.stopped, language, limits=plan.cell_limits)]
        return item
    value = _value(ran, points, plan.ignored_stderr) if ran else points  # an empty test passes, as in nbgrader
    if value is None:
        return _item(master, cell, 0, "wrong" if ran and ran.reply.error in ("", "AssertionError") else "error")
    # A sum of floats may overshoot by its last digit.
    if value > points and not math.isclose(value, points, rel_tol=1e-9):
        item = _item(master, cell, 0, "manual")
        item.notices = [notice("above_maximum", language, value=str(value), points=points)]
        return item
    score = min(value, points) if value > 0 else 0.0
    return _item(master, cell, score, "correct" if score == points else "partial" if score else "wrong")


def _value(ran: Ran, points: float, ignored_stderr: str) -> float | None:
    """What a test cell says that it is worth, or None if it failed."""
    for output in ran.reply.outputs:
        ignored = ignored_stderr and re.search(ignored_stderr, output.text)
        if output.kind == "error" or (output.kind == "stderr" and not ignored):
            return None
        if output.kind == "result":
            if isinstance(ran.reply.value, bool):
                return points if ran.reply.value else 0
            try:
                return float(output.data.get("text/plain", "") if ran.reply.value is None else ran.reply.value)
            except ValueError:
                return points
    return points
