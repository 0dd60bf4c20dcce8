"""What a course grades, and so what its practice site must not show."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeGuard

from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.text import Item
from gabarito.exercises.variants import Exercise, Variant
from gabarito.grader.assign.record import Record, read_record, student_seed
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import Assignment, Slot
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.exercise import ExerciseQuestion
from gabarito.grader.kinds.statements import BlockQuestion
from gabarito.grader.kinds.store import TRUE_FALSE, ItemStore
from gabarito.question_bank import BLOCK_SIZE, Bank
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES


@dataclass
class Graded:
    variants: set[tuple[str, ...]] = field(default_factory=set)  # the `traits` of each
    pairs: set[str] = field(default_factory=set)  # a name covers both twins, or every draw of a computed statement
    items: set[str] = field(default_factory=set)  # the ids of all that an assignment names


def shown(variant: Variant) -> tuple[str, str]:
    """Equal for two variants that put the same numbers before a student."""
    return variant.item.id, brief(plain(sorted(variant.show.items())))


def traits(variant: Variant) -> set[tuple[str, ...]]:
    """A variant gives away another with which it shares any of these: its numbers, its keys or its worked solution."""
    item = variant.item
    found: set[tuple[str, ...]] = {("numbers", *shown(variant))}
    # An option is bound to be the key of many variants, so options alone say nothing about any one of them.
    if any(part.kind != "choice" for part in variant.parts.values()):
        found.add(("keys", item.id, *variant.key(DEFAULT_LANGUAGE).values()))
    # Nor does a solution into which no value is filled.
    if (solution := variant.solution(DEFAULT_LANGUAGE).strip()) != item.text(DEFAULT_LANGUAGE).solution.strip():
        found.add(("solution", item.id, solution))
    return found


def can_be_practised(item: Item) -> TypeGuard[Exercise]:
    """A static page runs no Python and marks no essay."""
    return isinstance(item, Exercise) and not any("```python run" in item.text(each).statement for each in LANGUAGES)


def graded_by(courses: Sequence[Course]) -> Graded:
    """With no course to ask, every statement that any course could draw counts as graded."""
    if not courses:
        bank = Bank()
        return Graded(pairs={name for topic in bank.topics() for name in bank.pairs(topic) + bank.generators(topic)})
    graded = Graded()
    for course in courses:
        _add_course(course, graded)
    return graded


def _add_course(course: Course, graded: Graded) -> None:
    store = ItemStore(course.items_folder)
    for assignment in map(course.assignment, course.assignment_names()):
        if not assignment.slots:
            continue
        store.check(assignment)
        blocks = [slot for slot in assignment.slots if slot.settings.use == TRUE_FALSE]
        others = [slot for slot in assignment.slots if slot not in blocks]
        exercises = [slot for slot in others if any(can_be_practised(store.catalogue.get(use)) for use in slot.uses)]
        graded.items.update(use for slot in others for use in slot.uses)
        for slot in blocks:
            graded.pairs.update(_drawable(slot, assignment, store.bank))
        record = read_record(course, assignment.name)
        students = [*{*record.students, *course.roster}]
        for own in on_all_cores(partial(_given, course, assignment, store, record, exercises, blocks), students):
            graded.variants |= own.variants
            graded.pairs |= own.pairs


def _given(
    course: Course,
    assignment: Assignment,
    store: ItemStore,
    record: Record,
    exercises: list[Slot],
    blocks: list[Slot],
    id: str,
) -> Graded:
    given, issued = Graded(), record.students.get(id, {})
    # Whoever has no handout yet will get the variants that `issue` draws here, and nothing is recorded.
    # A block that was handed out may hold statements that today's settings would not draw.
    relevant = replace(assignment, slots=exercises + [slot for slot in blocks if slot.id in issued])
    for question in issue(relevant, store, student_seed(course, assignment.name, id), issued, record.editions):
        if isinstance(question, ExerciseQuestion):
            given.variants |= traits(question.variant)
        elif isinstance(question, BlockQuestion):
            given.pairs.update(statement.pair for statement in question.statements)
    return given


def _drawable(slot: Slot, assignment: Assignment, bank: Bank) -> list[str]:
    """All that a student who enrols later could draw."""
    settings, private_only = slot.settings, assignment.course_settings.private_statements_only
    fixed = [] if settings.computed == BLOCK_SIZE else bank.pairs(settings.topic, private_only=private_only)
    return fixed + ([] if private_only or settings.computed == 0 else bank.generators(settings.topic))
