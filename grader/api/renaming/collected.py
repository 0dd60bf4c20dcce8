"""Changes an id in what `collect` has kept, so that collecting again gives the student the same work."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from gabarito.grader.collect.decisions import Decision, Decisions
from gabarito.grader.collect.ledger import read_ledger, write_ledger
from gabarito.grader.collect.matching import Matcher
from gabarito.grader.collect.paper_store import WRITTEN_FILE
from gabarito.grader.collect.people import Directory, enrolled
from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.identity import with_rename
from gabarito.grader.course.roster import Student


def keep_owners(course: Course, assignment: str, roster: Mapping[str, Student], old: str, new: str) -> None:
    """Records whose an upload is, where the change would make it another's or nobody's, as when ids are swapped."""
    folder = course.collected_folder(assignment)
    ledger = read_ledger(folder)
    if not ledger.attempts:
        return
    decisions, students = Decisions(course, assignment, ledger), (roster or enrolled(course)).values()

    def listed_as(id: str) -> list[Student]:
        return [replace(each, id=id) if each.id in (old, new) else each for each in students]

    before = Matcher(Directory(listed_as(old), course.former_ids), ledger, decisions).matches
    after = Matcher(Directory(listed_as(new), with_rename(course.former_ids, old, new)), ledger, decisions).matches
    for attempt, match in before.items():
        expected = new if match.student == old else match.student
        if match.student and after[attempt].student != expected and not decisions.owner(attempt):
            decisions.add(Decision(attempt.label, match.student, attempt.digest))
    decisions.save(ledger)
    write_ledger(folder, ledger)


def rename_in_collected(course: Course, assignment: str, old: str, new: str) -> None:
    folder = course.collected_folder(assignment)

    def renamed(id: str) -> str:
        return new if id == old else id

    def in_groups(groups: list[list[str]]) -> list[list[str]]:
        return [list(map(renamed, group)) for group in groups]

    if (folder / COLLECTED_FILE).exists():
        # Apart from the groups and a count, each of its tables is by student.
        tables: dict[str, Any] = msgspec.to_builtins(course.collected(assignment))
        groups = in_groups(tables.pop("groups", []))
        unplaced = tables.pop("unplaced_scans")
        tables = {name: {renamed(id): value for id, value in table.items()} for name, table in tables.items()}
        write_file(
            folder / COLLECTED_FILE, msgspec.json.encode({"groups": groups, "unplaced_scans": unplaced, **tables})
        )
    if (paper := folder / WRITTEN_FILE).exists():
        written = msgspec.json.decode(paper.read_bytes(), type=dict[str, msgspec.Raw])
        write_file(paper, msgspec.json.encode({renamed(id): exam for id, exam in written.items()}))
    ledger = read_ledger(folder)
    if ledger.attempts:
        ledger.placed = {renamed(id): digest for id, digest in ledger.placed.items()}
        ledger.groups = in_groups(ledger.groups)
        write_ledger(folder, ledger)
