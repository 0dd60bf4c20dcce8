"""Works out, from all that markers ever did, the mark and the comment that count for the present answer."""

from collections.abc import Sequence

from gabarito.grader.course.result import Result
from gabarito.grader.keep.answers import Answers
from gabarito.grader.keep.item_standing import Mark
from gabarito.grader.keep.mark_files import Entry, Field, Value
from gabarito.grader.keep.rounding import DIGITS

_NUMBERS: tuple[Field, ...] = ("score", "extra_credit")


class ItemMarks:
    """One student's entries about one item, which is worth `points` now."""

    def __init__(self, entries: Sequence[Entry], item: str, answers: Answers, points: float) -> None:
        self.history = [entry for entry in entries if entry.item == item]
        self._fitting = [entry for entry in self.history if answers.fit(entry)]
        self._points = points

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
        return list(dict.fromkeys(map(self._rescaled, self.latest(field))))

    def value(self, field: Field) -> Value:
        """Markers who disagree have all their comments shown, and none of their numbers."""
        values = self.values(field)
        if field == "comment":
            return "\n\n".join(str(text) for text in values if text) or None
        return values[0] if len(values) == 1 else None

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
        held = "markers disagree: " + ", ".join(map(_described, disputed))
    elif given and score is None:
        held = "it was marked when it was worth no points"
    else:
        held = _lapsed(group)
    return Mark(
        score=score if isinstance(score, float) else None,
        extra_credit=extra if isinstance(extra, float) else 0,
        comment=str(comment or ""),
        out_of=given.out_of if given else None,
        held=held,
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
                return f"the answer changed after {_described(earlier[-1])}"
    return ""


def _described(entry: Entry) -> str:
    if not isinstance(entry.value, float):
        return f"{entry.by} cleared it"
    scale = f"of {entry.out_of:g}" if entry.field == "score" else "of extra credit"
    return f"{entry.by} gave {entry.value:g} {scale}"
