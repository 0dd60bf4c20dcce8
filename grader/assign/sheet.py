"""A student's questions: drawn for the first time, or rebuilt exactly from the record."""

from collections.abc import Mapping

from gabarito.errors import InputError
from gabarito.exercises.faults import describe
from gabarito.exercises.randomness import stream
from gabarito.exercises.seeds import derive
from gabarito.grader.assign.record import read_record, student_seed
from gabarito.grader.course.assignment import Assignment, Slot
from gabarito.grader.course.cells import edition_name
from gabarito.grader.course.course import Course
from gabarito.grader.course.issued import Issued, IssuedSheet
from gabarito.grader.kinds.lost import LostQuestion
from gabarito.grader.kinds.question import Changed, Origin, Question
from gabarito.grader.kinds.store import ItemStore


def issue(
    assignment: Assignment,
    store: ItemStore,
    seed: bytes,
    issued: IssuedSheet,
    editions: Mapping[str, int] | None = None,
) -> list[Question]:
    """The student's questions. Those that `issued` lacks are drawn and added to it."""
    questions: list[Question] = []
    for slot in assignment.slots:
        try:
            if slot.id in issued:
                question = _rebuild(assignment, store, slot, seed, issued[slot.id])
            else:
                edition = (editions or {}).get(slot.id, 0)
                question, issued[slot.id] = _draw(_origin(assignment, store, slot, seed, edition), edition, questions)
        except Changed as change:
            raise InputError(
                f"{assignment.place_of(slot)}: '{slot.id}' was already handed out, and {change}. Undo that change, or "
                f"give everybody a new '{slot.id}' with `gabarito generate {assignment.name} --redraw {slot.id}`."
            ) from None
        except InputError as error:
            raise InputError(f"{assignment.place_of(slot)}: {error}") from None
        except Exception as error:
            cause = _describe(error, store, slot)
            raise InputError(f"{assignment.place_of(slot)}: the item '{slot.id}' failed: {cause}") from None
        questions.append(question)
    return questions


def rebuild(
    assignment: Assignment, store: ItemStore, seed: bytes, issued: IssuedSheet, only: str = ""
) -> list[Question]:
    """The questions that the student saw. One that cannot be had exactly comes back with a `fault`."""
    questions: list[Question] = []
    for slot in (each for each in assignment.slots if only in ("", each.id)):
        try:
            if slot.id not in issued:
                raise Changed(f"there is no record of handing it out (run `gabarito generate {assignment.name}`)")
            questions.append(_rebuild(assignment, store, slot, seed, issued[slot.id]))
        except Exception as error:
            questions.append(LostQuestion(Origin(assignment, store, slot, seed), _describe(error, store, slot)))
    return questions


class Sheets:
    """The recorded questions of any student of an assignment."""

    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course = course
        self._assignment = assignment
        self.store = ItemStore(course.items_folder)
        self.issued = read_record(course, assignment.name).students if assignment.is_generated else {}

    def of(self, student: str) -> list[Question]:
        if not self._assignment.is_generated:
            return []
        seed = student_seed(self._course, self._assignment.name, student)
        return rebuild(self._assignment, self.store, seed, self.issued.get(student, {}))

    def one(self, student: str, id: str) -> Question | None:
        """The question with this id, if the assignment has it."""
        seed = student_seed(self._course, self._assignment.name, student)
        return next(iter(rebuild(self._assignment, self.store, seed, self.issued.get(student, {}), only=id)), None)


def _describe(error: Exception, store: ItemStore, slot: Slot) -> str:
    if isinstance(error, Changed | InputError):
        return str(error)
    return store.describe(error, slot.settings.use) if slot.settings.use else describe(error)


def _origin(assignment: Assignment, store: ItemStore, slot: Slot, student_seed: bytes, edition: int) -> Origin:
    seed = derive(student_seed, edition_name(slot.id, edition))
    return Origin(assignment, store.for_course(assignment.course_settings), slot, seed)


def _draw(origin: Origin, edition: int, earlier: list[Question]) -> tuple[Question, Issued]:
    settings = origin.slot.settings
    taken = {question.use for question in earlier if question.slot.settings is settings}
    remaining = [use for use in origin.slot.uses if use not in taken]
    use = stream(origin.seed, "item").pick(remaining) if settings.draw else settings.use
    with origin.store.blaming(use):
        question = origin.store.kind_of(use).draw(origin, use, earlier)
        question.edition = edition
        return question, question.record()


def _rebuild(assignment: Assignment, store: ItemStore, slot: Slot, seed: bytes, issued: Issued) -> Question:
    if issued.use not in slot.uses:
        raise Changed(f"it no longer uses '{issued.use}'")
    question = store.kind_of(issued.use).rebuild(_origin(assignment, store, slot, seed, issued.edition), issued)
    question.edition = issued.edition
    return question
