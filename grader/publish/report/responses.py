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


@dataclass
class Response:
    """One student's response to one item."""

    student: str
    result: ItemResult
    question: Question | None  # None for a hand-written cell, and for a question that cannot be rebuilt
    score: float | None  # None while it waits for a person
    other_score: float  # on the student's other scored items
    other_max: float

    @property
    def share(self) -> float | None:
        """Of the item's points. None where it says nothing about the student."""
        if self.score is None or not self.result.max_score or (self.question and self.question.slot.settings.annul):
            return None
        return min(max(self.score / self.result.max_score, 0), 1)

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


def responses_of(
    everybody: list[Standing], questions: Mapping[str, list[Question]], groups: Mapping[str, list[str]]
) -> list[Response]:
    """A group's work counts once."""
    responses = []
    counted: set[str] = set()
    for standing in everybody:
        result = standing.result
        if not result or not result.readable or result.student in counted:
            continue
        counted.update(groups.get(result.student, ()))
        asked = {each.id: each for each in questions[result.variant_of] if not each.fault}
        score = sum(item.score or 0 for item in standing.items)
        most = sum(item.result.max_score for item in standing.items if item.score is not None)
        for item in standing.items:
            others = (score, most) if item.score is None else (score - item.score, most - item.result.max_score)
            other_score, other_max = (round(points, 9) for points in others)
            responses.append(
                Response(result.student, item.result, asked.get(item.result.id), item.score, other_score, other_max)
            )
    return responses


def grouped(entries: Iterable[Value], key: Callable[[Value], Key]) -> dict[Key, list[Value]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)
