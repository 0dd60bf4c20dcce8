"""Gradescope's `results.json`. Students can always resubmit there, so nothing on show may help to find a key.

Gradescope hides the total for as long as it hides any test. So every figure that depends on a hidden score goes in a
hidden test, and none in the general `output`.
"""

import html
from datetime import datetime
from typing import Any

from gabarito.grader.course.embargo import embargo
from gabarito.grader.course.master import MasterCell
from gabarito.grader.course.result import Result
from gabarito.grader.judge.job import Plan
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.total import Breakdown, Line
from gabarito.grader.kinds.question import Question
from gabarito.grader.publish.feedback.outputs import ShownOutput
from gabarito.grader.publish.feedback.summary import about_handing_in, label_of
from gabarito.templates.phrases import say

Test = dict[str, Any]
_LONGEST_TEXT = 4000
_QUOTED = 20  # a notice about a cell that was left out quotes at least this much of its start


def withheld(language: str, *reasons: str) -> dict[str, Any]:
    """With no score anywhere: a zero would pass for one that was earned."""
    headline = say("gradescope.withheld", language)
    test = _test(headline, "visible", list(reasons), status="failed")
    return _document([headline, *reasons], [test])


def results_of(
    result: Result,
    total: Breakdown,
    submitted_at: datetime,
    plan: Plan,
    questions: list[Question],
    outputs: dict[str, list[ShownOutput]],
) -> dict[str, Any]:
    language = plan.assignment.language
    cells = {f"{notebook.name}/{cell.name}": cell for notebook in plan.written for cell in notebook.cells}
    quotes = [cell.source.strip()[:_QUOTED] for cell in cells.values() if _has_hidden_text(cell)]
    notices = [
        notice.text
        for notice in result.notices
        if not (notice.id == "dropped_statement" and any(quote in notice.text for quote in quotes))
    ]
    waiting = [item.result for item in total.waiting]
    if waiting and not result.readable:
        return withheld(language, *notices, say("gradescope.unreadable", language))
    if faulty := [item.id for item in waiting if item.verdict == "grader_fault"]:
        return withheld(language, say("gradescope.fault", language, items=faulty))
    hiding_rule = embargo(plan.assignment, lasting=True, can_always_resubmit=True)
    hidden = {id for id, cell in cells.items() if _has_hidden_text(cell)}
    hidden |= {item.id for item in result.items if hiding_rule.hides_score_of(item)}
    asked = {question.id: question for question in questions if not question.fault}
    tests = [_item_test(item, item.result.id in hidden, asked.get(item.result.id), language) for item in total.items]
    for test, item in zip(tests, total.items, strict=True):
        if shown := outputs.get(item.result.id):
            test |= _with_outputs(test["output"], shown)
    hiding = any(test["visibility"] != "visible" for test in tests)
    lines = about_handing_in(plan.assignment, result, submitted_at, total)
    lines += [*_late_percentage(total, language), *notices, *_unanswered(result, language)]
    lines += [say("gradescope.hidden", language)] if hiding else []
    if adjustments := [line for line in total.lines if line.kind in ("late", "floor", "override")]:
        visibility = "after_published" if hiding else "visible"
        reasons = [text for line in adjustments for text in _explained(line, total, language)]
        change = round(sum(line.points for line in adjustments), DIGITS)
        tests.append(_test(say("gradescope.adjustment", language), visibility, reasons, score=change, max_score=0))
    return _document(lines, tests) | {"score": total.so_far}


def _has_hidden_text(cell: MasterCell) -> bool:
    """Also true when we do not know what students were given."""
    return not cell.solution and (cell.released is None or cell.released.strip() != cell.source.strip())


def _item_test(standing: ItemStanding, hidden: bool, question: Question | None, language: str) -> Test:
    item, score = standing.result, standing.score
    visibility = "after_published" if hidden else "visible"
    name, lines = item.id, [say(f"verdicts.{item.verdict}", language)]
    # A fault's cause may quote a key, and its item may be past loading.
    if item.verdict != "grader_fault":
        lines += [notice.text for notice in item.notices]
        name += f": {question.title}" if question else ""
    if score is None:
        return _test(name, visibility, [*lines, say("gradescope.by_hand", language, points=item.max_score)])
    if standing.override_reason is not None:
        lines = [f"{say('feedback.line_override', language)} {standing.override_reason}"]
    elif question:
        lines += question.explain_briefly(item)
    status = "passed" if score >= item.max_score else "failed"
    return _test(name, visibility, lines, score=score, max_score=standing.out_of, status=status)


def _with_outputs(text: str, outputs: list[ShownOutput]) -> dict[str, str]:
    """Puts what the student's code showed below the text, for the person who marks it there."""
    pieces = (
        f'<img alt="" src="data:image/png;base64,{each.png}">' if each.png else f"<pre>{html.escape(each.text)}</pre>"
        for each in (ShownOutput(text), *outputs)
    )
    return {"output": "\n".join(pieces), "output_format": "html"}


def _late_percentage(total: Breakdown, language: str) -> list[str]:
    """A percentage of the assignment's points is safe to show. nbgrader's penalties depend on the hidden scores."""
    late = total.line("late")
    return [label_of(late, total, language)] if late and total.rulings.lateness.percent else []


def _unanswered(result: Result, language: str) -> list[str]:
    """Blank and unreadable say nothing of the key, and there is still time to mend them."""
    return [
        f"{item.id}, {part.name}: {say(f'verdicts.{part.verdict}', language)}"
        for item in result.items
        for part in item.parts
        if part.verdict in ("blank", "unreadable")
    ]


def _explained(line: Line, total: Breakdown, language: str) -> list[str]:
    if line.kind == "late":
        return [say("gradescope.late", language, points=-line.shown)]
    texts = [label_of(line, total, language)]
    # Gradescope adds manual marks after our floor, where we would add them before it.
    if line.kind == "floor" and total.waiting:
        texts.append(say("gradescope.owed", language, points=line.shown))
    return texts


def _test(name: str, visibility: str, lines: list[str], **fields: Any) -> Test:
    return {"name": name, "name_format": "text", "visibility": visibility, **fields, **_output(lines)}


def _document(lines: list[str], tests: list[Test]) -> dict[str, Any]:
    return {**_output(lines), "stdout_visibility": "hidden", "tests": tests}


def _output(lines: list[str]) -> dict[str, str]:
    # Gradescope's default format renders some HTML, and these lines quote students' files.
    text = "\n".join(line[:_LONGEST_TEXT] for line in lines)
    return {"output": text.encode(errors="replace").decode(), "output_format": "text"}
