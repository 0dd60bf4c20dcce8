"""`result.json`. It holds no key, because nbgrader may copy it into a student's feedback."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from gabarito.templates.phrases import say

RESULT_FILE = "result.json"
Verdict = Literal["correct", "partial", "wrong", "blank", "error", "timeout", "memory", "manual", "grader_fault"]


class Notice(Struct, frozen=True):
    """Something that the student and the instructor should know. `text` is plain, in the course's language."""

    id: str
    text: str


def notice(id: str, language: str, /, **values: Any) -> Notice:
    return Notice(id, say(f"notices.{id}", language, **values))


class _Diagnosed(Struct, kw_only=True):
    mistake: str | None = None
    other_mistakes: list[str] = []  # further mistakes that fit the answer as well as `mistake` does

    @property
    def mistakes(self) -> list[str]:
        return [self.mistake, *self.other_mistakes] if self.mistake else []

    def name_mistakes(self, mistakes: Sequence[str]) -> None:
        self.mistake, self.other_mistakes = next(iter(mistakes), None), list(mistakes[1:])


class PartResult(_Diagnosed, omit_defaults=True):
    name: str
    typed: str
    # A true/false statement is only "answered", "blank" or "unreadable": more would be its key.
    verdict: Literal["correct", "follows", "wrong", "unreadable", "blank", "answered"]


class TaskResult(Struct, omit_defaults=True):
    groups: dict[str, bool] = {}
    failing: int | None = None  # the smallest failing case, as an index into the question's cases
    returned: str | None = None  # what the function gave there, as JSON
    raised: str | None = None
    draw: str = ""  # which of the student's sets of hidden cases was used


class ItemResult(_Diagnosed, kw_only=True):
    id: str
    score: float
    max_score: float
    verdict: Verdict
    kind: Literal["exercise", "true_false", "task", "essay", "cell"]  # a cell of a hand-written notebook
    use: str = ""
    notebook: str
    cell: str  # the name of its grade in the gradebook
    answer: str = ""  # the student's code or text
    parts: list[PartResult] = []
    task: TaskResult | None = None
    notices: list[Notice] = []
    judged_score: float | None = None  # the score before an override
    override_reason: str | None = None

    @property
    def annulled(self) -> bool:
        return any(notice.id == "annulled" for notice in self.notices)

    @property
    def needs_marker(self) -> bool:
        return self.verdict in ("manual", "grader_fault") and self.override_reason is None


class Result(Struct, kw_only=True):
    format: Literal[1] = 1
    assignment: str
    student: str
    variant_of: str  # another member of the group, when theirs was the handout submitted
    readable: bool = True  # false for a PDF, an empty file, another assignment's notebook and the like
    score: float = 0  # without manual marks, after the late penalty and the floor at zero
    max_score: float = 0
    submitted_at: datetime | None = None
    seconds_late: float = 0
    late_penalties: dict[str, float] = {}  # by notebook, as nbgrader stores them
    override_reason: str | None = None  # when the instructor set the total
    notices: list[Notice] = []
    items: list[ItemResult] = []
    unanswered: list[tuple[str, str]] = []  # notebook and cell of each untouched answer cell
    inputs: str = ""  # digest of the submission and of the settings that it was judged under
    engine: str = ""  # digest of the code that judged it

    @property
    def late_penalty(self) -> float:
        return sum(self.late_penalties.values())

    @property
    def faulty(self) -> bool:
        return any(item.verdict == "grader_fault" for item in self.items)


def read_result(folder: Path) -> Result | None:
    """The result in an autograded folder, or None when there is none that can be read."""
    try:
        return msgspec.json.decode((folder / RESULT_FILE).read_bytes(), type=Result)
    except (OSError, msgspec.DecodeError):
        return None
