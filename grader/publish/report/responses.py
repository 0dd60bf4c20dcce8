"""The table that every analysis starts from: one row for each item of each piece of work."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from markupsafe import Markup

from gabarito.grader.course.result import ItemResult
from gabarito.grader.keep.standings import Standing
from gabarito.grader.kinds.question import Question
from gabarito.templates.html import to_inline_html

Value = TypeVar("Value")
Key = TypeVar("Key", bound=Hashable)
MOST_WAITING = 0.1  # the share of an item's answers that may wait for a person while its figures still count


@dataclass
class Response:
    """One student's response to one item."""

    student: str
    result: ItemResult
    question: Question | None  # None for a hand-written cell, and for a question that cannot be rebuilt
    score: float | None  # None while it waits for a person
    other_score: float  # on the student's other scored items
    other_max: float
    being_marked: bool  # So much of the class's work on this item waits that its scores so far are no fair sample.

    @property
    def share(self) -> float | None:
        """Of the item's points, and negative after a blank penalty. None where it says nothing about the student."""
        annulled = self.question and self.question.slot.settings.annul
        if self.score is None or self.being_marked or not self.result.max_score or annulled:
            return None
        return self.score / self.result.max_score

    @property
    def blank(self) -> bool:
        """Whether nothing at all was answered. A block with one blank has the verdict "blank" too."""
        parts = self.result.parts
        return all(part.verdict == "blank" for part in parts) if parts else self.result.verdict == "blank"

    @property
    def other_share(self) -> float:
        return self.other_score / self.other_max if self.other_max else 0

    @property
    def entry(self) -> str:
        """The id of its [[item]], which the slots of one draw share."""
        return (self.question and self.question.slot.settings.id) or self.result.id

    @property
    def title(self) -> Markup | str:
        return to_inline_html(self.question.title) if self.question else self.result.id


def items_being_marked(everybody: list[Standing]) -> set[str]:
    """The ids of the items that many students wait for. Blank answers score at once, so a mean would be too low."""
    items = (item for each in everybody if each.result and each.result.readable for item in each.items)
    by_id = grouped(items, lambda item: item.result.id)
    return {id for id, own in by_id.items() if sum(item.score is None for item in own) > MOST_WAITING * len(own)}


def responses_of(
    everybody: list[Standing], questions: Mapping[str, list[Question]], groups: Mapping[str, list[str]]
) -> list[Response]:
    """A group's work counts once."""
    responses, being_marked = [], items_being_marked(everybody)
    counted: set[str] = set()
    for standing in everybody:
        result = standing.result
        if not result or not result.readable or result.student in counted:
            continue
        counted.update(groups.get(result.student, ()))
        asked = {each.id: each for each in questions[result.variant_of] if not each.fault}
        settled = [item for item in standing.items if item.score is not None and item.result.id not in being_marked]
        for item in standing.items:
            others = [other for other in settled if other is not item]
            responses.append(
                Response(
                    student=result.student,
                    result=item.result,
                    question=asked.get(item.result.id),
                    score=item.score,
                    other_score=round(sum(other.score or 0 for other in others), 9),
                    other_max=round(sum(other.result.max_score for other in others), 9),
                    being_marked=item.result.id in being_marked,
                )
            )
    return responses


def grouped(entries: Iterable[Value], key: Callable[[Value], Key]) -> dict[Key, list[Value]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)
