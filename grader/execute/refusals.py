"""What the sandbox or the library rule did not let a student's code do."""

import errno
from collections.abc import Iterable
from typing import Literal, NamedTuple

from gabarito.grader.course.result import Notice, notice

MOST_REFUSALS = 5  # told for one item
NOTICE_PREFIX = "refused_"
Kind = Literal["read", "write", "network", "import", "signal", "processes", "call"]


class Refusal(NamedTuple):
    kind: Kind
    subject: str = ""  # a path, a module or a system call


class Refused(OSError):
    """Fails a system call, and has it remembered."""

    def __init__(self, kind: Kind, subject: str = "", error: int = errno.EPERM) -> None:
        super().__init__(error, kind)
        self.refusal = Refusal(kind, subject)


def refusal_notices(refusals: Iterable[Refusal], language: str) -> list[Notice]:
    """The latest refusals, which are the likeliest to explain a failure that follows them."""
    latest = [*dict.fromkeys(reversed([*refusals]))][:MOST_REFUSALS]
    return [
        notice(NOTICE_PREFIX + kind, language, subject=subject[:200].encode(errors="replace").decode())
        for kind, subject in reversed(latest)
    ]
