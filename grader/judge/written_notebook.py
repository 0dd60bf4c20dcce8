"""The autograded copy of a hand-written notebook, with its outputs, for formgrader and feedback."""

from collections.abc import Mapping
from typing import Any

from gabarito.grader.course.cells import KERNEL, cell, notebook_bytes, stream_output
from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.decode.written import AlignedCell
from gabarito.grader.execute.inside.wire import Output
from gabarito.grader.execute.notebook_runner import Ran

_SHOWN_TYPES = ("text/plain", "text/html", "text/markdown", "text/latex", "image/png", "image/jpeg", "image/svg+xml")
_STOPS = {"cpu": "CellTimeoutError", "wall": "CellTimeoutError", "memory": "MemoryError"}


def written_notebook(master: MasterNotebook, aligned_cells: list[AlignedCell], ran: Mapping[int, Ran]) -> bytes:
    cells, count = [], 0
    for index, aligned in enumerate(aligned_cells):
        metadata: dict[str, Any] = {"nbgrader": aligned.master.metadata()} if aligned.master else {}
        made = cell(
            aligned.cell.type, f"cell-{index}", aligned.cell.source, attachments=aligned.cell.attachments, **metadata
        )
        if outcome := ran.get(index):
            made["execution_count"] = count = count + 1
            made["outputs"] = [_output(output, count) for output in outcome.reply.outputs]
            if outcome.stopped:
                made["outputs"].append(
                    _error(f"{_STOPS.get(outcome.stopped, 'DeadKernelError')}: {outcome.stopped} limit")
                )
        cells.append(made)
    return notebook_bytes(cells, kernelspec=KERNEL | master.kernelspec)


def _output(output: Output, count: int) -> dict[str, Any]:
    if output.kind == "error":
        return _error(output.text)
    if output.kind not in ("display", "result"):
        return stream_output(output.text, "stdout" if output.kind == "stdout" else "stderr")
    shown = {"data": {mime: output.data[mime] for mime in _SHOWN_TYPES if mime in output.data}, "metadata": {}}
    if output.kind == "display":
        return {"output_type": "display_data", **shown}
    return {"output_type": "execute_result", "execution_count": count, **shown}


def _error(text: str) -> dict[str, Any]:
    lines = text.splitlines() or [""]
    message = next((line for line in lines if not line.startswith(("<cell ", "    ", "..."))), lines[-1])
    name, _, value = message.partition(": ")
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}
