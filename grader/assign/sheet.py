"""A student's questions: drawn for the first time, or rebuilt exactly from the record."""

from collections.abc import Mapping
from typing import Any

from gabarito.errors import InputError
from gabarito.exercises.randomness import stream
from gabarito.exercises.seeds import derive
from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.tasks import Task
from gabarito.exercises.variants import Exercise, Variant
from gabarito.grader.assign.item_store import ItemStore
from gabarito.grader.assign.questions import (
    BlockQuestion,
    EssayQuestion,
    ExerciseQuestion,
    LostQuestion,
    Question,
    TaskQuestion,
)
from gabarito.grader.assign.record import Issued, IssuedSheet, IssuedStatement, read_record, student_seed
from gabarito.grader.course.assignment import TRUE_FALSE, Assignment, Slot
from gabarito.grader.course.cells import edition_name
from gabarito.grader.course.course import Course
from gabarito.question_bank import Statement, draw_block


class Changed(Exception):
    """An item no longer gives what was handed out."""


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
                questions.append(_rebuild(slot, assignment, store, seed, issued[slot.id]))
                continue
            edition = (editions or {}).get(slot.id, 0)
            own_seed = _own_seed(seed, slot, edition)
            question = _draw(slot, assignment, store, own_seed, questions)
            question.edition = edition
        except Changed as change:
            raise InputError(
                f"{assignment.path}: '{slot.id}' was already handed out, and {change}. Undo that change, or "
                f"give everybody a new '{slot.id}' with `gabarito generate {assignment.name} --redraw {slot.id}`."
            ) from None
        except InputError as error:
            raise InputError(f"{assignment.path}: {error}") from None
        except Exception as error:
            raise InputError(f"{assignment.path}: the item '{slot.id}' failed: {_describe(error)}") from None
        issued[slot.id] = _entry(question, own_seed)
        questions.append(question)
    return questions


def rebuild(assignment: Assignment, store: ItemStore, seed: bytes, issued: IssuedSheet) -> list[Question]:
    """The questions that the student saw. One that cannot be had exactly comes back as a `LostQuestion`."""
    questions: list[Question] = []
    for slot in assignment.slots:
        try:
            if slot.id not in issued:
                raise Changed(f"there is no record of handing it out (run `gabarito generate {assignment.name}`)")
            questions.append(_rebuild(slot, assignment, store, seed, issued[slot.id]))
        except Exception as error:
            questions.append(LostQuestion(slot, assignment.language, _describe(error)))
    return questions


class Sheets:
    """The recorded questions of any student of an assignment."""

    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course = course
        self._assignment = assignment
        self.store = ItemStore(course.items_folder)
        self.issued = read_record(course, assignment.name).students if assignment.slots else {}

    def of(self, student: str) -> list[Question]:
        if not self._assignment.slots:
            return []
        seed = student_seed(self._course, self._assignment.name, student)
        return rebuild(self._assignment, self.store, seed, self.issued.get(student, {}))


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, Changed | InputError) else f"{type(error).__name__}: {error}"


def _own_seed(seed: bytes, slot: Slot, edition: int) -> bytes:
    return derive(seed, edition_name(slot.id, edition))


def _draw(slot: Slot, assignment: Assignment, store: ItemStore, own_seed: bytes, earlier: list[Question]) -> Question:
    settings = slot.settings
    if settings.use == TRUE_FALSE:
        seen = {
            each.pair for question in earlier if isinstance(question, BlockQuestion) for each in question.statements
        }
        private = assignment.course_settings.private_statements_only
        ids = draw_block(
            store.bank, settings.topic, own_seed, computed=settings.computed, private_only=private, exclude=seen
        )
        return _block(slot, assignment, store, [store.bank.statement(settings.topic, id, own_seed) for id in ids])
    taken = {question.use for question in earlier if question.slot.settings is settings}
    remaining = [use for use in slot.uses if use not in taken]
    item = store.catalogue.get(stream(own_seed, "item").pick(remaining) if settings.draw else settings.use)
    if isinstance(item, Exercise):
        variant = item.variant(own_seed, settings.unit or assignment.course_settings.unit)
        return ExerciseQuestion(slot, assignment.language, item, variant)
    return _as_issued(slot, assignment, store, own_seed, Issued(item.id))


