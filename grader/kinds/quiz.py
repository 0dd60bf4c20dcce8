"""How a question is asked in a platform's own quiz, where none of our code runs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gabarito.exercises.gaps import Gap


class Row(NamedTuple):
    """Something to read, and the gaps that follow it. `text` is Markdown, and `hint` is plain text."""

    text: str
    gaps: list[Gap]
    hint: str = ""


@dataclass
class QuizForm:
    """What follows the statement. With no rows, the answer is prose that a person marks."""

    rows: list[Row] = field(default_factory=list)
    advice: str = ""  # for the student, in Markdown
    losses: list[str] = field(default_factory=list)  # for the instructor: where the quiz differs from our own marking
