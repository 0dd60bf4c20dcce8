"""What a student is told about each item. What is under embargo never enters a card, so no template can leak it."""

from dataclasses import dataclass, field

from markupsafe import Markup

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import ANSWER_MARK
from gabarito.grader.course.embargo import Embargo
from gabarito.grader.course.result import Notice
from gabarito.grader.keep.item_standing import ItemStanding, ItemStep
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.standings import Standing
from gabarito.grader.kinds.explanation import Explanation, cut
from gabarito.grader.kinds.question import Question
from gabarito.question_bank.scoring import BLANK_PENALTY_PERCENT
from gabarito.templates.html import to_html, to_inline_html
from gabarito.templates.phrases import say


@dataclass
class Card:
    """One item on the page. Its points are rounded for showing."""

    number: int
    notebook: str
    cell: str
    kind: str  # names the template of its body
    title: Markup | str
    max_score: float
    comment: str
    answer: str  # the student's code or text
    notices: list[Notice]
    withheld: bool  # The score waits for the keys.
    score: float | None = None
    verdict: str = "withheld"
    arithmetic: list[str] = field(default_factory=list)
    statement: Markup | None = None
    explanation: Explanation = field(default_factory=Explanation)

    @property
    def lost(self) -> float:
        """The item's own points that were not earned."""
        return 0 if self.score is None else max(half_up(self.max_score - max(self.score, 0)), 0)

    @property
    def deducted(self) -> float:
        """What the item also takes off the total."""
        return max(-(self.score or 0), 0)


def cards_of(assignment: Assignment, embargo: Embargo, standing: Standing, questions: list[Question]) -> list[Card]:
    by_id = {question.id: question for question in questions if not question.fault}
    cards = []
    for number, item in enumerate(standing.items, 1):
        cards.append(card := _scored(item, number, embargo, assignment.language))
        if question := by_id.get(item.result.id):
            try:
                card.title, card.statement = to_inline_html(question.title), to_html(question.statement())
                card.explanation = question.explain(
                    item.result, show_keys=not embargo.hides_keys, show_score=not card.withheld
                )
            except Exception as error:  # A course's own item may have a broken template or formula.
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{assignment.path}: cannot show the item '{question.id}': {cause}") from None
    return cards


def notices_for_student(notices: list[Notice]) -> list[Notice]:
    """The cause of a fault of ours may quote a key or a hidden case, so only the class report has it."""
    return [notice for notice in notices if notice.id != "grader_fault"]


def _scored(item: ItemStanding, number: int, embargo: Embargo, language: str) -> Card:
    result = item.result
    card = Card(
        number=number,
        notebook=result.notebook,
        cell=result.cell,
        kind=result.kind,
        title=result.name,
        max_score=half_up(result.max_score),
        comment=item.comment,
        answer=cut(ANSWER_MARK.sub("", result.answer).strip("\n")),
        notices=notices_for_student(result.notices),
        withheld=embargo.hides_score_of(result),
    )
    if not card.withheld:
        card.score, card.verdict = item.shown, item.verdict
        values = {"points": card.max_score, "percent": BLANK_PENALTY_PERCENT, "blanks": result.costly_blanks}
        card.arithmetic = [
            f"{say(f'feedback.step_{step.kind}', language, step=step, **values)} {step.reason}".strip()
            for step in item.steps
            if _needs_explaining(step)
        ]
    return card


def _needs_explaining(step: ItemStep) -> bool:
    """A mark needs no sentence unless it changed an automatic score."""
    return step.kind != "mark" or step.before not in (None, step.after)
