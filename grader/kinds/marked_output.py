"""Marked outputs: the student's function draws or prints something, and a person marks what it showed."""

import base64
import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from gabarito.exercises.marked_outputs import MarkedOutput
from gabarito.exercises.source_text import as_source
from gabarito.exercises.tasks import Raised
from gabarito.grader.course.cells import stream_output
from gabarito.grader.course.result import ItemResult, TaskResult, notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.inside.wire import CellRan, Output
from gabarito.grader.execute.program import Calls, Program, Version
from gabarito.grader.kinds.code import CodeQuestion
from gabarito.grader.kinds.essay import criteria_of, with_rubric
from gabarito.grader.kinds.explanation import cut
from gabarito.grader.kinds.work import Work
from gabarito.templates.phrases import say

_MOST_OUTPUTS = 30
_MOST_BYTES = 6 * 2**20  # of all the outputs together
_MOST_PIXELS = 40_000_000  # A small file can unpack into a picture that stalls the marker's browser.
_LONGEST_INPUTS = 200_000  # characters in the handout
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@dataclass
class MarkedOutputQuestion(CodeQuestion):
    kind = "marked_output"
    score_reveals_key = False
    marked_by_hand = True
    item: MarkedOutput

    @cached_property
    def _inputs(self) -> dict[str, Any]:
        return self.item.inputs(self.origin.seed)

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if len(str(self.visible_check())) > _LONGEST_INPUTS:
            yield "its inputs are too large for a notebook: put the data beside the source notebook, as a file"

    def given(self) -> dict[str, Any]:
        return self._inputs

    @property
    def limits(self) -> Limits:
        return self.limits_of_at_least(self.item.cpu_seconds)

    def statement(self) -> str:
        return f"{self.paper_statement()}\n\n{say('handout.output_rules', self.language)}"

    def paper_statement(self) -> str:
        text = self.item.text(self.language)
        statement = self.item.statement(self.language, **self._inputs)
        return with_rubric(statement, self.item, self.language, **self._inputs) if text.show_rubric else statement

    def solution(self) -> str:
        text = self.item.text(self.language)
        return self.item.solution(self.language, **self._inputs) if text.show_rubric else self.solution_for_marker()

    def solution_for_marker(self) -> str:
        solution = self.item.solution(self.language, **self._inputs)
        return with_rubric(solution, self.item, self.language, **self._inputs)

    def criteria(self) -> list[str]:
        return criteria_of(self.item, self.language, **self._inputs)

    def visible_check(self) -> dict[str, Any]:
        arguments = {name: as_source(value) for name, value in self._inputs.items()}
        return {
            "function": self.use,
            "way": "show",
            "remark": "person_marks",
            "limits": msgspec.to_builtins(self.limits),
            "examples": [{"arguments": arguments, "call": f"{self.use}({', '.join(arguments)})"}],
        }

    def judge(self, work: Work) -> ItemResult:
        result = super().judge(work)
        # Code that does not run may deserve something, and the work may be in a cell that the student added.
        if result.verdict != "blank" or any(each.section == self.id for each in work.added_cells):
            result.verdict = "manual"
        return result

    def judge_definitions(self, work: Work, program: Program, versions: list[Version]) -> ItemResult:
        runs = []
        for version in versions:
            calls = program.call(version, [tuple(self._inputs.values())], self.limits, way="show")
            runs.append((version, calls, ran := _what_ran(calls)))
            if (ran.outputs and not ran.error) or calls.stopped:
                runs.reverse()
                break
        version, calls, ran = runs[0]
        shown = work.outputs[self.id] = list(_harmless(ran.outputs))
        result = self.result(0, "manual")
        result.answer = program.source_of(version)
        digest = hashlib.sha256(msgspec.json.encode(shown)).hexdigest()[:16]
        result.task = TaskResult(raised=ran.error[:500] or None, shown=digest if shown else "")
        if calls.stopped:
            result.notices.append(notice(calls.stopped, self.language, limits=self.limits))
        elif not shown:
            result.notices.append(notice("shows_nothing", self.language, item=self.use))
        if ran.error or not shown:
            calls.missing.add(ran.missing)
            result.notices += self.obstacles(program, calls, [ran.error] if ran.error else [])
        return result

    def accepts_model(self, result: ItemResult) -> bool:
        return bool(result.task and result.task.shown and not result.task.raised)

    def model_passes_unconfined(self) -> bool:
        return (
            True  # Drawing here could open a window. Only the sandbox tries it, so its failure is never a mere doubt.
        )


def _what_ran(calls: Calls) -> CellRan:
    outcome = calls.outcomes[0] if calls.outcomes else CellRan([])
    return CellRan([Output("error", outcome.message)], outcome.message) if isinstance(outcome, Raised) else outcome


def _harmless(outputs: list[Output]) -> Iterator[dict[str, Any]]:
    """A notebook's outputs, with PNG pictures and plain text alone. HTML or SVG would run in the marker's browser."""
    room, pictures = _MOST_BYTES, set()
    for place, output in enumerate(each for each in outputs if each.kind != "warning"):
        picture = _png(output.data.get("image/png", ""))
        text = cut(output.text or (output.data.get("text/markdown") or output.data.get("text/plain", "")) + "\n")
        room -= len(picture or text)
        if room < 0 or place >= _MOST_OUTPUTS:
            yield stream_output("[…]\n")
            return
        if not picture:
            yield stream_output(text, "stderr" if output.kind in ("error", "stderr") else "stdout")
        elif picture not in pictures:  # A figure that is both shown and returned comes twice.
            pictures.add(picture)
            yield {"output_type": "display_data", "data": {"image/png": picture}, "metadata": {}}


def _png(encoded: str) -> str:
    """The picture encoded anew, or nothing if it is not a PNG of a sensible size."""
    try:
        data = base64.b64decode(encoded)
        width, height = struct.unpack_from("!II", data, len(_PNG_START))
    except (ValueError, struct.error):
        return ""
    return base64.b64encode(data).decode() if data.startswith(_PNG_START) and width * height <= _MOST_PIXELS else ""
