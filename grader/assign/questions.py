"""One student's instance of each kind of item, behind one interface for handouts, pages and the judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from gabarito.exercises.seeds import derive
from gabarito.exercises.standalone.values import brief, with_imports
from gabarito.exercises.tasks import Case, Task
from gabarito.exercises.text import Item
from gabarito.exercises.variants import Variant
from gabarito.exercises.visible import visible_check
from gabarito.grader.course.assignment import TRUE_FALSE, Slot
from gabarito.grader.course.cells import Asked
from gabarito.question_bank import BlankRule, Statement, rule_text
from gabarito.templates.markup import render
from gabarito.templates.phrases import say
from gabarito.templates.recognised import TRUTH_FORM

LETTERS = "abcd"


@dataclass
class Field:
    """A typed answer. `question` and `hint` are Markdown; `options` are the entries of its dropdown, if it has one."""

    name: str
    question: str
    hint: str
    form: dict[str, Any]
    options: list[str]


@dataclass
class Question:
    kind: ClassVar[Literal["exercise", "true_false", "task", "essay"]]
    slot: Slot
    language: str
    edition: int = field(default=0, kw_only=True)  # how many times the instructor has redrawn it

    @property
    def id(self) -> str:
        return self.slot.id

    @property
    def use(self) -> str:
        raise NotImplementedError

    @property
    def title(self) -> str:
        raise NotImplementedError

    def statement(self) -> str:
        """Markdown, without the questions of its fields. Fences marked `svg` are figures; `python run`, code to run."""
        raise NotImplementedError

    def solution(self) -> str:
        """Markdown that is under embargo, like `key`."""
        raise NotImplementedError

    def forms(self) -> dict[str, dict[str, Any]]:
        """What the parser needs for each field."""
        return {}

    def asked(self) -> Asked:
        return Asked(self.id, self.title, self.forms(), self.use if self.kind == "task" else None)

    def fields(self) -> list[Field]:
        return []

    def key(self) -> dict[str, str]:
        """Each field's right answer, as typed."""
        return {}


@dataclass
class ItemQuestion(Question):
    item: Item

    @property
    def use(self) -> str:
        return self.item.id

    @property
    def title(self) -> str:
        return self.item.text(self.language).title


@dataclass
class ExerciseQuestion(ItemQuestion):
    kind = "exercise"
    variant: Variant

    def statement(self) -> str:
        return self.variant.statement(self.language)

    def solution(self) -> str:
        return self.variant.solution(self.language)

    def forms(self) -> dict[str, dict[str, Any]]:
        return self.variant.forms()

    def fields(self) -> list[Field]:
        return [
            Field(
                name,
                self.variant.question(name, self.language),
                part.hint(self.item, self.language),
                part.form(self.item),
                [part.typed(option, self.item, self.language) for option in part.options if part.kind == "choice"],
            )
            for name, part in self.variant.parts.items()
        ]

    def key(self) -> dict[str, str]:
        return self.variant.key(self.language)


@dataclass
class TaskQuestion(ItemQuestion):
    kind = "task"
    item: Task
    seed: bytes
    shortcuts: Sequence[str]  # library calls that earn no credit

    def cases(self, draw: str = "") -> list[Case]:
        """The student's hidden cases. Each `draw` gives other ones."""
        return self.item.cases(derive(self.seed, draw) if draw else self.seed)

    def statement(self) -> str:
        calls = (
            f"{self.use}({', '.join(example['arguments'].values())})\n# {brief(example['answer'])}"
            for example in visible_check(self.item)["examples"]
        )
        examples = "```python\n" + with_imports("\n".join(calls)) + "\n```"
        rule = [say("handout.no_shortcuts", self.language)] if self.shortcuts else []
        return "\n\n".join(
            [self.item.statement(self.language), *rule, say("handout.examples", self.language), examples]
        )

    def solution(self) -> str:
        # Named and not shown, since they may be graded in an assignment whose keys are not out.
        used = [task for task in self.item.prerequisites() if f"{task.id}(" in self.item.entry.code]
        lines = [f"- `{task.id}({', '.join(task.parameters)})`: {task.text(self.language).title}" for task in used]
        helpers = f"\n\n{say('handout.builds_on', self.language)}\n\n" + "\n".join(lines) if used else ""
        return self.item.solution(self.language) + helpers

    def stub(self) -> str:
        comment = say("handout.your_code", self.language)
        return f"def {self.use}({', '.join(self.item.parameters)}):\n    # {comment}\n    raise NotImplementedError"


@dataclass
class EssayQuestion(ItemQuestion):
    kind = "essay"

    def statement(self) -> str:
        text = self.item.text(self.language)
        rubric = "\n".join(f"- {criterion}" for criterion in text.rubric)
        return render(f"{text.statement}\n\n{say('handout.rubric', self.language)}\n\n{rubric}", self.language, {})

    def solution(self) -> str:
        return render(self.item.text(self.language).solution, self.language, {})


@dataclass
class BlockQuestion(Question):
    kind = "true_false"
    topic_title: str
    statements: list[Statement]
    policy: BlankRule

    @property
    def use(self) -> str:
        return TRUE_FALSE

    @property
    def title(self) -> str:
        return say("handout.true_false_title", self.language, topic=self.topic_title)

    @property
    def truths(self) -> list[bool | None]:
        """The keys in force, after the instructor's corrections. None is an annulled statement."""
        settings = self.slot.settings
        return [
            None if {each.id, each.pair} & set(settings.annul_statements) else settings.keys.get(each.id, each.truth)
            for each in self.statements
        ]

    def statement(self) -> str:
        return rule_text(self.policy, self.language)

    def solution(self) -> str:
        lines = []
        for (letter, key), statement, truth in zip(self.key().items(), self.statements, self.truths, strict=True):
            reason = statement.explanation(self.language)
            if truth is not statement.truth:
                reason = say("handout.annulled" if truth is None else "handout.corrected", self.language)
            lines.append(f"- `{letter}`: **{key}**. {reason}")
        return "\n".join(lines)

    def forms(self) -> dict[str, dict[str, Any]]:
        return dict.fromkeys(LETTERS, TRUTH_FORM)

    def fields(self) -> list[Field]:
        options = [self._letter(True), self._letter(False)]
        return [
            Field(letter, statement.text(self.language), "", form, options)
            for (letter, form), statement in zip(self.forms().items(), self.statements, strict=True)
        ]

    def key(self) -> dict[str, str]:
        keys = (s.truth if truth is None else truth for s, truth in zip(self.statements, self.truths, strict=True))
        return dict(zip(LETTERS, map(self._letter, keys), strict=True))

    def _letter(self, truth: bool) -> str:
        return say("handout.true_letter", self.language) if truth else "F"


@dataclass
class LostQuestion(Question):
    """Stands for a question that cannot be rebuilt as it was handed out. Grading it is a `grader_fault`."""

    kind = "exercise"
    cause: str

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
