"""What the graders of generated and of hand-written notebooks have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from gabarito.grader.course.result import Notice, Result, Verdict
from gabarito.grader.decode.notebook import Notebook
from gabarito.grader.decode.written import Alignment
from gabarito.grader.execute.sandbox import Sandbox
from gabarito.grader.judge.job import Job, Plan
from gabarito.grader.judge.model import ModelCheck


@dataclass
class Judging:
    """One submission on its way through the graders."""

    job: Job
    result: Result
    files: dict[str, bytes] = field(default_factory=dict)  # for the folder that its code runs in
    faults: dict[str, str] = field(default_factory=dict)  # the items that the model solution fails because of us
    notebooks: dict[str, Notebook] = field(default_factory=dict)  # by file name, those that nobody has claimed
    unreadable: dict[str, Notice] = field(default_factory=dict)  # files that should be notebooks, and why they are not
    claimed: dict[str, tuple[Alignment, bytes]] = field(default_factory=dict)  # hand-written ones, with their files
    recognised: bool = False  # whether any notebook has turned out to belong to the assignment
    autograded: dict[str, bytes] = field(default_factory=dict)  # by file name


class NotebookGrader(ABC):
    def __init__(self, plan: Plan, sandbox: Sandbox) -> None:
        self._plan, self._sandbox = plan, sandbox
        self._language = plan.assignment.language

    @property
    @abstractmethod
    def runs_code(self) -> bool: ...

    @abstractmethod
    def check_model(self, check: ModelCheck) -> None:
        """Judges the model solutions, and notes the items that they fail."""

    def claim(self, judging: Judging) -> None:  # noqa: B027 (a grader may just take what the others leave)
        """Takes its own notebooks out of `judging.notebooks`, before any grader judges."""

    @abstractmethod
    def judge(self, judging: Judging) -> None:
        """Adds its items and notices to the result, and its autograded notebooks."""

    @abstractmethod
    def leave_unjudged(self, judging: Judging, verdict: Verdict) -> None:
        """Gives all of its items this verdict, with a notebook in which a person can mark them."""
