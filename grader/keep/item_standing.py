"""One item's part of a total: the steps from its judged score to the score that counts."""

from dataclasses import dataclass
from typing import Literal

from gabarito.grader.course.result import ItemResult, Notice, Verdict
from gabarito.grader.course.rulings import Rulings
from gabarito.grader.course.scanned import SCAN_UNREAD
from gabarito.grader.keep.rounding import half_up
from gabarito.templates.causes import cause

_ASKING_FOR_A_MARKER = ("needs_reading", "no_such_function", "older_handout", "above_maximum", SCAN_UNREAD)


@dataclass(frozen=True)
class Applied:
    """One term of a mark that was given by a rubric."""

    kind: Literal["start", "line", "adjustment"]
    points: float
    text: str = ""


@dataclass(frozen=True)
class Mark:
    """A marker's work on one item."""

    score: float | None = None
    extra_credit: float = 0
    comment: str = ""
    out_of: float | None = None  # the points that the score was given for; `score` is rescaled to today's
    held: str = ""  # why the item waits for a marker again, for the instructor to read
    applied: tuple[Applied, ...] = ()


@dataclass(frozen=True)
class ItemStep:
    """One change to an item's score. Its figures are rounded for showing."""

    kind: Literal["blank_penalty", "per_blank", "override", "mark", "extra_credit"]
    before: float | None  # None when the item had no score before this step
    after: float
    reason: str = ""

    @property
    def change(self) -> float:
        return half_up(self.after - (self.before or 0))


@dataclass(frozen=True)
class ItemStanding:
    result: ItemResult
    score: float | None  # the score that counts; None while it waits for a person
    automatic_score: float | None = None  # before the marker's work; formgrader asks for a mark where it is None
    steps: tuple[ItemStep, ...] = ()
    comment: str = ""
    held: str = ""  # why it waits for a marker although it was marked before
    rescaled_from: float | None = None  # the points that its mark was given for, if they are not today's
    bonus: bool = False
    applied: tuple[Applied, ...] = ()  # of the mark, if that counts. The lines can give the key away.

    @property
    def out_of(self) -> float:
        """What it adds to the assignment's maximum."""
        return 0 if self.bonus else self.result.max_score

    @property
    def shown(self) -> float | None:
        return None if self.score is None else half_up(self.score)

    @property
    def override_reason(self) -> str | None:
        return next((step.reason for step in self.steps if step.kind == "override"), None)

    @property
    def set_by_hand(self) -> bool:
        """Whether a mark or an override took the place of the judged score."""
        return any(step.kind in ("override", "mark") for step in self.steps)

    @property
    def settled_notices(self) -> list[Notice]:
        """The notices that asked for a marker, once a person has given the score."""
        return [each for each in self.result.notices if self.set_by_hand and each.id in _ASKING_FOR_A_MARKER]

    @property
    def verdict(self) -> Verdict:
        """The judge's verdict, unless a person has set the score or has yet to."""
        if self.score is None:
            return "grader_fault" if self.result.verdict == "grader_fault" else "manual"
        if not self.set_by_hand:
            return self.result.verdict
        return "correct" if self.score >= self.result.max_score else "partial" if self.score > 0 else "wrong"


def item_standing(item: ItemResult, readable: bool, mark: Mark, rulings: Rulings) -> ItemStanding:
    override, bonus = rulings.item_overrides.get(item.id), item.id in rulings.bonus_items
    # What could not be judged has no score, because a zero would pass for one that was earned.
    is_judged = item.annulled or (readable and item.verdict not in ("manual", "grader_fault"))
    score = item.score if is_judged else None
    steps = _blank_steps(item)
    if bonus and score is not None and score < 0:  # Leaving a bonus blank costs nothing.
        score, steps = 0.0, []
    if override:
        steps.append(ItemStep("override", _shown(score), half_up(override.score), override.reason))
        score = override.score
    automatic, held, rescaled_from = score, "", None
    applied: tuple[Applied, ...] = ()
    # An override or an annulment comes before the marker's work, which stays stored.
    if not (override or item.annulled):
        too_high = mark.score is not None and mark.score > item.max_score
        if held := mark.held or (cause("too_high") if too_high else ""):
            score = None
        elif mark.score is not None:
            steps.append(ItemStep("mark", _shown(score), half_up(mark.score)))
            score, rescaled_from = mark.score, None if mark.out_of == item.max_score else mark.out_of
            applied = mark.applied
        if mark.extra_credit and score is not None:
            steps.append(ItemStep("extra_credit", half_up(score), half_up(score + mark.extra_credit)))
            score += mark.extra_credit
    return ItemStanding(item, score, automatic, tuple(steps), mark.comment, held, rescaled_from, bonus, applied)


def _blank_steps(item: ItemResult) -> list[ItemStep]:
    if not item.costly_blanks or item.score in (0, item.max_score):
        return []
    return [ItemStep("blank_penalty" if item.score < 0 else "per_blank", None, half_up(item.score))]


def _shown(score: float | None) -> float | None:
    return None if score is None else half_up(score)
