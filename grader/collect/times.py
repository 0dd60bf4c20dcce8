"""Times as Moodle words them in any of our languages, or as a spreadsheet has rewritten them."""

import re
from datetime import datetime
from functools import cache

from gabarito.grader.course.tables import fold
from gabarito.templates import LANGUAGES
from gabarito.templates.locales import month_names

_CLOCK = re.compile(r"(\d{1,2})[:h](\d\d)(?::(\d\d))?\s*(?:([ap])\.?m\.?)?$")
_DAY, _MONTH, _YEAR = r"(?P<day>\d{1,2})", r"(?P<month>[^\W\d]{3,})", r"(?P<year>\d{4})"
_GAP = r"\W+(?:[^\W\d]{1,2} )?"  # It may hold a short word, as in "14 de setembro de 2026".
_DATES = (
    re.compile(rf"\b{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}\b"),
    re.compile(rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}\b"),
    re.compile(rf"{_YEAR}[-/](?P<month>\d\d)[-/](?P<day>\d\d)"),
)
_DIGITS_ONLY = re.compile(r"\b(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})\b")


def read_time(text: str) -> datetime:
    """Raises ValueError rather than guess. The error's text continues a sentence that starts with the time."""
    text = " ".join(text.casefold().split())
    if not (clock := _CLOCK.search(text)):
        raise ValueError("does not end in an hour")
    hour = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
    year, month, day = _date(text[: clock.start()])
    try:
        return datetime(year, month, day, hour, int(clock[2]), int(clock[3] or 0))
    except ValueError:
        raise ValueError("does not exist") from None


def _date(text: str) -> tuple[int, int, int]:
    if digits := _DIGITS_ONLY.search(text):
        month, day = sorted(map(int, digits.groups()[:2]))
        if month != day <= 12:
            raise ValueError("could have the day or the month first")
        return int(digits[3]), month, day
    for pattern in _DATES:
        if (date := pattern.search(text)) and len(months := _months_meant_by(date["month"])) == 1:
            return int(date["year"]), months[0], int(date["day"])
    raise ValueError("has no date that can be read")


@cache
def _months_meant_by(word: str) -> list[int]:
    """Platforms abbreviate in their own ways, so the start of a month's name is enough."""
    if word.isdigit():
        return [int(word)]
    names = (entry for language in LANGUAGES for entry in month_names(language).items())
    return list({month for name, month in names if fold(name).startswith(fold(word))})
