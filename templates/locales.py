"""How each language writes numbers, lists and dates, according to Babel's locale data."""

from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale


def decimal_separator(language: str) -> str:
    return _symbol("decimal", language)


def decimals_list_separator(language: str) -> str:
    """What goes between decimal numbers: a comma, unless the numbers themselves hold one."""
    return f"{_symbol('list', language) if decimal_separator(language) == ',' else ','} "


def date_and_time(moment: datetime, language: str) -> str:
    """A moment in its own time zone. The month is spelled out and the offset is shown, so it cannot be misread."""
    from babel.dates import format_datetime

    locale = _locale(language)
    day, time = (locale.datetime_skeletons[fields].pattern for fields in ("yMMMd", "Hm"))
    return format_datetime(moment, f"{day}, {time} ('UTC'xxx)", tzinfo=moment.tzinfo, locale=locale)


def month_names(language: str) -> dict[str, int]:
    """The number of the month for each of its names, whole or abbreviated."""
    contexts = _locale(language).months.values()
    return {
        name: month for each in contexts for width in ("wide", "abbreviated") for month, name in each[width].items()
    }


@cache
def _symbol(name: str, language: str) -> str:
    # We write the digits 0 to 9 in every language, so we take the symbols that go with them.
    return str(_locale(language).number_symbols["latn"][name])


@cache
def _locale(language: str) -> "Locale":
    from babel import Locale  # Imported late, because many commands write no number and no date.

    return Locale.parse(language, sep="-")
