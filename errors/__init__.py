"""The error that is the user's to fix, and so reaches them as a message and not as a traceback."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 25


class InputError(Exception):
    """Bad input. The message names the file and the cause."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name that `name` resembles, or else lists the names if they are few."""
    closest, few = candidates(name, valid)
    return f"Did you mean '{closest}'?" if closest else f"Choose from: {', '.join(few)}." if few else ""


def candidates(name: str, valid: Iterable[str]) -> tuple[str, list[str]]:
    """The valid name that `name` resembles, if any, and all of them if they are few."""
    names = {each.lower(): each for each in valid}
    resembling = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.65)
    containing = sorted((each for each in names if len(name) > 1 and name.lower() in each), key=len)
    starting = [each for each in containing if each.startswith(name.lower())]
    closest = starting or resembling or containing
    return names[closest[0]] if closest else "", [*names.values()] if len(names) <= _MOST_LISTED else []
