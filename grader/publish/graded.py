"""What a course grades, and so what its practice site and its Moodle quizzes must not show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeGuard

from gabarito.exercises.text import Item
from gabarito.exercises.variants import Exercise
from gabarito.grader.assign.record import Record, read_record, student_seed
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import Assignment, Slot
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.statements import BlockQuestion
from gabarito.grader.kinds.store import TRUE_FALSE, ItemStore
from gabarito.question_bank import BLOCK_SIZE, Bank
from gabarito.templates import LANGUAGES


@dataclass
class Graded:
    variants: set[tuple[str, ...]] = field(default_factory=set)  # the `giveaways` of each
    pairs: set[str] = field(default_factory=set)  # a name covers both twins, or every draw of a computed statement
    items: set[str] = field(default_factory=set)  # the ids of all that an assignment names

    def is_given_away_by(self, question: Question) -> bool:
        """Whether this question's key would answer one that is graded. For drawn statements, see `pairs`."""
        has_common_key = bool(question.key()) and not question.has_personal_key(question.use, question.origin.store)
        return (has_common_key and question.use in self.items) or not self.variants.isdisjoint(question.giveaways())


def can_be_practised(item: Item) -> TypeGuard[Exercise]:
    """A static page runs no Python and marks no essay."""
    return isinstance(item, Exercise) and not any("```python run" in item.text(each).statement for each in LANGUAGES)


def graded_by(courses: Sequence[Course], *, but_for: str = "", about: Collection[str] | None = None) -> Graded:
    """With no course to ask, every statement that any course could draw counts as graded.

    `but_for` is an assignment to leave out. `about` saves time, by finding only the variants of those items.
    """
    if not courses:
        bank = Bank()
        return Graded(pairs={name for topic in bank.topics() for name in bank.pairs(topic) + bank.generators(topic)})
    graded = Graded()
    for course in courses:
        store = ItemStore(course.items_folder)
        for assignment in map(course.assignment, course.assignment_names()):
            if assignment.slots and assignment.name != but_for:
                _add_assignment(course, assignment, store, about, graded)
    return graded


def _add_assignment(
    course: Course, assignment: Assignment, store: ItemStore, about: Collection[str] | None, graded: Graded
) -> None:
    store.check(assignment)
    blocks = [slot for slot in assignment.slots if slot.settings.use == TRUE_FALSE]
    others = [slot for slot in assignment.slots if slot not in blocks]
    uses = {use for slot in others for use in slot.uses}
    wanted = {use for use in uses if can_be_practised(store.catalogue.get(use)) and (about is None or use in about)}
    exercises = [slot for slot in others if wanted.intersection(slot.uses)]
    graded.items |= uses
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
        given.variants |= question.giveaways()
        if isinstance(question, BlockQuestion):
            given.pairs.update(statement.pair for statement in question.statements)
    return given


def _drawable(slot: Slot, assignment: Assignment, bank: Bank) -> list[str]:
    """All that a student who enrols later could draw."""
    settings, private_only = slot.settings, assignment.course_settings.private_statements_only
    fixed = [] if settings.computed == BLOCK_SIZE else bank.pairs(settings.topic, private_only=private_only)
    return fixed + ([] if private_only or settings.computed == 0 else bank.generators(settings.topic))
