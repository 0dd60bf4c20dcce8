"""The product's own wording. `text/<area>.toml` holds each phrase once for each language, as `name.<language>`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from gabarito.templates import LANGUAGES, translated
from gabarito.templates.locales import date_and_time
from gabarito.templates.markup import render

__all__ = ["TEXT_FOLDER", "date_and_time", "phrases_of", "say"]

TEXT_FOLDER = Path(__file__).parent / "text"


def say(key: str, language: str, /, **values: Any) -> str:
    """The phrase `<area>.<name>`, filled with `values`."""
    area, name = key.split(".", 1)
    return render(phrases_of(area)[name][language], language, values)


@cache
def phrases_of(area: str) -> dict[str, dict[str, str]]:
    """Each phrase in every language. Another language stands in for a missing translation."""
    written = tomllib.loads((TEXT_FOLDER / f"{area}.toml").read_text("utf-8"))
    return {name: {each: translated(texts, each) for each in LANGUAGES} for name, texts in written.items()}
