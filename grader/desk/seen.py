"""What a student is told of their results. Whatever gives a key away is noted before it is returned."""

from dataclasses import dataclass, field

from gabarito.grader.course.embargo import Embargo
from gabarito.grader.course.result import Result
from gabarito.grader.desk.desk import Desk
from gabarito.grader.desk.receipts import Receipt
from gabarito.grader.desk.rules import Position
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, real_standings
from gabarito.grader.keep.total import Breakdown
from gabarito.grader.publish.feedback.cards import general_notices
from gabarito.templates.phrases import say


@dataclass
class SeenItem:
    id: str
    score: float | None  # None while it is hidden, or waits for a person
    max_score: float
    hidden: bool
    warnings: list[str]  # of blanks and unreadable answers, which say nothing of the key


@dataclass
class Seen:
    max_score: float
    score: float | None = None
    hidden: bool = False
    items: list[SeenItem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def own_standing(at: Position) -> tuple[AssignmentSnapshot, Standing]:
    snapshot = AssignmentSnapshot(at.offered.course, at.assignment, [at.student])
    return snapshot, real_standings(snapshot)[0]


def embargo_on(desk: Desk, at: Position, result: Result | None) -> Embargo:
    """What to hide of a result that is about to be shown."""
    hidden, items = at.hidden, result.items if result else []
    if any(
        not hidden.hides_key_of(each) or (each.score_reveals_key and not hidden.hides_score_of(each)) for each in items
    ):
        desk.note_shown(at)
    return hidden


def seen_standing(desk: Desk, at: Position, standing: Standing) -> Seen:
    seen = _seen(desk, at, standing.result, standing.breakdown, standing.max_score)
    if standing.total is not None and not seen.hidden:
        seen.score = standing.breakdown.shown
    return seen


def seen_attempt(desk: Desk, at: Position, receipt: Receipt) -> Seen | None:
    """None until it is judged. The attempt that counts has its marks and total, and others only automatic scores."""
    if not receipt.judged or not (result := desk.receipts.result(receipt)):
        return None
    snapshot, standing = own_standing(at)
    if standing.result and standing.result.submitted_at == receipt.received_at:
        return seen_standing(desk, at, standing)
    total = snapshot.rulebook.add_up(result, receipt.received_at, {})
    return _seen(desk, at, result, total, standing.max_score)


def _seen(desk: Desk, at: Position, result: Result | None, total: Breakdown, max_score: float) -> Seen:
    hidden, seen, language = embargo_on(desk, at, result), Seen(half_up(max_score)), at.assignment.language
    for item in total.items:
        judged, withheld = item.result, hidden.hides_score_of(item.result)
        blank = [part.name for part in judged.parts if part.verdict == "blank"]
        warnings = [
            say("web.unreadable", language, name=part.name, text=part.typed[:60])
            for part in judged.parts
            if part.verdict == "unreadable"
        ]
        if len(blank) == len(judged.parts) and (blank or judged.verdict == "blank"):
            warnings.append(say("web.all_blank", language))
        elif blank:
            warnings.append(say("web.blank", language, names=blank))
        score = None if withheld else item.shown
        seen.items.append(SeenItem(judged.id, score, half_up(judged.max_score), withheld, warnings))
        seen.hidden |= withheld
    seen.notices = [notice.text for notice in general_notices(result, [])] if result else []
    return seen
