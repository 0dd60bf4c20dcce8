"""Why something happened, said deep in the program, where nobody knows who will read it."""

from collections.abc import Iterable
from typing import Any

from gabarito.errors import candidates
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


def suggestion(name: str, valid: Iterable[str]) -> str:
    """`errors.nearest`, as a cause."""
    closest, few = candidates(name, valid)
    return cause("faults.did_you_mean", name=closest) if closest else cause("faults.choose", names=few) if few else ""


def reason_of(error: Exception) -> str:
    """An error's message, which is still a cause if it was raised with one."""
    return error.args[0] if error.args and isinstance(error.args[0], Cause) else str(error)


def worded(text: str | Exception, language: str) -> str:
    """A cause, or an error that was raised with one, in `language`. Any other text stays as it is."""
    inner = reason_of(text) if isinstance(text, Exception) else text
    if not isinstance(inner, Cause):
        return str(text)
    return say(inner.key, language, **{name: _value(each, language) for name, each in inner.values.items()})


def _value(value: object, language: str) -> object:
    if isinstance(value, list):
        return [_value(each, language) for each in value]
    return worded(value, language) if isinstance(value, Cause) else value
