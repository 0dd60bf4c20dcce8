"""What an autograder knows of its course: one assignment, and each student's seed in place of the course's secret."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.issued import IssuedSheet
from gabarito.grader.judge.job import Plan
from gabarito.grader.keep.deadlines import Deadlines

BUNDLE_FILE = "assignment.json"
ITEMS_FOLDER = "items"


@dataclass
class Bundle:
    plan: Plan
    assignment: Assignment  # with the extensions, groups and overrides that the plan leaves out
    students: dict[str, str]  # ids, by `email_key`
    variants: dict[str, tuple[bytes, IssuedSheet]]
    ignore: list[str]
    allow_unconfined: bool
    deadlines: Deadlines


def email_key(email: str) -> str:
    return email.strip().casefold()


def encode_bundle(bundle: Bundle) -> bytes:
    # The only path is the assignment file's, and its folder means nothing over there.
    return msgspec.json.encode(bundle, enc_hook=lambda path: path.name, order="deterministic")


def read_bundle(folder: Path) -> Bundle:
    return msgspec.json.decode((folder / BUNDLE_FILE).read_bytes(), type=Bundle, dec_hook=lambda _, name: Path(name))
