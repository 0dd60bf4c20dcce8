"""`gabarito generate`: records every student's questions, and writes their handouts."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.companions import data_files, handed_to, withdraw_removed
from gabarito.grader.assign.master import register
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.record import Record, read_record, student_seed, write_record
from gabarito.grader.assign.sheet import Sheets, issue
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import on_all_cores, with_progress
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.issued import IssuedSheet, spare_number
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.structure import save_students
from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.store import ItemStore
from gabarito.templates.causes import nearest


@dataclass
class Generated:
    course: Course
    assignment: Assignment
    newcomers: list[str]
    strangers: list[Path]  # files among the handouts or in the release that `source/` does not have

    @cached_property
    def sheets(self) -> dict[str, list[Question]]:
        """By student."""
        sheets = Sheets(self.course, self.assignment)
        return {id: sheets.of(id) for id in self.course.roster}


def generate(
    course: Course,
    assignment: Assignment,
    *,
    solutions: bool = False,
    redraw: Collection[str] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Generated:
    """Records each student's questions and writes their notebooks. What was recorded before does not change.

    Args:
        course: The course.
        assignment: One of its assignments.
        solutions: Also write each handout rightly answered.
        redraw: Ids of items to replace although they were handed out.
        progress: Called with how many students' notebooks have been made, and how many students there are.

    Example:
        print(generate(course, assignment).newcomers)
    """
    if not assignment.is_generated:
        raise InputError(f"{assignment.path}: a plain nbgrader assignment. Use `nbgrader generate_assignment` for it.")
    store = ItemStore(course.items_folder)
    store.check(assignment)
    ids = [slot.id for slot in assignment.slots]
    if unknown := [id for id in redraw if id not in ids]:
        raise InputError(f"{assignment.path}: there is no item '{unknown[0]}'. {nearest(unknown[0], ids)}")
    data = data_files(course, assignment, store)
    with exclusive(course.root):
        record = read_record(course, assignment.name)
        newcomers = [id for id in course.roster if id not in record.students]
        for slot_id in set(redraw):
            record.editions[slot_id] = record.editions.get(slot_id, 0) + 1
            for issued in record.students.values():
                issued.pop(slot_id, None)
        notebooks = on_all_cores(partial(_notebooks, course, assignment, store, record, solutions), [*course.roster])
        made = list(with_progress(notebooks, len(course.roster), progress))
        record.students |= {id: issued for id, (issued, *_) in zip(course.roster, made, strict=True)}
        for id in filter(spare_number, record.students):
            issue(assignment, store, student_seed(course, assignment.name, id), record.students[id], record.editions)
        released = register(course, assignment, store, keep_graded_points=True)
        with transaction(course.layout, write=True) as database:
            save_students(database, course.roster.values())
        # The record comes before any handout, so that none can exist unrecorded.
        write_record(course.record_path(assignment.name), record)
        name = f"{assignment.name}.ipynb"
        companions = data | released
        strangers = withdraw_removed(course, assignment, companions)
        for id, (_, blank, solved) in zip(course.roster, made, strict=True):
            for file, content in {name: blank, **companions}.items():
                write_file(course.handout_folder(assignment.name, id) / file, content)
            if solved:
                for file, content in {name: solved, **store.files(assignment)}.items():
                    write_file(course.solution_folder(assignment.name, id) / file, content)
    return Generated(course, assignment, newcomers, strangers)


def generate_for_newcomers(course: Course, assignment: Assignment) -> None:
    """Gives those who joined later what the class was given. It hands out no edit that was made since."""
    with exclusive(course.root, quietly=True):
        record, store = read_record(course, assignment.name), ItemStore(course.items_folder)
        newcomers = [id for id in course.roster if id not in record.students]
        if not newcomers or not record.students:
            return
        peer = next((id for id in course.roster if id in record.students), next(reversed(record.students)))
        theirs = dict(record.students[peer])
        issue(assignment, store, student_seed(course, assignment.name, peer), theirs, record.editions)
        if theirs != record.students[peer]:
            raise InputError(
                f"{assignment.path}: it has items that were not handed out, so new students wait for "
                f"`gabarito generate {assignment.name}`."
            )
        made = {id: _notebooks(course, assignment, store, record, False, id) for id in newcomers}
        record.students |= {id: issued for id, (issued, *_) in made.items()}
        with transaction(course.layout, write=True) as database:
            save_students(database, course.roster.values())
        write_record(course.record_path(assignment.name), record)
        companions = handed_to(course, assignment, peer)
        for id, (_, blank, _) in made.items():
            for file, content in {f"{assignment.name}.ipynb": blank, **companions}.items():
                write_file(course.handout_folder(assignment.name, id) / file, content)


def _notebooks(
    course: Course, assignment: Assignment, store: ItemStore, record: Record, solutions: bool, id: str
) -> tuple[IssuedSheet, bytes, bytes | None]:
    issued, student = record.students.get(id, {}), course.roster[id]
    questions = issue(assignment, store, student_seed(course, assignment.name, id), issued, record.editions)
    try:
        solved = handout(assignment, student, questions, right_answers(questions)) if solutions else None
        return issued, handout(assignment, student, questions), solved
    except Exception:
        # Each question is laid out alone, to find the one whose author has to be told.
        for question in questions:
            with store.blaming(question.use, f"{assignment.place_of(question.slot)}: "):
                handout(assignment, student, [question], {question.id: question.right_answer(questions)})
        raise
