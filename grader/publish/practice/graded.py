"""What a course grades, and so what its practice site must not show."""

from dataclasses import dataclass, field

from gabarito.exercises.exercise import Variant
from gabarito.exercises.standalone.values import brief, plain
from gabarito.grader.assign.library import Library
from gabarito.grader.assign.questions import BlockQuestion, ExerciseQuestion
from gabarito.grader.assign.record import read_record, student_seed
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import TRUE_FALSE, Assignment, Slot
from gabarito.grader.course.course import Course
from gabarito.question_bank import BLOCK_SIZE, Bank


@dataclass
class Graded:
    variants: set[tuple[str, str]] = field(default_factory=set)  # each as `shown` gives it
    pairs: set[str] = field(default_factory=set)  # a name covers both twins, or every draw of a computed statement


def shown(variant: Variant) -> tuple[str, str]:
    """Equal for two variants that put the same numbers before a student."""
    return variant.item.id, brief(plain(sorted(variant.show.items())))


def graded_by(course: Course) -> Graded:
    graded, library = Graded(), Library(course.items_folder)
    for assignment in map(course.assignment, course.assignment_names()):
        if not assignment.slots:
            continue
        library.check(assignment)
        for slot in assignment.slots:
            graded.pairs.update(_drawable(slot, assignment, library.bank))
        recorded = read_record(course, assignment.name).students
        # Whoever has no handout yet will get exactly what `issue` draws here. Nothing is recorded.
        for id in {*recorded, *course.roster}:
            for question in issue(assignment, library, student_seed(course, assignment.name, id), recorded.get(id, {})):
                if isinstance(question, ExerciseQuestion):
                    graded.variants.add(shown(question.variant))
                elif isinstance(question, BlockQuestion):
                    graded.pairs.update(statement.pair for statement in question.statements)
    return graded


def _drawable(slot: Slot, assignment: Assignment, bank: Bank) -> list[str]:
    """All that a student who enrols later could draw."""
    settings, private_only = slot.settings, assignment.course.private_statements_only
    if settings.use != TRUE_FALSE:
        return []
    fixed = [] if settings.computed == BLOCK_SIZE else bank.pairs(settings.topic, private_only=private_only)
    return fixed + ([] if private_only or settings.computed == 0 else bank.generators(settings.topic))
