"""Essays: the student writes text, and a person marks it against a rubric."""

from collections.abc import Sequence
from typing import Any, Self

from gabarito.exercises.text import Item
from gabarito.grader.course.issued import Issued
from gabarito.grader.course.result import ItemResult
from gabarito.grader.decode.answers import Answers
from gabarito.grader.kinds.question import Answer, CatalogueQuestion, Origin, Question
from gabarito.grader.kinds.quiz import QuizForm
from gabarito.grader.kinds.work import Work
from gabarito.templates.phrases import say


class EssayQuestion(CatalogueQuestion):
    kind = "essay"
    score_reveals_key = False
    marked_by_hand = True
    answered_in_text = True

    @classmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        return cls(origin, origin.store.catalogue.get(issued.use))

    def statement(self) -> str:
        text = self.item.text(self.language)
        return self._rendered(text.statement, rubric=text.show_rubric)

    def solution(self) -> str:
        text = self.item.text(self.language)
        return self._rendered(text.solution, rubric=not text.show_rubric)

    def solution_for_marker(self) -> str:
        return self._rendered(self.item.text(self.language).solution, rubric=True)

    def criteria(self) -> list[str]:
        return criteria_of(self.item, self.language)

    def right_answer(self, sheet: Sequence[Question]) -> Answer:
        return self._rendered(self.item.text(self.language).solution, rubric=False)

    def answer_text(self, answer: Answer | None) -> str:
        return f"\n{answer or say('handout.your_text', self.language)}"

    def effort(self, answers: Answers) -> int:
        return bool(self._read(answers))

    def judge(self, work: Work) -> ItemResult:
        text = self._read(work.answers)
        # The essay may be in a cell of the student's own, and only a person can tell.
        elsewhere = any(each.section == self.id or each.cell.type != "code" for each in work.added_cells)
        result = self.result(0, "manual" if text or elsewhere else "blank")
        result.answer = text[:100_000]
        return result

    def quiz_form(self) -> QuizForm:
        return QuizForm()

    def _read(self, answers: Answers) -> str:
        return answers.text(self.id, placeholder="your_text")

    def _rendered(self, source: str, *, rubric: bool) -> str:
        markdown = self.item.render(source, self.language)
        return (with_rubric(markdown, self.item, self.language) if rubric else markdown).strip()


def criteria_of(item: Item, language: str, /, **values: Any) -> list[str]:
    return [item.render(criterion, language, values) for criterion in item.text(language).rubric]


def with_rubric(markdown: str, item: Item, language: str, /, **values: Any) -> str:
    criteria = [f"- {criterion}" for criterion in criteria_of(item, language, **values)]
    return f"{markdown}\n\n{say('handout.rubric', language)}\n\n" + "\n".join(criteria) if criteria else markdown
