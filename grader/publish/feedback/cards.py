"""What a student is told about each item. What is under embargo never enters a card, so no template can leak it."""

from dataclasses import dataclass, field

from markupsafe import Markup

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import ANSWER_MARK
from gabarito.grader.course.embargo import Embargo
from gabarito.grader.course.result import ItemResult, Notice, Result
from gabarito.grader.execute.refusals import NOTICE_PREFIX
from gabarito.grader.keep.item_standing import ItemStanding, ItemStep
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.standings import Standing
from gabarito.grader.kinds.explanation import Explanation, cut
from gabarito.grader.kinds.question import Question
from gabarito.grader.publish.feedback.outputs import ShownOutput
from gabarito.grader.publish.feedback.own_cells import AddedCell, OwnCells
from gabarito.question_bank.scoring import BLANK_PENALTY_PERCENT
from gabarito.templates.html import to_html, to_inline_html
from gabarito.templates.phrases import phrases_of, say
from gabarito.templates.typeset import typeset

# These are given only to an answer that is not wholly right, so they tell as much as its score.
_TELLING_NOTICES = ("needs_reading", "older_handout")


@dataclass
class Card:
    """One item on the page. Its points are rounded for showing."""

    id: str
    number: int
    notebook: str
    cell: str
    kind: str  # names the template of its body
    title: Markup | str
    max_score: float
    comment: Markup
    answer: str  # the student's code or text
    notices: list[Notice]
    withheld: bool  # The score waits for the keys.
    bonus: bool = False
    score: float | None = None
    verdict: str = "withheld"
    arithmetic: list[str] = field(default_factory=list)
    applied: list[tuple[Markup | str, float]] = field(default_factory=list)  # the rubric's lines, with their points
    statement: Markup | None = None
    explanation: Explanation = field(default_factory=Explanation)
    prose: Markup | None = None  # an answer in text, typeset
    scan: Markup | None = None  # the picture of an answer on paper, where it is not in `prose`
    outputs: list[ShownOutput] = field(default_factory=list)  # what the student's code showed to the marker
    added: list[AddedCell] = field(default_factory=list)
    voice: str = "feedback"  # the file of the phrases that speak of the answer, which a marker reads in other words
    text_above: Markup | None = None  # the assignment's unnumbered text, which the statement may refer to

    @property
    def lost(self) -> float:
        """The item's own points that were not earned. A bonus was never owed."""
        return 0 if self.score is None or self.bonus else max(half_up(self.max_score - max(self.score, 0)), 0)

    @property
    def was_refused(self) -> bool:
        return any(notice.id.startswith(NOTICE_PREFIX) for notice in self.notices)

    @property
    def deducted(self) -> float:
        """What the item also takes off the total."""
        return max(-(self.score or 0), 0)


def cards_of(
    assignment: Assignment, embargo: Embargo, standing: Standing, questions: list[Question], own: OwnCells
) -> list[Card]:
    by_id = {question.id: question for question in questions if not question.fault}
    cards = []
    for number, item in enumerate(standing.items, 1):
        cards.append(card := _scored(item, number, embargo, assignment.language))
        card.prose, card.added = own.prose.get(item.result.id), own.added[item.result.id]
        card.outputs = own.outputs.get(item.result.id, [])
        if question := by_id.get(item.result.id):
            card.notices = [_with_title(notice, question) for notice in card.notices]
            hides_key = embargo.hides_key_of(item.result)
            if hides_key and not embargo.hides_keys:
                card.notices.append(Notice("open_elsewhere", say("feedback.open_elsewhere", assignment.language)))
            try:
                card.title, card.statement = to_inline_html(question.title), to_html(question.statement())
                card.text_above = to_html(assignment.texts.get(question.id, ""))
                card.explanation = question.explain(item.result, show_keys=not hides_key, show_score=not card.withheld)
            except Exception as error:  # A course's own item may have a broken template or formula.
                cause = question.origin.store.describe(error, question.use)
                raise InputError(f"{assignment.path}: cannot show the item '{question.id}': {cause}") from None
    return cards


def general_notices(result: Result, questions: list[Question]) -> list[Notice]:
    """The notices for the top of the page. An item's own are on its card, if the student may see them."""
    of_items = {notice for item in result.items for notice in item.notices}
    notices = [notice for notice in result.notices if notice not in of_items and notice.id != "grader_fault"]
    for question in questions:
        notices = [_with_title(notice, question) for notice in notices]
    return notices


def _hidden_notices(item: ItemResult, embargo: Embargo) -> list[Notice]:
    # The cause of a fault of ours may quote a key or a hidden case, so only the class report has it.
    hidden = ("grader_fault", *(_TELLING_NOTICES if embargo.hides_score_of(item) else ()))
    return [notice for notice in item.notices if notice.id in hidden]


def _with_title(notice: Notice, question: Question) -> Notice:
    """A notice names an item by its id, which students have never seen unless it is their function's name."""
    phrase = phrases_of("notices").get(notice.id, {}).get(question.language, "")
    before, named, _ = phrase.partition("<< item >>")
    if not named or question.asked().function == question.id or not notice.text.startswith(f"{before}{question.id} "):
        return notice
    return Notice(notice.id, f"{before}“{question.title}”{notice.text.removeprefix(before + question.id)}")


def _scored(item: ItemStanding, number: int, embargo: Embargo, language: str) -> Card:
    result = item.result
    card = Card(
        id=result.id,
        number=number,
        notebook=result.notebook,
        cell=result.cell,
        kind=result.kind,
        title=result.name,
        max_score=half_up(result.max_score),
        comment=typeset(item.comment),
        answer=cut(ANSWER_MARK.sub("", result.answer).strip("\n")),
        notices=[
            each for each in result.notices if each not in (*_hidden_notices(result, embargo), *item.settled_notices)
        ],
        withheld=embargo.hides_score_of(result),
        bonus=item.bonus,
    )
    if not card.withheld:
        card.score, card.verdict = item.shown, item.verdict
        if card.verdict == "blank" and any(part.verdict != "blank" for part in result.parts):
            card.verdict = "incomplete"
        if not embargo.hides_key_of(result):  # A rubric says what a right answer has.
            card.applied = [
                (typeset(each.text) or say(f"marking.{each.kind}", language), half_up(each.points))
                for each in item.applied
                if each.kind != "start" or each.points not in (0, result.max_score)
            ]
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
