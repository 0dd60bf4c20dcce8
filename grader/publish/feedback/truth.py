"""A result never says whether a statement was judged rightly, so pages work it out again."""

from gabarito.exercises.standalone.answers import Unreadable, parse
from gabarito.templates.recognised import TRUTH_FORM


def agreement(typed: str, truth: bool) -> bool | None:
    """Whether the typed letter agrees with the key. None if it is blank or cannot be read."""
    try:
        answer = parse(typed, TRUTH_FORM)
    except Unreadable:
        return None
    return None if answer is None else answer is truth