def _rebuild(slot: Slot, assignment: Assignment, store: ItemStore, seed: bytes, issued: Issued) -> Question:
    question = _as_issued(slot, assignment, store, _own_seed(seed, slot, issued.edition), issued)
    question.edition = issued.edition
    return question


def _as_issued(slot: Slot, assignment: Assignment, store: ItemStore, own_seed: bytes, issued: Issued) -> Question:
    if issued.use not in slot.uses:
        raise Changed(f"it no longer uses '{issued.use}'")
    if issued.use == TRUE_FALSE:
        statements = [_find_statement(each, slot.settings.topic, store, own_seed) for each in issued.statements]
        return _block(slot, assignment, store, statements)
    item = store.catalogue.get(issued.use)
    if isinstance(item, Task):
        shortcuts = () if assignment.allow_library_shortcuts else item.shortcuts
        return TaskQuestion(slot, assignment.language, item, own_seed, shortcuts)
    if not isinstance(item, Exercise):
        return EssayQuestion(slot, assignment.language, item)
    variant = item.redraw(own_seed, issued.unit, issued.draw)
    if variant is None or _variant_digest(variant, own_seed) != issued.content:
        raise Changed("it now draws other numbers or asks for other fields")
    return ExerciseQuestion(slot, assignment.language, item, variant)


def _block(slot: Slot, assignment: Assignment, store: ItemStore, statements: list[Statement]) -> BlockQuestion:
    title = store.bank.title(slot.settings.topic, assignment.language)
    return BlockQuestion(slot, assignment.language, title, statements, assignment.course_settings.true_false_policy)


def _find_statement(issued: IssuedStatement, topic: str, store: ItemStore, seed: bytes) -> Statement:
    id = next((id for id in store.bank.statement_ids(topic) if _digest(seed, id) == issued.id), None)
    if id is None:
        raise Changed(f"one of its statements is no longer in the topic '{topic}'")
    statement = store.bank.statement(topic, id, seed)
    if _statement_digest(statement, seed) == issued.content:
        return statement
    if statement.computed:
        raise Changed(f"the statement '{statement.pair}' now draws other numbers")
    # The instructor corrected the key by swapping the twins, or else only mended the wording.
    twin = store.bank.statement(topic, f"{statement.pair}/{'false' if statement.truth else 'true'}", seed)
    return twin if _statement_digest(twin, seed) == issued.content else statement


def _entry(question: Question, seed: bytes) -> Issued:
    if isinstance(question, ExerciseQuestion):
        variant = question.variant
        return Issued(question.use, question.edition, variant.draw, variant.unit.name, _variant_digest(variant, seed))
    statements = question.statements if isinstance(question, BlockQuestion) else []
    entries = [IssuedStatement(_digest(seed, each.id), _statement_digest(each, seed)) for each in statements]
    return Issued(question.use, question.edition, statements=entries)


def _variant_digest(variant: Variant, seed: bytes) -> str:
    return _digest(seed, _canonical(variant.show), *sorted(variant.parts))


def _statement_digest(statement: Statement, seed: bytes) -> str:
    return _digest(seed, _canonical(statement.numbers if statement.computed else statement.wording))


def _canonical(values: Mapping[str, Any]) -> str:
    # `brief` drops the last digits, in which processors and NumPy versions differ.
    return brief(plain(sorted(values.items()), as_recorded=True))


def _digest(seed: bytes, *content: str) -> str:
    return derive(seed, "record", *content).hex()[:12]
