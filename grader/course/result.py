"""`result.json`. It holds no key, because nbgrader may copy it into a student's feedback."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from gabarito.grader.course.result_format_1 import upgraded
from gabarito.grader.course.rulings import Rulings
from gabarito.grader.course.scanned import SCAN_TRIAL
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
    after: int | None = None  # a case that must be run first, for that one to fail
    input_digest: str = ""  # of those two cases, because another version may draw others at the same indices
    returned: str | None = None  # what the function gave there, as JSON
    raised: str | None = None
    draw: str = ""  # which of the student's sets of hidden cases was used
    metric: float | None = None  # of a model's predictions; it is under the same embargo as the score
    shown: str = ""  # a digest of the outputs that a person marks


class ItemResult(_Diagnosed, kw_only=True):
    id: str
    score: float
    max_score: float
    verdict: Verdict
    kind: str  # the kind of item, or "cell" in a hand-written notebook
    use: str = ""
    notebook: str
    cell: str  # the name of its grade in the gradebook
    answer: str = ""  # the student's code or text
    parts: list[PartResult] = []
    task: TaskResult | None = None
    notices: list[Notice] = []
    score_reveals_key: bool = True
    costly_blanks: int = 0  # the blanks that a rule took points off for

    @property
    def name(self) -> str:
        """Its id within its notebook, which is also the name of the cell that comments go on."""
        return self.id.removeprefix(f"{self.notebook}/")

    def hold(self, reason: str, language: str, **values: object) -> None:
        """Leaves the score to a marker. `reason` is the id of the notice that says why."""
        self.verdict = "manual"
        self.notices.append(notice(reason, language, item=self.id, **values))

    @property
    def annulled(self) -> bool:
        return any(notice.id == "annulled" for notice in self.notices)


class Result(Struct, kw_only=True):
    """What the judge found. Marks, overrides and lateness never change it: `keep.total.add_up` combines them."""

    assignment: str
    student: str
    variant_of: str  # another member of the group, when theirs was the handout submitted
    readable: bool = True  # false for a PDF, an empty file, another assignment's notebook and the like
    notices: list[Notice] = []
    items: list[ItemResult] = []
    unanswered: list[tuple[str, str]] = []  # notebook and cell of each untouched answer cell

    @property
    def is_trial(self) -> bool:
        return any(each.id == SCAN_TRIAL for each in self.notices)

    @property
    def faulty(self) -> bool:
        return any(item.verdict == "grader_fault" for item in self.items)


class StoredResult(Result, kw_only=True):
    """`result.json`: the judged result, and what `grade` notes beside it."""

    format: Literal[2] = 2
    submitted_at: datetime | None = None
    inputs: str = ""  # digest of the submission and of the settings that it was judged under
    engine: str = ""  # digests of the code that judged it and, after a colon, of the rules that it followed
    # The rulings at the last `grade`, so that the next one can say what changed. Totals use the current rulings.
    rulings: Rulings = Rulings()
    unsettled: list[str] = []  # the notices that could hold the total back then, by id
    # The total under those rulings, without manual marks. It is written for other programs, and we never read it.
    score: float = 0
    max_score: float = 0


def read_result(folder: Path) -> StoredResult | None:
    """The result in an autograded folder, or None when there is none that can be read."""
    try:
        data = msgspec.json.decode((folder / RESULT_FILE).read_bytes())
        return msgspec.convert(upgraded(data) if data["format"] == 1 else data, StoredResult)
    except (OSError, msgspec.DecodeError, ValueError, KeyError, TypeError, AttributeError):
        return None
