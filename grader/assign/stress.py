"""`gabarito validate`: items and true/false topics over many seeds, on all cores."""

from collections.abc import Iterator, Sequence

from gabarito.exercises.validation import Findings
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.store import ItemStore


def validate(store: ItemStore, names: list[str], seeds: int) -> Iterator[Findings]:
    def findings(name: str) -> Findings:
        settings = store.settings_for(name)
        return store.kind_of(settings.use).stress(settings, store, seeds)

    return on_all_cores(findings, names, batch=1)


def names_to_validate(course: Course | None, store: ItemStore, asked: Sequence[str]) -> list[str]:
    if asked:
        return [name for each in asked for name in store.resolve(each)]
    if not course:
        return store.names()
    names = store.names(own_only=True)
    for assignment in map(course.assignment, course.assignment_names()):
        store.check(assignment)
        names += [name for slot in assignment.slots for name in store.names_in(slot)]
    return list(dict.fromkeys(names))
