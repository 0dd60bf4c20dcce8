"""An assignment's own Markdown: its header, its instructions and the text between its items."""

from gabarito.errors import InputError
from gabarito.exercises.errors import BadValue
from gabarito.exercises.places import Place
from gabarito.exercises.text import check_backslashes
from gabarito.templates import LANGUAGES, translated
from gabarito.templates.causes import nearest

Passage = str | dict[str, str]  # one text, or one for each language


def passage(written: Passage, language: str, place: Place) -> str:
    """The text that the course's students read."""
    texts = written if isinstance(written, dict) else {language: written}
    if unknown := [each for each in texts if each not in LANGUAGES]:
        raise InputError(f"{place / unknown[0]}: unknown language '{unknown[0]}'. {nearest(unknown[0], LANGUAGES)}")
    try:
        check_backslashes(texts.values())
    except BadValue as error:
        raise InputError(f"{place}: {error}.") from None
    return translated(texts, language).strip() if texts else ""
