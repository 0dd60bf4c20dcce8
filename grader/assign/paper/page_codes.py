"""What the QR codes on a page say. They hold keyed digests, and so no name and no key."""

import re
from base64 import b32encode
from typing import NamedTuple

from gabarito.exercises.seeds import derive

QUESTIONS = "0" * 10  # in place of an exam's id, on the pages that are not written on
# Twenty capitals and digits are what the smallest QR code holds, and it has the largest dots.
_TEXT = re.compile(r"G([A-Z2-7]{3})([A-Z2-7]{3})([A-Z\d]{10})(\d\d)([0-7])")


class PageCode(NamedTuple):
    course: str
    assignment: str
    exam: str = QUESTIONS  # stands for one student's exam, or a spare, as it was laid out in one printing
    page: int = 0  # among the answer pages, from 1
    is_trial: bool = False  # It was printed with the right answers filled in.

    def text(self, corner: int) -> str:
        return f"G{self.course}{self.assignment}{self.exam}{self.page:02}{corner + 4 * self.is_trial}"


def assignment_code(secret: bytes, assignment: str) -> PageCode:
    return PageCode(short_digest(secret, 3, "course"), short_digest(secret, 3, "assignment", assignment))


def parse_code(text: str) -> tuple[PageCode, int] | None:
    """The page and its corner, or None for a code that is not ours."""
    if not (found := _TEXT.fullmatch(text)):
        return None
    is_trial, corner = divmod(int(found[5]), 4)
    return PageCode(found[1], found[2], found[3], int(found[4]), bool(is_trial)), corner


def short_digest(secret: bytes, length: int, *about: str) -> str:
    return b32encode(derive(secret, "page code", *about)).decode()[:length]
