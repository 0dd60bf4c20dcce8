"""What the kinds share whose answers are typed into fields."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence

from gabarito.exercises.randomness import Rng
from gabarito.grader.course.cells import field_line
from gabarito.grader.course.result import ItemResult, PartResult
from gabarito.grader.decode.answers import Answers
from gabarito.grader.kinds.explanation import AnswerRow, Explanation
from gabarito.grader.kinds.question import Answer, Field, Question
from gabarito.grader.kinds.work import Work

# Unreadable answers that a person may understand: one number among words, or a choice in the student's own words.
_DOUBTFUL = {"number": re.compile(r"\D*\d+(?:[.,]\d+)*\D*"), "choice": re.compile(r".*[^\W\d]{4}.*")}
_PERHAPS_THOUSANDS = re.compile(r"(?<![\d.,])([1-9]\d{0,2})[.,](\d{3})(?![.,]?\d)")


class TypedQuestion(Question):
    @abstractmethod
    def judge_fields(self, typed: Mapping[str, str]) -> ItemResult:
        """Scores the text typed in each field, in a notebook or on paper. A field that was not found is absent."""

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.judge_fields(self.key()).verdict != "correct":
            yield "the key does not earn full marks"
        if self.judge_fields({}).score > 0:
            yield "a blank earns credit"

    def right_answer(self, sheet: Sequence[Question]) -> Answer:
        return self.key()

    def answer_text(self, answer: Answer | None) -> str:
        typed = answer if isinstance(answer, Mapping) else {}
        return "\n".join(field_line(each.name, typed.get(each.name, ""), each.options) for each in self.fields())

    def effort(self, answers: Answers) -> int:
        return len(answers.typed[self.id])

    def judge(self, work: Work) -> ItemResult:
        result = self.judge_fields(work.answers.typed[self.id])
        if result.verdict != "correct" and (self.id in work.answers.unread or self._is_doubtful(result)):
            result.hold("needs_reading", self.language)
        return result

    def _is_doubtful(self, result: ItemResult) -> bool:
        """Whether a person might read an answer otherwise: `85.250` as thousands, or `9.5%` as 9.5 per cent."""
        typed = {part.name: part.typed for part in result.parts}
        for name, text in ((part.name, part.typed) for part in result.parts if part.verdict == "wrong"):
            for other in {_PERHAPS_THOUSANDS.sub(r"\1\2", text), re.sub(r"\\?%", "", text)} - {text}:
                if self.judge_fields(typed | {name: other}).score > result.score:
                    return True
        unreadable = [part for part in result.parts if part.verdict == "unreadable"]
        doubtful = ((_DOUBTFUL.get(self.forms()[part.name]["kind"]), part.typed) for part in unreadable)
        return any(pattern and pattern.fullmatch(text) for pattern, text in doubtful)

    def judge_paper(self, work: Work) -> ItemResult:
        return self.judge(work)

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        rows = self.answer_rows(result, show_keys=show_keys, show_score=show_score)
        return Explanation(rows, solution=self.solution() if show_keys else "")

    def answer_rows(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> list[AnswerRow]:
        parts, key = {part.name: part for part in result.parts}, self.key() if show_keys else {}
        rows = []
        for asked in self.fields():
            # With no part, the answer was never read, and calling it blank would blame the student.
            part = parts.get(asked.name) or PartResult(asked.name, "", "answered")
            # Blank and unreadable say nothing of the key: the handout's own check tells as much.
            is_told = show_score and not (result.verdict == "manual" and part.verdict == "wrong")
            verdict = part.verdict if is_told or part.verdict in ("blank", "unreadable") else "answered"
            row = AnswerRow(asked.name, asked.question, part.typed, verdict, key=key.get(asked.name))
            if asked.form.get("any_text") and verdict == "correct":  # A guess earns its credit even if it was wrong.
                row.verdict = "guessed"
            row.mistake = self.mistake_text(part.mistakes) if is_told else ""
            rows.append(row)
        return rows

    def simulated_answer(self, right: Answer, ability: float, rng: Rng) -> Answer:
        key = self.key()
        return {
            each.name: key[each.name] if rng.random() < ability**0.5 else self._slip(each, key[each.name], rng)
            for each in self.fields()
        }

    def _slip(self, asked: Field, right: str, rng: Rng) -> str:
        wrong = [option for option in asked.options if option != right]
        return str(rng.pick(wrong)) if wrong else ""
