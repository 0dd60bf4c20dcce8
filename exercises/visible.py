"""The data behind a task's visible check. It is public, and the same for every student."""

from functools import cache
from typing import Any

import numpy as np

from gabarito.exercises.expected import example_of
from gabarito.exercises.source_text import as_source
from gabarito.exercises.standalone.values import plain
from gabarito.exercises.tasks import Arguments, Task


def probed(item: Task, result: Any, arguments: Arguments) -> Any:
    names = {"np": np, "result": plain(example_of(result)), **dict(zip(item.parameters, arguments, strict=True))}
    return plain(eval(item.probe, names))


@cache
def visible_check(item: Task) -> dict[str, Any]:
    examples = [
        {
            "arguments": dict(zip(item.parameters, map(as_source, arguments), strict=True)),
            "answer": plain(item.right_answer(arguments)),
            "probed": probed(item, item.expected(arguments), arguments),
        }
        for arguments in item.examples()
    ]
    return {"function": item.id, "probe": item.probe, "tolerance": item.tolerance, "examples": examples}
