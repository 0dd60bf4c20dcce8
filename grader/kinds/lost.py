"""Stands for a question that cannot be rebuilt as it was handed out. Judging it is a `grader_fault`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from gabarito.errors import InputError
from gabarito.grader.course.issued import Issued
from gabarito.grader.course.result import ItemResult
from gabarito.grader.decode.answers import Answers
from gabarito.grader.kinds.question import Answer, Changed, Origin, Question
from gabarito.grader.kinds.work import Work


class LostQuestion(Question):
    kind = "lost"

    def __init__(self, origin: Origin, fault: str) -> None:
        super().__init__(origin)
        self.fault = fault
        with suppress(InputError):  # Its grade must still go on the right cell, if the item can be found at all.
            self.answered_in_text = origin.store.kind_of(origin.slot.uses[0]).answered_in_text

    @classmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        return cls(origin, "it was never handed out")

    @property
    def use(self) -> str:
        return self.slot.settings.use

    @property
    def title(self) -> str:
        return self.id

    def statement(self) -> str:
        return ""

    def solution(self) -> str:
        return ""

    def right_answer(self, sheet: Sequence[Question]) -> Answer:
        return ""

    def answer_text(self, answer: Answer | None) -> str:
        return ""

    def effort(self, answers: Answers) -> int:
        return 0

    def judge(self, work: Work) -> ItemResult:
        raise Changed(self.fault)

    def judge_paper(self, work: Work) -> ItemResult:
        return self.judge(work)
