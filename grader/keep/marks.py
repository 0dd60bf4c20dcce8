"""Works out, from all that markers ever did, the mark and the comment that count for the present answer."""

from collections.abc import Sequence

from gabarito.grader.course.result import Result
from gabarito.grader.keep.answers import Answers
from gabarito.grader.keep.item_standing import Applied, Mark
from gabarito.grader.keep.mark_files import Entry, Field, Given, Value
from gabarito.grader.keep.rounding import DIGITS
from gabarito.grader.keep.rubrics import START, Line, Rubrics, score_of
from gabarito.templates.causes import cause

_NUMBERS: tuple[Field, ...] = ("score", "extra_credit")


class ItemMarks:
    """One student's entries about one item, which is worth `points` now."""

    def __init__(self, entries: Sequence[Entry], item: str, answers: Answers, points: float, rubrics: Rubrics) -> None:
        about = [entry for entry in entries if entry.item == item and answers.is_related_to(entry)]
        undone = {entry.undoes for entry in about}
        self.history = [entry for entry in about if not entry.undoes and entry.id not in undone]
        self._fitting = [entry for entry in self.history if answers.fit(entry)]
        self._points, self.rubrics = points, rubrics

    def fitting(self, field: Field) -> list[Entry]:
        """The entries that were made for the present answer."""
        return [entry for entry in self._fitting if entry.field == field]

    def latest(self, field: Field) -> list[Entry]:
        """Those that no other replaces. There are several when markers worked without seeing each other."""
        fitting = self.fitting(field)
        replaced = {id for entry in fitting for id in entry.replaces}
        return [entry for entry in fitting if entry.id not in replaced]

    def values(self, field: Field) -> list[Value]:
        """The different values of the latest entries, at today's points."""
        return list(dict.fromkeys(map(self.today, self.latest(field))))

    def value(self, field: Field) -> Value:
        """Markers who disagree have all their comments shown, and none of their numbers."""
        values = self.values(field)
        if field == "comment":
            return "\n\n".join(str(text) for text in values if text) or None
        return values[0] if len(values) == 1 and not (field == "score" and self.disputed_line()) else None

    def today(self, entry: Entry) -> Value:
        """An entry's value under today's rubric and points."""
        if entry.lines and entry.out_of and (lines := self.rubrics.now(entry.lines)):
            return score_of((each.worth(self._points) for each in lines), self.adjustment(entry), self._points)
        return self._rescaled(entry)

    def says(self, entry: Entry, given: Given) -> bool:
        """Whether an entry has this value, and reaches it by the same lines."""

        def lines(ticked: tuple[str, ...]) -> set[str]:
            return {each.line for each in self.rubrics.now(ticked) or () if not each.removed}

        return (entry.field, self.today(entry), lines(entry.lines)) == (given.field, given.value, lines(given.lines))

    def disputed_line(self) -> Line | None:
        return self.rubrics.disputed(id for entry in self.latest("score") for id in entry.lines)

    def adjustment(self, entry: Entry) -> float:
        return round(entry.adjustment * self._points / entry.out_of, DIGITS) if entry.out_of else 0

    def applied(self, entry: Entry) -> tuple[Applied, ...]:
        """How the rubric leads to an entry's score."""
        lines = sorted(self.rubrics.now(entry.lines) or [], key=lambda each: each.key)
        applied = [
            Applied("start" if each.key == START else "line", each.worth(self._points), each.text)
            for each in lines
            if not each.removed
        ]
        return (*applied, Applied("adjustment", self.adjustment(entry))) if entry.adjustment else tuple(applied)

    def _rescaled(self, entry: Entry) -> Value:
        if not isinstance(entry.value, float) or entry.out_of == self._points:
            return entry.value
        if entry.field == "extra_credit" and not (entry.out_of and self._points):
            return entry.value
        return round(entry.value * self._points / entry.out_of, DIGITS) if entry.out_of else None


def result_points(result: Result) -> dict[str, float]:
    return {item.id: item.max_score for item in result.items}


def mark_of(group: Sequence[ItemMarks]) -> Mark:
    """A group shares its marks, so that its work is marked once. The student's own come first in `group`."""

    def holder(field: Field) -> ItemMarks:
        return next((each for each in group if any(e.value is not None for e in each.latest(field))), group[0])

    scored = holder("score")
    score, extra, comment = (holder(field).value(field) for field in (*_NUMBERS, "comment"))
    given = next((entry for entry in scored.latest("score") if entry.value is not None), None)
    if disputed := next((entries for field in _NUMBERS if (entries := _disputed(group, field))), None):
        held: str = cause("disagree", marks=[*map(_described, disputed)])
    elif line := scored.disputed_line():
        held = cause("disagree_on_line", text=line.text)
    elif given and score is None:
        held = cause("was_worthless")
    else:
        held = _lapsed(group)
    return Mark(
        score=score if isinstance(score, float) else None,
        extra_credit=extra if isinstance(extra, float) else 0,
        comment=str(comment or ""),
        out_of=given.out_of if given else None,
        held=held,
        applied=scored.applied(given) if given else (),
    )


def _disputed(group: Sequence[ItemMarks], field: Field) -> list[Entry]:
    """The entries that differ, whether they are about one student or about members of a group."""
    marked = [each for each in group if any(entry.value is not None for entry in each.latest(field))]
    values = {value for each in marked for value in each.values(field)}
    return [entry for each in marked for entry in each.latest(field)] if len(values) > 1 else []


def _lapsed(group: Sequence[ItemMarks]) -> str:
    """Says so if an earlier answer was marked, and nobody has looked at the present one."""
    if any(each.fitting(field) for each in group for field in _NUMBERS):
        return ""
    for field in _NUMBERS:
        for each in group:
            earlier = [entry for entry in each.history if entry.field == field]
            if earlier and earlier[-1].value is not None:
                return cause("lapsed", mark=_described(earlier[-1]))
    return ""


def _described(entry: Entry) -> str:
    phrase = f"gave_{entry.field}" if isinstance(entry.value, float) else "cleared"
    return cause(phrase, marker=cause("person", name=entry.by), points=entry.value, most=entry.out_of)
