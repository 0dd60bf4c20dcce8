"""Scores the cells of a hand-written notebook, as nbgrader does except where it awards what was not earned."""

import math
import re
from collections.abc import Collection

from gabarito.grader.course.libraries import install_command
from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.course.result import ItemResult, Result, Verdict, notice
from gabarito.grader.decode.pictures import missing_pictures
from gabarito.grader.decode.written import AlignedCell, Alignment
from gabarito.grader.execute.inside.wire import Output
from gabarito.grader.execute.notebook_runner import Ran
from gabarito.grader.execute.refusals import Refusal, refusal_notices
from gabarito.grader.judge.job import Plan


def judge_cells(
    plan: Plan,
    master: MasterNotebook,
    alignment: Alignment,
    ran: dict[int, Ran],
    files: Collection[str],
    result: Result,
) -> list[ItemResult]:
    """Returns the items, and adds notices to `result`."""
    language, file = plan.assignment.language, f"{master.name}.ipynb"
    if alignment.restored:
        result.notices.append(notice("cells_restored", language, file=file, cells=alignment.restored))
    if alignment.reordered:
        result.notices.append(notice("cells_reordered", language, file=file))
    result.notices += [notice("several_answers", language, item=name) for name in dict.fromkeys(alignment.repeated)]
    items, lacking, refusals = [], None, list[Refusal]()
    for index, aligned in enumerate(alignment.cells):
        outcome = ran.get(index)
        refusals += outcome.refusals if outcome else []
        if outcome and outcome.reply.missing:
            lacking = lacking or install_command(outcome.reply.missing, plan.assignment.course_settings.libraries)
        if outcome and outcome.stopped and not (aligned.master and aligned.master.is_test):
            why = notice(outcome.stopped, language, limits=plan.cell_limits).text
            result.notices.append(
                notice("dropped_statement", language, code=aligned.cell.source.strip()[:60], reason=why)
            )
        if not aligned.master:
            continue
        if aligned.master.solution and (lost := missing_pictures([aligned.cell], files)):
            result.notices.append(notice("missing_picture", language, item=aligned.master.name, files=lost))
        if aligned.defined_elsewhere:
            result.notices.append(notice("answer_elsewhere", language, item=aligned.master.name))
        if aligned.untouched:
            result.unanswered.append((master.name, aligned.master.name))
        if aligned.master.points is not None:
            item = _judge_cell(plan, master, aligned.master, aligned, outcome)
            if aligned.master.is_test and item.score < item.max_score:
                item.notices += refusal_notices(refusals, language)
            if lacking and item.verdict == "error":
                item.verdict = "grader_fault"
                item.notices = [
                    notice("grader_fault", language, item=item.id, cause=f"run `{lacking}` and grade again")
                ]
            items.append(item)
    return items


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
        score_reveals_key=False,
    )


def _judge_cell(
    plan: Plan, master: MasterNotebook, cell: MasterCell, aligned: AlignedCell, ran: Ran | None
) -> ItemResult:
    points, language = cell.points or 0, plan.assignment.language
    if not cell.is_test or cell.cell_type != "code":
        return _item(master, cell, 0, "blank" if aligned.untouched else "manual")
    if ran and ran.stopped:
        verdict: Verdict = (
            "timeout" if ran.stopped in ("cpu", "wall") else "memory" if ran.stopped == "memory" else "error"
        )
        item = _item(master, cell, 0, verdict)
        item.notices = [notice(ran.stopped, language, limits=plan.cell_limits)]
        return item
    deciding = _deciding_output(ran, plan.ignored_stderr) if ran else None
    value = _value(deciding, points)
    if value is None:
        return _item(master, cell, 0, "wrong" if ran and ran.reply.error in ("", "AssertionError") else "error")
    # A sum of floats may overshoot by its last digit.
    if value > points and not math.isclose(value, points, rel_tol=1e-9):
        item = _item(master, cell, 0, "manual")
        item.notices = [notice("above_maximum", language, value=str(value), points=points)]
        return item
    score = min(value, points) if value > 0 else 0.0
    item = _item(master, cell, score, "correct" if score == points else "partial" if score else "wrong")
    if ran and (difference := _difference_from_nbgrader(ran, deciding, score, points)):
        item.notices = [notice(f"unlike_nbgrader_{difference}", language, item=cell.name)]
    return item


def _deciding_output(ran: Ran, ignored_stderr: str) -> Output | None:
    """A test cell's first error, stderr or result."""
    for output in ran.reply.outputs:
        ignored = output.kind == "stderr" and ignored_stderr and re.search(ignored_stderr, output.text)
        if output.kind in ("error", "stderr", "result") and not ignored:
            return output
    return None


def _value(deciding: Output | None, points: float) -> float | None:
    """What a test cell says that it is worth, or None if it failed. A silent or empty test passes, as in nbgrader."""
    if deciding is None:
        return points
    if deciding.kind != "result":
        return None
    if isinstance(deciding.number, bool):
        return points if deciding.number else 0
    return _printed_value(deciding, points) if deciding.number is None else deciding.number


def _printed_value(result: Output, points: float) -> float:
    try:
        return float(result.data.get("text/plain", ""))
    except ValueError:
        return points


def _difference_from_nbgrader(ran: Ran, deciding: Output | None, score: float, points: float) -> str | None:
    """Names the rule by which nbgrader would have given another score, if it would."""
    before = ran.reply.outputs[: ran.reply.outputs.index(deciding)] if deciding else ran.reply.outputs
    if any(output.kind == "warning" for output in before):
        return "warning" if score else None
    printed = _printed_value(deciding, points) if deciding else points
    return None if math.isclose(printed if printed >= 0 else points, score) else "value"
