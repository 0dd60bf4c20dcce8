"""What a marker sends for a unit of answers, checked against what the page showed them."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

import msgspec

from gabarito.grader.desk.marking.pile import Form, NotSaved, Stale
from gabarito.grader.desk.marking.rubric import Rubric
from gabarito.grader.keep.mark_files import Entry, Field, Given
from gabarito.grader.keep.marking import LONGEST_COMMENT, Marking, typed_points
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.rubrics import score_of

_FIELDS: tuple[Field, ...] = ("comment", "score")


class Seen(msgspec.Struct, array_like=True):
    """What the page showed of one answer."""

    answer: str
    entries: list[str]


class Undo(msgspec.Struct):
    """What one save did."""

    entries: dict[str, list[str]] = {}  # by handle
    raised: list[str] = []  # flags
    closed: list[str] = []  # flags and appeals


def seen_of(marking: Marking) -> Seen:
    judged = marking.item.result
    answer = [marking.answers.digest(judged.id), judged.max_score, marking.item.automatic_score]
    return Seen(hashlib.sha256(msgspec.json.encode(answer)).hexdigest()[:12], [each.id for each in latest(marking)])


def latest(marking: Marking) -> list[Entry]:
    return [entry for field in _FIELDS for entry in marking.latest(field)]


def typed_text(form: Form, name: str, most: int) -> str:
    text = form.get(name, "").replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) > most:
        raise NotSaved("too_long", characters=most)
    return text


@dataclass
class Wanted:
    comment: Given
    score: Given

    @classmethod
    def read(cls, form: Form, rubric: Rubric) -> "Wanted":
        comment, most = Given("comment", typed_text(form, "comment", LONGEST_COMMENT) or None), rubric.out_of
        if not (ticked := form.getlist("line")):
            score = typed_points(text := form.get("score", "").strip())
            if text and (score is None or not 0 <= score <= most):
                raise NotSaved("bad_points", least=0, most=most)
            return cls(comment, Given("score", score))
        lines = [rubric.as_seen(id) for id in dict.fromkeys([form.get("start", ""), *ticked])]
        if lines[0] != rubric.lines[0] or any(map(rubric.is_disputed, lines)):
            raise NotSaved("disputed_line")
        points = [each.worth(most) for each in lines]
        adjustment, base = typed_points(form.get("adjustment", "").strip() or "0"), score_of(points, 0, most)
        if adjustment is None or not 0 <= round(base + adjustment, DIGITS) <= most:
            raise NotSaved("bad_adjustment", least=-base + 0.0, most=most - base)
        return cls(
            comment, Given("score", score_of(points, adjustment, most), tuple(each.id for each in lines), adjustment)
        )

    def changes(self, marking: Marking, seen: Seen) -> list[Given]:
        """What to write, the score last. Raises `Stale` if that would replace anything that the marker did not see."""
        if seen_of(marking).answer != seen.answer:
            raise Stale("stale_answer")
        changes = []
        for given in (self.comment, self.score):
            entries = [(marks, entry) for marks in marking.group().values() for entry in marks.latest(given.field)]
            # The page shows a group's mark, which is any member's.
            filled = [pair for pair in entries if pair[1].value is not None]
            is_said = all(marks.says(entry, given) for marks, entry in filled) and (filled or given.value is None)
            if given is self.score and marking.item.held:  # Any score settles a hold, and an empty one does not.
                is_said = given.value is None
            if is_said:
                continue
            if unseen := [entry for _, entry in entries if entry.id not in seen.entries]:
                raise Stale("stale_mark", marker=unseen[0].by)
            changes.append(given)
        if marking.is_settled and self.score in changes:
            raise NotSaved("settled")
        return changes


def own_entries(marking: Marking, seen: Collection[str], by: str) -> list[str]:
    """What a save wrote, also if that was at an earlier try whose reply was lost."""
    return [each.id for each in latest(marking) if each.by == by and each.id not in seen]
