"""One student's work on a generated notebook, as its questions see it while they are judged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gabarito.grader.decode.answers import Answers, Placed
from gabarito.grader.execute.program import Program


class MissingLibrary(Exception):
    """The course allows a library that this machine lacks. The message says how to install it."""


@dataclass
class Work:
    """What `Question.judge` gets. All the questions of a submission share one, so its code is loaded once."""

    answers: Answers  # the typed fields and the cells of each question, read without running anything
    program: Callable[[], Program]  # the notebook's code, which is run when a question first asks for it
    added_cells: list[Placed] = field(default_factory=list)  # those that the student made or changed
    missed: set[str] = field(default_factory=set)  # the items judged so far that did not get full marks
    # By question, the outputs to put under its answer in the autograded notebook. They must be safe to show.
    outputs: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
