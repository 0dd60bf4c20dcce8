"""The folders of a Moodle group assignment. They take the group's id, which only a download of submissions shows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from gabarito.errors import InputError
from gabarito.grader.collect.ledger import Ledger, read_ledger
from gabarito.grader.collect.matching import listed
from gabarito.grader.collect.people import Person
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import fold
from gabarito.grader.publish.export.recipients import Recipients


@dataclass
class GroupFolder:
    name: str
    id: str
    members: list[str]


def is_for_groups(to: Recipients) -> bool:
    return any(person.group or person.in_default_group for person in to.sheet.people.values())


def group_folders(course: Course, assignment: Assignment, to: Recipients) -> list[GroupFolder]:
    """The groups whose id is known, from this assignment's download or from another's with the very same group."""
    people = list(to.sheet.people.values())
    ids = _group_ids(to.matcher.ledger, people)
    for name in course.assignment_names():
        if name != assignment.name:
            ledger = read_ledger(course.collected_folder(name))
            others = list(ledger.people.values())
            for group, id in _group_ids(ledger, others).items():
                if _members(group, others) == _members(group, people):
                    ids.setdefault(group, id)
    if not ids:
        raise InputError(
            f"{to.sheet.table.path}: this is a group assignment, where Moodle places files by each group's id, and "
            "only a download of submissions shows those ids. Collect one first, or send the files through an "
            "assignment without groups, whose worksheet you give with --worksheet."
        )
    members: dict[str, list[str]] = defaultdict(list)
    for row, student in to.students.items():
        members[to.sheet.people[row].group].append(student)
    return [GroupFolder(group, id, sorted(members[group])) for group, id in sorted(ids.items())]


def _group_ids(ledger: Ledger, people: list[Person]) -> dict[str, str]:
    """By the group's name. A name that fits two ids is left out, because one of them is another group's."""
    ids: dict[str, set[str]] = defaultdict(set)
    for sender in (attempt.sender for attempt in ledger.attempts):
        if sender and sender.platform == "moodle":
            groups = {row.group for row in listed(sender, people) if fold(row.group) == fold(sender.name)}
            if len(groups) == 1:
                ids[groups.pop()].add(sender.id)
    return {group: found.pop() for group, found in ids.items() if group and len(found) == 1}


def _members(group: str, people: Iterable[Person]) -> list[tuple[str, list[str]]]:
    return sorted((person.name, person.handles) for person in people if person.group == group)
