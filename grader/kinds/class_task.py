"""Class tasks: the student writes a class, whose instances go through hidden sequences of calls."""

from dataclasses import dataclass
from typing import Any

from gabarito.exercises.class_tasks import ClassTask
from gabarito.exercises.standalone.values import brief, with_imports
from gabarito.exercises.visible import visible_check
from gabarito.grader.course.result import ItemResult
from gabarito.grader.kinds.explanation import Explanation
from gabarito.grader.kinds.task import TaskQuestion
from gabarito.grader.kinds.task.judging import Failing, FunctionJudge, Trial
from gabarito.templates.phrases import say


class ClassJudge(FunctionJudge):
    way = "class"

    def failing(self, trial: Trial) -> Failing:
        """A sequence that also fails with nothing run before it, as it must when the student pastes it."""
        smallest = {self._cases[index].group: index for index in reversed(trial.assessment.failed)}
        mistakes = trial.assessment.mistakes
        for index in sorted(smallest.values(), key=trial.assessment.failed.index):
            alone = self._call(trial.version, slice(index, index + 1)).outcomes
            if alone and not self._is_right(index, alone[0]):
                return Failing(index, alone[0], mistakes)
            mistakes = ["shares_state"]
        return super().failing(trial)


@dataclass
class ClassTaskQuestion(TaskQuestion):
    kind = "class_task"
    judge_class = ClassJudge
    item: ClassTask

    def examples(self) -> str:
        pairs = zip(self.item.examples(), visible_check(self.item)["examples"], strict=True)
        return "\n\n".join(f"{self.item.call_text(case)}\n# {brief(example['answer'])}" for case, example in pairs)

    def visible_check(self) -> dict[str, Any]:
        check = visible_check(self.item)
        examples = [
            example | {"call": with_imports(self.item.pasteable(case)), "summary": case[0].replace("\n", "; ")}
            for case, example in zip(self.item.examples(), check["examples"], strict=True)
        ]
        return check | {"way": "class", "examples": examples}

    def paper_statement(self) -> str:
        return (
            f"{self.statement()}\n\n{say('handout.methods', self.language)}\n\n```python\n{self.item.stub('...')}\n```"
        )

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        explanation = super().explain(result, show_keys=show_keys, show_score=show_score)
        if explanation.advice == "failure":
            explanation.advice = "failing_calls"
        return explanation
