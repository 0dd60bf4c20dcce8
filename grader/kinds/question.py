"""What every kind of item can do. A `Question` is one student's instance of an item."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from gabarito.errors import InputError
from gabarito.exercises.gaps import NotForQuiz
from gabarito.exercises.parts import Numeric
from gabarito.exercises.randomness import Rng
from gabarito.exercises.text import Item
from gabarito.exercises.validation import Findings, seed_number
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.cells import Asked, answer_mark, grade_cell_name
from gabarito.grader.course.issued import Issued
from gabarito.grader.course.result import ItemResult, Verdict
from gabarito.grader.course.settings import Settings
from gabarito.grader.decode.answers import Answers
from gabarito.grader.kinds.explanation import Explanation
from gabarito.grader.kinds.quiz import QuizForm
from gabarito.grader.kinds.work import Work
from gabarito.question_bank import Statement
from gabarito.templates import LANGUAGES
from gabarito.templates.html import to_html
from gabarito.templates.phrases import say

if TYPE_CHECKING:
    from gabarito.grader.kinds.store import ItemStore

Answer = Mapping[str, str] | str  # the text typed in each field, or else code or prose
_KINDS: dict[str, type["Question"]] = {}
_SPECIAL_SETTINGS = {
    "topic": 'use = "true_false"',
    "computed": 'use = "true_false"',
    "shuffle": "a fixed block",
    "keys": "a true/false block",
    "annul_statements": "a true/false block",
}
_TRIED_SEEDS = 20  # Each is typeset, which is slow.


class Changed(Exception):
    """An item no longer gives what was handed out."""


@dataclass
class Field:
    """A typed answer. `question` and `hint` are Markdown; `options` are the entries of its dropdown, if it has one."""

    name: str
    question: str
    hint: str
    form: dict[str, Any]
    options: list[str]


class Origin(NamedTuple):
    """All that a student's question is a function of."""

    assignment: Assignment
    store: "ItemStore"
    slot: Slot
    seed: bytes


def trial_origin(settings: ItemSettings, store: "ItemStore", course: Settings, seed: bytes) -> Origin:
    """The origin of a question that belongs to no assignment, for an author to look at."""
    slot = Slot(settings.use, settings, course.limits)
    return Origin(Assignment("preview", Path("preview"), "", course, [slot]), store.for_course(course), slot, seed)


def kind_named(name: str) -> type["Question"]:
    if name not in _KINDS:
        import_module(f"{__package__}.{name}")
    return _KINDS[name]


