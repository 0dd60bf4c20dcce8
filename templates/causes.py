"""Why something happened, said deep in the program, where nobody knows who will read it."""

import difflib
from collections.abc import Iterable
from typing import Any

from gabarito.templates.phrases import say

_MOST_LISTED = 25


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


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name that `name` resembles, or else lists the names if they are few."""
    names = {each.lower(): each for each in valid}
    resembling = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.65)
    containing = sorted((each for each in names if len(name) > 1 and name.lower() in each), key=len)
    starting = [each for each in containing if each.startswith(name.lower())]
    if closest := starting or resembling or containing:
        return cause("faults.did_you_mean", name=names[closest[0]])
    return cause("faults.choose", names=[*names.values()]) if 0 < len(names) <= _MOST_LISTED else ""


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
