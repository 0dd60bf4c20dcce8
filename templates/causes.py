"""Why something happened, said deep in the program, where nobody knows who will read it."""

from typing import Any

from gabarito.templates.phrases import say


class Cause(str):
    """English text, as the command line prints it, that remembers its phrase so that a page can translate it."""

    key: str
    values: dict[str, Any]


def cause(phrase: str, /, **values: Any) -> str:
    """A phrase of `causes.toml`, or else `<area>.<name>`. Its values may be causes too."""
    key = phrase if "." in phrase else f"causes.{phrase}"
    made = Cause(say(key, "en", **values))
    made.key, made.values = key, values
    return made


def worded(text: str | Exception, language: str) -> str:
    """A cause, or an error that was raised with one, in `language`. Any other text stays as it is."""
    inner = text.args[0] if isinstance(text, Exception) and text.args else text
    if not isinstance(inner, Cause):
        return str(text)
    return say(inner.key, language, **{name: _value(each, language) for name, each in inner.values.items()})


def _value(value: object, language: str) -> object:
    if isinstance(value, list):
        return [_value(each, language) for each in value]
    return worded(value, language) if isinstance(value, Cause) else value
