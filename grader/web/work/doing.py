"""Does one chore, and keeps the instructor's page informed."""

import os
import shutil
import sys
import time
import traceback
from functools import cached_property
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.grader.api.accounts import Section, Tone
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.desk.chores import Chores, Status
from gabarito.grader.desk.store import Store
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.web.work import GIVEN, MADE, Outcome, Request
from gabarito.templates.causes import worded
from gabarito.templates.phrases import say

_NICENESS = 10  # Receipts, pages and the judging of receipts go first.
_SECONDS_BETWEEN_NOTES = 0.5


class Work:
    """What an action has at hand."""

    def __init__(self, root: Path, id: int) -> None:
        self.root, self.store, self._id = root, Store(root), id
        self.chores, self.outcome, self._noted_at = Chores(self.store), Outcome(), 0.0
        self.folder = self.chores.folder(id)
        self.request = msgspec.json.decode(self.chores.request(id), type=Request)
        self.name = self.chores.assignment_of(id)

    def opened(self) -> tuple[Course, Assignment]:
        """Read afresh, since an earlier step may have changed the settings."""
        course = Course(self.root)
        return course, course.assignment(self.name)

    @cached_property
    def language(self) -> str:
        return Course(self.root).settings.language

    def given(self, field: str) -> list[Path]:
        return sorted((self.folder / GIVEN / field).glob("*"))

    def offer(self, name: str, content: bytes) -> None:
        write_file(self.to_offer(name), content)

    def to_offer(self, name: str) -> Path:
        """Where to write the file that the instructor downloads."""
        self.outcome.file = name
        (self.folder / MADE).mkdir(exist_ok=True)
        return self.folder / MADE / name

    def begin(self, step: str) -> None:
        self.chores.note(self._id, step=step, done=0, total=0)

    def progress(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._noted_at > _SECONDS_BETWEEN_NOTES:
            self.chores.note(self._id, done=done, total=total)
            self._noted_at = time.monotonic()

    def say(self, phrase: str, /, **values: object) -> str:
        return say(f"staff.{phrase}", self.language, **values)

    def worded(self, text: str | Exception) -> str:
        try:
            return worded(text, self.language)
        except (InputError, OSError):  # The error may be that the course cannot be read.
            return str(text)

    def tell_line(self, line: str, tone: Tone = "plain") -> None:
        self.tell([Section([line], tone=tone)])

    def tell(self, account: list[Section]) -> None:
        """It is stored at once, so that it is not lost if a later step kills the process."""
        for each in account:
            if each.lines:
                lines = [self._without_folders(self.worded(line)) for line in each.lines]
                self.outcome.account.append(Section(lines, each.title, each.tone))
        self.chores.note(self._id, outcome=msgspec.json.encode(self.outcome))

    def _without_folders(self, line: str) -> str:
        """The instructor knows an upload by its own name, and the course's files by their place in it."""
        uploads = list((self.folder / GIVEN).glob("*"))
        for folder in (*uploads, *(each.relative_to(self.root) for each in uploads), self.root):
            line = line.replace(f"{folder}{os.sep}", "")
        return line.encode(errors="replace").decode()


def give_way() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)


def perform(root: Path, id: int) -> None:
    work = Work(root, id)
    with work.chores.lock(id):
        status: Status = "failed"
        try:
            _take_steps(work)
            status = "asking" if work.outcome.proposal else "done"
        except CannotConfine as reason:
            work.tell_line(reason.explained(), "fault")
        except (InputError, OSError) as error:
            work.tell_line(work.worded(error), "fault")
        except Exception as error:
            traceback.print_exc()
            work.tell_line(f"{type(error).__name__}: {error}", "fault")
        shutil.rmtree(work.folder / GIVEN, ignore_errors=True)
        work.chores.note(id, status=status, outcome=msgspec.json.encode(work.outcome))


def _take_steps(work: Work) -> None:
    # These are imported here because they are slow to load, and the lock must be held by then.
    from gabarito.grader.web.work.actions import ACTIONS
    from gabarito.grader.web.work.amending import amend

    steps = amend(work, work.request.amendment) if work.request.amendment else work.request.steps
    for step in steps:
        work.begin(step.action)
        ACTIONS[step.action](work, **step.options)
