"""Changes a student's id everywhere in a course. Each step can be repeated, so a second run finishes a broken one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.api.renaming.collected import keep_owners, rename_in_collected
from gabarito.grader.api.renaming.settings import renamed_in_assignment, renamed_in_roster
from gabarito.grader.assign.record import Record, decode_record, write_record
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.identity import with_rename, write_former_ids
from gabarito.grader.course.result import read_result
from gabarito.grader.course.roster import id_problem, read_roster
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.folder import write_result
from gabarito.grader.keep.structure import has_submitted, read_students, rename_in_gradebook
from gabarito.templates.causes import nearest


def rename_student(course: Course, old: str, new: str) -> Course:
    """Changes a student's id. They keep their numbers, work, marks and grades. Returns the course, opened afresh.

    Args:
        course: The course. Its roster may have either id. Do not use this object afterwards.
        old: The id that the student has had.
        new: The id that they get.

    Example:
        course = rename_student(course, "s001", "2027001")
    """
    with exclusive(course.root):
        renaming = _Renaming(Course(course.root), old, new)
        renaming.check()
        renaming.carry_out()
    return Course(course.root)


class _Renaming:
    def __init__(self, course: Course, old: str, new: str) -> None:
        self._course, self._old, self._new = course, old, new
        # `course.roster` refuses a roster that has the new id already.
        self._roster = {} if course.plain else read_roster(course.roster_path)
        self._records = {path: decode_record(path) for path in (course.root / "records").glob("*.json")}
        self._names = sorted({*course.assignment_names(), *(path.stem for path in self._records)})
        self._resumed = course.former_ids.get(new, [""])[-1] == old and old not in course.former_ids

    def check(self) -> None:
        course, old, new = self._course, self._old, self._new
        if problem := id_problem(new) or id_problem(old):
            raise InputError(problem)
        with transaction(course.layout) as database:
            known = {*self._roster, *read_students(database), *self._recorded()}
            graded = {id for id in (old, new) if has_submitted(database, id)}
        if old == new:
            raise InputError(f"'{new}' is the id that the student has already.")
        if old not in known and not self._resumed and not self._has_folders(old):
            raise InputError(f"there is no student '{old}'. {nearest(old, known)}")
        listed = old in self._roster and any(id != old and id.casefold() == new.casefold() for id in self._roster)
        used = new in graded or new in self._recorded() or self._has_folders(new)
        clash = len(graded) == 2 or any(
            source.exists() and _is_another(target, source) for source, target in self._moves()
        )
        if listed or clash or (used and not self._resumed):
            raise InputError(
                f"{course.root}: '{new}' has a row in the roster, handouts or work of its own, so '{old}' cannot take "
                "that id. To swap two students' ids, rename one of them to a third id first."
            )

    def carry_out(self) -> None:
        course, old, new = self._course, self._old, self._new
        # The new texts are all made before any is written, so that a file that cannot be edited changes nothing.
        texts = {path: renamed_in_assignment(path, old, new) for path in (course.root / "assignments").glob("*.toml")}
        if old in self._roster:
            texts[course.roster_path] = renamed_in_roster(course.roster_path, old, new)
        if not self._resumed:
            for name in self._names:
                keep_owners(course, name, self._roster, old, new)
            write_former_ids(course.root, with_rename(course.former_ids, old, new))
        for path, content in texts.items():
            if content != path.read_bytes():
                write_file(path, content)
        for source, target in self._moves():
            _move(source, target, old)
        for name in self._names:
            rename_in_collected(course, name, old, new)
            self._rename_in_results(name)
        with transaction(course.layout, write=True) as database:
            rename_in_gradebook(database, old, new)
        # These come last, because other commands refuse the roster for as long as the records have the old id.
        for path, record in self._records.items():
            if old in record.students:
                write_record(path, self._renamed(record))

    def _recorded(self) -> set[str]:
        return {id for record in self._records.values() for id in record.students}

    def _folders(self, student: str) -> Iterator[Path]:
        course = self._course
        for name in self._names:
            yield from (course.layout.folder(step, name, student) for step in ("submitted", "autograded", "feedback"))
            yield from (course.handout_folder(name, student), course.solution_folder(name, student))

    def _has_folders(self, student: str) -> bool:
        """The names are listed, because on Windows and macOS a folder also answers to its name in another case."""
        return any(student in self._course.layout.students_in("submitted", name) for name in self._names)

    def _moves(self) -> Iterator[tuple[Path, Path]]:
        return zip(self._folders(self._old), self._folders(self._new), strict=True)

    def _rename_in_results(self, assignment: str) -> None:
        """A group's results may name the student as the one whose handout was answered."""
        layout, old, new = self._course.layout, self._old, self._new
        for student in layout.students_in("autograded", assignment):
            folder = layout.folder("autograded", assignment, student)
            if (result := read_result(folder)) and old in (result.student, result.variant_of):
                result.student, result.variant_of = student, new if result.variant_of == old else result.variant_of
                write_result(folder, result)

    def _renamed(self, record: Record) -> Record:
        ids = {self._old: self._new}
        record.students = {ids.get(id, id): sheet for id, sheet in record.students.items()}
        record.people = {ids.get(id, id): identity for id, identity in record.people.items()}
        return record


def _is_another(target: Path, source: Path) -> bool:
    return target.exists() and not target.samefile(source)


def _move(source: Path, target: Path, old: str) -> None:
    # In nbgrader's usual layout, the student's folder holds the assignment's, and it is moved whole if it can be.
    if source.parent.name == old and source.parent.exists() and not _is_another(target.parent, source.parent):
        os.rename(source.parent, target.parent)
    elif source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)
        if source.parent.name == old:
            with suppress(OSError):
                source.parent.rmdir()
