"""The instructor's pages, for running the course. Each module adds its routes to the one blueprint."""

from gabarito.grader.web.staff import (
    assignments,
    chores,
    collecting,
    exporting,
    handing_out,
    keys,
    links,
    releasing,
    roster,
    students,
    term,
)
from gabarito.grader.web.staff.common import blueprint

__all__ = [
    "assignments",
    "blueprint",
    "chores",
    "collecting",
    "exporting",
    "handing_out",
    "keys",
    "links",
    "releasing",
    "roster",
    "students",
    "term",
]
