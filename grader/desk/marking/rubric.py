"""One question's rubric: the lines that it starts with, and editing them."""

import re
from dataclasses import dataclass
from itertools import count

from gabarito.grader.desk.marking.pile import NotSaved, Stale
from gabarito.grader.keep.marking import typed_points
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.rubrics import START, Line, Rubrics, new_line, seeded_line
from gabarito.templates.phrases import say

LONGEST_LINE = 500  # characters
MOST_LINES = 40
_SHARE = re.compile(r"\s*\((\d+(?:[.,]\d+)?)\s*(?:\\?(%)|points?|pontos?|pts?)\)\.?\s*$")


def seeds(question: str, criteria: list[str], out_of: float, language: str) -> list[Line]:
    """A mark starts from full points, so that one key says all there is to say of most answers."""
    shares = _shares(criteria, out_of)
    rest = max(1 - sum(share or 0 for share in shares), 0) / max(shares.count(None), 1)
    unmet = [
        (say("marking.unmet", language, criterion=_SHARE.sub("", each)), -(rest if share is None else share), False)
        for each, share in zip(criteria, shares, strict=True)
    ]
    lines = [
        ("", 1, False),
        (say("marking.complete", language), 0, True),
        *unmet,
        (say("marking.no_credit", language), -1, True),
    ]
    return [
        seeded_line(
            question=question,
            key=key,
            text=text,
            points=round(share * out_of, DIGITS) + 0.0,
            out_of=out_of,
            alone=alone,
        )
        for key, (text, share, alone) in enumerate(lines, START)
    ]


def _shares(criteria: list[str], out_of: float) -> list[float | None]:
    """Of the question's points, for each criterion that ends in a percentage or in points of its own."""
    stated = [(float(m[1].replace(",", ".")), bool(m[2])) if (m := _SHARE.search(each)) else None for each in criteria]
    points = [each[0] for each in stated if each and not each[1]]
    # An assignment may make the question worth more or less than its author did.
    whole = sum(points) if len(points) == len(criteria) else max(sum(points), out_of)
    return [each[0] / (100 if each[1] else whole or 1) if each else None for each in stated]


@dataclass
class Rubric:
    rubrics: Rubrics
    question: str
    out_of: float
    seeds: list[Line]  # They are written when the rubric is first used.

    @property
    def lines(self) -> list[Line]:
        """By key, so the start comes first."""
        stored = self.rubrics.of(self.question) if self._is_stored else self.seeds
        return [each for each in stored if not each.removed or self.is_disputed(each)]

    def is_disputed(self, line: Line) -> bool:
        return self.rubrics.disputed([line.id]) is not None

    def store(self) -> None:
        if not self._is_stored:
            self.rubrics.add(self.seeds[::-1])  # The start goes last, and so says that all are there.

    def as_seen(self, version: str) -> Line:
        """The line that a page showed, unless it has been edited since."""
        if line := next((each for each in self.lines if each.id == version), None):
            return line
        raise Stale("stale_rubric")

    def edited(self, version: str, text: str, points: str, removed: bool, by: str) -> Line:
        """What a line would become, or a new one if there is no `version`. Nothing is written."""
        earlier = self.as_seen(version) if version else None
        latest = (self.rubrics.latest(version) or [earlier]) if earlier else []
        is_start, text, number = bool(earlier and earlier.key == START), " ".join(text.split()), typed_points(points)
        if removed and earlier and not is_start:
            return new_line(by, latest, removed=True)
        if not is_start and not (0 < len(text) <= LONGEST_LINE and text.isprintable()):
            raise NotSaved("bad_line", characters=LONGEST_LINE)
        least = 0 if is_start else -self.out_of
        if number is None or not least <= number <= self.out_of:
            raise NotSaved("bad_points", least=least, most=self.out_of)
        values = {"text": "" if is_start else text, "points": number, "out_of": self.out_of, "removed": False}
        if earlier:
            return new_line(by, latest, **values, alone=earlier.alone and number == earlier.worth(self.out_of))
        if len(used := {each.key for each in self.lines}) > MOST_LINES:
            raise NotSaved("too_many_lines", most=MOST_LINES)
        return new_line(by, (), question=self.question, key=next(key for key in count(1) if key not in used), **values)

    @property
    def _is_stored(self) -> bool:
        return any(each.key == START for each in self.rubrics.of(self.question))
