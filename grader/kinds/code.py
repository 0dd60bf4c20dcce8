"""What the kinds that run a student's function or class have in common."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.code_item import CodeItem
from gabarito.exercises.standalone.marks import definition_of
from gabarito.grader.course.assignment import Assignment, Slot
from gabarito.grader.course.cells import Asked
from gabarito.grader.course.issued import Issued
from gabarito.grader.course.libraries import install_command
from gabarito.grader.course.result import ItemResult, Notice, Verdict, notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.decode.answers import Answers, student_text
from gabarito.grader.execute.program import Calls, Program, Version
from gabarito.grader.execute.refusals import refusal_notices
from gabarito.grader.kinds.digests import canonical, keyed_digest
from gabarito.grader.kinds.question import Answer, CatalogueQuestion, Changed, Origin, Question
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.kinds.work import MissingLibrary, Work
from gabarito.templates.phrases import say

VERDICT_WHEN_STOPPED: dict[str, Verdict] = {
    "cpu": "timeout",
    "wall": "timeout",
    "memory": "memory",
    "disk": "error",
    "crash": "error",
}
_TALLEST_FRAME_MM = 240
_UNWRITTEN = "raise NotImplementedError"
_EMPTY_FUNCTION = rf"\(.*\):\s*(?:#\s*)?{_UNWRITTEN}\b"


@dataclass
class CodeQuestion(CatalogueQuestion):
    runs_code = True
    item: CodeItem

    @classmethod
    def check_slot(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> None:
        super().check_slot(slot, use, assignment, store)
        if any(use in other.uses and other.settings is not slot.settings for other in assignment.slots):
            raise InputError(f"the task '{use}' is used twice, and a notebook has one function of a name.")

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if not definition_of(self.use).search(self.item.entry.code):
            yield f"the model solution's `code` must have `{self.item.stub('').splitlines()[0]}`"

    @classmethod
    def draw(cls, origin: Origin, use: str, earlier: Sequence[Question]) -> Self:
        return cls(origin, cast(CodeItem, origin.store.catalogue.get(use)))

    @classmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        question = cls.draw(origin, issued.use, [])
        if question.record().content != issued.content:
            raise Changed("its data is no longer what was handed out")
        return question

    def record(self) -> Issued:
        given = self.given()
        return Issued(self.use, self.edition, content=keyed_digest(self.origin.seed, canonical(given)) if given else "")

    def given(self) -> dict[str, Any]:
        """Values that describe the data that the student was handed, which must not change afterwards."""
        return {}

    @property
    def limits(self) -> Limits:
        return self.slot.limits

    def limits_of_at_least(self, seconds: float) -> Limits:
        """The slot's limits with more time, unless the assignment sets the time for this item itself."""
        longer = {
            name: max(seconds, getattr(self.slot.limits, name))
            for name in ("cpu_seconds", "wall_seconds")
            if not getattr(self.slot.settings, name)
        }
        return msgspec.structs.replace(self.slot.limits, **longer)

    def right_answer(self, sheet: Sequence[Question]) -> Answer:
        return self.item.entry.code.strip()

    def answer_text(self, answer: Answer | None) -> str:
        return str(answer or self.item.stub(f"# {say('handout.your_code', self.language)}\n{_UNWRITTEN}"))

    def paper_space(self) -> tuple[str, int]:
        # Handwriting takes about 8 mm a line, and a student needs more lines than the model solution.
        height = min(_TALLEST_FRAME_MM, 35 + 10 * len(self.item.entry.code.strip().splitlines()))
        return self.item.stub("").splitlines()[0], height

    def asked(self) -> Asked:
        return Asked(self.id, self.title, {}, self.use)

    def effort(self, answers: Answers) -> int:
        sources = (placed.cell.source for placed in answers.cells)
        return any(definition_of(self.use).search(each) and "NotImplementedError" not in each for each in sources)

    def judge(self, work: Work) -> ItemResult:
        program, own = work.program(), work.answers.own(self.id)
        own_cells = [n for n, source in enumerate(program.cells) if any(cell.source in source for cell in own)]
        versions = program.versions(self.use, own_cells)
        result = self.judge_definitions(work, program, versions) if versions else self._undefined(program)
        if len({version.cell for version in versions}) > 1:
            result.notices.append(notice("several_definitions", self.language, item=self.use))
        if result.verdict != "correct" and self._has_other_work(work.answers):
            result.hold("no_such_function", self.language, function=self.use)
            result.answer = result.answer or "\n\n".join(cell.source for cell in own)[:100_000]
        return result

    @abstractmethod
    def judge_definitions(self, work: Work, program: Program, versions: list[Version]) -> ItemResult:
        """Judges the best of the fair readings of the student's definition. There is at least one."""

    def obstacles(self, program: Program, calls: Calls, errors: Sequence[str]) -> list[Notice]:
        """What the sandbox refused to calls that failed. Raises `MissingLibrary` if the machine is to blame."""
        # The name that it lacks may be one that another task's cell failed to import.
        unresolved = any(error.startswith("NameError") for error in errors)
        if errors:
            self._raise_if_missing(calls.missing | (program.missing if unresolved else set()))
        return refusal_notices([*program.refusals(None if unresolved else self.use), *calls.refusals], self.language)

    def model_cells(self) -> list[str]:
        return self.item.model_cells() if self.item.entry.code else []

    def runaway_answer(self) -> Answer:
        return self.item.stub("while True:\n    pass")

    def _undefined(self, program: Program) -> ItemResult:
        if not (error := program.error_of(self.use)):
            return self.result(0, "timeout" if program.gave_up else "blank")
        self._raise_if_missing(program.missing)
        result = self.result(0, "error")
        result.answer = program.broken_source_of(self.use)
        result.notices = [notice("not_defined", self.language, item=self.use, error=error)]
        result.notices += refusal_notices(program.refusals(), self.language)
        return result

    def _raise_if_missing(self, modules: set[str]) -> None:
        for module in sorted(modules):
            if command := install_command(module, self.origin.assignment.course_settings.libraries):
                raise MissingLibrary(
                    f"the course allows {module}, which this machine lacks. Run `{command}` and grade again"
                )

    def _has_other_work(self, answers: Answers) -> bool:
        """Whether there is work on it, though no cell defines it. It may have another name, say."""
        empty_class = rf"class {self.use}:(?:\s*def \w+{_EMPTY_FUNCTION})++(?!\s*\n[ \t]+\S)"
        stub = re.compile(rf"^(?:def {self.use}{_EMPTY_FUNCTION}|{empty_class})", re.MULTILINE)
        definition = re.compile(rf"^[ \t]*(?:(?:def|class) {self.use}\b|{self.use} ?=)", re.MULTILINE)
        added_method = re.compile(rf"^{self.use}\.\w+ *=", re.MULTILINE)
        own = answers.own(self.id)
        others = [placed.cell for placed in answers.cells if placed.cell.type == "code" and not placed.given]
        texts = [stub.sub("", student_text(cell.source, "your_code")).strip() for cell in (*own, *others)]
        worked = any(texts[: len(own)]) or any(map(added_method.search, texts))
        return worked and not any(map(definition.search, texts))
