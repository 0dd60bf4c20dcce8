"""Shares the judges among the receipts that wait. The database is the real queue, and a restart reads it again.

A student or group has one judge at a time. A judge that takes long stops counting as busy, so a spare one serves the
others meanwhile, and whoever made it take long goes last next time.
"""

import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from gabarito.errors import InputError
from gabarito.grader.desk.desk import Desk, log
from gabarito.grader.desk.receipts import Receipt
from gabarito.grader.desk.worker import Worker

_SLOW_SECONDS = 1.5
_SPARES = 2
_LONGEST_PAUSE = 30
_WARMED = 2  # assignments, at the start


@dataclass
class _Waiting:
    receipt: Receipt
    team: tuple[str, ...]
    failures: int = 0
    not_before: float = 0


class Queue:
    def __init__(self, desk: Desk, jobs: int, scheduler: str | None = None) -> None:
        self._desk, self._jobs, self._scheduler = desk, jobs, scheduler
        self._changed, self._stopped = threading.Condition(), threading.Event()
        self._warmed = threading.Event()
        self._waiting: list[_Waiting] = []
        self._running: dict[tuple[str, ...], float] = {}  # since when
        self._slow: set[tuple[str, ...]] = set()
        self._workers: dict[int, Worker] = {}
        self.problems: dict[str, str] = {}  # why judging last failed, by assignment

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def waiting_for(self, assignment: str) -> int:
        return sum(each.assignment == assignment for each in self._desk.receipts.queued()) if len(self) else 0

    def start(self) -> None:
        self._desk.on_receipt = self._add
        for receipt in self._desk.receipts.queued():
            self._place(receipt)
            self._add(receipt)
        for index in range(self._jobs + _SPARES):
            threading.Thread(target=self._serve, args=[index], daemon=True).start()
        threading.Thread(target=self._watch_clocks, daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._stopped.set()
            self._changed.notify_all()
        for worker in list(self._workers.values()):
            worker.stop()

    def _add(self, receipt: Receipt) -> None:
        view = self._desk.live.view()
        student, offered = view.present_id(receipt.sender), view.offered.get(receipt.assignment)
        try:
            team = offered.group_of(student) if offered else [student]
        except InputError:
            team = [student]
        with self._changed:
            self._waiting.append(_Waiting(receipt, tuple(team)))
            self._changed.notify_all()

    def _serve(self, index: int) -> None:
        is_spare = index >= self._jobs
        if is_spare:  # A cold spare would take as long to start as the code that it stands in for.
            self._warmed.wait()
        for name in self._likely_assignments()[: 1 if is_spare else _WARMED]:
            self._note(name, self._worker(index).ask("warm_up", name))
        self._warmed.set()
        while each := self._take(is_spare):
            receipt = each.receipt
            try:
                problem = self._place(receipt) or self._worker(index).ask("judge", receipt.id)
            except OSError as error:
                problem = f"cannot start a judging process: {error}"
            self._note(receipt.assignment, problem)
            with self._changed:
                is_slow = time.monotonic() - self._running.pop(each.team) > _SLOW_SECONDS
                (self._slow.add if is_slow else self._slow.discard)(each.team)
                if problem:
                    each.not_before = time.monotonic() + min(2**each.failures - 1, _LONGEST_PAUSE)
                    each.failures += 1
                    self._waiting.append(each)
                self._changed.notify_all()

    def _take(self, is_spare: bool) -> _Waiting | None:
        with self._changed:
            while not self._stopped.is_set():
                now = time.monotonic()
                quick = sum(now - since < _SLOW_SECONDS for since in self._running.values())
                stuck = len(self._running) - quick
                if not is_spare or (stuck and quick < self._jobs <= len(self._running)):
                    ready = [w for w in self._waiting if w.team not in self._running and w.not_before <= now]
                    if ready:
                        chosen = next((each for each in ready if each.team not in self._slow), ready[0])
                        self._waiting.remove(chosen)
                        self._running[chosen.team] = now
                        return chosen
                self._changed.wait(0.2 if self._waiting else None)
        return None

    def _worker(self, index: int) -> Worker:
        if index not in self._workers or not (self._workers[index].is_alive or self._stopped.is_set()):
            self._workers[index] = Worker(self._desk.live.view().course.root, self._scheduler)
        return self._workers[index]

    def _place(self, receipt: Receipt) -> str:
        view = self._desk.live.view()
        try:
            if offered := view.offered.get(receipt.assignment):
                self._desk.place(receipt, offered, view.present_id(receipt.sender))
        except (InputError, OSError) as error:
            return str(error)
        return ""

    def _note(self, name: str, problem: str) -> None:
        if not problem:
            self.problems.pop(name, None)
        elif problem != self.problems.get(name) and not self._stopped.is_set():
            self.problems[name] = problem
            log.warning("Work on %s is kept, and waits to be judged: %s", name, problem)

    def _likely_assignments(self) -> list[str]:
        """The open ones, with the nearest deadline first."""
        now = datetime.now(UTC)
        opened = [each.assignment for each in self._desk.live.view().offered.values() if each.state(now) == "open"]
        opened.sort(key=lambda each: abs((each.due - now).total_seconds()) if each.due else float("inf"))
        return [each.name for each in opened]

    def _watch_clocks(self) -> None:
        try:
            self._desk.recover()
        except (InputError, OSError) as error:
            self._note("submitted/", str(error))
        while not self._stopped.wait(1):
            try:
                self._desk.settle_quizzes(datetime.now(UTC))
            except Exception as error:  # The answers stay saved, and the next round tries again.
                self._note("timed quizzes", f"{type(error).__name__}: {error}")
            else:
                self._note("timed quizzes", "")
