"""The judge's side of a run in which it answers a student's calls to their wrong prerequisites."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from gabarito.grader.execute.inside.wire import Answer, Ask, Prerequisite
from gabarito.grader.execute.process import Process, Stopped

Oracle = Callable[[list[Any]], bytes]  # gives the answer pickled, or nothing to decline


class Oracles:
    def __init__(self, needs: list[Prerequisite], oracles: Mapping[str, Oracle], seconds: float) -> None:
        self.needs, self._oracles = needs, oracles
        self._seconds_left = seconds  # of our own work in answering
        self.have_answered = False

    def answer(self, process: Process, question: Ask) -> None:
        if question.task not in self._oracles:
            raise Stopped("crash")
        if self._seconds_left < 0:
            raise Stopped("cpu")
        began = time.thread_time()
        process.send(Answer(answer := self._oracles[question.task](question.arguments)))
        self._seconds_left -= time.thread_time() - began
        self.have_answered |= bool(answer)
