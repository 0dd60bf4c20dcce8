"""Tells the instructor where an assignment's scans stand."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gabarito.grader.collect.scans.pile import Found
from gabarito.grader.collect.scans.sorting import MISSING, UNKNOWN, Sorted
from gabarito.templates.causes import cause

MOST_NAMED = 30


def describe_waiting(scans: Sorted) -> list[str]:
    if not (waiting := [query for query in scans.queries() if scans.waits(query)]):
        return [cause("scanning.nothing_waits")]
    counts = Counter(query.why for query in waiting).most_common()
    missing = [(scans.student_of(each.exam), each.page_number) for each in waiting if each.exam and each.why == MISSING]
    lacks_backs = all(number % 2 for exam in scans.exams.values() for number in exam.scans)
    return [
        *listed("waiting", (cause(f"scanning.waiting_{why}", count=count) for why, count in counts)),
        *listed("missing", (cause("scanning.page_of", student=id, number=number) for id, number in missing)),
        *[cause("scanning.backs")] * (bool(missing) and lacks_backs and all(number % 2 == 0 for _, number in missing)),
        *listed("in_two_tone", {query.source: None for query in waiting if query.why == "two_tone"}),
        *listed("unknown", (query.source for query in waiting if query.why == UNKNOWN)),
        cause("scanning.how_to_read", name=scans.assignment.name),
    ]


def describe_students(scans: Sorted) -> list[str]:
    course, name = scans.course, scans.assignment.name
    handed_in = {*scans.of_student, *course.layout.students_in("submitted", name)}
    return [
        cause("scanning.students", count=len(scans.of_student)),
        *listed("held" if scans.unplaced else "absent", (id for id in course.roster if id not in handed_in)),
        *listed("blank", (id for id, own in scans.of_student.items() if own[0].is_blank and not own[0].queries)),
        *listed("empty_frames", _empty_frames(scans)),
    ]


def _empty_frames(scans: Sorted) -> Iterator[str]:
    """No marker sees these, and the answer may be on a page of questions."""
    for student, (exam, *_) in scans.of_student.items():
        for number, place in () if exam.is_blank else exam.places():
            if not place.field and exam.found(number, place) == Found("blank"):
                yield f"{student} ({place.label})"


def listed(phrase: str, names: Iterable[str], **values: str) -> list[str]:
    """A line that names the first few, or no line if there are none."""
    every = [*names]
    more = [cause("scanning.more", count=len(every) - MOST_NAMED)] if every[MOST_NAMED:] else []
    return [cause(f"scanning.{phrase}", names=[*every[:MOST_NAMED], *more], **values)] if every else []
