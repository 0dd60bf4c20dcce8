"""The outputs of a cell in an autograded notebook, as a page shows them: PNG pictures and plain text."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from gabarito.grader.kinds.explanation import cut
from gabarito.templates.typeset import LARGEST_PICTURE

MOST_OUTPUTS = 50  # of a cell
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")


@dataclass
class ShownOutput:
    text: str = ""
    png: str = ""
    error: bool = False


def shown_outputs(cell: dict[str, Any], secrets: Collection[str] = ()) -> list[ShownOutput]:
    """Lines that hold one of the `secrets` are left out."""
    return [_shown(output, secrets) for output in cell.get("outputs", [])[:MOST_OUTPUTS]]


def outputs_by_question(cells: list[dict[str, Any]]) -> dict[str, list[ShownOutput]]:
    """What each answer cell of a generated notebook shows."""
    answers = (cell for cell in cells if cell.get("id", "").endswith("-answer"))
    return {cell["id"].removesuffix("-answer"): shown_outputs(cell) for cell in answers}


def _shown(output: dict[str, Any], secrets: Collection[str]) -> ShownOutput:
    data = output.get("data", {})
    png = "".join(joined(data.get("image/png")).split())
    if len(png) <= LARGEST_PICTURE and _BASE64.fullmatch(png):
        return ShownOutput(png=png)
    error = output.get("output_type") == "error"
    if error:
        text = joined(output.get("traceback"), "\n") or f"{output.get('ename')}: {output.get('evalue')}"
    else:
        text = joined(output.get("text") or data.get("text/plain"))
    # A later cell's traceback can quote a function that a hidden test defined.
    lines = _COLOURS.sub("", text).rstrip().split("\n")
    kept = ("[…]" if any(secret in line for secret in secrets) else line for line in lines)
    return ShownOutput(cut("\n".join(kept)), error=error)


def joined(text: Any, separator: str = "") -> str:
    """Notebooks store text whole or as a list of lines."""
    whole = separator.join(map(str, text)) if isinstance(text, list) else str(text or "")
    return whole.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.
