"""The product's own wording. `text/<area>.toml` holds `name.en` and `name.pt-BR` side by side."""

import tomllib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from gabarito.templates.markup import render

TEXT_FOLDER = Path(__file__).parent / "text"


def say(key: str, language: str, /, **values: Any) -> str:
    """The phrase `<area>.<name>`, filled with `values`."""
    area, name = key.split(".", 1)
    return render(phrases_of(area)[name][language], language, values)


@cache
def phrases_of(area: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((TEXT_FOLDER / f"{area}.toml").read_text("utf-8"))


def date_and_time(moment: datetime, language: str) -> str:
    """A moment in its own time zone, with the offset, as the language writes it."""
    from babel.dates import format_datetime  # its locale data is slow to load, and most commands print no date

    pattern = "d MMM y, HH:mm ('UTC'xxx)"
    return format_datetime(moment, pattern, tzinfo=moment.tzinfo, locale=language.replace("-", "_"))
