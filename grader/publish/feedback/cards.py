"""What a student is told about each item. What is under embargo never enters a card, so no template can leak it."""

from dataclasses import dataclass, field

from markupsafe import Markup

from gabarito.errors import InputError
from gabarito.grader.assign.questions import BlockQuestion, ExerciseQuestion, LostQuestion, Question, TaskQuestion
from gabarito.grader.course.cells import ANSWER_MARK
from gabarito.grader.course.result import ItemResult, Notice, PartResult
from gabarito.grader.keep.item_standing import ItemStanding, ItemStep
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.feedback.failure import Failure, cut, failure_of
from gabarito.grader.publish.feedback.truth import agreement
from gabarito.question_bank.scoring import BLANK_PENALTY_PERCENT
from gabarito.templates.html import to_html, to_inline_html
from gabarito.templates.phrases import say


@dataclass
class AnswerRow:
    """One typed answer."""

    name: str
    question: Markup
    typed: str
    verdict: str
    mistake: Markup | None = None
    key: str | None = None
    why: Markup | None = None


@dataclass
class Card:
    """One item on the page. Its points are rounded for showing."""

    number: int
    notebook: str
    cell: str
    kind: str
    title: Markup | str
    max_score: float
    comment: str
    withheld: bool = False  # the score waits for the keys
    score: float | None = None
    verdict: str = "answered"
    arithmetic: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    statement: Markup | None = None
    answer: str = ""
    rows: list[AnswerRow] = field(default_factory=list)
    mistake: Markup | None = None
    groups: list[tuple[Markup, bool]] = field(default_factory=list)
    failure: Failure | None = None
    solution: Markup | None = None

    @property
    def lost(self) -> float:
        """The item's own points that were not earned."""
        return 0 if self.score is None else max(half_up(self.max_score - max(self.score, 0)), 0)

    @property
    def deducted(self) -> float:
        """What the item also takes off the total."""
        return max(-(self.score or 0), 0)


def cards_of(snapshot: AssignmentSnapshot, standing: Standing, questions: list[Question]) -> list[Card]:
    by_id = {question.id: question for question in questions}
    cards = []
    for number, item in enumerate(standing.items, 1):
        question = by_id.get(item.result.id)
        card = _scored(snapshot, item, question, number)
        if question and not isinstance(question, LostQuestion):
            try:
                _explain(card, item.result, question, snapshot.assignment.keys_released)
            except Exception as error:  # a course's own item may have a broken template or formula
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{snapshot.assignment.path}: cannot show the item '{question.id}': {cause}") from None
        cards.append(card)
    return cards


def notices_for_student(notices: list[Notice]) -> list[Notice]:
    """The cause of a fault of ours may quote a key or a hidden case, so only the class report has it."""
    return [notice for notice in notices if notice.id != "grader_fault"]


def mistake_text(question: Question | None, mistakes: list[str]) -> Markup | None:
    """What to tell a student whose answer fits these mistakes. Of several, none is stated as a fact."""
    if not isinstance(question, ExerciseQuestion | TaskQuestion):
        return None
    source = question.variant if isinstance(question, ExerciseQuestion) else question.item
    texts = [text for mistake in mistakes if (text := source.mistake_text(mistake, question.language))]
    return to_inline_html(say("feedback.mistakes", question.language, texts=texts)) if texts else None


def _scored(snapshot: AssignmentSnapshot, item: ItemStanding, question: Question | None, number: int) -> Card:
    result = item.result
    title = result.cell if result.kind == "cell" else result.id
    card = Card(number, result.notebook, result.cell, result.kind, title, half_up(result.max_score), item.comment)
    card.notices = notices_for_student(result.notices)
    if result.kind in ("task", "essay"):
        card.answer = cut(ANSWER_MARK.sub("", result.answer).strip("\n"))
    if result.kind in ("exercise", "true_false") and snapshot.assignment.hides_typed_scores:
        card.withheld, card.verdict = True, "withheld"
        return card
    card.score, card.verdict = item.shown, item.verdict
    blanks, language = _blanks_that_cost(result, question), snapshot.assignment.language
    card.arithmetic = [_in_words(step, card, blanks, language) for step in item.steps if _needs_explaining(step)]
    return card


def _blanks_that_cost(result: ItemResult, question: Question | None) -> int | None:
    """None when the block can no longer be rebuilt. A blank on an annulled statement costs nothing."""
    if not isinstance(question, BlockQuestion):
        return None
    parts = zip(result.parts, question.truths, strict=False)
    return sum(part.verdict == "blank" and truth is not None for part, truth in parts)


def _needs_explaining(step: ItemStep) -> bool:
    """A mark needs no sentence unless it changed an automatic score."""
    return step.kind != "mark" or step.before not in (None, step.after)


def _in_words(step: ItemStep, card: Card, blanks: int | None, language: str) -> str:
    values = {"step": step, "points": card.max_score, "percent": BLANK_PENALTY_PERCENT, "blanks": blanks}
    return f"{say(f'feedback.step_{step.kind}', language, **values)} {step.reason}".strip()


def _explain(card: Card, result: ItemResult, question: Question, released: bool) -> None:
    language = question.language
    card.title, card.statement = to_inline_html(question.title), to_html(question.statement())
    card.rows = _rows(result, question, released, card.withheld)
    if released and not isinstance(question, BlockQuestion):
        card.solution = to_html(question.solution())
    if isinstance(question, TaskQuestion):
        text = question.item.text(language)
        card.mistake = mistake_text(question, result.mistakes)
        if result.task:
            groups = [
                (to_inline_html(text.groups.get(name, name)), passed) for name, passed in result.task.groups.items()
            ]
            # When the ordinary cases fail, the edges fail for the same reason, and listing them would mislead.
            card.groups = groups if groups and groups[0][1] else groups[:1]
            card.failure = failure_of(question, result.task, released)


def _rows(result: ItemResult, question: Question, released: bool, withheld: bool) -> list[AnswerRow]:
    parts = {part.name: part for part in result.parts}
    key = question.key() if released else {}
    rows = []
    for position, asked in enumerate(question.fields()):
        # With no part, the answer was never read, and calling it blank would blame the student.
        part = parts.get(asked.name) or PartResult(asked.name, "", "answered")
        # Blank and unreadable say nothing of the key: the handout's own check tells as much.
        verdict = part.verdict if not withheld or part.verdict in ("blank", "unreadable") else "answered"
        row = AnswerRow(asked.name, to_inline_html(asked.question), part.typed, verdict, key=key.get(asked.name))
        if asked.form.get("any_text") and verdict == "correct":  # a guess is credited whether or not it came true
            row.verdict = "guessed"
        if isinstance(question, BlockQuestion) and released:
            _reveal(row, question, position)
        elif not withheld:
            row.mistake = mistake_text(question, part.mistakes)
        rows.append(row)
    return rows


def _reveal(row: AnswerRow, block: BlockQuestion, position: int) -> None:
    statement, truth = block.statements[position], block.truths[position]
    if truth is None:
        row.verdict, row.key, row.why = "annulled", None, to_inline_html(say("handout.annulled", block.language))
        return
    if (agrees := agreement(row.typed, truth)) is not None:
        row.verdict = "correct" if agrees else "wrong"
    corrected = truth != statement.truth
    why = say("handout.corrected", block.language) if corrected else statement.explanation(block.language)
    row.why = to_inline_html(why)
