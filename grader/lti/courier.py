"""Does all the talking to platforms, in a process of its own, so that no receipt ever waits for one."""

import logging
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.generate import generate_for_newcomers
from gabarito.grader.course.cores import follow_parent
from gabarito.grader.desk.desk import Desk, log
from gabarito.grader.desk.view import View
from gabarito.grader.lti.contexts import note_columns, note_members
from gabarito.grader.lti.errors import LtiError, told
from gabarito.grader.lti.following import Following, RosterChanged
from gabarito.grader.lti.grades import ColumnPass
from gabarito.grader.lti.keys import ToolKey, read_keys
from gabarito.grader.lti.launching import forget_old_launches
from gabarito.grader.lti.records import Context, Platform, Records
from gabarito.grader.lti.services import Services, Tokens

READING_PAUSE = timedelta(minutes=5)
_SHORTEST_REST, _REST_TO_WORK = 3, 20  # Looking for changed grades takes at most a twentieth of a core.


class Courier:
    def __init__(self, desk: Desk, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self._desk, self._records, self._clock = desk, Records(desk.store), clock
        self._tokens: Tokens = {}
        self._followed: View | None = None

    def run(self) -> None:
        grades_due = 0.0
        while True:
            try:
                if self.read_platforms() or time.monotonic() >= grades_due:
                    began = time.process_time()
                    more = self.send_grades()
                    rest = max(_SHORTEST_REST, _REST_TO_WORK * (time.process_time() - began))
                    grades_due = 0 if more else time.monotonic() + rest
            except (InputError, OSError) as error:
                log.warning("Platforms have to wait: %s", error)
                time.sleep(30)
            time.sleep(0.5)

    def read_platforms(self) -> bool:
        """Reads the courses that are due, and makes the roster follow. Returns whether there was anything to do."""
        now, view, linked = self._clock(), self._desk.live.view(), self._records.linked()
        due = [
            each for each in linked.values() if each.asked_at > each.synced_at or now > each.synced_at + READING_PAUSE
        ]
        if not due and (view is self._followed or not linked):
            return False
        forget_old_launches(self._records, now)
        problems = {each.key: self._read(each, view, now) for each in due}
        own: list[str] = []
        try:
            with self._noting(own, view):
                Following(self._records, view, now).run()
        except RosterChanged:
            return False
        self._followed = view = self._desk.live.view()
        for offered in view.offered.values():
            issued = offered.sheets.issued
            if issued and view.roster.keys() - issued.keys() and offered.state(now) in ("open", "not_yet"):
                with self._noting(own, view):
                    generate_for_newcomers(view.course, offered.assignment)
        for key, theirs in problems.items():
            self._records.contexts.update(key, synced_at=now, problem=" ".join(dict.fromkeys(theirs + own)))
        return True

    def send_grades(self) -> bool:
        """Returns whether more is ready to be sent."""
        more = False
        for column in self._records.columns.all():
            self.read_platforms()  # Somebody may be waiting to get in.
            view, context = self._desk.live.view(), self._records.linked().get(column.context)
            if context and (platform := self._records.platforms.get(context.platform)):
                problems: list[str] = []
                with self._noting(problems, view):
                    services = self._services(platform, context, view)
                    more |= ColumnPass(self._desk, self._records, view, column, services, self._clock).run()
                self._records.columns.update(column.key, problem=" ".join(problems))
        return more

    def _read(self, context: Context, view: View, now: datetime) -> list[str]:
        records, problems = self._records, list[str]()
        if platform := records.platforms.get(context.platform):
            services = self._services(platform, context, view)
            if context.members_url:
                with self._noting(problems, view):
                    note_members(records, self._desk.links, platform, context, services.members())
            if context.columns_url:
                with self._noting(problems, view):
                    known = [each for each in records.columns.all() if each.context == context.key]
                    note_columns(records, context, services.columns(), known)
            if now > platform.keys_read_at + READING_PAUSE:
                with self._noting(problems, view):
                    read_keys(records, platform, now)
        return problems

    def _services(self, platform: Platform, context: Context, view: View) -> Services:
        return Services(platform, context, ToolKey(self._desk.store, view.course.secret), self._tokens)

    @staticmethod
    @contextmanager
    def _noting(problems: list[str], view: View) -> Iterator[None]:
        """One step's failure is told to the instructor, and stops no other step."""
        try:
            yield
        except RosterChanged:
            raise
        except (LtiError, InputError, OSError) as error:
            problems.append(told(error, view.course.settings.language))
        except Exception as error:
            log.exception("Talking to a platform failed.")
            problems.append(f"{type(error).__name__}: {error}")


class CourierProcess:
    """Keeps a courier running from the moment that a course is linked."""

    def __init__(self, desk: Desk) -> None:
        self._records, self._root = Records(desk.store), desk.live.view().course.root
        self._stopped = threading.Event()
        self._process: BaseProcess | None = None

    def start(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if self._process:
            self._process.terminate()

    def _watch(self) -> None:
        while not self._stopped.wait(1):
            with suppress(InputError, OSError):
                if self._records.linked():
                    # The server has threads, so it must not fork.
                    spawn = multiprocessing.get_context("spawn")
                    process = spawn.Process(target=_work, args=(self._root, os.getpid()), daemon=True)
                    process.start()
                    self._process = process
                    process.join()
                    self._stopped.wait(10)


def _work(root: Path, parent: int) -> None:
    if sys.platform == "linux":
        follow_parent(parent)
        os.nice(5)
    logging.basicConfig(format="%(asctime)s %(message)s")
    with suppress(KeyboardInterrupt):
        Courier(Desk(root)).run()
