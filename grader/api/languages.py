"""Checks a language that a caller names."""

from gabarito.errors import InputError
from gabarito.templates import LANGUAGES
from gabarito.templates.causes import nearest


def known_language(language: str) -> str:
    if language not in LANGUAGES:
        raise InputError(f"there is no language '{language}'. {nearest(language, LANGUAGES)}")
    return language
