"""The smallest input on which a student's function fails, and what came of it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from markupsafe import Markup

from gabarito.exercises.standalone.values import brief, plain, with_imports
from gabarito.exercises.tasks import Arguments, Case, Task
from gabarito.grader.course.result import ItemResult, TaskResult
from gabarito.grader.kinds.explanation import cut

LONGEST_VALUE = 2000


@dataclass
class Failure:
    call: str
    raised: str | None
    # The call fails "alone", or only "after_others" that left state behind, or it was running when all was "stopped".
    when: Literal["alone", "after_others", "stopped"] = "alone"
    returned: str | None = None
    expected: str | None = None
    own_picture: Markup | None = None
    right_picture: Markup | None = None


def input_digest(item: Task, cases: Sequence[Case], task: TaskResult) -> str:
    """Of the input that a page would show for these cases."""
    shown = [index for index in (task.after, task.failing) if index is not None]
    calls = [item.call_text(cases[index].arguments) for index in shown if index < len(cases)]
    return hashlib.sha256(json.dumps(calls).encode()).hexdigest()[:16]


def failure_of(item: Task, cases: list[Case], result: ItemResult, language: str, released: bool) -> Failure | None:
    """None unless `cases` still has the very input that failed."""
    task = result.task
    if task is None or task.failing is None or task.input_digest != input_digest(item, cases, task):
        return None
    arguments = cases[task.failing].arguments
    shown = (cases[index].arguments for index in (task.after, task.failing) if index is not None)
    failure = Failure(
        with_imports("\n\n".join(map(item.pasteable, shown))), task.raised and cut(task.raised, LONGEST_VALUE)
    )
    if "keeps_state" in result.mistakes:
        failure.when = "after_others"
    elif task.raised is None and task.returned is None:
        failure.when = "stopped"
    if task.returned is not None:
        try:
            value = plain(json.loads(task.returned))
            failure.returned = cut(with_imports(brief(value)), LONGEST_VALUE)
        except (ValueError, RecursionError):  # it was stored cut short
            failure.returned = cut(task.returned, LONGEST_VALUE)
        else:
            failure.own_picture = _picture(item, language, value, arguments)
    if released:
        right = plain(item.right_answer(arguments))
        failure.expected = cut(with_imports(brief(right)), LONGEST_VALUE)
        failure.right_picture = _picture(item, language, right, arguments)
    return failure


def _picture(item: Task, language: str, value: Any, arguments: Arguments) -> Markup | None:
    if item.picture is None:
        return None
    try:
        # Figures escape the text that they draw.
        return Markup(item.picture(value, *arguments).to_svg(language))
    except Exception:  # a student's value may have any shape
        return None
