"""Checks a language that a caller names."""

from gabarito.errors import InputError, nearest
from gabarito.templates import LANGUAGES


def known_language(language: str) -> str:
    if language not in LANGUAGES:
        raise InputError(f"there is no language '{language}'. {nearest(language, LANGUAGES)}")
    return language
