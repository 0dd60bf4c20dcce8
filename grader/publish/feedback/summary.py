"""The top of a feedback page: the score, how it was reached, and what to study next."""

from dataclasses import dataclass
from datetime import datetime
from math import ceil

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.issued import spare_number
from gabarito.grader.course.result import Result
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.total import Breakdown, Line
from gabarito.grader.publish.feedback.cards import Card
from gabarito.templates.phrases import date_and_time, say

MOST_TO_STUDY = 3


@dataclass
class LabelledLine:
    label: str
    points: float
    signed: bool


@dataclass
class Summary:
    state: str  # names the phrase under the score: a standing's state, or "withheld"
    score: float | None
    max_score: float
    lines: list[LabelledLine]
    remarks: list[str]


@dataclass
class Advice:
    card: Card
    mistakes: list[str]

    @property
    def fallback(self) -> str:
        """Names what to say when no mistake was recognised."""
        card = self.card
        if card.verdict == "incomplete":
            return "blank"
        if card.verdict in ("blank", "timeout", "memory"):
            return card.verdict
        if card.was_refused:
            return "refused"
        return card.explanation.advice or ("comment" if card.comment else "again")


def summarise(snapshot: AssignmentSnapshot, standing: Standing, cards: list[Card]) -> Summary:
    result, language = standing.result, snapshot.assignment.language
    assert result is not None
    total, most = standing.breakdown, half_up(standing.max_score)
    remarks = about_handing_in(snapshot.assignment, result, result.submitted_at, total)
    if standing.status == "unreadable":
        return Summary("unreadable", None, most, [], remarks)
    if any(card.withheld for card in cards):
        # Any other line depends on the typed answers, and would give their scores away.
        late = [_labelled(line, total, language) for line in total.lines if line.kind == "late"]
        return Summary("withheld", None, most, late, remarks)
    # A single line would only repeat the total.
    lines = [_labelled(line, total, language) for line in total.lines] if len(total.lines) > 1 else []
    return Summary(standing.state, total.shown, most, lines, remarks)


def about_handing_in(
    assignment: Assignment, result: Result, submitted_at: datetime | None, total: Breakdown
) -> list[str]:
    """When the work was handed in, and on whose questions if they are another member's."""
    language, remarks = assignment.language, []
    if submitted_at:
        moment = date_and_time(submitted_at.astimezone(assignment.course_settings.zone), language)
        hours, minutes = divmod(ceil(total.rulings.lateness.seconds / 60), 60)
        remarks.append(say("feedback.submitted", language, moment=moment, hours=hours, minutes=minutes))
    if number := spare_number(result.variant_of):
        remarks.append(say("paper.spare", language, number=number))
    elif result.variant_of != result.student:
        remarks.append(say("feedback.group_variant", language, other=result.variant_of))
    return remarks


def label_of(line: Line, total: Breakdown, language: str) -> str:
    """What a student reads beside one line of their total."""
    match line.kind:
        case "earned" if sum(each.kind == "earned" for each in total.lines) > 1:
            return line.about
        case "blanks" | "deduction":
            number = [item.result.id for item in total.items].index(line.about) + 1
            return say(f"feedback.line_{line.kind}", language, number=number)
        case "late":
            percent = total.rulings.lateness.percent
            return say("feedback.line_late", language, percent=percent, points=half_up(total.max_score))
        case "override":
            return f"{say('feedback.line_override', language)} {line.about}"
    return say(f"feedback.line_{line.kind}", language)


def study_next(cards: list[Card]) -> list[Advice]:
    """The items that cost the most points, each with the mistakes that were recognised in it."""
    costly = sorted((card for card in cards if card.lost), key=lambda card: -card.lost - card.deducted)
    return [Advice(card, card.explanation.mistakes) for card in costly[:MOST_TO_STUDY]]


def _labelled(line: Line, total: Breakdown, language: str) -> LabelledLine:
    return LabelledLine(label_of(line, total, language), line.shown, signed=line.kind != "earned")