@dataclass
class Question(ABC):
    kind: ClassVar[str]
    # Whether a student who sees the score, and can hand in again, could find the key by trial.
    score_reveals_key: ClassVar[bool] = True
    runs_code: ClassVar[bool] = False
    marked_by_hand: ClassVar[bool] = False  # whether a person marks every answer, and so needs the rubric
    own_settings: ClassVar[Sequence[str]] = ()  # of an [[item]], beyond those that every kind takes
    # Whether the answer is a text cell that carries the points. Otherwise it is a code cell with a check below it.
    answered_in_text = False
    fault = ""  # why the question cannot be rebuilt as it was handed out, if it cannot

    origin: Origin
    edition: int = field(default=0, kw_only=True)  # how many times the instructor has redrawn it

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @property
    def slot(self) -> Slot:
        return self.origin.slot

    @property
    def id(self) -> str:
        return self.slot.id

    @property
    def language(self) -> str:
        return self.origin.assignment.language

    @property
    @abstractmethod
    def use(self) -> str:
        """The id of its item."""

    # Checking an item before it is handed out.

    @classmethod
    def check_slot(cls, slot: Slot, use: str, assignment: Assignment, store: "ItemStore") -> None:
        """Raises `InputError` if the item cannot be handed out with these settings."""
        unset = ItemSettings()
        taken = {name for each in slot.uses for name in store.kind_of(each).own_settings}
        for name, owner in _SPECIAL_SETTINGS.items():
            if name not in taken and getattr(slot.settings, name) != getattr(unset, name):
                raise InputError(f"'{slot.id}' cannot take `{name}`, which is for {owner}. Remove it.")

    @classmethod
    def warnings(cls, assignment: Assignment, store: "ItemStore") -> Iterator[str]:
        """What `validate` should say of an assignment's items of this kind, taken together."""
        return iter(())

    @classmethod
    def stress(cls, settings: ItemSettings, store: "ItemStore", seeds: int) -> Findings:
        """Tries the item on many seeds, for `validate`. By default it draws questions and asks for their `problems`."""
        findings = Findings(settings.use, seeds)
        origins = (
            trial_origin(settings, store, Settings(language=language), seed_number(index))
            for index in range(min(seeds, _TRIED_SEEDS))
            for language in LANGUAGES
        )
        problems = (problem for origin in origins for problem in cls.draw(origin, settings.use, []).problems())
        findings.gather(problems, store.catalogue.get(settings.use))
        return findings

    def problems(self) -> Iterator[str]:
        """What would misgrade or confuse the student who drew this question. A text that cannot be typeset raises."""
        to_html("\n\n".join([self.statement(), self.solution(), *(each.question for each in self.fields())]))
        again = self.rebuild(self.origin, self.record())
        if (again.statement(), again.key()) != (self.statement(), self.key()):
            yield "the same seed gives different questions: draw from `origin.seed` alone"

    @classmethod
    def possible_statements(cls, slot: Slot, use: str, assignment: Assignment, store: "ItemStore") -> list[Statement]:
        """The true/false statements that a student may get, whose keys the assignment can correct."""
        return []

    # Drawing and recording.

    @classmethod
    def files(cls, use: str, store: "ItemStore") -> dict[str, bytes]:
        """The data files that go beside everybody's notebook, both when it is handed out and when it is judged."""
        return {}

    @classmethod
    def draw(cls, origin: Origin, use: str, earlier: Sequence["Question"]) -> Self:
        """A new question, which follows the student's `earlier` ones."""
        return cls.rebuild(origin, Issued(use))

    @classmethod
    @abstractmethod
    def rebuild(cls, origin: Origin, issued: Issued) -> Self:
        """The question that `record` described. Raises `Changed` if it cannot be had exactly."""

    def record(self) -> Issued:
        """What `rebuild` needs beyond the origin. Records get committed, so they hold keyed digests and no key."""
        return Issued(self.use, self.edition)

    # Rendering. The texts are Markdown, in which a fence marked `svg` is a figure and `python run` is code to run.

    @property
    @abstractmethod
    def title(self) -> str: ...

    @classmethod
    def has_personal_key(cls, use: str, store: "ItemStore") -> bool:
        """Whether the item is drawn anew, with another key, for each assignment that uses it."""
        return False

    @property
    def worth(self) -> str:
        """Its points, in words."""
        points = say("handout.points", self.language, points=self.slot.points)
        return say("handout.bonus", self.language, worth=points) if self.slot.settings.bonus else points

    @abstractmethod
    def statement(self) -> str:
        """The question, without what each of its fields asks."""

    @abstractmethod
    def solution(self) -> str:
        """The worked solution, which is under embargo."""

    def fields(self) -> list[Field]:
        """The answers to type, in order. Notebooks, answer sheets and cards are laid out from them."""
        return []

    def forms(self) -> dict[str, dict[str, Any]]:
        """What the parser needs for each field."""
        return {}

    def key(self) -> dict[str, str]:
        """Each field's right answer, as typed. It is under embargo."""
        return {}

    def key_for_author(self) -> list[str]:
        return [f"`{name}` = {answer}" for name, answer in self.key().items()]

    @abstractmethod
    def right_answer(self, sheet: Sequence["Question"]) -> Answer:
        """What earns full marks, in a notebook that has the questions of `sheet`."""

    @abstractmethod
    def answer_text(self, answer: Answer | None) -> str:
        """The answer cell's text below our mark, with this answer in it or else ready to be filled in."""

    def answer_source(self, answer: Answer | None = None) -> str:
        return f"{answer_mark(self.id, 'markdown' if self.answered_in_text else 'code')}\n{self.answer_text(answer)}"

    def visible_check(self) -> dict[str, Any]:
        """What the handout's own check needs. It must hold no key."""
        return {"forms": self.forms()}

    def paper_statement(self) -> str:
        return self.statement()

    def paper_rules(self) -> list[str]:
        """How such questions are answered and scored, in plain text. An exam prints each rule once, at its top."""
        return []

    def paper_space(self) -> tuple[str, int]:
        """For an answer that has no fields: the text that its frame starts with, and its height in millimetres."""
        return "", round(60 + 30 * self.slot.points)

    def solution_for_marker(self) -> str:
        return self.solution()

    def criteria(self) -> list[str]:
        """What a marker looks for, in Markdown. One that ends like "(30%)" is worth that share of the points."""
        return []

    # Reading and judging.

    def asked(self) -> Asked:
        """The names to look for in a submitted notebook."""
        return Asked(self.id, self.title, self.forms(), None)

    @abstractmethod
    def effort(self, answers: Answers) -> int:
        """Roughly how many answers a notebook has for this question, told without running anything."""

    def prerequisites(self) -> list[str]:
        """The items that must be judged before this one, including their own prerequisites."""
        return []

    @abstractmethod
    def judge(self, work: Work) -> ItemResult:
        """Scores the student's answer, and returns what `result` made. Students may see it, so it holds no key.

        It runs in the judge's process, which holds the keys: student code runs only through `work.program()`.
        """

    def judge_paper(self, work: Work) -> ItemResult:
        """Judges what was typed in from a paper exam. An answer that has no fields waits for its mark."""
        return self.result(0, "manual")

    def model_cells(self) -> list[str]:
        """The model solution as cells of code, for a kind that runs code."""
        return []

    def accepts_model(self, result: ItemResult) -> bool:
        """Whether this is the result that the model solution should get."""
        return result.verdict == "correct"

    def model_passes_unconfined(self) -> bool:
        return False

    def result(self, share: float, verdict: Verdict | None = None) -> ItemResult:
        """A result worth `share` of the slot's points. The verdict "manual" leaves the score to a person."""
        return ItemResult(
            id=self.id,
            score=round(share * self.slot.points, 9) + 0.0,
            max_score=self.slot.points,
            verdict=verdict or ("correct" if share >= 1 else "partial" if share > 0 else "wrong"),
            kind=self.kind,
            use=self.use,
            notebook=self.origin.assignment.name,
            cell=grade_cell_name(self.id, self.answered_in_text),
            score_reveals_key=self.score_reveals_key,
        )

    # Explaining a result to its student.

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        """What the kind's card shows. It must leave out all that the embargo covers."""
        return Explanation(solution=self.solution() if show_keys else "")

    def explain_briefly(self, result: ItemResult) -> list[str]:
        """Lines of plain text for a platform that shows no page of ours. They may not give a key away."""
        return []

    def mistake_text(self, mistakes: Sequence[str]) -> str:
        """What to tell a student whose answer fits these mistakes. Of several, none is stated as a fact."""
        texts = [text for mistake in mistakes if (text := self._text_of_mistake(mistake))]
        return say("feedback.mistakes", self.language, texts=texts) if texts else ""

    def _text_of_mistake(self, mistake: str) -> str | None:
        return None

    # As a question of a platform's own quiz. Both methods raise `NotForQuiz` where a quiz could not ask it.

    @classmethod
    def draw_for_quiz(cls, origin: Origin, use: str, graded_statements: Collection[str]) -> Self:
        """A new question that has none of those statements of the bank."""
        if cls.runs_code:
            raise NotForQuiz("a quiz cannot run students' code")
        return cls.draw(origin, use, [])

    def quiz_form(self) -> QuizForm:
        raise NotForQuiz("its kind of item has no form for a quiz")

    # Facts for the class report, the practice site and simulated students.

    def traits(self) -> Iterator[tuple[str, str]]:
        """What this variant may have in common with classmates', each as a category and a name."""
        return iter(())

    def giveaways(self) -> set[tuple[str, ...]]:
        """Publishing this variant's key gives away any other that shares one of these."""
        return set()

    def numeric_parts(self) -> dict[str, Numeric]:
        return {}

    def judged_statements(self, result: ItemResult) -> list[tuple[Statement, bool, bool]]:
        """Each true/false statement that the student judged, with its key and whether they agreed with it."""
        return []

    def simulated_answer(self, right: Answer, ability: float, rng: Rng) -> Answer:
        """The answer of a simulated student, who errs less as `ability` goes from 0 to 1."""
        return right

    def runaway_answer(self) -> Answer | None:
        """An answer that never finishes, for a kind that runs code."""
        return None


@dataclass
class CatalogueQuestion(Question):
    """A question made from one item of the catalogue."""

    item: Item

    @property
    def use(self) -> str:
        return self.item.id

    @property
    def title(self) -> str:
        return self.item.text(self.language).title
