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
        """Calls that also fail with nothing run before them, as they must when the student pastes them."""
        failed, mistakes = trial.assessment.failed, trial.assessment.mistakes
        smallest = {self._cases[index].group: index for index in reversed(failed)}
        tries: list[tuple[int | None, int]] = [(None, index) for index in sorted(smallest.values(), key=failed.index)]
        # If each passes alone, then an earlier case left something behind: usually the first, or the latest.
        tries += [(after, failed[0]) for after in (0, failed[0] - 1) if failed[0]]
        for after, index in tries:
            which = [index] if after is None else [after, index]
            outcomes = self._call(trial.version, which).outcomes
            if len(outcomes) == len(which) and not self._is_right(index, outcomes[-1]):
                return Failing(index, outcomes[-1], mistakes, after)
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
