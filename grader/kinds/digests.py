"""How the record describes what a student was shown. A change here would make every handout look altered."""

from collections.abc import Mapping
from typing import Any

from gabarito.exercises.seeds import derive
from gabarito.exercises.standalone.values import brief, plain


def keyed_digest(seed: bytes, *content: str) -> str:
    return derive(seed, "record", *content).hex()[:12]


def canonical(values: Mapping[str, Any]) -> str:
    # `brief` drops the last digits, in which processors and NumPy versions differ.
    return brief(plain(sorted(values.items()), as_recorded=True))
