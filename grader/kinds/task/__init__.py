"""Tasks: the student writes a function, which is called on hidden cases of their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from gabarito.exercises.randomness import Rng
from gabarito.exercises.seeds import derive
from gabarito.exercises.standalone.values import brief, with_imports
from gabarito.exercises.tasks import Case, Task
from gabarito.exercises.validation import Findings, model_function, outcomes_of, stress
from gabarito.exercises.visible import visible_check
from gabarito.grader.course.assignment import ItemSettings
from gabarito.grader.course.result import ItemResult
from gabarito.grader.execute.program import Program, Version
from gabarito.grader.kinds.code import CodeQuestion
from gabarito.grader.kinds.explanation import Explanation, Helper
from gabarito.grader.kinds.question import Answer, Question
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.kinds.task.failure import failure_of
from gabarito.grader.kinds.task.judging import FunctionJudge
from gabarito.grader.kinds.work import Work
from gabarito.templates.phrases import say

_SLIPS = [
    ("np.log(", "np.log2("),
    ("0.5 * ", ""),
    ("1 - ", ""),
    ("-np.sum", "np.sum"),
    ("median", "mean"),
    (" < best", " > best"),
]


@dataclass
class TaskQuestion(CodeQuestion):
    kind = "task"
    score_reveals_key = False  # The cases change with the code, so there is no key to find by trial.
    judge_class: ClassVar[type[FunctionJudge]] = FunctionJudge
    item: Task

    @classmethod
    def stress(cls, settings: ItemSettings, store: ItemStore, seeds: int) -> Findings:
        return stress(store.catalogue.get(settings.use), seeds)

    @property
    def shortcuts(self) -> Sequence[str]:
        """The library calls that earn no credit."""
        return () if self.origin.assignment.allow_library_shortcuts else self.item.shortcuts

    def cases(self, draw: str = "") -> list[Case]:
        """The student's hidden cases. Each `draw` gives other ones."""
        return self.item.cases(derive(self.origin.seed, draw) if draw else self.origin.seed)

    def statement(self) -> str:
        examples = "```python\n" + with_imports(self.examples()) + "\n```"
        rule = [say("handout.no_shortcuts", self.language)] if self.shortcuts else []
        return "\n\n".join(
            [self.item.statement(self.language), *rule, say("handout.examples", self.language), examples]
        )

    def examples(self) -> str:
        """The visible cases as code, each with a right result."""
        return "\n".join(
            f"{self.use}({', '.join(example['arguments'].values())})\n# {brief(example['answer'])}"
            for example in visible_check(self.item)["examples"]
        )

    def solution(self) -> str:
        helpers = [f"{helper.heading}\n\n{helper.solution}" for helper in self._helpers()]
        heading = [say("handout.builds_on", self.language)] if helpers else []
        return "\n\n".join([self.item.solution(self.language), *heading, *helpers])

    def right_answer(self, sheet: Sequence[Question]) -> Answer:
        asked = {question.use for question in sheet}
        helpers = [task for task in self.item.prerequisites() if task.id not in asked]
        return "\n\n\n".join(task.entry.code.strip() for task in (*helpers, self.item))

    def visible_check(self) -> dict[str, Any]:
        return visible_check(self.item)

    def prerequisites(self) -> list[str]:
        return [task.id for task in self.item.prerequisites()]

    def judge_definitions(self, work: Work, program: Program, versions: list[Version]) -> ItemResult:
        wrong_needs = [need for need in self.item.prerequisites() if need.id in work.missed]
        # Other code gets other cases, so nothing is gained by memorising the failing input of earlier feedback.
        judge = self.judge_class(self, self.item, self.cases(program.digest), self.shortcuts, program)
        return judge.judge(versions, wrong_needs)

    def model_passes_unconfined(self) -> bool:
        """The model solution is the instructor's code, so it may run in this process, like the reference."""
        try:
            cases = self.cases()
            return self.item.assess(cases, outcomes_of(model_function(self.item), cases)).share == 1
        except Exception:
            return False

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        explanation = Explanation(mistake=self.mistake_text(result.mistakes))
        if show_keys:
            explanation.solution, explanation.helpers = self.item.solution(self.language), self._helpers()
        groups, failure, input_is_gone = self._groups(result), None, False
        if result.task and result.task.failing is not None:
            failure = failure_of(self.item, self.cases(result.task.draw), result, self.language, show_keys)
            input_is_gone = failure is None
        own_mistake = _fails_despite_help(result)
        explanation.details = {
            # When the ordinary cases fail, the edges fail for the same reason, and listing them would mislead.
            "groups": groups if groups and groups[0][1] else groups[:1],
            "failure": failure,
            "input_is_gone": input_is_gone,
            "own_mistake": own_mistake,
        }
        if result.mistake == "library_shortcut":
            explanation.advice = "shortcut"
        elif own_mistake:
            explanation.advice = "own_mistake"
        elif failure and failure.when == "alone":
            explanation.advice = "failure"
        return explanation

    def explain_briefly(self, result: ItemResult) -> list[str]:
        lines, groups = [], self._groups(result)
        if text := self.mistake_text(result.mistakes):
            lines.append(f"{say('feedback.mistake', self.language)}: {text}")
        if len(groups) > 1:
            lines += [f"{'✓' if passed else '✗'} {name}" for name, passed in groups]
        if result.task and result.task.raised:
            lines.append(f"{say('feedback.raised', self.language)} {result.task.raised}")
        if _fails_despite_help(result):
            lines.append(say("feedback.own_mistake", self.language))
        return lines

    def _text_of_mistake(self, mistake: str) -> str | None:
        return self.item.mistake_text(mistake, self.language)

    def simulated_answer(self, right: Answer, ability: float, rng: Rng) -> Answer:
        slips = slips_of(str(right))
        return str(rng.pick(slips)) if slips and rng.random() > ability else right

    def _helpers(self) -> list[Helper]:
        """The prerequisites that the model solution calls, directly or through each other."""
        code, helpers = self.item.entry.code, []
        for task in reversed(self.item.prerequisites()):
            if re.search(rf"\b{task.id}\b", code):
                code += task.entry.code
                heading = f"`{task.id}({', '.join(task.parameters)})`: {task.text(self.language).title}"
                helpers.append(Helper(task.id, heading, f"```python\n{task.entry.code.strip()}\n```"))
        return helpers

    def _groups(self, result: ItemResult) -> list[tuple[str, bool]]:
        names = self.item.text(self.language).groups
        return [(names.get(id, id), passed) for id, passed in result.task.groups.items()] if result.task else []


def _fails_despite_help(result: ItemResult) -> bool:
    """Whether the task lost points even with right prerequisites. Such a result keeps nothing but its score."""
    return result.verdict != "correct" and any(notice.id == "helped" for notice in result.notices)


def slips_of(code: str) -> list[str]:
    """Wrong versions of a model solution."""
    return [code.replace(old, new) for old, new in _SLIPS if old in code]
