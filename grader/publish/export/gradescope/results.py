"""Gradescope's `results.json`. Students can always resubmit there, so nothing on show may help to find a key.

Gradescope hides the total for as long as it hides any test. So every figure that depends on a hidden score goes in a
hidden test, and none in the general `output`.
"""

from math import ceil
from typing import Any

from gabarito.exercises.tasks import Task
from gabarito.grader.assign.library import Library
from gabarito.grader.course.master import MasterCell
from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.judge.job import Plan
from gabarito.grader.keep.marks import auto_score
from gabarito.grader.keep.policy import DIGITS, Policy
from gabarito.templates.phrases import date_and_time, say

Test = dict[str, Any]
_LONGEST_TEXT = 4000
_QUOTED = 20  # a notice about a cell that was left out quotes at least this much of its start


def withheld(language: str, *reasons: str) -> dict[str, Any]:
    """With no score anywhere: a zero would pass for one that was earned."""
    headline = say("gradescope.withheld", language)
    test = _test(headline, "visible", list(reasons), status="failed")
    return _document([headline, *reasons], [test])


def results_of(result: Result, plan: Plan, library: Library, policy: Policy) -> dict[str, Any]:
    language = plan.assignment.language
    cells = {f"{notebook.name}/{cell.name}": cell for notebook in plan.written for cell in notebook.cells}
    quotes = [cell.source.strip()[:_QUOTED] for cell in cells.values() if _has_hidden_text(cell)]
    notices = [
        notice.text
        for notice in result.notices
        if not (notice.id == "dropped_statement" and any(quote in notice.text for quote in quotes))
    ]
    waiting = [item for item in result.items if auto_score(result, item) is None and result.override_reason is None]
    if waiting and not result.readable:
        return withheld(language, *notices, say("gradescope.unreadable", language))
    if faulty := [item.id for item in waiting if item.verdict == "grader_fault"]:
        return withheld(language, say("gradescope.fault", language, items=faulty))
    tests = [_item_test(item, _is_hidden(item, cells), library, language) for item in result.items]
    hiding = any(test["visibility"] != "visible" for test in tests)
    lines = [*_timing(result, plan, policy), *notices, *_unanswered(result, language)]
    lines += [say("gradescope.hidden", language)] if hiding else []
    if adjustment := _adjustment(result, bool(waiting), language):
        visibility = "after_published" if hiding else "visible"
        change = round(result.score - sum(item.score for item in result.items), DIGITS)
        tests.append(_test(say("gradescope.adjustment", language), visibility, adjustment, score=change, max_score=0))
    return _document(lines, tests) | {"score": result.score}


def _has_hidden_text(cell: MasterCell) -> bool:
    """Also true when we do not know what students were given."""
    return not cell.solution and (cell.released is None or cell.released.strip() != cell.source.strip())


def _is_hidden(item: ItemResult, cells: dict[str, MasterCell]) -> bool:
    return _has_hidden_text(cells[item.id]) if item.kind == "cell" else item.kind in ("exercise", "true_false")


def _item_test(item: ItemResult, hidden: bool, library: Library, language: str) -> Test:
    visibility = "after_published" if hidden else "visible"
    name, lines = item.id, [say(f"verdicts.{item.verdict}", language)]
    # A fault's cause may quote a key, and its item may be past loading.
    if item.verdict != "grader_fault":
        lines += [notice.text for notice in item.notices]
        if item.kind not in ("cell", "true_false"):
            name += f": {library.catalogue.get(item.use).text(language).title}"
    if item.override_reason is not None:
        lines = [f"{say('feedback.total_override', language)} {item.override_reason}"]
    elif item.needs_marker:
        return _test(name, visibility, [*lines, say("gradescope.by_hand", language, points=item.max_score)])
    elif item.kind == "task":
        lines += _task_lines(item, library, language)
    status = "passed" if item.score >= item.max_score else "failed"
    return _test(name, visibility, lines, score=item.score, max_score=item.max_score, status=status)


def _task_lines(item: ItemResult, library: Library, language: str) -> list[str]:
    task = library.catalogue.get(item.use)
    assert isinstance(task, Task)
    text, lines = task.text(language), []
    if texts := [told for mistake in item.mistakes if (told := task.mistake_text(mistake, language))]:
        lines.append(f"{say('feedback.mistake', language)}: {say('feedback.mistakes', language, texts=texts)}")
    if item.task and len(item.task.groups) > 1:
        lines += [f"{'✓' if well else '✗'} {text.groups.get(id, id)}" for id, well in item.task.groups.items()]
    if item.task and item.task.raised:
        lines.append(f"{say('feedback.raised', language)} {item.task.raised}")
    return lines


def _timing(result: Result, plan: Plan, policy: Policy) -> list[str]:
    assert result.submitted_at
    language = plan.assignment.language
    moment = date_and_time(result.submitted_at.astimezone(plan.assignment.course.zone), language)
    hours, minutes = divmod(ceil(result.seconds_late / 60), 60)
    lines = [say("feedback.submitted", language, moment=moment, hours=hours, minutes=minutes)]
    if plan.assignment.slots and result.override_reason is None and result.late_penalty:
        percent = policy.late_percent(result.seconds_late)
        lines.append(say("feedback.late_penalty", language, percent=percent, points=result.max_score))
    if result.variant_of != result.student:
        lines.append(say("feedback.group_variant", language, other=result.variant_of))
    return lines


def _unanswered(result: Result, language: str) -> list[str]:
    """Blank and unreadable say nothing of the key, and there is still time to mend them."""
    return [
        f"{item.id}, {part.name}: {say(f'verdicts.{part.verdict}', language)}"
        for item in result.items
        for part in item.parts
        if part.verdict in ("blank", "unreadable")
    ]


def _adjustment(result: Result, marks_to_come: bool, language: str) -> list[str]:
    """Why the total is not the sum of the items."""
    if result.override_reason is not None:
        return [f"{say('feedback.total_override', language)} {result.override_reason}"]
    lines = [say("gradescope.late", language, points=result.late_penalty)] if result.late_penalty else []
    shortfall = round(result.late_penalty - sum(item.score for item in result.items), DIGITS)
    if shortfall > 0:
        lines.append(say("feedback.floor", language))
        # Gradescope adds manual marks after our floor, where we would add them before it.
        lines += [say("gradescope.owed", language, points=shortfall)] if marks_to_come else []
    return lines


def _test(name: str, visibility: str, lines: list[str], **fields: Any) -> Test:
    return {"name": name, "name_format": "text", "visibility": visibility, **fields, **_output(lines)}


def _document(lines: list[str], tests: list[Test]) -> dict[str, Any]:
    return {**_output(lines), "stdout_visibility": "hidden", "tests": tests}


def _output(lines: list[str]) -> dict[str, str]:
    # Gradescope's default format renders some HTML, and these lines quote students' files.
    text = "\n".join(line[:_LONGEST_TEXT] for line in lines)
    return {"output": text.encode(errors="replace").decode(), "output_format": "text"}
