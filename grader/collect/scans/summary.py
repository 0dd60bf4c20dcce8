"""Tells the instructor where an assignment's scans stand."""

from collections import Counter
from collections.abc import Iterable

from gabarito.grader.collect.scans.sorting import DIFFERS, MISSING, SECOND_EXAM, SPARE, UNKNOWN, Sorted

_WAITING = {
    "written": "handwritten answers",
    "faint": "faint or erased marks",
    "several": "boxes with several marks",
    "stray": "boxes with ink beside the bubbles",
    "unseen": "boxes that are not clear in the picture",
    "two_tone": "boxes that look blank in a black-and-white scan, which drops light pencil (scan in grey)",
    DIFFERS: "boxes that differ between two scans of a page",
    MISSING: "missing pages",
    UNKNOWN: "unknown pages",
    SPARE: "spare exams with no owner",
    SECOND_EXAM: "exams of a student who has another",
}
_MOST_NAMED = 30


def describe_waiting(scans: Sorted) -> list[str]:
    name, waiting = scans.assignment.name, [query for query in scans.queries() if scans.waits(query)]
    counts = Counter(query.why for query in waiting)
    lines = ["Waiting for a person:", *(f"  {counts[why]:>5}  {text}" for why, text in _WAITING.items() if counts[why])]
    lines.append(f"Read them on the marking page, or in the file from `gabarito export {name} --to readings`.")
    lines += listed(
        "Missing pages",
        (f"{scans.student_of(q.exam)} page {q.page_number}" for q in waiting if q.exam and q.why == MISSING),
    )
    lines += listed("Unknown pages", (query.pages[0].source for query in waiting if query.why == UNKNOWN))
    return lines if waiting else ["No box waits to be read."]


def describe_students(scans: Sorted) -> list[str]:
    course, name = scans.course, scans.assignment.name
    handed_in = {*scans.of_student, *course.layout.students_in("submitted", name)}
    lines = [f"Students with a scanned exam: {len(scans.of_student)}."]
    absent = "No exam yet, so held while any page is unknown" if scans.unplaced else "No exam, so taken as absent"
    lines += listed(absent, (id for id in course.roster if id not in handed_in))
    lines += listed("Handed in with every box blank", (id for id, own in scans.of_student.items() if own[0].is_blank))
    if scans.is_trial:
        lines.append("These are trial sheets. They are graded like any other, until the first real exam is collected.")
    elif scans.trial_pages:
        lines.append(f"Trial pages, which do not count beside real exams: {scans.trial_pages}.")
    return lines


def listed(heading: str, names: Iterable[str]) -> list[str]:
    every = [*names]
    more = f" and {len(every) - _MOST_NAMED} more" if every[_MOST_NAMED:] else ""
    return [f"{heading}: {', '.join(every[:_MOST_NAMED])}{more}."] if every else []
