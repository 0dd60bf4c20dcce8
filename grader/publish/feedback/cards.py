"""What a student is told about each item. What is under embargo never enters a card, so no template can leak it."""

from dataclasses import dataclass, field

from markupsafe import Markup

from gabarito.exercises.errors import InputError
from gabarito.grader.assign.questions import BlockQuestion, ExerciseQuestion, LostQuestion, Question, TaskQuestion
from gabarito.grader.course.cells import ANSWER_MARK
from gabarito.grader.course.result import ItemResult, Notice, PartResult
from gabarito.grader.keep.books import Books
from gabarito.grader.keep.standings import ItemStanding, Standing
from gabarito.grader.publish.feedback.failure import Failure, cut, failure_of
from gabarito.grader.publish.feedback.truth import agreement
from gabarito.question_bank.scoring import BLANK_PENALTY_PERCENT
from gabarito.templates.html import to_html, to_inline_html
from gabarito.templates.phrases import say


@dataclass
class Row:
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
    rows: list[Row] = field(default_factory=list)
    mistake: Markup | None = None
    groups: list[tuple[Markup, bool]] = field(default_factory=list)
    failure: Failure | None = None
    solution: Markup | None = None

    @property
    def lost(self) -> float:
        return 0 if self.score is None else max(round(self.max_score - self.score, 6), 0)


def cards_of(books: Books, standing: Standing, questions: list[Question]) -> list[Card]:
    by_id = {question.id: question for question in questions}
    cards = []
    for number, item in enumerate(standing.items, 1):
        card = _scored(books, standing.student.id, item, number)
        question = by_id.get(item.result.id)
        if question and not isinstance(question, LostQuestion):
            try:
                _explain(card, item.result, question, books.assignment.keys_released)
            except Exception as error:  # a course's own item may have a broken template or formula
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{books.assignment.path}: cannot show the item '{question.id}': {cause}") from None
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


def _scored(books: Books, student: str, item: ItemStanding, number: int) -> Card:
    result = item.result
    title = result.cell if result.kind == "cell" else result.id
    card = Card(number, result.notebook, result.cell, result.kind, title, result.max_score, item.comment)
    card.notices = notices_for_student(result.notices)
    if result.kind in ("task", "essay"):
        card.answer = cut(ANSWER_MARK.sub("", result.answer).strip("\n"))
    if result.kind in ("exercise", "true_false") and books.assignment.hides_typed_scores:
        card.withheld, card.verdict = True, "withheld"
        return card
    card.score, card.verdict = item.score, _verdict(item)
    card.arithmetic = _arithmetic(books, student, item)
    return card


def _verdict(item: ItemStanding) -> str:
    result = item.result
    if item.score is None:
        return "grader_fault" if result.verdict == "grader_fault" else "manual"
    if not item.manual and result.override_reason is None:
        return result.verdict
    return "correct" if item.score >= result.max_score else "partial" if item.score > 0 else "wrong"


def _arithmetic(books: Books, student: str, item: ItemStanding) -> list[str]:
    """Each step from the judged score to the final one."""
    result, steps = item.result, []

    def step(phrase: str, reason: str = "", **numbers: float | None) -> None:
        rounded = {name: None if value is None else round(value, 3) for name, value in numbers.items()}
        steps.append(f"{say(f'feedback.{phrase}', books.assignment.language, **rounded)} {reason}".strip())

    manual, extra, _ = books.marker_work(student, result)
    judged = result.score if result.judged_score is None else result.judged_score
    before = None if result.verdict in ("manual", "grader_fault") else judged
    if result.kind == "true_false" and judged < 0:
        step("blank_penalty", percent=BLANK_PENALTY_PERCENT, points=result.max_score, penalty=-judged)
    elif result.kind == "true_false" and 0 < judged < result.max_score:
        # Counted from the score, because a blank on an annulled statement costs nothing.
        blanks = round((1 - judged / result.max_score) * 100 / BLANK_PENALTY_PERCENT)
        step("per_blank", percent=BLANK_PENALTY_PERCENT, points=result.max_score, blanks=blanks, score=judged)
    if result.override_reason is not None:
        step("item_override", result.override_reason, before=before, score=result.score)
        before = result.score
    if manual is not None and before is not None and manual != before:
        step("manual_mark", before=before, score=manual)
    if extra and item.score is not None:
        step("extra_credit", before=item.score - extra, extra=extra, score=item.score)
    return steps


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


def _rows(result: ItemResult, question: Question, released: bool, withheld: bool) -> list[Row]:
    parts = {part.name: part for part in result.parts}
    key = question.key() if released else {}
    rows = []
    for position, asked in enumerate(question.fields()):
        # With no part, the answer was never read, and calling it blank would blame the student.
        part = parts.get(asked.name) or PartResult(asked.name, "", "answered")
        # Blank and unreadable say nothing of the key: the handout's own check tells as much.
        verdict = part.verdict if not withheld or part.verdict in ("blank", "unreadable") else "answered"
        row = Row(asked.name, to_inline_html(asked.question), part.typed, verdict, key=key.get(asked.name))
        if asked.form.get("any_text") and verdict == "correct":  # a guess is credited whether or not it came true
            row.verdict = "guessed"
        if isinstance(question, BlockQuestion) and released:
            _reveal(row, question, position)
        elif not withheld:
            row.mistake = mistake_text(question, part.mistakes)
        rows.append(row)
    return rows


def _reveal(row: Row, block: BlockQuestion, position: int) -> None:
    statement, truth = block.statements[position], block.truths[position]
    if truth is None:
        row.verdict, row.key, row.why = "annulled", None, to_inline_html(say("handout.annulled", block.language))
        return
    if (agrees := agreement(row.typed, truth)) is not None:
        row.verdict = "correct" if agrees else "wrong"
    corrected = truth != statement.truth
    why = say("handout.corrected", block.language) if corrected else statement.explanation(block.language)
    row.why = to_inline_html(why)
