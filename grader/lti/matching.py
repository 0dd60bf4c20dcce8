"""Which student each account on a platform is. A match is made only where nothing speaks against it."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from rapidfuzz import fuzz, process

from gabarito.grader.collect.people import Directory, words
from gabarito.grader.course.identity import FormerIds, differ, identity_of
from gabarito.grader.course.roster import Student, id_problem
from gabarito.grader.desk.view import View
from gabarito.grader.lti.records import Person

_ALIKE = 88  # out of 100. A name with a middle name left out scores 100.


class Match(NamedTuple):
    """With no candidates, the person is a newcomer."""

    candidates: list[str]
    is_sure: bool = False


def student_of(person: Person, view: View) -> str:
    """Their present id, if they are on the roster."""
    student = view.roster.get(view.present_id(person.student))
    return student.id if student and is_still(person, student) else ""


def is_still(person: Person, student: Student) -> bool:
    """Whether the roster's row is of the same student as when the two were matched."""
    return not (any(person.identity) and differ(person.identity, identity_of(student)))


def match(
    people: list[Person],
    students: Mapping[str, Student],
    former: FormerIds,
    taken: Collection[str],
    seen: Collection[str],
) -> dict[str, Match]:
    """By the person's key. `taken` are the students who have an account on this platform, and `seen` use it still."""
    directory = Directory(students.values(), former)
    found = {
        each.key: {id for handle in (*each.handles, each.email) if handle for id in directory.ever_called(handle)}
        for each in people
    }
    # People can edit their own id number on some platforms, so a student whom two accounts claim goes to neither.
    claims = Counter(id for ids in found.values() for id in ids)
    matches = {}
    for person in people:
        if ids := sorted(found[person.key]):
            is_alone = len(ids) == 1 and claims[ids[0]] == 1 and ids[0] not in taken
            matches[person.key] = Match(ids, is_alone and _agree(person, students[ids[0]]))
    placed = {*seen, *(each.candidates[0] for each in matches.values() if each.is_sure)}
    free = {id: _spaced(each.name) for id, each in students.items() if id not in placed}
    for person in people:
        if person.key not in matches:
            near = process.extract(_spaced(person.name), free, scorer=fuzz.token_set_ratio, score_cutoff=_ALIKE)
            matches[person.key] = Match([id for _, _, id in near])
    return matches


def new_id(person: Person, used: Collection[str], from_email: bool) -> str:
    """Their id number, login or email's first part. `used` are in lower case."""
    local = person.email.partition("@")[0]
    options = [local] if from_email else [*person.handles, local]
    return next((id for id in options if not id_problem(id) and id.casefold() not in used), f"u{person.key[:10]}")


def _agree(person: Person, student: Student) -> bool:
    """Whether something besides an id number says that they are the same, or the roster has nothing else."""
    same_email = bool(student.email) and student.email.casefold() == person.email.casefold()
    same_name = fuzz.token_set_ratio(_spaced(person.name), _spaced(student.name)) >= _ALIKE
    return same_email or same_name or not (student.name or student.email)


def _spaced(name: str) -> str:
    return " ".join(words(name))
