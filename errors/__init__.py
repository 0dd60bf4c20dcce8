"""The error that is the user's to fix, and so reaches them as a message and not as a traceback."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad input. The message names the file and the cause."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name closest to `name`, or nothing when there are no names."""
    closest = difflib.get_close_matches(name.lower(), list(valid), n=1, cutoff=0)
    return f"Did you mean '{closest[0]}'?" if closest else ""
