"""The top of a feedback page: the score, how it was reached, and what to study next."""

from dataclasses import dataclass
from math import ceil

from markupsafe import Markup

from gabarito.grader.keep.books import Books
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.feedback.cards import Card
from gabarito.templates.phrases import date_and_time, say

MOST_TO_STUDY = 3


@dataclass
class Line:
    label: str
    points: float
    signed: bool = False


@dataclass
class Summary:
    state: str  # names the phrase under the score: a standing's status, or "withheld"
    score: float | None
    max_score: float
    lines: list[Line]
    remarks: list[str]


@dataclass
class Advice:
    card: Card
    mistakes: list[Markup]

    @property
    def fallback(self) -> str:
        """Names what to say when no mistake was recognised."""
        card = self.card
        if card.verdict in ("blank", "timeout", "memory"):
            return card.verdict
        if any(notice.id == "shortcut" for notice in card.notices):
            return "shortcut"
        if card.failure or card.comment:
            return "failure" if card.failure else "comment"
        return "true_false" if card.kind == "true_false" else "again"


def summarise(books: Books, standing: Standing, cards: list[Card]) -> Summary:
    result, language = standing.result, books.assignment.language
    assert result is not None
    remarks = []
    if result.submitted_at:
        moment = date_and_time(result.submitted_at.astimezone(books.assignment.course.zone), language)
        hours, minutes = divmod(ceil(result.seconds_late / 60), 60)
        remarks.append(say("feedback.submitted", language, moment=moment, hours=hours, minutes=minutes))
    if result.variant_of != result.student:
        remarks.append(say("feedback.group_variant", language, other=result.variant_of))
    if standing.status == "unreadable":
        return Summary("unreadable", None, standing.max_score, [], remarks)
    late = _late_line(standing, language)
    if any(card.withheld for card in cards):
        # Any figure that depends on the typed answers would give their scores away.
        return Summary("withheld", None, standing.max_score, [late] if late else [], remarks)
    return Summary(standing.status, standing.so_far, standing.max_score, _sum(standing, cards, late, language), remarks)


def study_next(cards: list[Card]) -> list[Advice]:
    """The items that cost the most points, each with the mistakes that were recognised in it."""
    costly = sorted((card for card in cards if card.lost), key=lambda card: -card.lost)[:MOST_TO_STUDY]
    return [
        Advice(card, list(dict.fromkeys(filter(None, [card.mistake, *(row.mistake for row in card.rows)]))))
        for card in costly
    ]


def _late_line(standing: Standing, language: str) -> Line | None:
    # Under an override of the total, the stored penalty is only how nbgrader is made to show that total.
    if standing.result is None or standing.override_reason is not None or not standing.result.late_penalty:
        return None
    label = say("feedback.late_penalty", language, percent=standing.late_percent, points=standing.max_score)
    return Line(label, -standing.result.late_penalty, signed=True)


def _sum(standing: Standing, cards: list[Card], late: Line | None, language: str) -> list[Line]:
    """Lines that add up to the total, or none where it is plainly the sum of the page's items."""
    earned: dict[str, float] = {}
    for card in cards:
        earned[card.notebook] = earned.get(card.notebook, 0) + max(card.score or 0, 0)
    lines = [
        Line(name if len(earned) > 1 else say("feedback.earned", language), points) for name, points in earned.items()
    ]
    for card in cards:
        if card.score is not None and card.score < 0:
            phrase = "feedback.blank_line" if card.kind == "true_false" else "feedback.deduction_line"
            lines.append(Line(say(phrase, language, number=card.number), card.score, signed=True))
    lines += [late] if late else []
    missing = round(standing.so_far - sum(line.points for line in lines), 6)
    if standing.override_reason is not None:
        lines.append(Line(f"{say('feedback.total_override', language)} {standing.override_reason}", missing, True))
    elif missing > 0:
        lines.append(Line(say("feedback.floor", language), missing, signed=True))
    return lines if len(lines) > 1 or standing.override_reason is not None else []
