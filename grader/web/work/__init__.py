"""What the staff's pages ask of a process outside the server, and what it answers."""

from typing import Any, Literal

from msgspec import Struct

from gabarito.grader.api.accounts import Section
from gabarito.grader.course.editing import Edit

GIVEN, MADE = "given", "made"  # in a chore's folder


class Step(Struct):
    action: str  # a function in `actions`
    options: dict[str, Any] = {}  # its parameters


class Amendment(Struct):
    edit: Edit
    description: str
    ask: Literal["always", "if_grades_change", "never"] = "if_grades_change"
    students: list[str] = []  # the only ones whom it can affect, if that is known


class Request(Struct):
    """The amendment is saved first. Then the steps are taken in turn, until one fails."""

    steps: list[Step]
    back: str  # the address that the instructor goes on to
    amendment: Amendment | None = None
    batch: str = ""  # of the files that came with it
    form: str = ""  # the address of the page that asked, to try again from
    grades: str = ""  # of an export: the survey's digest of the grades


class Outcome(Struct):
    account: list[Section] = []
    file: str = ""  # the name of what it made for downloading
    proposal: Request | None = None  # what to do if the instructor confirms
